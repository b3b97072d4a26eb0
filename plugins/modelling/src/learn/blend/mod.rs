//! `learn.blend` predicts a weighted mean of several learners, which are its *members*. Learners that err in
//! different ways are better together than any of them is alone.

mod weights;

use pozzolan_sdk::offers::{self, Call, Holding};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{IntoArray, names};

use crate::splits::{self, CrossFit, Progress};
use crate::targets::number::held_out::{self, HeldOut};

pub const STACKING: &str = "Breiman (1996). Stacked regressions. Machine Learning 24, 49-64.";

/// Predicts a weighted mean of several learners' predictions.
///
/// Each learner predicts grouped folds of the training rows from the others. The weights, which are not
/// negative and add up to 1, minimise the squared error of those predictions, for each target on its own. The
/// learners that have any weight are then fitted on all rows. `model.fit` reports the weights. A target that
/// is never negative in the data is never predicted to be.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Blend {
    /// The number of inner folds.
    #[schemars(range(min = 2, max = 100))]
    pub folds: usize,
    /// A learner is left out unless it lowers the groups' errors by this many standard errors. With few
    /// groups, 2 keeps chance from giving weight to a far weaker one.
    #[schemars(range(min = 0, max = 10))]
    pub evidence: f64,
}

impl Default for Blend {
    fn default() -> Self {
        Self { folds: 5, evidence: 0.0 }
    }
}

/// A learner, with the name under which its weight is reported.
pub struct NamedLearner {
    pub name: String,
    pub learner: Recipe,
}

impl Learner for Blend {
    const NAME: &str = "learn.blend";
    const PHRASE: &str = "a blend of {learners}, weighted on {folds} inner folds of whole groups";
    const INPUTS: &[Port] = &[Port::learner("learners", "The learners to blend.").many()];
    const EXAMPLE: &str = "uses: learn.blend\nin: { learners: [boosting, svr] }";
    const EXAMPLE_RESULT: &str = "strength [MPa]\n… 103 rows";
    const CITATIONS: &[&str] = &[STACKING];
    const TARGETS: &[TargetKind] = &[TargetKind::Number];
    type Fitted = BlendModel;

    fn fit(&self, data: &Training, task: &Task) -> Result<BlendModel> {
        let mut learners = Vec::new();
        for (position, learner) in task.list::<Recipe>("learners")?.into_iter().enumerate() {
            learners.push(NamedLearner { name: format!("{} ({})", position + 1, learner.operator), learner });
        }
        self.fit_members(&learners, data, task)
    }
}

impl Blend {
    pub fn fit_members(&self, learners: &[NamedLearner], data: &Training, task: &Task) -> Result<BlendModel> {
        let host = task.host;
        let weights_by_target = self.weights_by_target(learners, data, task)?;
        let members = host.map(learners.len(), |position| {
            let NamedLearner { name, learner } = &learners[position];
            let weights: Vec<f64> = weights_by_target.iter().map(|weights| weights[position]).collect();
            let is_used = weights.iter().any(|weight| *weight > 0.0);
            let model = if is_used { Some(learner.fit(data, task.seed, host)?) } else { None };
            Ok(Member { name: name.clone(), weights, model })
        })?;
        let targets: Vec<String> = data.targets.layout().names().map(String::from).collect();
        let mut floors = Vec::new();
        for target in &targets {
            floors.push(!data.targets.numbers(target)?.iter().any(|value| *value < 0.0));
        }
        Ok(BlendModel { targets, floors, members })
    }

    /// Returns, for each target, the weight of each learner.
    fn weights_by_target(
        &self,
        learners: &[NamedLearner],
        data: &Training,
        task: &Task,
    ) -> Result<Vec<Vec<f64>>> {
        // A single learner has all the weight whatever its errors, so it needs no folds.
        let mut folds = Vec::new();
        if learners.len() > 1 {
            folds = splits::grouped_folds(&data.groups, self.folds, task.seed);
        }
        let by_learner = task.host.map(learners.len(), |position| {
            let fits = CrossFit { learner: &learners[position].learner, data, splits: &folds, task };
            held_out::cross_predict(fits, &Progress::hidden())
        })?;
        let mut by_target = Vec::new();
        for target in 0..data.targets.columns().count() {
            let predictions: Vec<&HeldOut> = by_learner.iter().map(|held_out| &held_out[target]).collect();
            by_target.push(weights::supported_weights(&predictions, &data.groups, self.evidence));
        }
        Ok(by_target)
    }
}

#[derive(Serialize, Deserialize)]
struct Member {
    name: String,
    /// Its weight for each target.
    weights: Vec<f64>,
    /// A member without any weight is not fitted.
    model: Option<Model>,
}

#[derive(Serialize, Deserialize)]
pub struct BlendModel {
    targets: Vec<String>,
    /// For each target, whether it is kept from going below zero. The earliest saved blends do not say.
    #[serde(default, rename = "positive")]
    floors: Vec<bool>,
    members: Vec<Member>,
}

impl BlendModel {
    /// Lists each member's weights, followed by what that member has settled on.
    fn choices(&self, host: Host) -> Result<Vec<(String, String)>> {
        let mut choices = Vec::new();
        for Member { name, weights, model } in &self.members {
            for (weight, target) in weights.iter().zip(&self.targets) {
                let for_target =
                    if self.targets.len() > 1 { format!(" for {target}") } else { String::new() };
                choices.push((format!("weight of {name}{for_target}"), names::round(*weight)));
            }
            let Some(model) = model else { continue };
            for (choice, value) in model.ask::<offers::Choices>(&(), host)?.unwrap_or_default() {
                choices.push((format!("{choice} in {name}"), value));
            }
        }
        Ok(choices)
    }
}

impl Predictor for BlendModel {
    const VERSION: u32 = 1;
    const HOLDS: Option<Holding> = Some(Holding::NoRows);

    fn predict(&self, rows: &Table, host: Host) -> Result<Table> {
        let mut sums_by_target = vec![vec![0.0; rows.rows()]; self.targets.len()];
        for Member { weights, model, .. } in &self.members {
            let Some(model) = model else { continue };
            let predicted = model.predict(rows, host)?;
            for ((sums, weight), target) in sums_by_target.iter_mut().zip(weights).zip(&self.targets) {
                for (sum, value) in sums.iter_mut().zip(predicted.numbers(target)?) {
                    *sum += weight * value;
                }
            }
        }
        let mut columns = Vec::new();
        for (position, mut sums) in sums_by_target.into_iter().enumerate() {
            if self.floors.get(position) == Some(&true) {
                for sum in sums.iter_mut().filter(|sum| **sum < 0.0) {
                    *sum = 0.0;
                }
            }
            columns.push((Column::number(&self.targets[position], None), sums.into_array()));
        }
        Ok(Table::from_columns(rows.rows(), columns))
    }

    /// A blend wraps no single model, so it passes no offer on.
    fn offer(&self, call: &mut Call, host: Host) -> Result<()> {
        call.answer::<offers::Choices>(|()| self.choices(host))
    }
}
