//! Rounding a point to whole steps takes it off its equations again. This file brings it back as near as the
//! steps allow, by moving one variable by one step at a time.
//!
//! Shares that must make 100 % then do so exactly, and a volume is met to within half a step.

use pozzolan_sdk::prelude::*;

use super::repair::{LinearEquation, Sides, linearise};
use crate::space::Levels;

/// A move must leave no more than this share of the squared residuals. Smaller gains are rounding.
const LEAST_GAIN: f64 = 0.999;

/// Moves points that lie on their levels. `sides_at` returns the sides of each equation.
pub fn step_onto_equations(
    points: &mut Matrix,
    stepped: &[Levels],
    sides_at: impl Fn(&Matrix) -> Result<Vec<Sides>>,
) -> Result<()> {
    let rows: Vec<usize> = (0..points.rows()).collect();
    let sides = sides_at(points)?;
    for (row, mut equations) in linearise(points, &rows, &sides, stepped, &sides_at)?.into_iter().enumerate()
    {
        let point = points.row_mut(row);
        // Each variable was rounded by at most half a step, so a few moves of each undo that.
        for _ in 0..2 * stepped.len() {
            let Some((i, step)) = best_move(point, stepped, &equations) else { break };
            let levels = stepped[i];
            point[levels.position] = levels.nearest(point[levels.position] + step);
            for equation in &mut equations {
                equation.residual += equation.slopes[i] * step;
            }
        }
    }
    Ok(())
}

/// Returns the variable and the change of its coordinate that bring the equations nearest, if any does.
fn best_move(point: &[f64], stepped: &[Levels], equations: &[LinearEquation]) -> Option<(usize, f64)> {
    let misfit_after = |i: usize, step: f64| -> f64 {
        equations
            .iter()
            .map(|equation| ((equation.residual + equation.slopes[i] * step) / equation.size).powi(2))
            .sum()
    };
    let mut to_beat = LEAST_GAIN * misfit_after(0, 0.0);
    let mut best = None;
    for (i, levels) in stepped.iter().enumerate() {
        let coordinate = point[levels.position];
        let [least, most] = levels.bounds_round(coordinate);
        for step in [-levels.step, levels.step] {
            let stays_within =
                (least - levels.step / 2.0..most + levels.step / 2.0).contains(&(coordinate + step));
            if stays_within && misfit_after(i, step) < to_beat {
                to_beat = misfit_after(i, step);
                best = Some((i, step));
            }
        }
    }
    best
}
