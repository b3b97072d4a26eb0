//! A support vector machine predicts by a weighted sum of Gaussians. This file computes that sum for many
//! rows at once, in the processor's vector instructions.
//!
//! Each row has a lane to itself and adds up its terms in order, so its sum does not depend on its batch.

use std::f64::consts::LOG2_E;

use pozzolan_numerics::fused;
use pozzolan_numerics::vectors::multiply_add;
use pozzolan_sdk::Matrix;

use crate::exp2::{FARTHEST, exp2};

/// So many rows are worked on together, which is enough to hide the latency of the series in [`exp2`].
pub const LANES: usize = 32;

/// This holds one number for each row of a batch.
type Lanes = [f64; LANES];

/// This is the function `sum(weight * exp(-gamma * |row - centre|^2))` of a row.
///
/// With `rate = gamma / ln 2` and the square multiplied out, each exponential is two to the power
/// `-rate * |row|^2 + slopes · row + offset`. Only the product in the middle depends on both row and centre.
pub struct Gaussians<'a> {
    rate: f64,
    /// For each centre, this holds `2 * rate * centre`.
    slopes: Matrix,
    /// For each centre, this holds `-rate * |centre|^2`.
    offsets: Vec<f64>,
    weights: &'a [f64],
}

impl<'a> Gaussians<'a> {
    pub fn new(centres: &Matrix, weights: &'a [f64], gamma: f64) -> Self {
        let rate = gamma * LOG2_E;
        let slopes =
            Matrix::from_fn(centres.rows(), centres.columns(), |i, j| 2.0 * rate * centres.row(i)[j]);
        let offset = |centre: &[f64]| -rate * centre.iter().map(|value| value * value).sum::<f64>();
        Self { rate, slopes, offsets: centres.iter_rows().map(offset).collect(), weights }
    }

    /// Returns the sum for each row.
    pub fn sums(&self, rows: &Matrix) -> Vec<f64> {
        fused!(Self::sums_in_batches(self, rows))
    }

    // Only code that is inlined into `fused!` gets the vector instructions, here and in the functions below.
    #[inline(always)]
    fn sums_in_batches<const FUSED: bool>(&self, rows: &Matrix) -> Vec<f64> {
        let mut all_sums = Vec::with_capacity(rows.rows());
        let mut columns: Vec<Lanes> = vec![[0.0; LANES]; rows.columns()];
        for first in (0..rows.rows()).step_by(LANES) {
            // In the last batch, the lanes beyond this count keep older numbers, and their sums are dropped.
            let count = LANES.min(rows.rows() - first);
            let mut row_terms: Lanes = [0.0; LANES];
            for (lane, row_term) in row_terms.iter_mut().enumerate().take(count) {
                for (column, value) in columns.iter_mut().zip(rows.row(first + lane)) {
                    column[lane] = value.clamp(-FARTHEST, FARTHEST);
                    *row_term -= self.rate * column[lane] * column[lane];
                }
            }
            let sums = self.sums_of_batch::<FUSED>(&columns, &row_terms);
            all_sums.extend_from_slice(&sums[..count]);
        }
        all_sums
    }

    /// `columns` holds the batch's rows feature by feature, and `row_terms` each row's `-rate * |row|^2`.
    #[inline(always)]
    fn sums_of_batch<const FUSED: bool>(&self, columns: &[Lanes], row_terms: &Lanes) -> Lanes {
        let mut sums: Lanes = [0.0; LANES];
        for ((slopes, offset), &weight) in self.slopes.iter_rows().zip(&self.offsets).zip(self.weights) {
            let mut powers = *row_terms;
            for power in &mut powers {
                *power += offset;
            }
            for (column, &slope) in columns.iter().zip(slopes) {
                for (power, &value) in powers.iter_mut().zip(column) {
                    *power = multiply_add::<FUSED>(value, slope, *power);
                }
            }
            for (sum, power) in sums.iter_mut().zip(powers) {
                *sum = multiply_add::<FUSED>(exp2::<FUSED>(power), weight, *sum);
            }
        }
        sums
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GAMMA: f64 = 0.7;

    fn sum_by_formula(row: &[f64], centres: &Matrix, weights: &[f64]) -> f64 {
        let mut sum = 0.0;
        for (centre, weight) in centres.iter_rows().zip(weights) {
            let squared_distance: f64 = centre.iter().zip(row).map(|(from, to)| (to - from).powi(2)).sum();
            sum += weight * (-GAMMA * squared_distance).exp();
        }
        sum
    }

    #[test]
    fn sums_follow_the_formula_and_do_not_depend_on_the_batch() {
        let centres = Matrix::from_fn(9, 3, |i, j| ((i * 3 + j) as f64).sin());
        let weights = centres.column(1);
        let mut rows = Matrix::from_fn(71, 3, |i, j| 2.0 * ((i * 5 + j) as f64).cos());
        // The square of this number overflows.
        rows.row_mut(4)[0] = 1e308;

        let gaussians = Gaussians::new(&centres, &weights, GAMMA);
        let sums = gaussians.sums(&rows);
        let unfused_sums = gaussians.sums_in_batches::<false>(&rows);
        for (i, row) in rows.iter_rows().enumerate() {
            let expected = sum_by_formula(row, &centres, &weights);
            assert!((sums[i] - expected).abs() < 1e-11);
            assert!((unfused_sums[i] - expected).abs() < 1e-11);
            assert_eq!(gaussians.sums(&rows.take(&[i])), [sums[i]]);
        }
    }
}
