//! The Matérn kernel, between one point and many, in the processor's vector instructions.

use std::f64::consts::LOG2_E;

use faer::Mat;
use pozzolan_sdk::prelude::*;

use crate::gaussians::exp2;

/// No kernel reaches this far, and the square of it is far from overflowing.
const FARTHEST: f64 = 1e100;

/// All in standardised units.
#[derive(Clone, Serialize, Deserialize)]
pub struct Kernel {
    /// 1.5 or 2.5.
    pub smoothness: f64,
    pub lengths: Vec<f64>,
    /// The variances of the smooth surface, of what the rows of a group share beyond that, and of one test.
    pub signal: f64,
    pub group: f64,
    pub noise: f64,
}

/// Points, column by column, stretched so that their distance `t` gives the correlation `(1 + t + c t²) exp(-t)`.
pub struct Points {
    pub columns: Vec<Vec<f64>>,
    pub count: usize,
    curve: f64,
}

impl Kernel {
    pub fn points(&self, z: &Matrix) -> Points {
        let column = |(i, length): (usize, &f64)| {
            let stretch = (2.0 * self.smoothness).sqrt() / length;
            z.iter_rows().map(|row| (row[i] * stretch).clamp(-FARTHEST, FARTHEST)).collect()
        };
        let columns = self.lengths.iter().enumerate().map(column).collect();
        Points { columns, count: z.rows(), curve: (self.smoothness - 1.5) / 3.0 }
    }

    /// The lower triangle of the tests' covariance. `slopes` gets that of [`Points::correlate`].
    pub fn of_tests(&self, points: &Points, groups: &[u32], mut slopes: Option<&mut Mat<f64>>) -> Mat<f64> {
        let (mut covariance, mut spare) = (Mat::zeros(points.count, points.count), vec![0.0; points.count]);
        for j in 0..points.count {
            let column = &mut covariance.col_as_slice_mut(j)[j..];
            let slopes = slopes.as_mut().map_or(&mut spare[..], |slopes| slopes.col_as_slice_mut(j));
            points.correlate(j, (points, j), column, &mut slopes[j..]);
            for (value, group) in column.iter_mut().zip(&groups[j..]) {
                *value = self.signal * *value + if *group == groups[j] { self.group } else { 0.0 };
            }
            column[0] += self.noise;
        }
        covariance
    }

    /// The surface's covariance between two sets of points.
    pub fn between(&self, rows: &Points, columns: &Points) -> Mat<f64> {
        let (mut covariance, mut spare) = (Mat::zeros(rows.count, columns.count), vec![0.0; rows.count]);
        for j in 0..columns.count {
            rows.correlate(0, (columns, j), covariance.col_as_slice_mut(j), &mut spare);
        }
        covariance * self.signal
    }
}

impl Points {
    /// Fills in the correlation of each point from `first` on with one of `others`. That changes with the logarithm
    /// of a length scale by its slope times the squared distance along that column.
    pub fn correlate(
        &self,
        first: usize,
        (others, one): (&Self, usize),
        values: &mut [f64],
        slopes: &mut [f64],
    ) {
        let curve = self.curve;
        pozzolan_numerics::vectors::widest(
            #[inline(always)]
            || {
                values.fill(0.0);
                for (column, other) in self.columns.iter().zip(&others.columns) {
                    let centre = other[one];
                    for (square, x) in values.iter_mut().zip(&column[first..]) {
                        *square += (x - centre) * (x - centre);
                    }
                }
                for (value, slope) in values.iter_mut().zip(slopes) {
                    let t = value.sqrt();
                    let fading = exp2::<false>(-LOG2_E * t);
                    let t = t.min(400.0);
                    (*value, *slope) =
                        ((1.0 + t + curve * t * t) * fading, (1.0 - 2.0 * curve + curve * t) * fading);
                }
            },
        );
    }
}

/// The sum of `term` over the pairs, in an order that suits vector instructions and is the same on any processor.
pub fn sum(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let lanes = pozzolan_numerics::vectors::widest(
        #[inline(always)]
        || {
            let mut lanes = [0.0; 16];
            for (a, b) in a.iter().zip(b) {
                for i in 0..16 {
                    lanes[i] += term(a[i], b[i]);
                }
            }
            lanes
        },
    );
    lanes.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| term(*a, *b)).sum::<f64>()
}
