//! This file finds the weights with which a blend of some learners predicts one target best.
//!
//! The weights are not negative and add up to 1. They minimise the squared error of held-out predictions,
//! since a learner's error on its training rows says more of its flexibility than of its worth.

use std::collections::BTreeMap;

use pozzolan_sdk::{Matrix, statistics};

use crate::targets::number::held_out::HeldOut;

/// Weight is moved between each two learners so many times. A fixed number gives the same bytes everywhere,
/// and this one costs little, since a move does not look at the rows.
const SWEEPS: usize = 1000;

/// Returns a weight for each learner, given its predictions of the same rows. `groups` has each row's group.
///
/// With `evidence` above zero, the learners that do not lower the groups' errors by so many standard errors
/// are left out one by one, the least useful first.
pub fn supported_weights(learners: &[&HeldOut], groups: &[u32], evidence: f64) -> Vec<f64> {
    let mut kept: Vec<usize> = (0..learners.len()).collect();
    while kept.len() > 1 && evidence > 0.0 {
        let gains = (0..kept.len()).map(|position| Gain::of(position, &kept, learners, groups));
        let unsupported = gains.filter(|gain| gain.in_standard_errors < evidence);
        let Some(weakest) = unsupported.min_by(|first, second| first.mean.total_cmp(&second.mean)) else {
            break;
        };
        kept.remove(weakest.position);
    }
    weights_among(&kept, learners)
}

/// By how much one learner lowers the error of a blend in each group.
struct Gain {
    /// The position of the learner among those that are kept.
    position: usize,
    mean: f64,
    in_standard_errors: f64,
}

impl Gain {
    fn of(position: usize, kept: &[usize], learners: &[&HeldOut], groups: &[u32]) -> Self {
        let mut others = kept.to_vec();
        others.remove(position);
        let with = errors_by_group(&weights_among(kept, learners), learners, groups);
        let without = errors_by_group(&weights_among(&others, learners), learners, groups);
        let gains: Vec<f64> = without.iter().zip(&with).map(|(without, with)| without - with).collect();
        let mean = statistics::mean(gains.iter().copied());
        // A learner without any weight gains 0 in every group. The ratio is then NaN, which counts as zero.
        let in_standard_errors =
            (mean / statistics::deviation(&gains) * (gains.len() as f64).sqrt()).max(0.0);
        Self { position, mean, in_standard_errors }
    }
}

/// Returns the root of the sum of a blend's squared errors in each group.
fn errors_by_group(weights: &[f64], learners: &[&HeldOut], groups: &[u32]) -> Vec<f64> {
    let mut sums: BTreeMap<u32, f64> = BTreeMap::new();
    for (entry, group) in learners[0].groups(groups).into_iter().enumerate() {
        let shares = learners.iter().zip(weights).map(|(learner, weight)| weight * learner.predicted[entry]);
        let blended: f64 = shares.sum();
        *sums.entry(group).or_default() += (blended - learners[0].measured[entry]).powi(2);
    }
    sums.into_values().map(f64::sqrt).collect()
}

/// Returns the best weights if only the learners in the `kept` positions may have any.
fn weights_among(kept: &[usize], learners: &[&HeldOut]) -> Vec<f64> {
    let kept_learners: Vec<&HeldOut> = kept.iter().map(|&position| learners[position]).collect();
    let mut weights = vec![0.0; learners.len()];
    for (&position, weight) in kept.iter().zip(best_weights(&kept_learners)) {
        weights[position] = weight;
    }
    weights
}

/// Starts from equal weights, and moves weight between two learners at a time. The squared error is a
/// parabola along each such move, so its least is known.
fn best_weights(learners: &[&HeldOut]) -> Vec<f64> {
    let count = learners.len();
    let errors: Vec<Vec<f64>> = learners.iter().map(|learner| errors(learner)).collect();
    let products = Matrix::from_fn(count, count, |i, j| dot(&errors[i], &errors[j]));
    let mut weights = vec![1.0 / count as f64; count];
    for _ in 0..SWEEPS {
        for i in 0..count {
            for j in 0..i {
                let slope = dot(products.row(j), &weights) - dot(products.row(i), &weights);
                let curvature = products.row(i)[i] + products.row(j)[j] - 2.0 * products.row(i)[j];
                let best_move = slope / curvature;
                // Two learners that predict the same have no curvature, and keep their weights.
                let moved =
                    if best_move.is_finite() { best_move.clamp(-weights[i], weights[j]) } else { 0.0 };
                weights[i] += moved;
                weights[j] -= moved;
            }
        }
    }
    weights
}

fn errors(learner: &HeldOut) -> Vec<f64> {
    learner
        .predicted
        .iter()
        .zip(&learner.measured)
        .map(|(predicted, measured)| predicted - measured)
        .collect()
}

/// This adds its terms one by one, on which the last digits of the weights depend.
fn dot(x: &[f64], y: &[f64]) -> f64 {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns a learner's predictions of rows whose measured values are all zero.
    fn with_errors(errors: &[f64]) -> HeldOut {
        HeldOut {
            rows: (0..errors.len()).collect(),
            measured: vec![0.0; errors.len()],
            predicted: errors.to_vec(),
            ..HeldOut::default()
        }
    }

    #[test]
    fn a_learner_that_helps_in_one_group_alone_has_too_little_evidence() {
        let good = with_errors(&[vec![0.1; 9], vec![4.0]].concat());
        let weak = with_errors(&[1.0, -1.0].repeat(5));
        let weights = |evidence| supported_weights(&[&good, &weak], &Vec::from_iter(0..10), evidence);
        assert!(weights(0.0)[1] > 0.5);
        assert_eq!(weights(2.0), [1.0, 0.0]);
    }

    #[test]
    fn independent_errors_are_weighed_by_their_precision_and_a_needless_learner_gets_nothing() {
        let learners = [[1.0, 0.0], [0.0, 2.0], [3.0, 3.0]].map(|errors| with_errors(&errors));
        let weights = best_weights(&learners.each_ref());
        for (found, expected) in weights.iter().zip([0.8, 0.2, 0.0]) {
            assert!((found - expected).abs() < 1e-12, "{weights:?}");
        }
    }

    #[test]
    fn without_any_held_out_rows_the_weights_are_equal() {
        assert_eq!(best_weights(&[&with_errors(&[]), &with_errors(&[])]), [0.5, 0.5]);
    }
}
