//! Standardising columns to a mean of zero and a standard deviation of one.

use pozzolan_sdk::prelude::*;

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
}

/// Refuses rows that a model of these features cannot have been fitted for.
pub fn check_width(features: &[Scale], x: &Matrix) -> Result<()> {
    if x.columns() != features.len() {
        bail!("the model is damaged: it has {} features, but is given {}", features.len(), x.columns());
    }
    Ok(())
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
