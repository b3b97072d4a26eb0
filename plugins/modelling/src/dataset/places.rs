//! This file says where a table's rows stand in the lab's files, and puts those files in an order that does
//! not depend on their names.

use std::cmp::Ordering;

use pozzolan_sdk::names;
use pozzolan_sdk::origins::{Origin, Origins};
use pozzolan_sdk::prelude::*;

/// A message lists this many rows. The dataset's column of doubts has them all.
const MOST_LISTED: usize = 20;

/// What a row's number is counted within.
#[derive(PartialEq, Eq, Hash)]
enum CountedIn<'a> {
    /// The table, since no file is known.
    Table,
    File(&'a str),
    /// Those rows of a file that are still in the table.
    PartOfFile(&'a str),
}

/// Names rows for a message, as in `data/a.csv, data rows 3 and 17`.
pub fn describe(origins: &Origins, rows: &[usize]) -> String {
    let mut numbers_by_place: IndexMap<CountedIn, Vec<String>> = IndexMap::new();
    for &row in rows.iter().take(MOST_LISTED) {
        let origin = origins.of_row(row).filter(|origin| !origin.file.is_empty());
        let place = match origin {
            Some(origin) if origin.is_whole => CountedIn::File(&origin.file),
            Some(origin) => CountedIn::PartOfFile(&origin.file),
            None => CountedIn::Table,
        };
        let first_row = origin.map_or(0, |origin| origin.rows.start);
        numbers_by_place.entry(place).or_default().push((row - first_row + 1).to_string());
    }
    let mut phrases = Vec::new();
    for (place, numbers) in numbers_by_place {
        let noun = if numbers.len() == 1 { "row" } else { "rows" };
        let numbers = names::joined(numbers);
        phrases.push(match place {
            CountedIn::Table => format!("{noun} {numbers} of the table"),
            CountedIn::File(file) => format!("{file}, data {noun} {numbers}"),
            CountedIn::PartOfFile(file) => format!("{noun} {numbers} of those that come from {file}"),
        });
    }
    if rows.len() > MOST_LISTED {
        phrases.push(format!("and {}", names::count(rows.len() - MOST_LISTED, "more row")));
    }
    phrases.join("; ")
}

/// Returns the files with the longest first, and those of one length by their numbers. So folds and fits stay
/// the same when a file is renamed, and change little when a short one is added.
pub fn ranked_files<'a>(origins: &'a Origins, table: &Table) -> Result<Vec<&'a Origin>> {
    let mut files: Vec<&Origin> = origins.0.iter().collect();
    if files.len() < 2 || files.iter().any(|origin| origin.file.is_empty()) {
        return Ok(files);
    }
    let mut columns = Vec::new();
    for (column, _) in table.columns() {
        if column.kind.is_numeric() {
            columns.push(table.numbers(&column.name)?);
        }
    }
    files.sort_by(|first, second| {
        let longest_first = second.rows.len().cmp(&first.rows.len());
        // Of two files that are equal, the copy usually has the longer name.
        let shortest_name_first = first.file.len().cmp(&second.file.len());
        longest_first.then_with(|| compare_numbers(&columns, first, second)).then(shortest_name_first)
    });
    Ok(files)
}

/// Orders two files by the first number in which they differ, going down one column after another.
fn compare_numbers(columns: &[Vec<f64>], first: &Origin, second: &Origin) -> Ordering {
    for values in columns {
        for (i, j) in first.rows.clone().zip(second.rows.clone()) {
            let order = values[i].total_cmp(&values[j]);
            if order.is_ne() {
                return order;
            }
        }
    }
    Ordering::Equal
}

#[cfg(test)]
mod tests {
    use super::*;

    fn origins() -> Origins {
        let origin = |file: &str, rows, is_whole| Origin { file: file.into(), rows, is_whole };
        Origins(vec![origin("a.csv", 0..2, true), origin("b.csv", 2..4, false), origin("c.csv", 4..7, true)])
    }

    #[test]
    fn a_row_is_counted_within_its_file() {
        assert_eq!(
            describe(&origins(), &[3, 4, 6]),
            "row 2 of those that come from b.csv; c.csv, data rows 1 and 3"
        );
    }

    #[test]
    fn files_are_ranked_by_their_length_and_then_by_their_numbers() {
        let origins = origins();
        let table = Table::new(7).with("x", vec![1.0, 5.0, 1.0, 4.0, 9.0, 9.0, 9.0]);
        let ranked = ranked_files(&origins, &table).unwrap();
        assert_eq!(Vec::from_iter(ranked.iter().map(|origin| &origin.file)), ["c.csv", "b.csv", "a.csv"]);
    }
}
