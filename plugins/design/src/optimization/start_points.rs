//! This puts known points, such as the tested mixes, in the order in which an optimizer should start from
//! them. An optimizer takes only as many as fit its population, so the first must be both good and varied.

use pozzolan_sdk::pareto::{crowding, fronts, thin};
use pozzolan_sdk::prelude::*;

/// So many points of each front are chosen to cover it evenly, and come first. It was chosen by trial to be
/// about a population: with more, those that an optimizer takes may again be close together.
const WELL_SPREAD_POINTS: usize = 64;

/// Returns the feasible points front by front, and then the others by their violation.
pub fn best_first(known: &Evaluated) -> Matrix {
    let Evaluated { points, objectives, violations } = known;
    let (feasible, mut infeasible): (Vec<usize>, Vec<usize>) =
        (0..points.rows()).partition(|&row| violations[row] == 0.0);
    infeasible.sort_by(|&i, &j| violations[i].total_cmp(&violations[j]));

    let feasible_objectives: Vec<&[f64]> = feasible.iter().map(|&row| objectives.row(row)).collect();
    let mut order = Vec::new();
    for front in fronts(&feasible_objectives) {
        let members: Vec<&[f64]> = front.iter().map(|&i| feasible_objectives[i]).collect();
        for member in well_spread_first(&members, objectives.columns()) {
            order.push(feasible[front[member]]);
        }
    }
    order.extend(infeasible);
    points.take(&order)
}

/// Returns the positions of the members of one front, from the least crowded to the most.
fn well_spread_first(front: &[&[f64]], objective_count: usize) -> Vec<usize> {
    let mut crowding_distances = crowding(front);
    // Close neighbours all have a small crowding distance, but one of them should stand for the rest. No
    // finite distance exceeds the number of objectives, so adding that puts the chosen ones first.
    for (member, distance) in thin(front, WELL_SPREAD_POINTS) {
        crowding_distances[member] = distance + objective_count as f64;
    }
    let mut members: Vec<usize> = (0..front.len()).collect();
    members.sort_by(|&i, &j| crowding_distances[j].total_cmp(&crowding_distances[i]));
    members
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn feasible_and_unbeaten_points_start_first() {
        let objectives = [[0.0, 0.0], [9.0, 9.0], [2.0, 2.0], [0.0, 0.0], [1.0, 3.0], [3.0, 1.0]];
        let known = Evaluated {
            // Each point's one coordinate is its row.
            points: Matrix::from_fn(6, 1, |row, _| row as f64),
            objectives: Matrix::new(6, 2, objectives.concat()),
            violations: vec![2.0, 0.0, 0.0, 1.0, 0.0, 0.0],
        };
        assert_eq!(best_first(&known).values(), [4.0, 5.0, 2.0, 1.0, 3.0, 0.0]);
    }
}
