//! This file finds a file that repeats the tests of another, such as a backup or a copy in other units.
//!
//! Those tests would otherwise count twice in every fit and score. Single equal rows are left alone, since
//! two real tests may well agree. The limits were chosen by trial, and looser ones take more files for
//! copies.

use std::collections::HashMap;

use pozzolan_sdk::origins::Origin;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Groups, names};

use super::doubts::{Doubt, Treatment};
use super::pairs::count_distinct;

/// A file repeats others if those have this share of its rows, and these are at least so many different
/// tests.
const LEAST_SHARE_REPEATED: f64 = 0.9;
const FEWEST_REPEATED: usize = 3;
/// A change of unit and rounding move a value by no more than this share of its column's greatest.
const ROUNDING: f64 = 0.001;
/// A copy lies among so many neighbours in the most varied column.
const NEIGHBOURS: usize = 30;

/// Returns a doubt for each repeated row of each file that repeats earlier ones, in all the columns of
/// `table`.
pub fn repeated_rows(table: &Table, files: &[&Origin], host: Host) -> Result<Vec<Doubt>> {
    let mut doubts = Vec::new();
    if files.len() < 2 {
        return Ok(doubts);
    }
    let test_of_row = number_tests(table)?;
    let mut first_file_of_test: HashMap<usize, &str> = HashMap::new();
    for Origin { file, rows, .. } in files.iter().filter(|origin| !origin.file.is_empty()) {
        let repeats: Vec<usize> =
            rows.clone().filter(|&row| first_file_of_test.contains_key(&test_of_row[row])).collect();
        let different = Groups::of(repeats.iter().map(|&row| test_of_row[row])).firsts.len();
        if different >= FEWEST_REPEATED && repeats.len() as f64 >= LEAST_SHARE_REPEATED * rows.len() as f64 {
            let original = first_file_of_test[&test_of_row[repeats[0]]];
            host.warn(format!(
                "{file} repeats {original} in {} of its {}, which are fitted and scored only once",
                repeats.len(),
                names::count(rows.len(), "row"),
            ));
            for row in repeats {
                let reason = format!("a repeat of a row in {original}");
                doubts.push(Doubt { row, column: None, reason, treatment: Treatment::RowLeftOut });
            }
        }
        for row in rows.clone() {
            first_file_of_test.entry(test_of_row[row]).or_insert(file);
        }
    }
    Ok(doubts)
}

/// Numbers the rows, with one number for those that agree but for the rounding that a change of unit brings.
fn number_tests(table: &Table) -> Result<Vec<usize>> {
    let exact = table.repeats()?;
    let rows = RoundedRows::new(table)?;
    let Some(most_varied) = rows.numbers.iter().max_by_key(|values| count_distinct(values)) else {
        return Ok(exact.of_row);
    };
    let mut order = exact.firsts.clone();
    order.sort_by(|&i, &j| most_varied[i].total_cmp(&most_varied[j]));
    // Each row is compared with the first of each test, so the close readings of a log do not chain into one.
    let mut first_rows: Vec<usize> = Vec::new();
    let mut test_of_distinct_row = vec![0; order.len()];
    for row in order {
        let twin = first_rows.iter().rev().take(NEIGHBOURS).copied().find(|&first| rows.agree(row, first));
        test_of_distinct_row[exact.of_row[row]] = twin.unwrap_or(row);
        if twin.is_none() {
            first_rows.push(row);
        }
    }
    Ok(exact.of_row.iter().map(|&distinct| test_of_distinct_row[distinct]).collect())
}

/// The rows of a table, to be compared to within rounding.
struct RoundedRows {
    /// The columns of numbers.
    numbers: Vec<Vec<f64>>,
    /// For each of those, the most by which two copies of a value differ.
    tolerances: Vec<f64>,
    /// A number for each row, which is equal for those that agree exactly on the other columns.
    labels: Vec<usize>,
}

impl RoundedRows {
    fn new(table: &Table) -> Result<Self> {
        let mut numbers = Vec::new();
        let mut tolerances = Vec::new();
        let mut other_columns = Vec::new();
        for column in table.layout().columns {
            if column.kind == ColumnKind::Number {
                let values = table.numbers(&column.name)?;
                tolerances.push(ROUNDING * values.iter().map(|value| value.abs()).fold(0.0, f64::max));
                numbers.push(values);
            } else {
                other_columns.push(column.name);
            }
        }
        Ok(Self { numbers, tolerances, labels: table.groups(&other_columns)?.of_row })
    }

    fn agree(&self, i: usize, j: usize) -> bool {
        let is_close = |(values, tolerance): (&Vec<f64>, &f64)| {
            (values[i] - values[j]).abs() <= *tolerance || (values[i].is_nan() && values[j].is_nan())
        };
        self.labels[i] == self.labels[j] && self.numbers.iter().zip(&self.tolerances).all(is_close)
    }
}
