//! Moves points onto the constraints that are equations, which no search would hit by chance.
//!
//! Newton's method takes the shortest step that would meet them if they were linear, with slopes by finite
//! differences. A volume or a total needs one step.

use pozzolan_numerics::dot;
use pozzolan_sdk::prelude::*;

const MOST_STEPS: usize = 12;
/// In the unit cube.
const NUDGE: f64 = 1e-5;
/// An equation holds where its sides differ by no more than this share of the larger, or of 1 if one is zero.
pub const TOLERANCE: f64 = 1e-9;

pub fn is_met([a, b]: [f64; 2], tolerance: f64) -> bool {
    (a - b).abs() <= tolerance * if a == 0.0 || b == 0.0 { 1.0 } else { a.abs().max(b.abs()) }
}

/// `sides` gives those of each equation for each point. Only the coordinates in `free` are moved.
pub fn repair(
    points: &mut Matrix,
    free: &[usize],
    sides: impl Fn(&Matrix) -> Result<Vec<Vec<[f64; 2]>>>,
) -> Result<()> {
    let mut open: Vec<usize> = (0..points.rows()).collect();
    for _ in 0..MOST_STEPS {
        let now = sides(&points.take(&open))?;
        // What is undefined, or text, cannot be mended.
        let is_off = |i: &usize| {
            now.iter().any(|all| (all[*i][0] - all[*i][1]).is_finite() && !is_met(all[*i], 1e-4 * TOLERANCE))
        };
        let off: Vec<usize> = (0..open.len()).filter(is_off).collect();
        if off.is_empty() || free.is_empty() {
            break;
        }
        let nudge = |x: f64| if x < 0.5 { NUDGE } else { -NUDGE };
        let nudged = Matrix::from_fn(off.len() * free.len(), points.columns(), |row, column| {
            let x = points.row(open[off[row / free.len()]])[column];
            if column == free[row % free.len()] { x + nudge(x) } else { x }
        });
        let (then, mut moved) = (sides(&nudged)?, Vec::new());
        for (n, &i) in off.iter().enumerate() {
            let (point, gap) = (points.row_mut(open[i]), |[a, b]: [f64; 2]| a - b);
            let line = |(now, then): (&Vec<[f64; 2]>, &Vec<[f64; 2]>)| {
                let slope = |(k, &column): (usize, &usize)| {
                    (gap(then[n * free.len() + k]) - gap(now[i])) / nudge(point[column])
                };
                Line { slopes: free.iter().enumerate().map(slope).collect(), gap: gap(now[i]) }
            };
            let mut lines: Vec<Line> = now.iter().zip(&then).map(line).collect();
            lines.retain(|line| line.slopes.iter().all(|slope| slope.is_finite()));
            let from: Vec<f64> = free.iter().map(|&column| point[column]).collect();
            let to = project(&from, &lines);
            moved.extend((to != from).then_some(open[i]));
            free.iter().zip(to).for_each(|(&column, x)| point[column] = x);
        }
        open = moved;
    }
    Ok(())
}

/// An equation as `gap + slopes · step = 0`.
#[derive(Clone)]
struct Line {
    slopes: Vec<f64>,
    gap: f64,
}

/// A near point of the unit cube that meets the lines, or comes close. If it can, it leaves alone the coordinates at
/// an end of their range, so that a mix without slag stays one.
fn project(from: &[f64], lines: &[Line]) -> Vec<f64> {
    let attempt = |mut is_held: Vec<bool>| {
        let mut to = from.to_vec();
        loop {
            let taken: Vec<f64> = to.iter().zip(from).map(|(to, from)| to - from).collect();
            let left = |line: &Line| Line {
                slopes: line
                    .slopes
                    .iter()
                    .zip(&is_held)
                    .map(|(slope, is_held)| if *is_held { 0.0 } else { *slope })
                    .collect(),
                gap: line.gap + dot(&line.slopes, &taken),
            };
            let (step, is_whole) = shortest(lines.iter().map(left), from.len());
            let before = is_held.clone();
            for ((x, step), is_held) in to.iter_mut().zip(step).zip(&mut is_held) {
                *is_held |= !(0.0..=1.0).contains(&(*x + step));
                *x = (*x + step).clamp(0.0, 1.0);
            }
            if is_held == before {
                return (to, is_whole);
            }
        }
    };
    match attempt(from.iter().map(|x| [0.0, 1.0].contains(x)).collect()) {
        (to, true) => to,
        _ => attempt(vec![false; from.len()]).0,
    }
}

/// The shortest step that meets the lines, by Gram and Schmidt, and whether each could be followed.
fn shortest(lines: impl Iterator<Item = Line>, dimensions: usize) -> (Vec<f64>, bool) {
    let (mut step, mut basis, mut is_whole) = (vec![0.0; dimensions], Vec::<Vec<f64>>::new(), true);
    for Line { mut slopes, gap } in lines {
        let (gap, size) = (gap + dot(&slopes, &step), dot(&slopes, &slopes).sqrt());
        for earlier in &basis {
            let share = dot(&slopes, earlier);
            slopes.iter_mut().zip(earlier).for_each(|(slope, earlier)| *slope -= share * earlier);
        }
        let length = dot(&slopes, &slopes).sqrt();
        if length > 1e-6 * size {
            slopes.iter_mut().for_each(|slope| *slope /= length);
            step.iter_mut().zip(&slopes).for_each(|(step, slope)| *step -= gap / length * slope);
            basis.push(slopes);
        } else {
            is_whole = false;
        }
    }
    (step, is_whole)
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::random::{self, RngExt};

    use super::*;

    #[test]
    fn a_plane_is_met_at_its_nearest_point_and_a_zero_stays_one() {
        let mut points = Matrix::new(3, 3, vec![0.1, 0.2, 0.3, 0.0, 0.3, 0.5, 0.0, 0.0, 0.5]);
        let total = |points: &Matrix| Ok(vec![points.iter_rows().map(|x| [x.iter().sum(), 1.2]).collect()]);
        repair(&mut points, &[0, 1, 2], total).unwrap();
        let expected = [0.3, 0.4, 0.5, 0.0, 0.5, 0.7, 0.7 / 3.0, 0.7 / 3.0, 0.5 + 0.7 / 3.0];
        assert!(
            points.values().iter().zip(expected).all(|(found, due)| (found - due).abs() < 1e-9),
            "{points:?}"
        );
    }

    #[test]
    fn a_total_and_a_curved_ratio_are_met_together() {
        let mut random = random::seeded(1);
        let mut points = Matrix::from_fn(200, 4, |_, _| random.random());
        let sides = |points: &Matrix| {
            let each = |side: fn(&[f64]) -> [f64; 2]| points.iter_rows().map(side).collect::<Vec<_>>();
            Ok(vec![each(|x| [x.iter().sum(), 2.0]), each(|x| [(1.0 + x[0]) / (2.0 + 3.0 * x[1]), 0.45])])
        };
        repair(&mut points, &[0, 1, 2, 3], sides).unwrap();
        assert!(sides(&points).unwrap().concat().into_iter().all(|sides| is_met(sides, TOLERANCE)));
        assert!(points.values().iter().all(|x| (0.0..=1.0).contains(x)));
    }
}
