//! The limits of the settings and of the data.

use std::fmt::Display;
use std::ops::RangeInclusive;

use pozzolan_sdk::prelude::*;

pub const MOST_TREES: usize = 100_000;
/// A row's number fits 32 bits, and boosting's packed sums keep enough digits.
pub const MOST_ROWS: usize = 50_000_000;
/// The square of a sum of such targets is still finite.
const LARGEST_TARGET: f64 = 1e100;

/// Repeats a limit of the schema, which a tuner that changes the settings does not pass through.
pub fn within<T: PartialOrd + Display>(plan: &mut Plan, name: &str, value: T, range: RangeInclusive<T>) {
    if !range.contains(&value) {
        let (low, high) = range.into_inner();
        plan.problem(at!(name), Error::new(format!("`{name}` must be from {low} to {high}, not {value}")));
    }
}

pub fn share(plan: &mut Plan, name: &str, value: f64) {
    if !(value > 0.0 && value <= 1.0) {
        plan.problem(at!(name), Error::new(format!("`{name}` must be above 0 and at most 1, not {value}")));
    }
}

/// That share of `count` columns, rounded down as scikit-learn and XGBoost do, but at least one.
pub fn columns_in(share: f64, count: usize) -> usize {
    // 0.29 * 100 falls just short of 29.
    ((share * count as f64 + 1e-9) as usize).max(1).min(count)
}

/// The mean of the target and each row's difference from it, if the data is within the limits.
pub fn centred(y: &[f64]) -> Result<(f64, Vec<f64>)> {
    if y.len() > MOST_ROWS {
        bail!("trees take at most {MOST_ROWS} rows, and there are {}", y.len());
    }
    if let Some(large) = y.iter().find(|y| y.abs() > LARGEST_TARGET) {
        bail!("the target holds {large:e}, and trees take none beyond {LARGEST_TARGET:e}");
    }
    // Measured from the first row, the mean of a constant target is exact.
    let first = y.first().copied().unwrap_or(0.0);
    let mean = first + y.iter().map(|y| y - first).sum::<f64>() / y.len() as f64;
    Ok((mean, y.iter().map(|y| y - mean).collect()))
}
