//! The explainers give long tables, with a row for each output and feature. One column then holds the values
//! of features in different units, so a further column gives each row's unit. This file has the pieces that
//! those tables share.

use pozzolan_sdk::prelude::*;

/// These are the names of the columns that describe one feature in each row.
pub struct FeatureColumns {
    pub name: &'static str,
    /// This column holds the feature's value if that is a number.
    pub value: &'static str,
    /// This column holds its value if that is text.
    pub label: &'static str,
    pub unit: &'static str,
}

pub const FEATURE: FeatureColumns =
    FeatureColumns { name: "feature", value: "value", label: "label", unit: "unit" };
/// A table of pairs describes the second feature in these columns.
pub const OTHER_FEATURE: FeatureColumns =
    FeatureColumns { name: "other", value: "other_value", label: "other_label", unit: "other_unit" };

impl FeatureColumns {
    /// Returns a column of numbers that are in the unit of each row's feature.
    pub fn in_unit_of_feature(&self, name: &str) -> Column {
        Column::number(name, None).with_units_in(self.unit)
    }
}

/// Returns a column that numbers rows or curves, and so measures nothing.
pub fn numbering(name: &str) -> Column {
    Column::number(name, None).in_role(ColumnRole::Label)
}

/// Returns what a column of units says for this input or output. A plain ratio has an empty cell.
pub fn unit_cell(column: &Column) -> Option<String> {
    column.shown_unit().map(Unit::to_string)
}

/// Returns the cells of one column, one from each record.
pub fn cells<'a, R, T>(records: &'a [R], cell: impl Fn(&'a R) -> T) -> Vec<T> {
    records.iter().map(cell).collect()
}
