//! A table of predictions is of little use unless each row says which test it is. This file picks the columns
//! of a dataset that say so.

use pozzolan_contracts::DatasetColumns;
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

/// These are the names of the table's own columns, and of those by which charts tell its rows apart. A column
/// of the dataset that has one of them gets `_input` after it.
const RESERVED_NAMES: [&str; 14] = [
    "row",
    "group",
    "repeat",
    "fold",
    "target",
    "unit",
    "measured",
    "predicted",
    "probability",
    "lower",
    "upper",
    "learner",
    "output",
    "output_unit",
];

/// Returns the sample's columns that describe or label a row, under names that the table has free.
pub fn inputs_and_labels(sample: &Table, columns: &DatasetColumns) -> Result<Table> {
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
