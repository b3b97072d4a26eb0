//! The setting `weights` says how much each objective counts, so that one design can be chosen from a front.

use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use super::extent::{Extent, normalised};

/// A design's worst objective is added to its weighted sum with this weight, which is small enough to matter
/// only in a tie.
const TIE_BREAK: f64 = 1e-9;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Weights {
    Named(IndexMap<String, Weight>),
    Listed(Vec<Weight>),
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Weight(#[schemars(range(min = 0))] f64);

impl Weights {
    /// Returns a weight for each of the objectives with these names. They add up to 1.
    pub fn for_objectives(&self, objectives: &[&str]) -> Result<Vec<f64>> {
        let weights = match self {
            Self::Named(named) => in_order_of(objectives, named)?,
            Self::Listed(listed) => listed.iter().map(|weight| weight.0).collect(),
        };
        if weights.len() != objectives.len() {
            let message = format!("there are {} weights for {}", weights.len(), names::list(objectives));
            return Err(Error::new(message).at(at!("weights")));
        }
        let sum: f64 = weights.iter().sum();
        if !sum.is_normal() {
            return Err(Error::new("no weight may be negative, and one must be above 0").at(at!("weights")));
        }
        Ok(weights.iter().map(|weight| weight / sum).collect())
    }
}

fn in_order_of(objectives: &[&str], named: &IndexMap<String, Weight>) -> Result<Vec<f64>> {
    let mut given = vec![None; objectives.len()];
    for (name, weight) in named {
        let Some(position) = names::position(name, objectives.iter().copied()) else {
            let error = Error::new(format!("`{name}` is no objective")).suggest(name, objectives);
            return Err(error.at(at!("weights", name).key()));
        };
        given[position] = Some(weight.0);
    }

    let mut weights = Vec::new();
    for (name, weight) in objectives.iter().zip(given) {
        let Some(weight) = weight else {
            let error = Error::new(format!("`{name}` has no weight"));
            return Err(error.help("give each objective one: 0 leaves it out").at(at!("weights")));
        };
        weights.push(weight);
    }
    Ok(weights)
}

/// Returns the weighted sum of a design's objectives, each scaled to its extent.
pub fn weighted_sum(objectives: &[f64], weights: &[f64], extents: &[Extent]) -> f64 {
    normalised(objectives, extents).zip(weights).map(|(value, weight)| value * weight).sum()
}

/// Returns the position of the design with the least weighted sum, given the objectives of each design on a
/// front. Of equal ones, it is the most balanced.
pub fn choose_by_weights(front: &[&[f64]], weights: &[f64]) -> Option<usize> {
    let extents = Extent::of_each_objective(front.iter().copied())?;
    let score = |objectives: &[f64]| {
        let worst = normalised(objectives, &extents).fold(0.0, f64::max);
        weighted_sum(objectives, weights, &extents) + TIE_BREAK * worst
    };
    (0..front.len()).min_by(|&i, &j| score(front[i]).total_cmp(&score(front[j])))
}
