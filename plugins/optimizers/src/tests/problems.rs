//! These are the test problems, moved into the unit cube, and a way to run an optimizer on one. Those with
//! several objectives are standard ones, as pymoo defines them, and keep the symbols of their formulas.

use std::f64::consts::{FRAC_PI_2, PI};

use pozzolan_sdk::prelude::*;
use serde_json::Value as Json;

pub struct TestProblem {
    dimensions: usize,
    objectives: usize,
    /// This gives a point's objectives, followed by its constraints, which are met at zero and below.
    results: fn(&[f64]) -> Vec<f64>,
}

impl TestProblem {
    pub fn space(&self) -> Space {
        Space { dimensions: self.dimensions, objectives: self.objectives, ..Space::default() }
    }

    pub fn evaluate(&self, points: Matrix) -> Evaluated {
        let results: Vec<Vec<f64>> = points.iter_rows().map(self.results).collect();
        let mut violations = Vec::new();
        for row in &results {
            violations.push(row[self.objectives..].iter().map(|constraint| constraint.max(0.0)).sum());
        }
        let objectives = Matrix::from_fn(points.rows(), self.objectives, |row, i| results[row][i]);
        Evaluated { points, objectives, violations }
    }
}

pub struct Solved {
    pub best: Evaluated,
    /// These are all the points that were evaluated, in their order.
    pub tried: Vec<Vec<f64>>,
}

/// Runs the optimizer `O` to its end, and checks that it hands out as many batches as it announces.
pub fn solve<O: Optimizer>(settings: &Json, problem: &TestProblem, space: Space, seed: u64) -> Solved {
    let dimensions = space.dimensions;
    let mut search = O::deserialize(settings).unwrap().start(space, &Task::new(Host::NONE, seed)).unwrap();
    let mut tried = Vec::new();
    let batches = search.run(dimensions, |points, _| {
        tried.extend(points.iter_rows().map(Vec::from));
        Ok(problem.evaluate(points))
    });
    assert_eq!(batches.unwrap(), search.outline().batches);
    Solved { best: search.best().unwrap(), tried }
}

/// The three ZDT problems differ only in the `shape` of their front.
fn zdt(x: &[f64], shape: impl Fn(f64) -> f64) -> Vec<f64> {
    let g = 1.0 + 9.0 * x[1..].iter().sum::<f64>() / 29.0;
    vec![x[0], g * (1.0 - shape(x[0] / g))]
}

/// Its front is convex.
pub const ZDT1: TestProblem = TestProblem { dimensions: 30, objectives: 2, results: |x| zdt(x, f64::sqrt) };

/// Its front is concave.
pub const ZDT2: TestProblem =
    TestProblem { dimensions: 30, objectives: 2, results: |x| zdt(x, |ratio| ratio * ratio) };

/// Its front falls into separate pieces.
pub const ZDT3: TestProblem = TestProblem {
    dimensions: 30,
    objectives: 2,
    results: |x| zdt(x, |ratio| ratio.sqrt() + ratio * (10.0 * PI * x[0]).sin()),
};

/// Its front is an eighth of the unit sphere.
pub const DTLZ2: TestProblem = TestProblem {
    dimensions: 12,
    objectives: 3,
    results: |x| {
        let radius = 1.0 + x[2..].iter().map(|x| (x - 0.5).powi(2)).sum::<f64>();
        let latitude = x[0] * FRAC_PI_2;
        let longitude = x[1] * FRAC_PI_2;
        vec![
            radius * latitude.cos() * longitude.cos(),
            radius * latitude.cos() * longitude.sin(),
            radius * latitude.sin(),
        ]
    },
};

/// Its front lies along a wavy constraint.
pub const TNK: TestProblem = TestProblem {
    dimensions: 2,
    objectives: 2,
    results: |point| {
        let x = point[0] * PI;
        let y = point[1] * PI;
        let outside_wave = 1.0 + 0.1 * (16.0 * x.atan2(y)).cos() - x * x - y * y;
        let inside_circle = 2.0 * ((x - 0.5).powi(2) + (y - 0.5).powi(2)) - 1.0;
        vec![x, y, outside_wave, inside_circle]
    },
};

/// It has six constraints, and different ones bound each part of its front.
pub const OSY: TestProblem = TestProblem {
    dimensions: 6,
    objectives: 2,
    results: |point| {
        let x = [
            10.0 * point[0],
            10.0 * point[1],
            1.0 + 4.0 * point[2],
            6.0 * point[3],
            1.0 + 4.0 * point[4],
            10.0 * point[5],
        ];
        let square = |i: usize, centre: f64| (x[i] - centre).powi(2);
        vec![
            -(25.0 * square(0, 2.0) + square(1, 2.0) + square(2, 1.0) + square(3, 4.0) + square(4, 1.0)),
            x.iter().map(|x| x * x).sum(),
            (2.0 - x[0] - x[1]) / 2.0,
            (x[0] + x[1] - 6.0) / 6.0,
            (x[1] - x[0] - 2.0) / 2.0,
            (x[0] - 3.0 * x[1] - 2.0) / 2.0,
            (square(2, 3.0) + x[3] - 4.0) / 4.0,
            (4.0 - square(4, 3.0) - x[5]) / 4.0,
        ]
    },
};

/// Returns the scaled offsets of ten variables from their optimum. Each variable runs from 100 to 500, and
/// the optimum is neither at a bound nor in the middle, where a biased optimizer would find it by luck.
fn offsets_from_optimum(point: &[f64]) -> impl Iterator<Item = f64> {
    point.iter().enumerate().map(|(i, coordinate)| {
        let optimum = 150.0 + 280.0 * i as f64 / 9.0;
        (100.0 + 400.0 * coordinate - optimum) / 40.0
    })
}

/// It has one valley, whose least value is 0.
pub const SHIFTED_SPHERE: TestProblem = TestProblem {
    dimensions: 10,
    objectives: 1,
    results: |point| vec![offsets_from_optimum(point).map(|z| z * z).sum()],
};

/// It has a great many valleys, and the least value of the deepest is 0.
pub const SHIFTED_RASTRIGIN: TestProblem = TestProblem {
    dimensions: 10,
    objectives: 1,
    results: |point| {
        vec![offsets_from_optimum(point).map(|z| z * z + 10.0 - 10.0 * (2.0 * PI * z).cos()).sum()]
    },
};

/// It asks for the least sum of two coordinates within a small disc.
pub const DISC: TestProblem = TestProblem {
    dimensions: 2,
    objectives: 1,
    results: |point| vec![point[0] + point[1], (point[0] - 0.7).hypot(point[1] - 0.7) - 0.2],
};

/// All its points are equally good.
pub const FLAT: TestProblem = TestProblem { dimensions: 3, objectives: 1, results: |_| vec![1.0] };
