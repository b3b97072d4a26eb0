//! The Matérn kernel says how alike the results of two mixes are expected to be. This file evaluates it
//! between one point and many at a time, in the processor's vector instructions.

use std::f64::consts::LOG2_E;

use faer::linalg::solvers::{Llt, Solve};
use faer::{Col, Mat};
use pozzolan_numerics::vectors::widest;
use pozzolan_sdk::prelude::*;

use crate::exp2::{FARTHEST, exp2};

/// The exponential stops falling a little short of this distance, so the polynomial that it multiplies must
/// stop growing too.
const LONGEST_DISTANCE: f64 = 400.0;

/// Everything in it is in standardised units.
#[derive(Clone, Serialize, Deserialize)]
pub struct Kernel {
    /// This is Matérn's ν, which is 1.5 or 2.5.
    pub smoothness: f64,
    /// There is one for each feature.
    #[serde(rename = "lengths")]
    pub length_scales: Vec<f64>,
    /// This is the variance of the smooth surface.
    #[serde(rename = "signal")]
    pub signal_variance: f64,
    /// This is the variance of the offset from the surface that the tests of a group share.
    #[serde(rename = "group")]
    pub group_variance: f64,
    /// This is the variance of what is left in one test.
    #[serde(rename = "noise")]
    pub noise_variance: f64,
}

/// These are rows whose features have been stretched by a kernel, so that the plain distance `t` between two
/// of them gives their correlation `(1 + t + c t²) exp(-t)`.
pub struct Points {
    /// The points are stored feature by feature, which suits vector instructions.
    pub columns: Vec<Vec<f64>>,
    pub count: usize,
    /// This is `c`, which is 0 for a smoothness of 1.5 and a third for 2.5.
    quadratic_coefficient: f64,
}

impl Kernel {
    pub fn points(&self, standardised: &Matrix) -> Points {
        let mut columns = Vec::with_capacity(self.length_scales.len());
        for (column, length_scale) in self.length_scales.iter().enumerate() {
            let stretch = (2.0 * self.smoothness).sqrt() / length_scale;
            let stretched = |row: &[f64]| (row[column] * stretch).clamp(-FARTHEST, FARTHEST);
            columns.push(standardised.iter_rows().map(stretched).collect());
        }
        Points { columns, count: standardised.rows(), quadratic_coefficient: (self.smoothness - 1.5) / 3.0 }
    }

    /// Returns the lower triangle of the tests' covariance, with their groups' offsets and their noise. If
    /// `slopes` is given, its lower triangle gets the slopes of [`Points::correlate`].
    pub fn covariance_of_tests(
        &self,
        tests: &Points,
        groups: &[u32],
        mut slopes: Option<&mut Mat<f64>>,
    ) -> Mat<f64> {
        let mut covariance = Mat::zeros(tests.count, tests.count);
        let mut unused_slopes = vec![0.0; tests.count];
        for j in 0..tests.count {
            let column = &mut covariance.col_as_slice_mut(j)[j..];
            let slopes_of_column = match &mut slopes {
                Some(slopes) => slopes.col_as_slice_mut(j),
                None => unused_slopes.as_mut_slice(),
            };
            tests.correlate(j, tests, j, column, &mut slopes_of_column[j..]);
            for (value, group) in column.iter_mut().zip(&groups[j..]) {
                let shared_offset = if *group == groups[j] { self.group_variance } else { 0.0 };
                *value = self.signal_variance * *value + shared_offset;
            }
            column[0] += self.noise_variance;
        }
        covariance
    }

    /// Returns the covariance of the smooth surface alone between two sets of points.
    pub fn covariance_between(&self, rows: &Points, columns: &Points) -> Mat<f64> {
        let mut correlation = Mat::zeros(rows.count, columns.count);
        let mut unused_slopes = vec![0.0; rows.count];
        for j in 0..columns.count {
            rows.correlate(0, columns, j, correlation.col_as_slice_mut(j), &mut unused_slopes);
        }
        correlation * self.signal_variance
    }
}

impl Points {
    /// Fills in the correlation of each of these points, from `first` on, with the point `other` of `others`.
    ///
    /// It also fills in a slope for each. The derivative of a correlation by the logarithm of a feature's
    /// length scale is its slope times the squared distance along that feature.
    pub fn correlate(
        &self,
        first: usize,
        others: &Self,
        other: usize,
        correlations: &mut [f64],
        slopes: &mut [f64],
    ) {
        let c = self.quadratic_coefficient;
        widest(
            #[inline(always)]
            || {
                // The squared distances are added up in the places of the correlations.
                correlations.fill(0.0);
                for (column, other_column) in self.columns.iter().zip(&others.columns) {
                    let centre = other_column[other];
                    for (square, value) in correlations.iter_mut().zip(&column[first..]) {
                        *square += (value - centre) * (value - centre);
                    }
                }
                for (correlation, slope) in correlations.iter_mut().zip(slopes) {
                    let distance = correlation.sqrt();
                    let decay = exp2::<false>(-LOG2_E * distance);
                    let t = distance.min(LONGEST_DISTANCE);
                    *correlation = (1.0 + t + c * t * t) * decay;
                    *slope = (1.0 - 2.0 * c + c * t) * decay;
                }
            },
        );
    }
}

/// Returns the weights `K⁻¹ y`, given the Cholesky factor of the tests' covariance `K` and their targets `y`.
pub fn weights_of_tests(cholesky: &Llt<f64>, targets: &[f64]) -> Vec<f64> {
    cholesky.solve(Col::from_fn(targets.len(), |i| targets[i])).iter().copied().collect()
}

/// Adds up `term` of the two numbers at each position. The order of the sum suits vector instructions, and is
/// the same on any processor.
pub fn sum_over_pairs(firsts: &[f64], seconds: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    const LANES: usize = 16;
    let (first_chunks, first_rest) = firsts.as_chunks::<LANES>();
    let (second_chunks, second_rest) = seconds.as_chunks::<LANES>();
    let lanes = widest(
        #[inline(always)]
        || {
            let mut lanes = [0.0; LANES];
            for (first, second) in first_chunks.iter().zip(second_chunks) {
                for i in 0..LANES {
                    lanes[i] += term(first[i], second[i]);
                }
            }
            lanes
        },
    );
    let rest: f64 = first_rest.iter().zip(second_rest).map(|(&first, &second)| term(first, second)).sum();
    lanes.iter().sum::<f64>() + rest
}
