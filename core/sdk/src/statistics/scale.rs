//! Where a column's numbers lie and how they spread: standardising them, and their quantiles.

use serde::{Deserialize, Serialize};

use crate::{Matrix, Result, bail};

/// A column that varies by less than this share of its size holds one number and rounding errors.
const ROUNDING: f64 = 1e-13;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Scale {
    pub mean: f64,
    /// Zero for a constant column.
    pub deviation: f64,
}

impl Scale {
    pub fn of(values: &[f64]) -> Self {
        // Working in shares of the largest value keeps the squares from overflowing.
        let size = values.iter().fold(f64::MIN_POSITIVE, |size, value| value.abs().max(size));
        let count = values.len() as f64;
        let first = values.first().map_or(0.0, |first| first / size);
        let mean = first + values.iter().map(|value| value / size - first).sum::<f64>() / count;
        let deviation =
            (values.iter().map(|value| (value / size - mean).powi(2)).sum::<f64>() / count).sqrt();
        Self { mean: mean * size, deviation: if deviation > ROUNDING { deviation * size } else { 0.0 } }
    }

    pub fn of_columns(x: &Matrix) -> Vec<Self> {
        (0..x.columns()).map(|column| Self::of(&x.column(column))).collect()
    }

    /// A constant column teaches nothing, so it is zero whatever value it has later.
    #[inline]
    pub fn apply(self, value: f64) -> f64 {
        if self.deviation > 0.0 { (value - self.mean) / self.deviation } else { 0.0 }
    }

    #[inline]
    pub fn undo(self, standard: f64) -> f64 {
        self.mean + self.deviation * standard
    }

    /// Standardises each column of `x` by its scale, and refuses rows of another width.
    pub fn apply_all(scales: &[Self], x: &Matrix) -> Result<Matrix> {
        if x.columns() != scales.len() {
            bail!("the model is damaged: it has {} features, but is given {}", scales.len(), x.columns());
        }
        Ok(Matrix::from_fn(x.rows(), x.columns(), |row, i| scales[i].apply(x.row(row)[i])))
    }
}

/// The quantile of sorted numbers, by linear interpolation between the two nearest.
pub fn quantile(sorted: &[f64], share: f64) -> f64 {
    let Some(last) = sorted.len().checked_sub(1) else { return f64::NAN };
    let position = share * last as f64;
    let (below, above) = (sorted[position.floor() as usize], sorted[position.ceil() as usize]);
    below + position.fract() * (above - below)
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
