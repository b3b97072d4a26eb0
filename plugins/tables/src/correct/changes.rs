//! Tells the user of each cell that `table.correct` has changed, in notes and in the output `changes`.

use std::collections::BTreeSet;

use pozzolan_sdk::annotations::Derived;
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use crate::arrays::{self, column_of};
use crate::messages::{cell_or_empty, unit_suffix};

/// So many changes get a note each. The rest are only in the table.
const MOST_NOTED: usize = 20;
/// The column of the table that gives the unit of each row's old and new value.
const UNIT: &str = "unit";

/// One cell that now has another value.
pub struct Change {
    pub row: usize,
    /// The row's key, as in `cube = 007`.
    pub key: String,
    pub column: Column,
    pub old: Option<String>,
    pub new: Option<String>,
    /// The remarks of the correction that made it.
    pub reason: Option<String>,
}

/// Notes the first changes, and warns of derived columns in the corrected table that no longer fit their
/// sources.
pub fn report(changes: &[Change], corrected: &Layout, host: Host) -> Result<()> {
    for Change { key, column, old, new, reason, .. } in changes.iter().take(MOST_NOTED) {
        let reason = reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
        host.note(format!(
            "{key}: `{}` was corrected from {} to {}{}{reason}",
            column.name,
            cell_or_empty(old),
            cell_or_empty(new),
            unit_suffix(column)
        ));
    }
    if changes.len() > MOST_NOTED {
        host.note(format!("the output `changes` lists all {}", names::count(changes.len(), "change")));
    }
    let derived: Derived = corrected.read_annotation()?.unwrap_or_default();
    let changed_columns: BTreeSet<&str> = changes.iter().map(|change| change.column.name.as_str()).collect();
    for source in changed_columns {
        let stale = names::list(corrected.names().filter(|name| derived.depends(name, source)));
        if !stale.is_empty() {
            host.warn(format!("`{source}` was corrected, but not what was computed from it: {stale}"));
        }
    }
    Ok(())
}

pub fn to_table(changes: &[Change]) -> Table {
    Table::new(changes.len())
        .with("row", arrays::row_numbers(changes.iter().map(|change| change.row)))
        .with("key", column_of(changes, |change| change.key.as_str()))
        .with("column", column_of(changes, |change| change.column.name.as_str()))
        .with(Column::text("old").with_units_in(UNIT), column_of(changes, |change| change.old.as_deref()))
        .with(Column::text("new").with_units_in(UNIT), column_of(changes, |change| change.new.as_deref()))
        .with(UNIT, column_of(changes, |change| change.column.shown_unit().map(Unit::to_string)))
        .with(Column::reason(), column_of(changes, |change| change.reason.as_deref()))
}
