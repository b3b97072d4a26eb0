//! This file measures how probable a lab's tests are under a law and a kernel, and moves the kernel from its
//! prior towards the one that makes them most probable.
//!
//! That is how `learn.concrete` lets go of its prior. Where the tests lie far from the law, wider variances
//! of its coefficients become more probable, and the tests then count for more.
//!
//! With `K` the tests' covariance and `w` their weights, the cost's derivative by any number of the kernel is
//! the sum over all entries of `(K⁻¹ - w w') / 2`, the *pulls*, times the derivative of that entry of `K`
//! (Rasmussen and Williams, 2006, section 5.4.1).

use faer::Mat;
use faer::linalg::solvers::DenseSolveCore;
use pozzolan_numerics::descent::{self, Stop};
use pozzolan_numerics::dot;
use pozzolan_numerics::vectors::widest;
use pozzolan_sdk::Groups;
use pozzolan_sdk::prelude::*;

use super::kernel::{Axis, Kernel, Points, fading, fading_by_length, sameness, shapes_in_time};
use super::lab::Lab;
use crate::gaussian_process::{sum_over_pairs, weights_of_tests};

/// The logarithm of each of a lab's numbers has this variance round the prior's. It was chosen by trial. A
/// larger one suits large labs a little better, and small ones a little worse.
const VARIANCE_BETWEEN_LABS: f64 = 2.0;
/// Each step costs the cube of the tests. Further ones than these no longer improved the predictions.
const STOP: Stop = Stop { steps: 20, least_improvement: 0.1 };

pub struct Evidence<'a> {
    lab: &'a Lab,
    points: Points,
}

/// The negative logarithm of the tests' probability, up to a constant, with its derivatives.
pub struct Cost {
    pub value: f64,
    /// These are by the [logarithms](Kernel::logarithms) of the kernel's numbers.
    pub by_kernel: Vec<f64>,
    /// These are by the coefficients of the law.
    pub by_law: Vec<f64>,
}

impl<'a> Evidence<'a> {
    pub fn new(lab: &'a Lab) -> Self {
        Self { lab, points: Points::of(&lab.mixes) }
    }

    pub fn most_probable_kernel(&self, prior: &Kernel, coefficients: &[f64], host: Host) -> Result<Kernel> {
        let centre = prior.logarithms();
        let cost = |logarithms: &[f64]| {
            let Cost { mut value, mut by_kernel, .. } =
                self.cost(&prior.with_logarithms(logarithms), coefficients)?;
            value += add_normal_prior(logarithms, &centre, VARIANCE_BETWEEN_LABS, &mut by_kernel);
            Some((value, by_kernel))
        };
        Ok(prior.with_logarithms(&descent::minimise(centre.clone(), cost, STOP, || host.proceed())?))
    }

    /// Returns `None` where the kernel gives no usable covariance.
    pub fn cost(&self, kernel: &Kernel, coefficients: &[f64]) -> Option<Cost> {
        let count = self.points.count();
        let between_mixes = kernel.between_mixes(&self.points, &self.points);
        let cholesky = self.lab.factorise(kernel, &self.points, &between_mixes)?;
        let residuals = self.lab.residuals(coefficients);
        let weights = weights_of_tests(&cholesky, &residuals);
        let half_log_determinant: f64 = (0..count).map(|i| cholesky.L()[(i, i)].ln()).sum();
        let value = dot(&residuals, &weights) / 2.0 + half_log_determinant;
        if !value.is_finite() {
            return None;
        }

        let mut pulls = cholesky.inverse();
        for j in 0..count {
            for (pull, weight) in pulls.col_as_slice_mut(j).iter_mut().zip(&weights) {
                *pull = (*pull - weight * weights[j]) / 2.0;
            }
        }
        // The derivatives are gathered in a kernel of their own, so that they come in the order of its
        // numbers.
        let mut gradient = kernel.clone();
        for derivative in gradient.numbers() {
            *derivative = 0.0;
        }
        self.differentiate_terms(kernel, &pulls, &mut gradient);
        self.differentiate_batches_and_noise(kernel, &pulls, &mut gradient);
        let pulls_of_mixes = self.differentiate_surface(kernel, &pulls, &between_mixes, &mut gradient);
        for ((derivatives, axis), positions) in
            gradient.axes.iter_mut().zip(&kernel.axes).zip(&self.points.axes)
        {
            *derivatives = differentiate_axis(*axis, positions, &pulls_of_mixes);
        }

        let by_law = (0..coefficients.len()).map(|term| -dot(self.points.terms.col_as_slice(term), &weights));
        Some(Cost {
            value,
            by_kernel: gradient.numbers().into_iter().map(|derivative| *derivative).collect(),
            by_law: by_law.collect(),
        })
    }

    fn differentiate_terms(&self, kernel: &Kernel, pulls: &Mat<f64>, gradient: &mut Kernel) {
        let terms = &self.points.terms;
        let pulled = pulls * terms;
        for (term, derivative) in gradient.terms.iter_mut().enumerate() {
            *derivative = kernel.terms[term] * dot(pulled.col_as_slice(term), terms.col_as_slice(term));
        }
    }

    fn differentiate_batches_and_noise(&self, kernel: &Kernel, pulls: &Mat<f64>, gradient: &mut Kernel) {
        let Points { times, mix_of_point, .. } = &self.points;
        for group in Groups::of(&self.lab.groups).rows() {
            for &j in &group {
                gradient.group += kernel.group * group.iter().map(|&i| pulls[(i, j)]).sum::<f64>();
                for &i in group.iter().filter(|&&i| mix_of_point[i] == mix_of_point[j]) {
                    for (shape, value) in shapes_in_time(times[i], times[j]).into_iter().enumerate() {
                        gradient.batch[shape] += pulls[(i, j)] * kernel.batch[shape] * value;
                    }
                }
                for (derivative, part) in
                    gradient.noise.iter_mut().zip(kernel.noise_parts(self.lab.strengths[j]))
                {
                    *derivative += pulls[(j, j)] * part;
                }
            }
        }
    }

    /// Also returns, for each two mixes, the sum over their tests of the pull times the surface's covariance.
    /// Both triangles are added up in the lower one.
    fn differentiate_surface(
        &self,
        kernel: &Kernel,
        pulls: &Mat<f64>,
        between_mixes: &Mat<f64>,
        gradient: &mut Kernel,
    ) -> Mat<f64> {
        let Points { times, mix_of_point, .. } = &self.points;
        let mut pulls_of_mixes = Mat::zeros(between_mixes.nrows(), between_mixes.ncols());
        let per_length = kernel.time_length.recip();
        for j in 0..times.len() {
            let correlations = between_mixes.col_as_slice(mix_of_point[j]);
            for (i, pull) in pulls.col_as_slice(j).iter().enumerate().skip(j) {
                // An entry off the diagonal stands in the upper triangle too.
                let copies = if i == j { 1.0 } else { 2.0 };
                let pull = copies * pull * correlations[mix_of_point[i]];
                let distance = (times[i] - times[j]).abs() * per_length;
                let mut sum = 0.0;
                for (shape, value) in shapes_in_time(times[i], times[j]).into_iter().enumerate() {
                    let part = pull * kernel.surface[shape] * value;
                    gradient.surface[shape] += part * fading(distance);
                    sum += part;
                }
                gradient.time_length += sum * fading_by_length(distance);
                let lower = (mix_of_point[i].max(mix_of_point[j]), mix_of_point[i].min(mix_of_point[j]));
                pulls_of_mixes[lower] += sum * fading(distance);
            }
        }
        pulls_of_mixes
    }
}

/// Returns the derivatives by the logarithms of an axis's three numbers. The correlation is a product, so
/// each is the pull times the derivative of this axis's factor, over that factor.
fn differentiate_axis(axis: Axis, positions: &[f64], pulls_of_mixes: &Mat<f64>) -> Axis {
    let [stays, smooth, same_level] = axis.weights();
    let per_length = axis.length.recip();
    let mut derivatives = Axis { length: 0.0, smooth: 0.0, same_level: 0.0 };
    if positions.iter().all(|position| *position == positions[0]) {
        return derivatives;
    }
    let mut distances = vec![0.0; positions.len()];
    let mut ratios = vec![0.0; positions.len()];
    for (j, centre) in positions.iter().enumerate() {
        let pulls = &pulls_of_mixes.col_as_slice(j)[j..];
        let distances = &mut distances[j..];
        let ratios = &mut ratios[j..];
        widest(
            #[inline(always)]
            || {
                for (((distance, ratio), position), pull) in
                    distances.iter_mut().zip(&mut *ratios).zip(&positions[j..]).zip(pulls)
                {
                    *distance = (position - centre).abs();
                    *ratio = pull
                        / (stays
                            + smooth * fading(*distance * per_length)
                            + same_level * sameness(*distance));
                }
            },
        );
        let total = sum_over_pairs(pulls, pulls, |pull, _| pull);
        let by_length = sum_over_pairs(ratios, distances, |ratio, distance| {
            ratio * fading_by_length(distance * per_length)
        });
        let by_smooth =
            sum_over_pairs(ratios, distances, |ratio, distance| ratio * fading(distance * per_length));
        let by_same_level = sum_over_pairs(ratios, distances, |ratio, distance| ratio * sameness(distance));
        derivatives.length += smooth * by_length;
        derivatives.smooth += smooth * (by_smooth - total);
        derivatives.same_level += same_level * (by_same_level - total);
    }
    derivatives
}

/// Returns the cost of some values under a normal prior, and adds its derivatives to the `gradient`.
pub fn add_normal_prior(values: &[f64], centre: &[f64], variance: f64, gradient: &mut [f64]) -> f64 {
    let mut cost = 0.0;
    for ((value, centre), derivative) in values.iter().zip(centre).zip(gradient) {
        cost += (value - centre).powi(2) / (2.0 * variance);
        *derivative += (value - centre) / variance;
    }
    cost
}
