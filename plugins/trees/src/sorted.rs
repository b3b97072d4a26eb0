//! Columns in the order of their values, which is all that a split looks at.

use pozzolan_sdk::prelude::*;

#[derive(Clone, Copy, Default)]
pub struct Ranked {
    pub row: u32,
    /// The position of the row's value among the column's distinct ones.
    pub rank: u32,
}

pub struct Sorted {
    /// The distinct values, rising.
    pub values: Vec<f64>,
    /// Every row, by rising value.
    pub rows: Vec<Ranked>,
}

impl Sorted {
    pub fn columns(x: &Matrix, host: Host) -> Result<Vec<Self>> {
        host.map(x.columns(), |column| Ok(Self::new(&x.column(column))))
    }

    pub fn new(column: &[f64]) -> Self {
        let mut order: Vec<(f64, u32)> = column.iter().copied().zip(0..).collect();
        order.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut values = Vec::new();
        let rank = |(value, row)| {
            if values.last() != Some(&value) {
                values.push(value);
            }
            Ranked { row, rank: values.len() as u32 - 1 }
        };
        let rows = order.into_iter().map(rank).collect();
        Self { values, rows }
    }
}

/// The threshold halfway between two values. It is below `high` even where no number lies between them.
pub fn between(low: f64, high: f64) -> f64 {
    let middle = low.midpoint(high);
    if middle < high { middle } else { low }
}

/// Moves the items that go left to the front, keeps the order on both sides, and counts the left ones.
///
/// Each item is written to both sides, and one side advances: a branch would be mispredicted half the time.
#[inline]
pub fn partition<T: Copy>(items: &mut [T], spare: &mut [T], goes_left: impl Fn(T) -> bool) -> usize {
    let mut left = 0;
    for i in 0..items.len() {
        let item = items[i];
        items[left] = item;
        spare[i - left] = item;
        left += usize::from(goes_left(item));
    }
    let right = items.len() - left;
    items[left..].copy_from_slice(&spare[..right]);
    left
}
