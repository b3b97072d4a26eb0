//! A sweep lets an optimizer for one objective trace a front. The optimizer is run once for each of several
//! sets of weights, each of which combines the objectives into one number.

use super::extent::{Extent, normalised};
use super::weights::weighted_sum;

/// The plain sum of the objectives is added to the greatest weighted one with this weight. It only has to
/// break ties: a larger one would turn the Tchebycheff function into a weighted sum.
const AUGMENTATION: f64 = 1e-4;

/// This is the way in which one run of a sweep combines the objectives into one.
pub enum Scalarisation {
    /// The greatest weighted objective counts. Unlike a sum, this reaches the hollow parts of a front too.
    Tchebycheff(Vec<f64>),
    WeightedSum(Vec<f64>),
}

impl Scalarisation {
    pub fn apply(&self, objectives: &[f64], extents: &[Extent]) -> f64 {
        match self {
            Self::Tchebycheff(weights) => augmented_tchebycheff(objectives, weights, extents),
            Self::WeightedSum(weights) => weighted_sum(objectives, weights, extents),
        }
    }
}

/// Returns the runs of a sweep. There are at most `most_runs`, but each objective has one to itself.
///
/// With the user's `weights`, only their weighted sum is wanted. It still follows the runs for each objective
/// alone, which find the scales that it needs.
pub fn plan_sweep(objectives: usize, most_runs: usize, weights: Option<&[f64]>) -> Vec<Scalarisation> {
    let most_in_lattice = if weights.is_some() { 0 } else { most_runs };
    let lattice = simplex_lattice(objectives, most_in_lattice);
    let mut runs: Vec<Scalarisation> = lattice.into_iter().map(Scalarisation::Tchebycheff).collect();
    if let Some(weights) = weights {
        runs.push(Scalarisation::WeightedSum(weights.to_vec()));
    }
    runs
}

fn augmented_tchebycheff(objectives: &[f64], weights: &[f64], extents: &[Extent]) -> f64 {
    let mut greatest = f64::MIN;
    for (value, &weight) in normalised(objectives, extents).zip(weights) {
        // An objective without weight would put a floor at zero, under which the others could not improve.
        if weight > 0.0 {
            greatest = greatest.max(value * weight);
        }
    }
    greatest + AUGMENTATION * normalised(objectives, extents).sum::<f64>()
}

/// Returns the finest even lattice of weights that has at most `most` points, or else only its corners.
///
/// The corners come first, because they find the extents by which the later runs are scaled.
fn simplex_lattice(objectives: usize, most: usize) -> Vec<Vec<f64>> {
    // Weights are multiples of `1 / divisions`. The number of points is a binomial coefficient.
    let mut divisions = 1;
    let mut points = objectives;
    loop {
        let points_if_finer = points * (divisions + objectives) / (divisions + 1);
        if points_if_finer > most {
            break;
        }
        points = points_if_finer;
        divisions += 1;
    }

    let mut splits = ways_to_split(divisions, objectives);
    splits.sort_by_key(|parts| !parts.contains(&divisions));
    splits.iter().map(|parts| parts.iter().map(|&part| part as f64 / divisions as f64).collect()).collect()
}

/// Returns every list of `count` whole numbers that add up to `total`, in lexicographic order.
fn ways_to_split(total: usize, count: usize) -> Vec<Vec<usize>> {
    if count == 1 {
        return vec![vec![total]];
    }
    let mut splits = Vec::new();
    for first in 0..=total {
        for mut parts in ways_to_split(total - first, count - 1) {
            parts.insert(0, first);
            splits.push(parts);
        }
    }
    splits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_are_even_and_begin_with_the_corners() {
        assert_eq!(simplex_lattice(2, 3), [[0.0, 1.0], [1.0, 0.0], [0.5, 0.5]]);
    }

    #[test]
    fn a_lattice_is_as_fine_as_its_limit_allows_and_always_has_its_corners() {
        assert_eq!(simplex_lattice(3, 15).len(), 15);
        assert_eq!(simplex_lattice(3, 14).len(), 10);
        assert_eq!(simplex_lattice(5, 2).len(), 5);
    }
}
