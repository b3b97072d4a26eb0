//! A split depends only on the order of a column's values, so each column is sorted once, before any tree is
//! grown.

use pozzolan_sdk::prelude::*;

#[derive(Clone, Copy, Default)]
pub struct RankedRow {
    pub row: u32,
    /// This is the position of the row's value among the column's distinct values.
    pub rank: u32,
}

pub struct SortedColumn {
    /// These are the distinct values, in rising order.
    pub values: Vec<f64>,
    /// These are all the rows, by rising value.
    pub rows: Vec<RankedRow>,
}

impl SortedColumn {
    /// Sorts every column of the features.
    pub fn all(features: &Matrix, host: Host) -> Result<Vec<Self>> {
        host.map(features.columns(), |column| Ok(Self::new(&features.column(column))))
    }

    pub fn new(column: &[f64]) -> Self {
        let mut values_with_rows: Vec<(f64, u32)> = column.iter().copied().zip(0..).collect();
        values_with_rows.sort_by(|(first, _), (second, _)| first.total_cmp(second));

        let mut values = Vec::new();
        let mut rows = Vec::with_capacity(column.len());
        for (value, row) in values_with_rows {
            if values.last() != Some(&value) {
                values.push(value);
            }
            rows.push(RankedRow { row, rank: values.len() as u32 - 1 });
        }
        Self { values, rows }
    }
}

/// Returns the threshold halfway between two values. It is below `high` even where no number lies between
/// the two, so that a split at it always separates them.
pub fn threshold_between(low: f64, high: f64) -> f64 {
    let middle = low.midpoint(high);
    if middle < high { middle } else { low }
}
