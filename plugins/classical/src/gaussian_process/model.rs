//! A fitted Gaussian process is its kernel, its tests, and a weight for each test. From those it gives its
//! predictions, and how unsure it is of them (Rasmussen and Williams, 2006, algorithm 2.1).

use std::sync::OnceLock;

use faer::linalg::solvers::Llt;
use faer::{Mat, Side};
use pozzolan_sdk::Scale;
use pozzolan_sdk::offers::Holding;
use pozzolan_sdk::prelude::*;

use super::kernel::{Kernel, Points, sum_over_pairs, weights_of_tests};

/// The covariance of so many tests and its Cholesky factor take 1 GB.
pub const MOST_ROWS: usize = 8000;
/// So many kernel evaluations take about a millisecond, which is worth a thread.
const EVALUATIONS_PER_CHUNK: usize = 500_000;

/// Everything in it but the scales is in standardised units.
#[derive(Serialize, Deserialize)]
pub struct ProcessModel {
    #[serde(rename = "features")]
    feature_scales: Vec<Scale>,
    #[serde(rename = "target")]
    target_scale: Scale,
    pub kernel: Kernel,
    /// These are the features of the tests that it was fitted on.
    #[serde(rename = "z")]
    tests: Matrix,
    /// This holds the group of each test.
    groups: Vec<u32>,
    /// A prediction is the sum of these weights, each times the row's covariance with its test.
    weights: Vec<f64>,
    /// This is the factor of the tests' covariance, or `None` if that is singular. It is large and
    /// predictions do without it, so it is not saved, and is computed on first use.
    #[serde(skip)]
    cholesky: OnceLock<Option<Llt<f64>>>,
}

impl ProcessModel {
    /// Conditions a process on tests that have been standardised by these scales.
    pub fn new(
        feature_scales: Vec<Scale>,
        target_scale: Scale,
        kernel: Kernel,
        tests: &Samples,
    ) -> Result<Self> {
        let mut model = Self {
            feature_scales,
            target_scale,
            kernel,
            tests: tests.x.clone(),
            groups: tests.groups.to_vec(),
            weights: vec![0.0; tests.y.len()],
            cholesky: OnceLock::new(),
        };
        model.weights = weights_of_tests(model.cholesky(&model.test_points()?)?, tests.y);
        Ok(model)
    }

    /// A model is read from a user's file, so its parts need not fit each other.
    fn is_damaged(&self) -> bool {
        let feature_count = self.feature_scales.len();
        let test_count = self.tests.rows();
        self.kernel.length_scales.len() != feature_count
            || self.tests.columns() != feature_count
            || self.groups.len() != test_count
            || self.weights.len() != test_count
            || test_count > MOST_ROWS
    }

    fn test_points(&self) -> Result<Points> {
        if self.is_damaged() {
            bail!("the model is damaged: its tests do not fit its weights and features");
        }
        Ok(self.kernel.points(&self.tests))
    }

    fn points(&self, features: &Matrix) -> Result<Points> {
        Ok(self.kernel.points(&Scale::apply_all(&self.feature_scales, features)?))
    }

    fn cholesky(&self, tests: &Points) -> Result<&Llt<f64>> {
        let factorise = || self.kernel.covariance_of_tests(tests, &self.groups, None).llt(Side::Lower).ok();
        let cholesky = self.cholesky.get_or_init(factorise);
        cholesky.as_ref().ok_or_else(|| Error::new("the tests' covariance is singular"))
    }

    fn predict_chunk(&self, features: &Matrix, tests: &Points) -> Result<Vec<f64>> {
        let points = self.points(features)?;
        let mut correlations = vec![0.0; tests.count];
        let mut unused_slopes = vec![0.0; tests.count];
        let mut predictions = Vec::with_capacity(points.count);
        for row in 0..points.count {
            tests.correlate(0, &points, row, &mut correlations, &mut unused_slopes);
            let sum =
                sum_over_pairs(&correlations, &self.weights, |correlation, weight| correlation * weight);
            predictions.push(self.target_scale.undo(self.kernel.signal_variance * sum));
        }
        Ok(predictions)
    }

    /// Returns `L⁻¹ K(tests, points)`, with `L` the Cholesky factor. The product of two of its columns is the
    /// part of those two points' covariance that the tests account for.
    fn whitened_covariance(&self, tests: &Points, points: &Points) -> Result<Mat<f64>> {
        let mut covariance = self.kernel.covariance_between(tests, points);
        self.cholesky(tests)?.L().solve_lower_triangular_in_place(&mut covariance);
        Ok(covariance)
    }
}

impl Regression for ProcessModel {
    const VERSION: u32 = 1;
    const HOLDS: Option<Holding> = Some(Holding::InputsAndResults);

    fn predict(&self, features: &Matrix, host: Host) -> Result<Vec<f64>> {
        let tests = self.test_points()?;
        let rows_per_chunk = (EVALUATIONS_PER_CHUNK / tests.count.max(1)).max(1);
        features.in_chunks(rows_per_chunk, host, |chunk| self.predict_chunk(chunk, &tests))
    }

    /// For each of `rows`, this gives its covariance with each of `others`, and last its variance.
    fn covariance(&self, rows: &Matrix, others: &Matrix) -> Result<Option<Matrix>> {
        let tests = self.test_points()?;
        let row_points = self.points(rows)?;
        let other_points = self.points(others)?;
        let whitened_rows = self.whitened_covariance(&tests, &row_points)?;
        let whitened_others = self.whitened_covariance(&tests, &other_points)?;
        let prior = self.kernel.covariance_between(&row_points, &other_points);
        let posterior = prior - whitened_rows.transpose() * whitened_others;

        // A mix that is still to be cast is a new group, whose offset it shares only with an equal mix.
        let Kernel { signal_variance, group_variance, .. } = self.kernel;
        let covariance = Matrix::from_fn(rows.rows(), others.rows() + 1, |row, column| {
            let standardised = if column < others.rows() {
                let is_same_mix = rows.row(row) == others.row(column);
                posterior[(row, column)] + group_variance * f64::from(is_same_mix)
            } else {
                (signal_variance - whitened_rows.col(row).squared_norm_l2()).max(0.0) + group_variance
            };
            standardised * self.target_scale.deviation.powi(2)
        });
        Ok(Some(covariance))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the covariance of the kernel in the test below, by the textbook's formula.
    fn matern(distance: f64) -> f64 {
        let t = 5_f64.sqrt() * distance / 2.0;
        3.0 * (1.0 + t + t * t / 3.0) * (-t).exp()
    }

    #[test]
    fn one_test_gives_the_closed_form() {
        let kernel = Kernel {
            smoothness: 2.5,
            length_scales: vec![2.0],
            signal_variance: 3.0,
            group_variance: 0.5,
            noise_variance: 0.5,
        };
        let at = |position: f64| Matrix::new(1, 1, vec![position]);
        let test = Samples { x: &at(0.0), y: &[1.0], groups: &[0] };
        let feature_scales = vec![Scale { mean: 0.0, deviation: 1.0 }];
        let target_scale = Scale { mean: 30.0, deviation: 2.0 };
        let model = ProcessModel::new(feature_scales, target_scale, kernel, &test).unwrap();

        // The three variances of the test add up to 4.
        let prediction = model.predict(&at(1.0), Host::NONE).unwrap()[0];
        assert!((prediction - target_scale.undo(matern(1.0) / 4.0)).abs() < 1e-9);

        let found = model.covariance(&at(1.0), &at(-2.0)).unwrap().unwrap();
        let covariance = matern(3.0) - matern(1.0) * matern(2.0) / 4.0;
        let variance = 3.5 - matern(1.0).powi(2) / 4.0;
        for (found, standardised) in found.values().iter().zip([covariance, variance]) {
            assert!((found - standardised * target_scale.deviation.powi(2)).abs() < 1e-9);
        }
    }
}
