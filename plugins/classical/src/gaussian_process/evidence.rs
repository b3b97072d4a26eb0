//! This file finds the kernel under which the tests are most probable. It maximises their marginal
//! likelihood, the *evidence*, times weak priors (Rasmussen and Williams, 2006, section 5.4.1).
//!
//! The search moves a list of *parameters*. These are the logarithms of each feature's length scale, and then
//! of the standard deviations of the signal, the noise and, if there is one, the group effect.

use faer::linalg::solvers::DenseSolveCore;
use faer::{Mat, Side};
use pozzolan_numerics::descent::{self, Stop};
use pozzolan_sdk::prelude::*;

use super::kernel::{Kernel, Points, sum_over_pairs, weights_of_tests};

/// Adding this variance keeps the covariance positive definite where tests repeat each other exactly.
const LEAST_NOISE: f64 = 1e-6;

// The centres of the priors are a matter of judgement, not derived. They count most where tests are few.
/// Distances grow with the root of the number of features, and so do the length scales (Hvarfner, Hellsten
/// and Nardi, 2024). This is the factor on that root. A larger one favours a smoother surface.
const PRIOR_LENGTH_FACTOR: f64 = 1.5;
/// The target is standardised, so the surface is expected to have about this standard deviation.
const PRIOR_SIGNAL: f64 = 1.0;
/// This is the standard deviation that is expected of the noise, and of a group's offset. A larger one takes
/// more of the tests' differences for scatter, and follows them less closely.
const PRIOR_SCATTER: f64 = 0.15;

/// The search ends after this many steps at the latest. Each costs the cube of the rows.
const MOST_STEPS: usize = 60;
/// The cost is the logarithm of a probability, so a smaller gain than this means nothing.
const LEAST_GAIN: f64 = 0.01;

/// The features and the targets are standardised.
pub struct Evidence<'a> {
    pub features: &'a Matrix,
    pub targets: &'a [f64],
    pub groups: &'a [u32],
    pub smoothness: f64,
    pub has_group_effect: bool,
}

/// With `K` the tests' covariance and `w` their weights, the cost's derivative by a parameter is half the sum
/// of the entries of `K⁻¹ - w w'`, each times the derivative of that entry of `K`. These sums give them all.
struct GradientSums {
    /// These are the finished derivatives by the logarithms of the length scales.
    by_length_scale: Vec<f64>,
    /// This is the sum over the diagonal, where the noise is.
    diagonal: f64,
    /// This is the sum over the entries of two tests from one group, where the group effect is.
    within_groups: f64,
}

impl Evidence<'_> {
    pub fn most_probable_kernel(&self, host: Host) -> Result<Kernel> {
        let stop = Stop { steps: MOST_STEPS, least_improvement: LEAST_GAIN };
        let cost = |parameters: &[f64]| self.cost_and_gradient(parameters);
        let best = descent::minimise(self.prior_means(), cost, stop, || host.proceed())?;
        Ok(self.kernel(&best))
    }

    /// Each parameter has a normal prior with a standard deviation of 1. This returns their means.
    fn prior_means(&self) -> Vec<f64> {
        let feature_count = self.features.columns();
        let length_scale = PRIOR_LENGTH_FACTOR * (feature_count as f64).sqrt();
        let mut centres = vec![length_scale; feature_count];
        centres.push(PRIOR_SIGNAL);
        centres.push(PRIOR_SCATTER);
        if self.has_group_effect {
            centres.push(PRIOR_SCATTER);
        }
        centres.into_iter().map(f64::ln).collect()
    }

    fn kernel(&self, parameters: &[f64]) -> Kernel {
        let (log_length_scales, log_deviations) = parameters.split_at(self.features.columns());
        let variance = |log_deviation: f64| (2.0 * log_deviation).exp();
        Kernel {
            smoothness: self.smoothness,
            length_scales: log_length_scales.iter().map(|logarithm| logarithm.exp()).collect(),
            signal_variance: variance(log_deviations[0]),
            noise_variance: variance(log_deviations[1]) + LEAST_NOISE,
            group_variance: if self.has_group_effect { variance(log_deviations[2]) } else { 0.0 },
        }
    }

    /// Returns the negative logarithm of the parameters' posterior, up to a constant, and its gradient. It
    /// returns `None` where they give no usable covariance.
    fn cost_and_gradient(&self, parameters: &[f64]) -> Option<(f64, Vec<f64>)> {
        let kernel = self.kernel(parameters);
        let count = self.targets.len();
        let tests = kernel.points(self.features);
        let mut slopes = Mat::zeros(count, count);
        let cholesky =
            kernel.covariance_of_tests(&tests, self.groups, Some(&mut slopes)).llt(Side::Lower).ok()?;
        let weights = weights_of_tests(&cholesky, self.targets);
        let misfit = sum_over_pairs(self.targets, &weights, |target, weight| target * weight);
        let half_log_determinant: f64 = (0..count).map(|i| cholesky.L()[(i, i)].ln()).sum();
        let mut cost = misfit / 2.0 + half_log_determinant;

        let sums = self.gradient_sums(&kernel, &tests, &slopes, cholesky.inverse(), &weights);
        let by_noise = kernel.noise_variance * sums.diagonal;
        let by_group = kernel.group_variance * sums.within_groups;
        // Scaling all three variances at once has the derivative `count - misfit`. The signal has the rest.
        let by_signal = count as f64 - misfit - by_noise - by_group;
        let mut gradient = sums.by_length_scale;
        gradient.push(by_signal);
        // The least noise is fixed, and does not move with its parameter.
        gradient.push(by_noise - LEAST_NOISE * sums.diagonal);
        if self.has_group_effect {
            gradient.push(by_group);
        }

        for ((slope, parameter), prior_mean) in gradient.iter_mut().zip(parameters).zip(self.prior_means()) {
            cost += (parameter - prior_mean).powi(2) / 2.0;
            *slope += parameter - prior_mean;
        }
        if cost.is_finite() { Some((cost, gradient)) } else { None }
    }

    /// The matrices are symmetric, so this goes through the lower triangle only. It works in place on the
    /// `inverse` of the covariance, one column at a time.
    fn gradient_sums(
        &self,
        kernel: &Kernel,
        tests: &Points,
        slopes: &Mat<f64>,
        mut inverse: Mat<f64>,
        weights: &[f64],
    ) -> GradientSums {
        let mut by_length_scale = vec![0.0; self.features.columns()];
        let mut diagonal = 0.0;
        let mut within_groups = 0.0;
        for j in 0..tests.count {
            let entries = &mut inverse.col_as_slice_mut(j)[j..];
            for (entry, weight) in entries.iter_mut().zip(&weights[j..]) {
                *entry -= weight * weights[j];
            }
            let entries_with_groups = entries.iter().zip(&self.groups[j..]);
            let of_same_group = entries_with_groups.filter(|(_, group)| **group == self.groups[j]);
            // Each entry but the one on the diagonal stands in the upper triangle too.
            within_groups += 2.0 * of_same_group.map(|(entry, _)| entry).sum::<f64>() - entries[0];
            diagonal += entries[0];

            for (entry, slope) in entries.iter_mut().zip(&slopes.col_as_slice(j)[j..]) {
                *entry *= slope;
            }
            for (derivative, column) in by_length_scale.iter_mut().zip(&tests.columns) {
                let centre = column[j];
                let term = |entry: f64, value: f64| entry * (value - centre) * (value - centre);
                *derivative += kernel.signal_variance * sum_over_pairs(entries, &column[j..], term);
            }
        }
        GradientSums { by_length_scale, diagonal, within_groups }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn central_difference(evidence: &Evidence, parameters: &[f64], i: usize) -> f64 {
        const STEP: f64 = 1e-4;
        let cost_after = |step: f64| {
            let mut moved = parameters.to_vec();
            moved[i] += step;
            let (cost, _) = evidence.cost_and_gradient(&moved).unwrap();
            cost
        };
        (cost_after(STEP) - cost_after(-STEP)) / (2.0 * STEP)
    }

    #[test]
    fn the_gradient_is_that_of_the_cost() {
        let features = Matrix::from_fn(40, 2, |row, column| ((row * (3 + 4 * column)) % 11) as f64 / 5.0);
        let targets: Vec<f64> = features.iter_rows().map(|row| (2.0 * row[0]).sin() + row[1] / 3.0).collect();
        let groups: Vec<u32> = (0..40).map(|row| row % 13).collect();
        let parameters = [0.2, 0.9, -0.3, -2.0, -1.5];
        for smoothness in [1.5, 2.5] {
            let evidence = Evidence {
                features: &features,
                targets: &targets,
                groups: &groups,
                smoothness,
                has_group_effect: true,
            };
            let (_, gradient) = evidence.cost_and_gradient(&parameters).unwrap();
            for (i, slope) in gradient.into_iter().enumerate() {
                assert!((slope - central_difference(&evidence, &parameters, i)).abs() < 1e-4, "{i}: {slope}");
            }
        }
    }
}
