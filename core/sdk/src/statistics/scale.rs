//! Standardises columns of numbers, so that each has a mean of 0 and a standard deviation of 1.

use serde::{Deserialize, Serialize};

use crate::{Matrix, Result, bail};

/// A column that varies by less than this share of its size holds one number and rounding errors.
const ROUNDING: f64 = 1e-13;

/// Where a column's numbers lie, and how they spread.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Scale {
    /// Their mean.
    pub mean: f64,
    /// Their standard deviation, as that of a whole population. It is zero for a constant column.
    pub deviation: f64,
}

impl Scale {
    /// The scale of finite numbers.
    pub fn of(values: &[f64]) -> Self {
        // Working in shares of the largest value keeps the squares from overflowing.
        let size = values.iter().map(|value| value.abs()).fold(f64::MIN_POSITIVE, f64::max);
        let count = values.len() as f64;
        // Summing the differences from the first value makes the mean of a constant column exact.
        let first = values.first().map_or(0.0, |first| first / size);
        let mean = first + values.iter().map(|value| value / size - first).sum::<f64>() / count;
        let deviation =
            (values.iter().map(|value| (value / size - mean).powi(2)).sum::<f64>() / count).sqrt();
        Self { mean: mean * size, deviation: if deviation > ROUNDING { deviation * size } else { 0.0 } }
    }

    /// The scale of each column of `x`.
    pub fn of_columns(x: &Matrix) -> Vec<Self> {
        (0..x.columns()).map(|column| Self::of(&x.column(column))).collect()
    }

    /// Standardises a value. A constant column teaches nothing, so it is zero whatever value it has later.
    #[inline]
    pub fn apply(self, value: f64) -> f64 {
        if self.deviation > 0.0 { (value - self.mean) / self.deviation } else { 0.0 }
    }

    /// The value that a standardised one stands for.
    #[inline]
    pub fn undo(self, standard: f64) -> f64 {
        self.mean + self.deviation * standard
    }

    /// Standardises each column of `x` by its scale, and refuses rows of another width.
    pub fn apply_all(scales: &[Self], x: &Matrix) -> Result<Matrix> {
        if x.columns() != scales.len() {
            bail!("the model is damaged: it has {} features, but is given {}", scales.len(), x.columns());
        }
        Ok(Matrix::from_fn(x.rows(), x.columns(), |row, column| scales[column].apply(x.row(row)[column])))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_errors_are_no_signal_and_huge_numbers_do_not_overflow() {
        assert_eq!(Scale::of(&[0.1 + 0.2, 0.3, 0.3]).deviation, 0.0);
        assert_eq!(Scale::of(&[0.1; 7]).mean, 0.1);
        assert_eq!(Scale::of(&[0.0; 2]).apply(5.0), 0.0);
        assert_eq!(Scale::of(&[-1e300, 1e300]).apply(1e300), 1.0);
    }
}
