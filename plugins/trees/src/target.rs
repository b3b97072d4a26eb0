//! Trees are grown on the target's differences from its mean, so that a large mean costs their sums no
//! digits. This file takes those differences, and refuses data that is too large for the sums.

use pozzolan_sdk::prelude::*;

/// With no more rows than this, a row's number fits 32 bits, and boosting's packed sums keep enough digits.
pub const MOST_ROWS: usize = 50_000_000;
/// The square of a sum of targets of this size is still finite.
const LARGEST_TARGET: f64 = 1e100;

pub fn check_row_count(rows: usize) -> Result<()> {
    if rows > MOST_ROWS {
        bail!("trees take at most {MOST_ROWS} rows, and there are {rows}");
    }
    Ok(())
}

pub struct CentredTarget {
    pub mean: f64,
    /// This holds each row's target less the mean.
    pub deviations: Vec<f64>,
}

impl CentredTarget {
    pub fn new(targets: &[f64]) -> Result<Self> {
        check_row_count(targets.len())?;
        if let Some(large) = targets.iter().find(|target| target.abs() > LARGEST_TARGET) {
            bail!("the target holds {large:e}, and trees take none beyond {LARGEST_TARGET:e}");
        }
        // Measuring from the first row makes the mean of a constant target exact.
        let first = targets.first().copied().unwrap_or(0.0);
        let sum_from_first: f64 = targets.iter().map(|target| target - first).sum();
        let mean = first + sum_from_first / targets.len() as f64;
        Ok(Self { mean, deviations: targets.iter().map(|target| target - mean).collect() })
    }
}
