//! How scores and designs moved between two runs, for reading.

use pozzolan_publish::diff::ScoreChange;
use pozzolan_publish::grid::Grid;
use pozzolan_sdk::indexmap::IndexSet;
use pozzolan_sdk::{Column, names};
use serde_json::Value as Json;

/// A table for each node, with `old → new` in the cells that moved.
pub fn tables(changes: &[ScoreChange]) -> Vec<(&str, Grid)> {
    let table = |changes: &[ScoreChange]| {
        // Scores go down the page, since a study has more of them than of learners.
        let rows: IndexSet<&String> = changes.iter().map(|change| &change.score).collect();
        let mut scored: IndexSet<&String> = changes.iter().map(|change| &change.row).collect();
        scored.sort();
        let mut cells: Vec<Vec<String>> = rows
            .iter()
            .map(|row| [vec![row.to_string()], vec![String::new(); scored.len()]].concat())
            .collect();
        for change in changes {
            let [old, new] = match [&change.old, &change.new].map(rounded) {
                [old, new] if old == new => [&change.old, &change.new].map(ToString::to_string),
                both => both,
            };
            if let Some((row, column)) =
                rows.get_index_of(&change.score).zip(scored.get_index_of(&change.row))
            {
                cells[row][1 + column] = format!("{old} → {new}");
            }
        }
        let columns = [""].into_iter().chain(scored.into_iter().map(String::as_str)).map(Column::text);
        Grid { columns: columns.collect(), rows: cells }
    };
    changes
        .chunk_by(|a, b| a.node == b.node)
        .map(|changes| (changes[0].node.as_str(), table(changes)))
        .collect()
}

fn rounded(value: &Json) -> String {
    match value {
        Json::Null => "none".into(),
        Json::String(text) => text.clone(),
        other => other.as_f64().map_or_else(|| other.to_string(), names::round),
    }
}
