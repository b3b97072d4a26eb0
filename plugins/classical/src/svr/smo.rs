//! This file solves the dual problem of support vector regression by sequential minimal optimisation (SMO).
//!
//! With `K` the kernel matrix and `y` the targets, the weights `w` minimise
//! `w'Kw / 2 - y'w + epsilon * sum |w|`, where `sum w = 0` and each `|w| <= c`. Each step raises one weight
//! and lowers another by as much, which keeps their sum. The pair is chosen by second-order information, as
//! in Fan, Chen and Lin (2005).

use std::rc::Rc;

use pozzolan_sdk::prelude::*;

/// The solver stops once no pair of weights has a steeper way down than this. scikit-learn's does the same.
const TOLERANCE: f64 = 1e-3;
/// A fit that has not converged after this many steps ends with a warning.
const MOST_STEPS: usize = 10_000_000;
/// The solver looks this often whether its task has been cancelled.
const STEPS_BETWEEN_CHECKS: usize = 1024;
/// So many values of the kernel take 128 MB.
const MOST_CACHED_VALUES: usize = 32 << 20;
/// This stands in for the curvature between two equal rows, which is zero and cannot be divided by.
const LEAST_CURVATURE: f64 = 1e-12;

/// These are the settings of `learn.svr`, for standardised features and targets.
#[derive(Clone, Copy)]
pub struct Parameters {
    pub gamma: f64,
    pub c: f64,
    pub epsilon: f64,
}

pub struct Solution {
    /// There is one for each row. Those that are not zero belong to the support vectors.
    pub weights: Vec<f64>,
    pub intercept: f64,
}

pub fn solve(features: &Matrix, targets: &[f64], parameters: Parameters, host: Host) -> Result<Solution> {
    let mut kernel = KernelCache::new(features, parameters.gamma);
    let mut solver = Solver::new(targets, parameters);
    let mut step = 0;
    loop {
        step += 1;
        let steepest = solver.steepest_slopes();
        if step == MOST_STEPS {
            host.warn("`learn.svr` stopped before it had converged; lower `c`");
        }
        if steepest.greatest_falling - steepest.least_rising < TOLERANCE || step == MOST_STEPS {
            let intercept = -steepest.least_rising.midpoint(steepest.greatest_falling);
            return Ok(Solution { weights: solver.weights, intercept });
        }
        if step % STEPS_BETWEEN_CHECKS == 0 {
            host.proceed()?;
        }
        solver.step(&steepest, &mut kernel);
    }
}

/// This computes the rows of the Gaussian kernel's matrix as they are asked for, and keeps them for a while.
struct KernelCache {
    feature_columns: Vec<Vec<f64>>,
    gamma: f64,
    rows: Vec<Option<Rc<[f32]>>>,
    cached_values: usize,
}

impl KernelCache {
    fn new(features: &Matrix, gamma: f64) -> Self {
        let feature_columns = (0..features.columns()).map(|column| features.column(column)).collect();
        Self { feature_columns, gamma, rows: vec![None; features.rows()], cached_values: 0 }
    }

    fn row(&mut self, i: usize) -> Rc<[f32]> {
        if let Some(row) = &self.rows[i] {
            return row.clone();
        }
        // A full cache is simply emptied. Few rows are in use at a time, so those soon come back.
        if self.cached_values > MOST_CACHED_VALUES {
            self.rows.fill(None);
            self.cached_values = 0;
        }
        let mut squared_distances = vec![0.0; self.rows.len()];
        for column in &self.feature_columns {
            let centre = column[i];
            for (square, value) in squared_distances.iter_mut().zip(column) {
                *square += (value - centre).powi(2);
            }
        }
        let row: Rc<[f32]> =
            squared_distances.iter().map(|square| ((-self.gamma * square) as f32).exp()).collect();
        self.cached_values += row.len();
        self.rows[i] = Some(row.clone());
        row
    }
}

/// These are the slopes of the term `epsilon * |w|` on either side of one weight. They differ at zero, and an
/// infinite one keeps the weight from passing its limit.
#[derive(Clone, Copy)]
struct PenaltySlopes {
    rising: f64,
    falling: f64,
}

impl PenaltySlopes {
    fn at(weight: f64, Parameters { c, epsilon, .. }: Parameters) -> Self {
        let rising = if weight >= c {
            f64::INFINITY
        } else if weight < 0.0 {
            -epsilon
        } else {
            epsilon
        };
        let falling = if weight <= -c {
            f64::NEG_INFINITY
        } else if weight > 0.0 {
            epsilon
        } else {
            -epsilon
        };
        Self { rising, falling }
    }
}

/// The objective falls fastest if the weight with the least slope rises and that with the greatest falls.
struct SteepestSlopes {
    /// This row has the least slope among the weights that may rise.
    rising_row: usize,
    least_rising: f64,
    greatest_falling: f64,
}

/// This is the weight that falls in a step.
struct FallingWeight {
    row: usize,
    /// A move of this length would lower the objective most, if no limit were in the way.
    best_length: f64,
}

struct Solver {
    parameters: Parameters,
    weights: Vec<f64>,
    /// This is the gradient `Kw - y` of the smooth part of the objective.
    gradient: Vec<f64>,
    penalty_slopes: Vec<PenaltySlopes>,
}

impl Solver {
    fn new(targets: &[f64], parameters: Parameters) -> Self {
        Self {
            parameters,
            weights: vec![0.0; targets.len()],
            gradient: targets.iter().map(|target| -target).collect(),
            penalty_slopes: vec![PenaltySlopes::at(0.0, parameters); targets.len()],
        }
    }

    fn steepest_slopes(&self) -> SteepestSlopes {
        let mut rising_row = 0;
        let mut least_rising = f64::INFINITY;
        let mut greatest_falling = f64::NEG_INFINITY;
        for (row, (slope, penalty)) in self.gradient.iter().zip(&self.penalty_slopes).enumerate() {
            if slope + penalty.rising < least_rising {
                rising_row = row;
                least_rising = slope + penalty.rising;
            }
            if slope + penalty.falling > greatest_falling {
                greatest_falling = slope + penalty.falling;
            }
        }
        SteepestSlopes { rising_row, least_rising, greatest_falling }
    }

    /// Finds the weight whose fall, together with the rise of the steepest one, lowers the objective most.
    /// `rising_kernel` is the kernel's row for the rising weight.
    fn choose_falling(&self, steepest: &SteepestSlopes, rising_kernel: &[f32]) -> FallingWeight {
        let mut best = FallingWeight { row: steepest.rising_row, best_length: 0.0 };
        let mut best_gain = 0.0;
        let candidates = self.gradient.iter().zip(&self.penalty_slopes).zip(rising_kernel);
        for (row, ((slope, penalty), &similarity)) in candidates.enumerate() {
            let descent = (slope + penalty.falling - steepest.least_rising).max(0.0);
            let curvature = (2.0 - 2.0 * f64::from(similarity)).max(LEAST_CURVATURE);
            // The gain is `descent² / curvature`. Comparing products spares most rows the division.
            if descent * descent > best_gain * curvature {
                best_gain = descent * descent / curvature;
                best = FallingWeight { row, best_length: descent / curvature };
            }
        }
        best
    }

    /// Raises the steepest weight, and lowers its best partner by as much.
    fn step(&mut self, steepest: &SteepestSlopes, kernel: &mut KernelCache) {
        let rising = steepest.rising_row;
        let rising_kernel = kernel.row(rising);
        let FallingWeight { row: falling, best_length } = self.choose_falling(steepest, &rising_kernel);

        // The penalty's slope changes at zero, so a weight stops there as it does at its limit.
        let weights = &mut self.weights;
        let ceiling = if weights[rising] < 0.0 { 0.0 } else { self.parameters.c };
        let floor = if weights[falling] > 0.0 { 0.0 } else { -self.parameters.c };
        let room_to_rise = ceiling - weights[rising];
        let room_to_fall = weights[falling] - floor;
        let length = best_length.min(room_to_rise).min(room_to_fall);
        // A weight that reaches its stop is set to it, since a sum could miss it by a rounding error.
        weights[rising] = if length < room_to_rise { weights[rising] + length } else { ceiling };
        weights[falling] = if length < room_to_fall { weights[falling] - length } else { floor };
        self.penalty_slopes[rising] = PenaltySlopes::at(weights[rising], self.parameters);
        self.penalty_slopes[falling] = PenaltySlopes::at(weights[falling], self.parameters);

        let falling_kernel = kernel.row(falling);
        for ((slope, &up), &down) in self.gradient.iter_mut().zip(&*rising_kernel).zip(&*falling_kernel) {
            *slope += length * (f64::from(up) - f64::from(down));
        }
    }
}
