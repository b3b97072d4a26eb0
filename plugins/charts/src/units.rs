//! This file finds the unit of a column, and writes units as they are set in print.
//!
//! A column has one unit, or says in which other column each row's unit stands. Nothing is guessed from its
//! name. A table that was made by hand cannot say the latter, so a chart may say it with a [`UnitColumn`].

pub use pozzolan_contracts::scripts::unit as printed;
use pozzolan_sdk::RowUnits;
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use crate::figure::number;

/// With this, a chart says that a column of its input gives the units of some others, row by row.
pub struct UnitColumn {
    pub name: &'static str,
    pub serves: &'static [&'static str],
}

/// Marks the columns whose units stand in one of the `unit_columns`. What a column says itself comes first.
pub fn mark_columns(mut table: Table, unit_columns: &[UnitColumn]) -> Result<Table> {
    let layout = table.layout();
    for unit_column in unit_columns {
        let Some(units) = layout.get(unit_column.name) else { continue };
        for column in unit_column.serves.iter().filter_map(|name| layout.get(name)) {
            if column.unit.is_none() && column.row_units.is_none() {
                let values = table.array(&column.name)?.clone();
                table = table.with(column.clone().with_units_in(&units.name), values);
            }
        }
    }
    Ok(table)
}

/// Gives the unit that a column has in these rows, as it is printed. Rows that differ in it cannot share an
/// axis, so they are an error.
pub fn of_column(table: &Table, name: &str) -> Result<Option<String>> {
    let column = table.column(name)?;
    let unit = match (&column.unit, &column.row_units) {
        (None, Some(row_units)) => common_row_unit(table, &column.name, row_units)?,
        _ => column.shown_unit().map(Unit::to_string),
    };
    Ok(unit.as_deref().map(printed))
}

fn common_row_unit(table: &Table, name: &str, row_units: &RowUnits) -> Result<Option<String>> {
    // The column of units may have been dropped on the way, and then the unit is not known.
    let units = table.texts(&row_units.column).unwrap_or_default();
    if units.iter().any(|unit| *unit != units[0]) {
        let error = Error::new(format!("one panel would mix values of `{name}` in different units"));
        return Err(error.help(format!("add `{}` to `by`", names::in_yaml(&row_units.column))));
    }
    match units.first() {
        Some(Some(unit)) if unit.is_empty() => Ok(None),
        Some(Some(unit)) if row_units.is_squared => Ok(squared(unit)),
        Some(unit) => Ok(unit.clone()),
        None => Ok(None),
    }
}

fn squared(unit: &str) -> Option<String> {
    Some(Unit::parse(unit)?.power(2.0)?.to_string())
}

/// Writes a number with its unit for a caption, such as `5.60 MPa`.
pub fn amount(value: f64, unit: Option<&str>) -> String {
    let number = number::significant(value, 3);
    match unit {
        Some(unit) => format!("{number} {unit}"),
        None => number,
    }
}
