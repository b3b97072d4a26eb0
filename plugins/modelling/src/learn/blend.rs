//! `learn.blend`: a weighted mean of several learners.

use pozzolan_sdk::offers::{self, Call, Holding};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{IntoArray, names};

use crate::splits::{self, HeldOut};

/// Predicts a weighted mean of several learners' predictions.
///
/// Each learner predicts grouped folds of the training rows from the others. The weights, which are not negative and
/// add up to 1, minimise the squared error of those predictions, for each target on its own. The learners that have
/// any weight are then fitted on all rows. `model.fit` reports the weights. A target that is never negative in the
/// data is never predicted to be.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Blend {
    /// The number of inner folds.
    #[schemars(range(min = 2, max = 100))]
    pub folds: usize,
    /// A learner is left out unless it lowers the groups' errors by this many standard errors. With few groups, 2 keeps
    /// chance from giving weight to a far weaker one.
    #[schemars(range(min = 0, max = 10))]
    pub evidence: f64,
}

impl Default for Blend {
    fn default() -> Self {
        Self { folds: 5, evidence: 0.0 }
    }
}

/// The best weights for these learners' predictions of one target, by moving weight between two at a time.
fn weights(learners: &[&HeldOut]) -> Vec<f64> {
    let errors = |held: &&HeldOut| held.predicted.iter().zip(&held.measured).map(|(p, o)| p - o).collect();
    let (errors, count): (Vec<Vec<f64>>, _) = (learners.iter().map(errors).collect(), learners.len());
    let dot = |x: &[f64], y: &[f64]| x.iter().zip(y).map(|(x, y)| x * y).sum::<f64>();
    let products = Matrix::from_fn(count, count, |a, b| dot(&errors[a], &errors[b]));
    let mut weights = vec![1.0 / count as f64; count];
    for (a, b) in (0..1000).flat_map(|_| (0..count).flat_map(|a| (0..a).map(move |b| (a, b)))) {
        let slope = dot(products.row(b), &weights) - dot(products.row(a), &weights);
        let moved = slope / (products.row(a)[a] + products.row(b)[b] - 2.0 * products.row(a)[b]);
        let moved = if moved.is_finite() { moved.clamp(-weights[a], weights[b]) } else { 0.0 };
        (weights[a], weights[b]) = (weights[a] + moved, weights[b] - moved);
    }
    weights
}

impl Blend {
    /// Like [`weights`], after leaving out one by one the learners for which there is too little evidence.
    fn proven(&self, learners: &[&HeldOut], groups: &[u32]) -> Vec<f64> {
        let among = |kept: &[usize]| {
            let (own, mut all) =
                (weights(&kept.iter().map(|&i| learners[i]).collect::<Vec<_>>()), vec![0.0; learners.len()]);
            kept.iter().zip(own).for_each(|(&i, weight)| all[i] = weight);
            all
        };
        let errors = |weights: &[f64]| {
            let mut sums = std::collections::BTreeMap::<u32, f64>::new();
            for (i, group) in learners[0].groups(groups).into_iter().enumerate() {
                let blended: f64 =
                    learners.iter().zip(weights).map(|(own, weight)| weight * own.predicted[i]).sum();
                *sums.entry(group).or_default() += (blended - learners[0].measured[i]).powi(2);
            }
            sums.into_values().map(f64::sqrt).collect::<Vec<_>>()
        };
        let mut kept = Vec::from_iter(0..learners.len());
        while kept.len() > 1 && self.evidence > 0.0 {
            let with = errors(&among(&kept));
            let proof = |out: usize| {
                let without = errors(&among(&[&kept[..out], &kept[out + 1..]].concat()));
                let gains: Vec<f64> =
                    without.iter().zip(&with).map(|(without, with)| without - with).collect();
                let gain = pozzolan_sdk::statistics::mean(gains.iter().copied());
                (
                    (gain / pozzolan_sdk::statistics::deviation(&gains) * (gains.len() as f64).sqrt())
                        .max(0.0),
                    gain,
                    out,
                )
            };
            let weakest = (0..kept.len())
                .map(proof)
                .filter(|own| own.0 < self.evidence)
                .min_by(|a, b| a.1.total_cmp(&b.1));
            let Some((.., out)) = weakest else { break };
            kept.remove(out);
        }
        among(&kept)
    }

    pub fn blend(&self, learners: &[(String, Recipe)], data: &Training, task: &Task) -> Result<Blended> {
        let (host, targets) = (task.host, data.targets.columns().count());
        let folds = if learners.len() > 1 {
            splits::grouped(&data.groups, self.folds, task.seed)
        } else {
            Vec::new()
        };
        let held = host
            .map(learners.len(), |i| splits::cross_predict(&learners[i].1, data, &folds, task, || Ok(())))?;
        let by_target: Vec<Vec<f64>> = (0..targets)
            .map(|i| self.proven(&held.iter().map(|all| &all[i]).collect::<Vec<_>>(), &data.groups))
            .collect();
        let members = host.map(learners.len(), |i| {
            let ((name, learner), weights): (_, Vec<f64>) =
                (&learners[i], by_target.iter().map(|all| all[i]).collect());
            let model = weights
                .iter()
                .any(|weight| *weight > 0.0)
                .then(|| learner.fit(data, task.seed, host))
                .transpose()?;
            Ok(Member { name: name.clone(), weights, model })
        })?;
        let targets: Vec<String> = data.targets.layout().names().map(String::from).collect();
        let is_positive = |name: &String| Ok(!data.targets.numbers(name)?.iter().any(|y| *y < 0.0));
        Ok(Blended { positive: targets.iter().map(is_positive).collect::<Result<_>>()?, targets, members })
    }
}

impl Learner for Blend {
    const NAME: &str = "learn.blend";
    const PHRASE: &str = "a blend of {learners}, weighted on {folds} inner folds of whole groups";
    const INPUTS: &[Port] = &[Port::learner("learners", "The learners to blend.").many()];
    const EXAMPLE: &str = "uses: learn.blend\nin: { learners: [boosting, svr] }";
    const CITATIONS: &[&str] = &[STACKING];
    type Fitted = Blended;

    fn fit(&self, data: &Training, task: &Task) -> Result<Blended> {
        let named = |(i, learner): (usize, Recipe)| (format!("{} ({})", i + 1, learner.operator), learner);
        self.blend(&task.list("learners")?.into_iter().enumerate().map(named).collect::<Vec<_>>(), data, task)
    }
}

pub const STACKING: &str = "Breiman (1996). Stacked regressions. Machine Learning 24, 49-64.";

#[derive(Serialize, Deserialize)]
struct Member {
    name: String,
    /// One for each target.
    weights: Vec<f64>,
    model: Option<Model>,
}

#[derive(Serialize, Deserialize)]
pub struct Blended {
    targets: Vec<String>,
    /// For each target, whether it is kept from going below zero.
    #[serde(default)]
    positive: Vec<bool>,
    members: Vec<Member>,
}

impl Predictor for Blended {
    const VERSION: u32 = 1;
    const HOLDS: Option<Holding> = Some(Holding::NoRows);

    fn predict(&self, rows: &Table, host: Host) -> Result<Table> {
        let mut sums = vec![vec![0.0; rows.rows()]; self.targets.len()];
        for (weights, model) in
            self.members.iter().filter_map(|member| Some((&member.weights, member.model.as_ref()?)))
        {
            let predicted = model.predict(rows, host)?;
            for ((sums, weight), target) in sums.iter_mut().zip(weights).zip(&self.targets) {
                sums.iter_mut()
                    .zip(predicted.numbers(target)?)
                    .for_each(|(sum, value)| *sum += weight * value);
            }
        }
        for (sums, _) in sums.iter_mut().zip(&self.positive).filter(|(_, positive)| **positive) {
            sums.iter_mut().filter(|sum| **sum < 0.0).for_each(|sum| *sum = 0.0);
        }
        let columns = self
            .targets
            .iter()
            .zip(sums)
            .map(|(target, sums)| (Column::number(target, None), sums.into_array()));
        Ok(Table::from_columns(rows.rows(), columns))
    }

    fn offer(&self, call: &mut Call, host: Host) -> Result<()> {
        call.answer::<offers::Choices>(|()| {
            let mut choices = Vec::new();
            for Member { name, weights, model } in &self.members {
                for (weight, target) in weights.iter().zip(&self.targets) {
                    let of = if self.targets.len() > 1 { format!(" for {target}") } else { String::new() };
                    choices.push((format!("weight of {name}{of}"), names::round(*weight)));
                }
                let own = model.as_ref().map(|model| model.ask::<offers::Choices>(&(), host)).transpose()?;
                choices.extend(
                    own.into_iter()
                        .flatten()
                        .flatten()
                        .map(|(own, value)| (format!("{own} in {name}"), value)),
                );
            }
            Ok(choices)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_learner_that_helps_in_one_group_alone_is_not_proven() {
        let held = |predicted: Vec<f64>| HeldOut {
            rows: (0..10).collect(),
            measured: vec![0.0; 10],
            predicted,
            ..HeldOut::default()
        };
        let (good, weak) = (held([vec![0.1; 9], vec![4.0]].concat()), held([1.0, -1.0].repeat(5)));
        let found = [0.0, 2.0]
            .map(|evidence| Blend { evidence, folds: 5 }.proven(&[&good, &weak], &Vec::from_iter(0..10)));
        assert!(found[0][1] > 0.5 && found[1] == [1.0, 0.0], "{found:?}");
    }

    #[test]
    fn independent_errors_are_weighed_by_their_precision_and_a_needless_learner_gets_nothing() {
        let held = |predicted: [f64; 2]| HeldOut {
            measured: vec![0.0; 2],
            predicted: predicted.into(),
            ..HeldOut::default()
        };
        let found = weights(&[&held([1.0, 0.0]), &held([0.0, 2.0]), &held([3.0, 3.0])]);
        assert!(
            found.iter().zip([0.8, 0.2, 0.0]).all(|(found, due)| (found - due).abs() < 1e-12),
            "{found:?}"
        );
        assert_eq!(weights(&[&HeldOut::default(), &HeldOut::default()]), [0.5, 0.5]);
    }
}
