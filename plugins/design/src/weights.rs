//! Weighing objectives against each other, to choose one design.

use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use crate::record::span;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Weights {
    Named(IndexMap<String, f64>),
    Listed(Vec<f64>),
}

impl Weights {
    /// One for each of the objectives with these names. They add up to 1.
    pub fn of<'a>(&self, objectives: impl ExactSizeIterator<Item = &'a str> + Clone) -> Result<Vec<f64>> {
        let mut weights = vec![f64::NAN; objectives.len()];
        match self {
            Self::Listed(listed) if listed.len() == weights.len() => weights.clone_from(listed),
            Self::Listed(listed) => {
                let error =
                    Error::new(format!("there are {} weights for {}", listed.len(), names::list(objectives)));
                return Err(error.at(at!("weights")));
            }
            Self::Named(named) => {
                for (name, weight) in named {
                    let unknown =
                        || Error::new(format!("`{name}` is no objective")).suggest(name, objectives.clone());
                    let i = names::position(name, objectives.clone())
                        .ok_or_else(|| unknown().at(at!("weights", name).key()))?;
                    weights[i] = *weight;
                }
            }
        }
        if let Some((name, _)) = objectives.zip(&weights).find(|(_, weight)| weight.is_nan()) {
            let error = Error::new(format!("`{name}` has no weight"));
            return Err(error.help("give each objective one: 0 leaves it out").at(at!("weights")));
        }
        let sum: f64 = weights.iter().sum();
        if !sum.is_normal() || weights.iter().any(|weight| *weight < 0.0) {
            return Err(Error::new("no weight may be negative, and one must be above 0").at(at!("weights")));
        }
        Ok(weights.iter().map(|weight| weight / sum).collect())
    }
}

/// The best and the worst of each objective, if there is any point.
pub fn extent<'a>(points: impl Iterator<Item = &'a [f64]>) -> Option<Vec<[f64; 2]>> {
    let widened = |a: Vec<[f64; 2]>, b: Vec<[f64; 2]>| {
        a.iter().zip(b).map(|(a, b)| [a[0].min(b[0]), a[1].max(b[1])]).collect()
    };
    points.map(|point| point.iter().map(|&value| [value; 2]).collect()).reduce(widened)
}

/// Each objective from 0 at its best to 1 at its worst.
pub fn shares(objectives: &[f64], extent: &[[f64; 2]]) -> impl Iterator<Item = f64> + Clone {
    objectives
        .iter()
        .zip(extent)
        .map(|(value, &[best, worst])| ((value - best) / span(best, worst)).clamp(-1e100, 1e100))
}

pub fn weighted_sum(objectives: &[f64], weights: &[f64], extent: &[[f64; 2]]) -> f64 {
    shares(objectives, extent).zip(weights).map(|(share, weight)| share * weight).sum()
}

/// The position of the point on a front with the least weighted sum. Of equals, it is the most balanced.
pub fn choose(front: &[&[f64]], weights: &[f64]) -> Option<usize> {
    let extent = extent(front.iter().copied())?;
    let score = |point: &[f64]| {
        weighted_sum(point, weights, &extent) + 1e-9 * shares(point, &extent).fold(0.0, f64::max)
    };
    (0..front.len()).min_by(|&a, &b| score(front[a]).total_cmp(&score(front[b])))
}
