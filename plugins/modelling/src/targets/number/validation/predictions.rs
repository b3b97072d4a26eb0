//! This file lays out the table `predictions` of a validation of numbers.
//!
//! Each held-out prediction stands beside its row's inputs and labels, so that a chart can show which mixes
//! or which labs a learner gets wrong.

use pozzolan_contracts::DatasetColumns;
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use super::outcome::{Outcome, Validation};
use crate::targets::columns::{self, PREDICTED};

/// These are the names of the table's own columns, and of those by which charts tell its rows apart. A column
/// of the dataset that has one of them gets `_input` after it.
const RESERVED_NAMES: [&str; 13] = [
    "row",
    "group",
    "repeat",
    "fold",
    "target",
    "unit",
    "measured",
    "predicted",
    "lower",
    "upper",
    "learner",
    "output",
    "output_unit",
];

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

/// Returns the sample's columns that describe or label a row, under names that the table has free.
fn inputs_and_labels(sample: &Table, columns: &DatasetColumns) -> Result<Table> {
    let mut shown = sample.layout().columns;
    shown.retain(|column| is_shown(column, columns));
    let new_name = |name: &str| shown.iter().find(|column| column.name == name).map(free_name);
    let mut table = Table::new(sample.rows());
    for column in &shown {
        // A role or a unit that refers to another column must follow that to its new name, or go with it.
        let renamed = Column { name: free_name(column), ..column.following(new_name) };
        table = table.with(renamed, sample.array(&column.name)?.clone());
    }
    Ok(table)
}

fn is_shown(column: &Column, columns: &DatasetColumns) -> bool {
    let name = &column.name;
    // A dataset that is made from another, or from its CSV file, has that one's numbers of groups too.
    let is_earlier_group = name.trim_end_matches('_') == "group" && column.kind == ColumnKind::Number;
    let is_bookkeeping = *name == columns.group
        || is_earlier_group
        || columns.folds.as_ref() == Some(name)
        || columns.order.as_ref() == Some(name);
    let is_bulky = matches!(column.kind, ColumnKind::Image | ColumnKind::Other);
    !is_bookkeeping && !is_bulky && !columns.targets.contains(name)
}

fn free_name(column: &Column) -> String {
    let folded = names::fold(&column.name);
    if RESERVED_NAMES.iter().any(|reserved| names::fold(reserved) == folded) {
        format!("{}_input", column.name)
    } else {
        column.name.clone()
    }
}
