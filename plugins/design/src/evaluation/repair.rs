//! This moves points of the unit cube onto the constraints that are equations, such as `volume == 1`, which
//! no optimizer would hit by chance.
//!
//! It is Newton's method: each step is the shortest that would meet the equations if they were linear, with
//! slopes by finite differences. A volume or a total is linear, and needs one step.

use pozzolan_numerics::dot;
use pozzolan_sdk::prelude::*;

use crate::problem::{EQUATION_TOLERANCE, sides_agree, size_of_sides};
use crate::space::Levels;

/// A point that is still off after this many steps stays infeasible. It was chosen by trial: more steps mend
/// more strongly curved equations, and spend more predictions on points that cannot be mended.
const MOST_STEPS: usize = 12;
/// Slopes are taken over this change of a coordinate. It was chosen by trial: a larger one adds error from
/// the curvature, and a smaller one from rounding.
const NUDGE: f64 = 1e-5;
/// Points are moved far closer than they must be, so that they still pass when they are predicted again in
/// another batch, which may round differently.
const AIMED_TOLERANCE: f64 = 1e-4 * EQUATION_TOLERANCE;
/// An equation whose slopes keep no more than this share of their length, once those of the earlier equations
/// are taken out, adds no new direction. Following it would take a huge step.
const LEAST_INDEPENDENCE: f64 = 1e-6;

/// These are the left and the right side of one equation, at each point of a batch.
pub type Sides = Vec<[f64; 2]>;

/// Moves the points in the `movable` variables. `sides_at` returns the sides of each equation.
pub fn move_onto_equations(
    points: &mut Matrix,
    movable: &[Levels],
    sides_at: impl Fn(&Matrix) -> Result<Vec<Sides>>,
) -> Result<()> {
    // These are the rows of the points that may still need a step.
    let mut unsettled: Vec<usize> = (0..points.rows()).collect();
    for _ in 0..MOST_STEPS {
        let current_points = points.take(&unsettled);
        let sides = sides_at(&current_points)?;
        let off: Vec<usize> = (0..unsettled.len()).filter(|&i| needs_a_step(&sides, i)).collect();
        if off.is_empty() || movable.is_empty() {
            break;
        }

        let mut moved = Vec::new();
        for (&i, equations) in off.iter().zip(linearise(&current_points, &off, &sides, movable, &sides_at)?) {
            let point = points.row_mut(unsettled[i]);
            let start: Vec<f64> = movable.iter().map(|levels| point[levels.position]).collect();
            let bounds: Vec<[f64; 2]> =
                movable.iter().map(|levels| levels.bounds_round(point[levels.position])).collect();
            let end = project(&start, &bounds, &equations);
            if end != start {
                moved.push(unsettled[i]);
            }
            for (levels, coordinate) in movable.iter().zip(end) {
                point[levels.position] = coordinate;
            }
        }
        unsettled = moved;
    }
    Ok(())
}

/// Returns the equations as they are near each of the `rows` of some points, which have these `sides`. One
/// that has no slope there is left out.
pub fn linearise(
    points: &Matrix,
    rows: &[usize],
    sides: &[Sides],
    movable: &[Levels],
    sides_at: &impl Fn(&Matrix) -> Result<Vec<Sides>>,
) -> Result<Vec<Vec<LinearEquation>>> {
    // One batch holds a copy of each of those points for each movable coordinate, nudged in that one.
    let copies = Matrix::from_fn(rows.len() * movable.len(), points.columns(), |copy, column| {
        let coordinate = points.row(rows[copy / movable.len()])[column];
        if column == movable[copy % movable.len()].position {
            coordinate + nudge_at(coordinate)
        } else {
            coordinate
        }
    });
    let nudged = sides_at(&copies)?;

    let mut by_row = Vec::new();
    for (n, &row) in rows.iter().enumerate() {
        let start: Vec<f64> = movable.iter().map(|levels| points.row(row)[levels.position]).collect();
        let mut equations = Vec::with_capacity(sides.len());
        for (position, (sides, nudged)) in sides.iter().zip(&nudged).enumerate() {
            equations.push(LinearEquation::at(
                position,
                &start,
                sides[row],
                &nudged[n * movable.len()..][..movable.len()],
            ));
        }
        equations.retain(|equation| equation.slopes.iter().all(|slope| slope.is_finite()));
        by_row.push(equations);
    }
    Ok(by_row)
}

/// An equation that is undefined at the point, or that compares texts, cannot be mended by any step.
fn needs_a_step(equations: &[Sides], point: usize) -> bool {
    equations
        .iter()
        .any(|sides| residual(sides[point]).is_finite() && !sides_agree(sides[point], AIMED_TOLERANCE))
}

fn residual([left, right]: [f64; 2]) -> f64 {
    left - right
}

/// A nudge goes towards the middle of the range, so that it never leaves the cube.
fn nudge_at(coordinate: f64) -> f64 {
    if coordinate < 0.5 { NUDGE } else { -NUDGE }
}

/// This is the equation `residual + slopes · step = 0`, for a step from some point.
pub struct LinearEquation {
    /// This says which of the equations it is.
    pub position: usize,
    pub slopes: Vec<f64>,
    pub residual: f64,
    /// A residual is compared with this, as [`sides_agree`] does.
    pub size: f64,
}

impl LinearEquation {
    /// Linearises an equation from its `sides` at a point, and those after a nudge of each coordinate.
    fn at(position: usize, point: &[f64], sides: [f64; 2], nudged_sides: &[[f64; 2]]) -> Self {
        let slope = |i: usize| (residual(nudged_sides[i]) - residual(sides)) / nudge_at(point[i]);
        Self {
            position,
            slopes: (0..point.len()).map(slope).collect(),
            residual: residual(sides),
            size: size_of_sides(sides),
        }
    }

    /// Returns what is left of the equation after a `step`, for a further step that leaves the held
    /// coordinates alone.
    fn after(&self, step: &[f64], is_held: &[bool]) -> Self {
        let slopes =
            self.slopes.iter().zip(is_held).map(|(&slope, &is_held)| if is_held { 0.0 } else { slope });
        Self { slopes: slopes.collect(), residual: self.residual + dot(&self.slopes, step), ..*self }
    }
}

/// A step or a point that meets a set of equations as well as it can.
struct Solution {
    coordinates: Vec<f64>,
    meets_all: bool,
}

/// Returns a point within the `bounds` near `start` that meets the equations, or comes close. If it can, it
/// leaves alone the coordinates at an end of their range, so that a mix without slag stays one.
fn project(start: &[f64], bounds: &[[f64; 2]], equations: &[LinearEquation]) -> Vec<f64> {
    let is_at_an_end = start.iter().zip(bounds).map(|(coordinate, ends)| ends.contains(coordinate)).collect();
    let keeping_ends = project_holding(start, bounds, equations, is_at_an_end);
    if keeping_ends.meets_all {
        return keeping_ends.coordinates;
    }
    project_holding(start, bounds, equations, vec![false; start.len()]).coordinates
}

/// Moves the coordinates that are not held. One that would leave its bounds is held at that face from then
/// on, and the others make up for it in a further step.
fn project_holding(
    start: &[f64],
    bounds: &[[f64; 2]],
    equations: &[LinearEquation],
    mut is_held: Vec<bool>,
) -> Solution {
    let mut point = start.to_vec();
    loop {
        let so_far: Vec<f64> = point.iter().zip(start).map(|(now, before)| now - before).collect();
        let remaining = equations.iter().map(|equation| equation.after(&so_far, &is_held));
        let step = shortest_step(remaining, start.len());

        let mut has_hit_a_face = false;
        for i in 0..point.len() {
            let stepped = point[i] + step.coordinates[i];
            let [least, most] = bounds[i];
            if !is_held[i] && !(least..=most).contains(&stepped) {
                is_held[i] = true;
                has_hit_a_face = true;
            }
            point[i] = stepped.clamp(least, most);
        }
        if !has_hit_a_face {
            return Solution { coordinates: point, meets_all: step.meets_all };
        }
    }
}

/// Returns the shortest step that meets the equations. Gram-Schmidt orthogonalisation gives each equation a
/// direction in which it can be met without disturbing the earlier ones.
fn shortest_step(equations: impl Iterator<Item = LinearEquation>, dimensions: usize) -> Solution {
    let mut step = vec![0.0; dimensions];
    let mut directions: Vec<Vec<f64>> = Vec::new();
    let mut meets_all = true;
    for equation in equations {
        let residual = equation.residual + dot(&equation.slopes, &step);
        let full_length = dot(&equation.slopes, &equation.slopes).sqrt();
        let mut direction = equation.slopes;
        for earlier in &directions {
            let overlap = dot(&direction, earlier);
            subtract_multiple(&mut direction, overlap, earlier);
        }

        let length = dot(&direction, &direction).sqrt();
        if length > LEAST_INDEPENDENCE * full_length {
            for component in &mut direction {
                *component /= length;
            }
            subtract_multiple(&mut step, residual / length, &direction);
            directions.push(direction);
        } else {
            meets_all = false;
        }
    }
    Solution { coordinates: step, meets_all }
}

fn subtract_multiple(vector: &mut [f64], factor: f64, other: &[f64]) {
    for (component, other) in vector.iter_mut().zip(other) {
        *component -= factor * other;
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::random::{self, RngExt};

    use super::*;

    fn continuous(count: usize) -> Vec<Levels> {
        (0..count)
            .map(|position| Levels { position, least: 0.0, most: 1.0, step: 0.0, absent: None })
            .collect()
    }

    fn total_is(total: f64, points: &Matrix) -> Sides {
        points.iter_rows().map(|point| [point.iter().sum(), total]).collect()
    }

    #[test]
    fn a_plane_is_met_at_its_nearest_point_and_a_zero_is_kept_where_it_can_be() {
        let starts = [[0.1, 0.2, 0.3], [0.0, 0.3, 0.5], [0.0, 0.0, 0.5]];
        // The last point cannot reach the total with its third coordinate alone.
        let third = 0.7 / 3.0;
        let expected = [[0.3, 0.4, 0.5], [0.0, 0.5, 0.7], [third, third, 0.5 + third]];

        let mut points = Matrix::new(3, 3, starts.concat());
        move_onto_equations(&mut points, &continuous(3), |points| Ok(vec![total_is(1.2, points)])).unwrap();
        for (found, expected) in points.values().iter().zip(expected.concat()) {
            assert!((found - expected).abs() < 1e-9, "{points:?}");
        }
    }

    #[test]
    fn a_total_and_a_curved_ratio_are_met_together() {
        let mut random = random::seeded(1);
        let mut points = Matrix::from_fn(200, 4, |_, _| random.random());
        let sides_at = |points: &Matrix| {
            let ratios = points.iter_rows().map(|point| [(1.0 + point[0]) / (2.0 + 3.0 * point[1]), 0.45]);
            Ok(vec![total_is(2.0, points), ratios.collect()])
        };
        move_onto_equations(&mut points, &continuous(4), sides_at).unwrap();

        for sides in sides_at(&points).unwrap().concat() {
            assert!(sides_agree(sides, EQUATION_TOLERANCE), "{sides:?}");
        }
        assert!(points.values().iter().all(|coordinate| (0.0..=1.0).contains(coordinate)));
    }
}
