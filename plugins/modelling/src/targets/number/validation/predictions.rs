//! This file lays out the table `predictions` of a validation of numbers.
//!
//! Each held-out prediction stands beside its row's inputs and labels, so that a chart can show which mixes
//! or which labs a learner gets wrong.

use pozzolan_sdk::prelude::*;

use super::outcome::{Outcome, Validation};
use crate::targets::columns::{self, PREDICTED};
use crate::targets::row_labels::inputs_and_labels;

/// Returns a row for each held-out entry, by target and then in the order of the dataset.
pub fn table(validation: &Validation, outcomes: &[Outcome]) -> Result<Table> {
    let mut targets = Vec::new();
    let mut rows = Vec::new();
    let mut splits = Vec::new();
    let mut measured = Vec::new();
    let mut predicted = Vec::new();
    let mut lower = Vec::new();
    let mut upper = Vec::new();
    for Outcome { target, held_out, intervals, .. } in outcomes {
        let mut entries: Vec<usize> = (0..held_out.rows.len()).collect();
        entries.sort_by_key(|&entry| validation.dataset_rows[held_out.rows[entry]]);
        for entry in entries {
            targets.push(target);
            rows.push(held_out.rows[entry]);
            splits.push(held_out.splits[entry]);
            measured.push(held_out.measured[entry]);
            predicted.push(held_out.predicted[entry]);
            lower.push(intervals[entry].lower);
            upper.push(intervals[entry].upper);
        }
    }

    let groups: Vec<i64> = rows.iter().map(|&row| i64::from(validation.groups[row])).collect();
    let mut table = columns::numbered_rows(rows.iter().map(|&row| validation.dataset_rows[row]));
    table = table.with(Column::number("group", None).in_role(ColumnRole::Group), groups);
    table = validation.with_split_labels(table, &splits);
    table = validation.units.with_targets(table, &targets);
    let predicted_column = validation.units.column(PREDICTED);
    table = table
        .with(columns::measured(&predicted_column), measured)
        .with(&predicted_column, predicted)
        .with(Column { name: "lower".into(), ..predicted_column.lower_end() }, lower)
        .with(Column { name: "upper".into(), ..predicted_column.upper_end() }, upper);
    Ok(table.beside(&inputs_and_labels(validation.sample, validation.columns)?.take(&rows)?))
}
