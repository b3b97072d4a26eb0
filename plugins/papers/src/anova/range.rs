//! The distribution of the studentized range: that of the range of some normal means, over an independent
//! estimate of their standard error.
//!
//! Both of its integrals have smooth integrands that die away quickly, for which the trapezoidal rule is
//! nearly exact.

use std::f64::consts::{SQRT_2, TAU};

use statrs::function::erf::erfc;

// The largest mean is integrated over this many standard deviations either way, in these steps.
const REACH: f64 = 8.0;
const STEP: f64 = 0.2;
/// The logarithm of the estimate is integrated in steps of at most this, until its density has fallen by the
/// exponential of the second number.
const LONGEST_LOG_STEP: f64 = 0.06;
const LEAST_LOG_DENSITY: f64 = -25.0;

fn normal_below(z: f64) -> f64 {
    erfc(-z / SQRT_2) / 2.0
}

pub struct StudentizedRange {
    means: i32,
    /// These are places of the largest mean, each with its weight and the chance of lying below it.
    largest: Vec<[f64; 3]>,
    /// These are values of the estimate over the true standard error, each with its weight.
    estimates: Vec<[f64; 2]>,
}

impl StudentizedRange {
    pub fn new(means: usize, degrees_of_freedom: f64) -> Self {
        let steps = (REACH / STEP) as i32;
        let place = |step: i32| {
            let z = f64::from(step) * STEP;
            [z, STEP * (-z * z / 2.0).exp() / TAU.sqrt(), normal_below(z)]
        };
        let log_step = LONGEST_LOG_STEP.min(0.5 / degrees_of_freedom.sqrt());
        let log_density = |log: f64| degrees_of_freedom * (log - (2.0 * log).exp_m1() / 2.0);
        let mut estimates = vec![[1.0, 1.0]];
        for way in [-log_step, log_step] {
            let logs = (1..)
                .map(|step| way * f64::from(step))
                .take_while(|&log| log_density(log) > LEAST_LOG_DENSITY);
            estimates.extend(logs.map(|log| [log.exp(), log_density(log).exp()]));
        }
        let total: f64 = estimates.iter().map(|[_, weight]| weight).sum();
        for [_, weight] in &mut estimates {
            *weight /= total;
        }
        Self { means: means as i32, largest: (-steps..=steps).map(place).collect(), estimates }
    }

    /// Returns the chance that the range of standard normal means is above this.
    fn range_above(&self, range: f64) -> f64 {
        let beyond = |&[z, weight, below]: &[f64; 3]| {
            weight * (below.powi(self.means - 1) - (below - normal_below(z - range)).powi(self.means - 1))
        };
        f64::from(self.means) * self.largest.iter().map(beyond).sum::<f64>()
    }

    /// Returns the chance of a value above `q`.
    pub fn above(&self, q: f64) -> f64 {
        let chance: f64 =
            self.estimates.iter().map(|[estimate, weight]| weight * self.range_above(q * estimate)).sum();
        chance.clamp(0.0, 1.0)
    }

    /// Returns the value that is passed with that chance, by bisecting its logarithm.
    pub fn critical(&self, chance: f64) -> f64 {
        let [mut low, mut high] = [1e-2_f64, 1e6];
        for _ in 0..36 {
            let middle = (low * high).sqrt();
            if self.above(middle) > chance { low = middle } else { high = middle }
        }
        high
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The chances are those of `scipy.stats.studentized_range.sf`.
    #[test]
    fn it_agrees_with_scipy() {
        for (q, means, degrees_of_freedom, expected) in [
            (3.5, 3, 10.0, 0.0771033108),
            (20.0, 4, 1.0, 0.0819027162),
            (2.0, 2, 2.5, 0.2690119354),
            (6.0, 100, 200.0, 0.0801853181),
            (5.0, 12, 5000.0, 0.0210102442),
        ] {
            let range = StudentizedRange::new(means, degrees_of_freedom);
            assert!((range.above(q) - expected).abs() < 1e-7, "{means} means: {}", range.above(q));
            assert!((range.critical(expected) / q - 1.0).abs() < 1e-5);
        }
    }
}
