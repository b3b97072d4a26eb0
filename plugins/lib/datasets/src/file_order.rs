//! This file puts a table's files in an order that does not depend on their names.

use std::cmp::Ordering;

use pozzolan_sdk::origins::{Origin, Origins};
use pozzolan_sdk::prelude::*;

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
        let origin =
            |file: &str, rows, is_whole| Origin { file: file.into(), rows, is_whole, places: Vec::new() };
        Origins(vec![origin("a.csv", 0..2, true), origin("b.csv", 2..4, false), origin("c.csv", 4..7, true)])
    }

    #[test]
    fn files_are_ranked_by_their_length_and_then_by_their_numbers() {
        let origins = origins();
        let table = Table::new(7).with("x", vec![1.0, 5.0, 1.0, 4.0, 9.0, 9.0, 9.0]);
        let ranked = ranked_files(&origins, &table).unwrap();
        assert_eq!(Vec::from_iter(ranked.iter().map(|origin| &origin.file)), ["c.csv", "b.csv", "a.csv"]);
    }
}
