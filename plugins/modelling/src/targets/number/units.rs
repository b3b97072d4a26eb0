//! The tables of scores and of predictions have rows for several targets. This file decides where their units
//! go.
//!
//! If all targets have one unit, it stands in the headings. Otherwise each row has its unit in a column, and
//! the columns that are in that unit say so, which is how a chart finds it.

use pozzolan_sdk::prelude::*;

const UNIT_COLUMN: &str = "unit";

pub enum TargetUnits {
    /// All targets have this unit, or none has any.
    Shared(Option<Unit>),
    Mixed,
}

impl TargetUnits {
    pub fn of(targets: &[Column]) -> Self {
        let first = targets.first().and_then(|target| target.unit.clone());
        if targets.iter().all(|target| target.unit == first) { Self::Shared(first) } else { Self::Mixed }
    }

    /// Returns a column whose values are in the unit of each row's target.
    pub fn column(&self, name: &str) -> Column {
        match self {
            Self::Shared(unit) => Column::number(name, unit.clone()),
            Self::Mixed => Column::number(name, None).with_units_in(UNIT_COLUMN),
        }
    }

    /// Returns a column whose values are in the square of that unit.
    pub fn squared_column(&self, name: &str) -> Column {
        match self {
            Self::Shared(unit) => Column::number(name, unit.as_ref().and_then(|unit| unit.power(2.0))),
            Self::Mixed => Column::number(name, None).with_squared_units_in(UNIT_COLUMN),
        }
    }

    /// Adds the name of each row's target to a table, and its unit if that is not in the headings.
    pub fn with_targets(&self, table: Table, targets: &[&Column]) -> Table {
        let names: Vec<&str> = targets.iter().map(|target| target.name.as_str()).collect();
        let table = table.with("target", names);
        match self {
            Self::Shared(_) => table,
            Self::Mixed => {
                let units = targets.iter().map(|target| target.shown_unit().map(Unit::to_string));
                table.with(UNIT_COLUMN, units.collect::<Vec<_>>())
            }
        }
    }
}
