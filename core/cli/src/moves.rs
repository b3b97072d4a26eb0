//! Lays out how scores and designs moved between two runs, for `diff` and `watch` to print.

use pozzolan_publish::diff::ScoreChange;
use pozzolan_publish::grid::Grid;
use pozzolan_sdk::indexmap::IndexSet;
use pozzolan_sdk::{Column, names};
use serde_json::Value as Json;

/// Gives each node's name and a table with `old → new` in the cells that moved.
pub fn tables(changes: &[ScoreChange]) -> Vec<(&str, Grid)> {
    let by_node = changes.chunk_by(|change, next| change.node == next.node);
    by_node.map(|changes| (changes[0].node.as_str(), table(changes))).collect()
}

/// Scores go down the page and what was scored goes across, since a study has more scores than learners.
fn table(changes: &[ScoreChange]) -> Grid {
    let scores: IndexSet<&String> = changes.iter().map(|change| &change.score).collect();
    let mut subjects: IndexSet<&String> = changes.iter().map(|change| &change.row).collect();
    subjects.sort();

    let mut columns = vec![Column::text("")];
    columns.extend(subjects.iter().map(|subject| Column::text(subject.as_str())));
    let mut rows = vec![vec![String::new(); columns.len()]; scores.len()];
    for change in changes {
        if let Some(row) = scores.get_index_of(&change.score)
            && let Some(column) = subjects.get_index_of(&change.row)
        {
            rows[row][0].clone_from(&change.score);
            rows[row][1 + column] = old_to_new(change);
        }
    }
    Grid { columns, rows }
}

/// A move that rounding would hide is shown with every digit.
fn old_to_new(change: &ScoreChange) -> String {
    let old = rounded(&change.old);
    let new = rounded(&change.new);
    if old == new { format!("{} → {}", change.old, change.new) } else { format!("{old} → {new}") }
}

fn rounded(value: &Json) -> String {
    match value {
        Json::Null => "none".into(),
        Json::String(text) => text.clone(),
        other => other.as_f64().map_or_else(|| other.to_string(), names::round),
    }
}
