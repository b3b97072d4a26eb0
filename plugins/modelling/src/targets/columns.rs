//! The tables of predictions have some columns whatever the kind of target. This file gives those their
//! roles.

use pozzolan_sdk::prelude::*;

/// This is the name of the column of predictions, to which the measured values and the intervals belong.
pub const PREDICTED: &str = "predicted";
pub const MEASURED: &str = "measured";

/// Starts a table with the column `row`, given the position of each row in the table that it comes from.
pub fn numbered_rows(positions: impl IntoIterator<Item = usize>) -> Table {
    let numbers: Vec<i64> = positions.into_iter().map(|position| position as i64 + 1).collect();
    Table::new(numbers.len()).with(Column::number("row", None).in_role(ColumnRole::Label), numbers)
}

/// Returns the column of measured values that goes with the column of predictions.
pub fn measured(predicted: &Column) -> Column {
    Column { name: MEASURED.into(), ..predicted.measured() }
}

/// Returns a row for each pair of a measured and a predicted class. `count` is given their positions.
pub fn confusion(classes: &[&str], count: impl Fn(usize, usize) -> f64) -> Table {
    let pairs =
        || (0..classes.len()).flat_map(|measured| (0..classes.len()).map(move |other| (measured, other)));
    Table::new(classes.len().pow(2))
        .with(MEASURED, Vec::from_iter(pairs().map(|(measured, _)| classes[measured])))
        .with(PREDICTED, Vec::from_iter(pairs().map(|(_, predicted)| classes[predicted])))
        .with("count", Vec::from_iter(pairs().map(|(measured, predicted)| count(measured, predicted))))
}
