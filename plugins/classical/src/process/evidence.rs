//! Finds the kernel under which the tests are most probable (Rasmussen and Williams, 2006, section 5.4.1).

use faer::linalg::solvers::{DenseSolveCore, Solve};
use faer::{Col, Mat, Side};
use pozzolan_sdk::prelude::*;

use super::kernel::{Kernel, sum};

/// Keeps the covariance positive definite where tests repeat each other exactly.
const LEAST_NOISE: f64 = 1e-6;

/// Standardised rows. The parameters are the logarithms of each length scale, and then of the standard deviations
/// of the signal, the noise and, if there is one, the group effect.
pub struct Evidence<'a> {
    pub z: &'a Matrix,
    pub y: &'a [f64],
    pub groups: &'a [u32],
    pub smoothness: f64,
    pub has_group_effect: bool,
}

impl Evidence<'_> {
    /// The centres of the parameters' priors, which are normal with a deviation of 1. Distances grow with the root
    /// of the number of features, and so do the length scales (Hvarfner, Hellsten and Nardi, 2024).
    fn priors(&self) -> Vec<f64> {
        let length = 1.5 * (self.z.columns() as f64).sqrt();
        let spreads = [1.0, 0.15, 0.15].into_iter().take(2 + usize::from(self.has_group_effect));
        std::iter::repeat_n(length, self.z.columns()).chain(spreads).map(f64::ln).collect()
    }

    fn kernel(&self, parameters: &[f64]) -> Kernel {
        let (lengths, spreads) = parameters.split_at(self.z.columns());
        let variance = |i: usize| spreads.get(i).map_or(0.0, |spread| (2.0 * spread).exp());
        Kernel {
            smoothness: self.smoothness,
            lengths: lengths.iter().map(|length| length.exp()).collect(),
            signal: variance(0),
            noise: variance(1) + LEAST_NOISE,
            group: variance(2),
        }
    }

    /// The negative logarithm of the posterior, up to a constant, and its gradient.
    fn cost(&self, parameters: &[f64]) -> Option<(f64, Vec<f64>)> {
        let (kernel, count) = (self.kernel(parameters), self.y.len());
        let (points, mut slopes) = (kernel.points(self.z), Mat::zeros(count, count));
        let factor = kernel.of_tests(&points, self.groups, Some(&mut slopes)).llt(Side::Lower).ok()?;
        let weights: Vec<f64> = factor.solve(Col::from_fn(count, |i| self.y[i])).iter().copied().collect();
        let fit = sum(self.y, &weights, |y, weight| y * weight);
        let mut cost = fit / 2.0 + (0..count).map(|i| factor.L()[(i, i)].ln()).sum::<f64>();

        // Each derivative is half the sum of `(inverse - weights weights') * d covariance`.
        let (mut excess, mut gradient) = (factor.inverse(), vec![0.0; self.z.columns()]);
        let (mut diagonal, mut within_groups) = (0.0, 0.0);
        for j in 0..count {
            let excess = &mut excess.col_as_slice_mut(j)[j..];
            excess.iter_mut().zip(&weights[j..]).for_each(|(excess, weight)| *excess -= weight * weights[j]);
            let alike = excess.iter().zip(&self.groups[j..]).filter(|(_, group)| **group == self.groups[j]);
            within_groups += 2.0 * alike.map(|(excess, _)| excess).sum::<f64>() - excess[0];
            diagonal += excess[0];
            excess.iter_mut().zip(&slopes.col_as_slice(j)[j..]).for_each(|(excess, slope)| *excess *= slope);
            for (total, column) in gradient.iter_mut().zip(&points.columns) {
                let centre = column[j];
                *total += kernel.signal * sum(excess, &column[j..], |e, x| e * (x - centre) * (x - centre));
            }
        }
        // Scaling all three variances at once has the derivative `count - fit`.
        let (by_noise, by_group) = (kernel.noise * diagonal, kernel.group * within_groups);
        gradient.extend([
            count as f64 - fit - by_noise - by_group,
            by_noise - LEAST_NOISE * diagonal,
            by_group,
        ]);
        gradient.truncate(parameters.len());
        for ((slope, parameter), prior) in gradient.iter_mut().zip(parameters).zip(self.priors()) {
            cost += (parameter - prior).powi(2) / 2.0;
            *slope += parameter - prior;
        }
        cost.is_finite().then_some((cost, gradient))
    }

    pub fn best(&self, host: Host) -> Result<Kernel> {
        // The cost is the logarithm of a probability, so a smaller gain means nothing.
        let stop = pozzolan_numerics::descent::Stop { steps: 60, worthwhile: 0.01 };
        Ok(self.kernel(&pozzolan_numerics::descent::minimise(
            self.priors(),
            |parameters| self.cost(parameters),
            stop,
            || host.proceed(),
        )?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gradient_is_that_of_the_cost() {
        let z = Matrix::from_fn(40, 2, |row, i| ((row * (3 + 4 * i)) % 11) as f64 / 5.0);
        let y: Vec<f64> = z.iter_rows().map(|row| (2.0 * row[0]).sin() + row[1] / 3.0).collect();
        let groups: Vec<u32> = (0..40).map(|row| row % 13).collect();
        for smoothness in [1.5, 2.5] {
            let evidence = Evidence { z: &z, y: &y, groups: &groups, smoothness, has_group_effect: true };
            let at = [0.2, 0.9, -0.3, -2.0, -1.5];
            for (i, slope) in evidence.cost(&at).unwrap().1.into_iter().enumerate() {
                let moved = |by: f64| {
                    evidence
                        .cost(&std::array::from_fn::<_, 5, _>(|k| at[k] + by * f64::from(k == i)))
                        .unwrap()
                        .0
                };
                assert!((slope - (moved(1e-4) - moved(-1e-4)) / 2e-4).abs() < 1e-4, "{i}: {slope}");
            }
        }
    }
}
