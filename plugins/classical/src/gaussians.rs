//! The vector kernel of a support vector machine: weighted sums of Gaussians, for many rows.
//!
//! Each row has a lane to itself and adds up its terms in order, so its sum does not depend on its batch.

use std::f64::consts::{LN_2, LOG2_E};

use pozzolan_numerics::fused;
use pozzolan_numerics::vectors::multiply_add;
use pozzolan_sdk::Matrix;

type Lanes = [f64; Gaussians::LANES];

/// No Gaussian reaches this far, and the square of it is far from overflowing.
const FARTHEST: f64 = 1e100;

/// `sum(weight * exp(-gamma * |z - centre|^2))`, with the square multiplied out and the powers taken of two.
pub struct Gaussians<'a> {
    rate: f64,
    /// `2 * rate * centre`.
    slopes: Matrix,
    /// `-rate * |centre|^2`.
    offsets: Vec<f64>,
    weights: &'a [f64],
}

impl<'a> Gaussians<'a> {
    /// Rows that are worked on together: enough to hide the latency of the polynomial.
    pub const LANES: usize = 32;

    pub fn new(centres: &Matrix, weights: &'a [f64], gamma: f64) -> Self {
        let rate = gamma * LOG2_E;
        let slopes =
            Matrix::from_fn(centres.rows(), centres.columns(), |i, j| 2.0 * rate * centres.row(i)[j]);
        let offset = |centre: &[f64]| -rate * centre.iter().map(|c| c * c).sum::<f64>();
        Self { rate, slopes, offsets: centres.iter_rows().map(offset).collect(), weights }
    }

    /// The sum for each row.
    pub fn sums(&self, z: &Matrix) -> Vec<f64> {
        fused!(Self::sums_with(self, z))
    }

    #[inline(always)]
    fn sums_with<const FUSED: bool>(&self, z: &Matrix) -> Vec<f64> {
        let mut all = Vec::with_capacity(z.rows());
        let mut columns: Vec<Lanes> = vec![[0.0; Self::LANES]; z.columns()];
        for first in (0..z.rows()).step_by(Self::LANES) {
            let rows = Self::LANES.min(z.rows() - first);
            let mut own: Lanes = [0.0; Self::LANES];
            for (lane, own) in own.iter_mut().enumerate().take(rows) {
                for (column, value) in columns.iter_mut().zip(z.row(first + lane)) {
                    column[lane] = value.clamp(-FARTHEST, FARTHEST);
                    *own -= self.rate * column[lane] * column[lane];
                }
            }
            let mut sums: Lanes = [0.0; Self::LANES];
            for ((slopes, offset), &weight) in self.slopes.iter_rows().zip(&self.offsets).zip(self.weights) {
                let mut powers = own;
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
            all.extend_from_slice(&sums[..rows]);
        }
        all
    }
}

/// Two to a power that is not above zero, to a relative error of 1e-12, without a branch.
#[inline(always)]
pub fn exp2<const FUSED: bool>(power: f64) -> f64 {
    /// Adding this rounds to a whole number, and leaves that in the lowest bits with the exponent's bias.
    const ROUNDER: f64 = (3_u64 << 51) as f64 + 1023.0;
    /// Anything below counts as this, which is nothing, yet stays clear of the slow subnormal numbers.
    const LOWEST: f64 = -500.0;
    const TAYLOR: [f64; 11] = {
        let (mut terms, mut i) = ([1.0; 11], 1);
        while i < terms.len() {
            terms[i] = terms[i - 1] * LN_2 / i as f64;
            i += 1;
        }
        terms
    };
    let power = if power > LOWEST { power } else { LOWEST };
    let rounded = power + ROUNDER;
    let rest = power - (rounded - ROUNDER);
    let mut series = TAYLOR[10];
    for &term in TAYLOR[..10].iter().rev() {
        series = multiply_add::<FUSED>(series, rest, term);
    }
    series * f64::from_bits(rounded.to_bits() << 52)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn powers_of_two_are_accurate() {
        for power in (0..40_000).map(|i| f64::from(i) * -0.0123) {
            assert!((exp2::<false>(power) / power.exp2() - 1.0).abs() < 1e-12, "{power}");
        }
    }

    #[test]
    fn sums_follow_the_formula_and_do_not_depend_on_the_batch() {
        let centres = Matrix::from_fn(9, 3, |i, j| ((i * 3 + j) as f64).sin());
        let weights = centres.column(1);
        let mut z = Matrix::from_fn(71, 3, |i, j| 2.0 * ((i * 5 + j) as f64).cos());
        z.row_mut(4)[0] = 1e308;
        let gaussians = Gaussians::new(&centres, &weights, 0.7);
        let (sums, portable) = (gaussians.sums(&z), gaussians.sums_with::<false>(&z));
        for (i, row) in z.iter_rows().enumerate() {
            let square = |centre: &[f64]| centre.iter().zip(row).map(|(c, z)| (c - z).powi(2)).sum::<f64>();
            let exact: f64 =
                centres.iter_rows().zip(&weights).map(|(c, w)| w * (-0.7 * square(c)).exp()).sum();
            assert!((sums[i] - exact).abs() < 1e-11 && (portable[i] - exact).abs() < 1e-11);
            assert_eq!(gaussians.sums(&z.take(&[i])), [sums[i]]);
        }
    }
}
