//! The standard test problems, as pymoo defines them, moved into the unit cube.

use std::f64::consts::{FRAC_PI_2, PI};

use pozzolan_sdk::prelude::*;

pub struct Problem {
    dimensions: usize,
    objectives: usize,
    /// The objectives, followed by the constraints, which are met at zero and below.
    results: fn(&[f64]) -> Vec<f64>,
}

impl Problem {
    pub fn space(&self) -> Space {
        Space { dimensions: self.dimensions, objectives: self.objectives, ..Space::default() }
    }

    pub fn evaluate(&self, points: Matrix) -> Evaluated {
        let results: Vec<Vec<f64>> = points.iter_rows().map(self.results).collect();
        let violation = |row: &Vec<f64>| row[self.objectives..].iter().map(|g| g.max(0.0)).sum();
        Evaluated {
            objectives: Matrix::from_fn(points.rows(), self.objectives, |row, i| results[row][i]),
            violations: results.iter().map(violation).collect(),
            points,
        }
    }
}

fn zdt(x: &[f64], shape: impl Fn(f64) -> f64) -> Vec<f64> {
    let g = 1.0 + 9.0 * x[1..].iter().sum::<f64>() / 29.0;
    vec![x[0], g * (1.0 - shape(x[0] / g))]
}

pub const ZDT1: Problem = Problem { dimensions: 30, objectives: 2, results: |x| zdt(x, f64::sqrt) };
pub const ZDT2: Problem = Problem { dimensions: 30, objectives: 2, results: |x| zdt(x, |r| r * r) };
pub const ZDT3: Problem = Problem {
    dimensions: 30,
    objectives: 2,
    results: |x| zdt(x, |r| r.sqrt() + r * (10.0 * PI * x[0]).sin()),
};

pub const DTLZ2: Problem = Problem {
    dimensions: 12,
    objectives: 3,
    results: |x| {
        let radius = 1.0 + x[2..].iter().map(|x| (x - 0.5).powi(2)).sum::<f64>();
        let (a, b) = (x[0] * FRAC_PI_2, x[1] * FRAC_PI_2);
        vec![radius * a.cos() * b.cos(), radius * a.cos() * b.sin(), radius * a.sin()]
    },
};

pub const TNK: Problem = Problem {
    dimensions: 2,
    objectives: 2,
    results: |u| {
        let (x, y) = (u[0] * PI, u[1] * PI);
        let wavy = 1.0 + 0.1 * (16.0 * x.atan2(y)).cos() - x * x - y * y;
        vec![x, y, wavy, 2.0 * ((x - 0.5).powi(2) + (y - 0.5).powi(2)) - 1.0]
    },
};

pub const OSY: Problem = Problem {
    dimensions: 6,
    objectives: 2,
    results: |u| {
        let x = [10.0 * u[0], 10.0 * u[1], 1.0 + 4.0 * u[2], 6.0 * u[3], 1.0 + 4.0 * u[4], 10.0 * u[5]];
        let off = |i: usize, centre: f64| (x[i] - centre).powi(2);
        vec![
            -(25.0 * off(0, 2.0) + off(1, 2.0) + off(2, 1.0) + off(3, 4.0) + off(4, 1.0)),
            x.iter().map(|x| x * x).sum(),
            (2.0 - x[0] - x[1]) / 2.0,
            (x[0] + x[1] - 6.0) / 6.0,
            (x[1] - x[0] - 2.0) / 2.0,
            (x[0] - 3.0 * x[1] - 2.0) / 2.0,
            (off(2, 3.0) + x[3] - 4.0) / 4.0,
            (4.0 - off(4, 3.0) - x[5]) / 4.0,
        ]
    },
};

/// Ten variables in [100, 500], whose optimum is neither at a bound nor in the middle.
fn shifted(u: &[f64]) -> impl Iterator<Item = f64> {
    u.iter().enumerate().map(|(i, u)| (100.0 + 400.0 * u - (150.0 + 280.0 * i as f64 / 9.0)) / 40.0)
}

pub const SHIFTED_SPHERE: Problem =
    Problem { dimensions: 10, objectives: 1, results: |u| vec![shifted(u).map(|z| z * z).sum()] };

pub const SHIFTED_RASTRIGIN: Problem = Problem {
    dimensions: 10,
    objectives: 1,
    results: |u| vec![shifted(u).map(|z| z * z + 10.0 - 10.0 * (2.0 * PI * z).cos()).sum()],
};

/// The least sum within a small disc.
pub const DISC: Problem = Problem {
    dimensions: 2,
    objectives: 1,
    results: |u| vec![u[0] + u[1], (u[0] - 0.7).hypot(u[1] - 0.7) - 0.2],
};

pub const FLAT: Problem = Problem { dimensions: 3, objectives: 1, results: |_| vec![1.0] };
