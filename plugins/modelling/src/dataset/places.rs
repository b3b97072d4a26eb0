//! Where a table's rows stand in the lab's files, and an order of them that does not depend on the files' names.

use std::cmp::Ordering;

use pozzolan_sdk::origins::{Origin, Origins};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{indexmap, names};

/// A message lists this many rows. The dataset's own column of doubts has them all.
const MOST_LISTED: usize = 20;

/// Names rows for a message, as in `data/a.csv, data rows 3 and 17`.
pub fn describe(origins: &Origins, rows: &[usize]) -> String {
    let mut by_source: indexmap::IndexMap<(&str, bool), Vec<String>> = indexmap::IndexMap::new();
    for &row in rows.iter().take(MOST_LISTED) {
        let (source, first_row) = match origins.of_row(row) {
            Some(origin) if !origin.file.is_empty() => {
                ((origin.file.as_str(), origin.is_whole), origin.rows.start)
            }
            _ => (("", false), 0),
        };
        by_source.entry(source).or_default().push((row - first_row + 1).to_string());
    }
    let mut phrases = Vec::new();
    for ((file, is_whole), numbers) in by_source {
        let noun = if numbers.len() == 1 { "row" } else { "rows" };
        let numbers = names::joined(numbers);
        phrases.push(match (file, is_whole) {
            ("", _) => format!("{noun} {numbers} of the table"),
            (_, true) => format!("{file}, data {noun} {numbers}"),
            (_, false) => format!("{noun} {numbers} of those that come from {file}"),
        });
    }
    if rows.len() > MOST_LISTED {
        phrases.push(format!("and {}", names::count(rows.len() - MOST_LISTED, "more row")));
    }
    phrases.join("; ")
}

/// The files with the longest first, and those of one length by their numbers. So folds and fits stay the same when a
/// file is renamed, and change little when a short one is added.
pub fn ranked_files<'a>(origins: &'a Origins, table: &Table) -> Result<Vec<&'a Origin>> {
    let mut files: Vec<&Origin> = origins.0.iter().collect();
    if files.len() < 2 || files.iter().any(|origin| origin.file.is_empty()) {
        return Ok(files);
    }
    let mut columns = Vec::new();
    for (column, _) in table.columns().filter(|(column, _)| column.kind.is_numeric()) {
        columns.push(table.numbers(&column.name)?);
    }
    let by_numbers = |first: &Origin, second: &Origin| {
        let pairs = columns
            .iter()
            .flat_map(|values| values[first.rows.clone()].iter().zip(&values[second.rows.clone()]));
        pairs.map(|(a, b)| a.total_cmp(b)).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    };
    files.sort_by(|first, second| {
        // Of two files that are equal, the copy usually has the longer name.
        let by_name = first.file.len().cmp(&second.file.len());
        second.rows.len().cmp(&first.rows.len()).then_with(|| by_numbers(first, second)).then(by_name)
    });
    Ok(files)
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
