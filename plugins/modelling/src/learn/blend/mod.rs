//! `learn.blend` predicts a weighted mean of several learners, which are its *members*. Learners that err in
//! different ways are better together than any of them is alone.

mod model;
mod weights;

use pozzolan_sdk::prelude::*;

pub use self::model::BlendModel;
use self::model::Member;
use crate::splits::{self, CrossFit};
use crate::targets::number::held_out::{self, HeldOut};

pub const STACKING: &str = "Breiman (1996). Stacked regressions. Machine Learning 24, 49-64.";

/// Predicts a weighted mean of several learners' predictions.
///
/// Each learner predicts grouped folds of the training rows from the others. The weights, which are not
/// negative and add up to 1, minimise the squared error of those predictions, for each target on its own. The
/// learners that have any weight are kept, fitted on all rows. `model.fit` reports the weights. A target that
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
        self.fit_members(&learners, data, 0.0, task)
    }
}

impl Blend {
    /// The first learner starts with all the weight, and that counts as much as the errors in `head_start`
    /// groups.
    pub fn fit_members(
        &self,
        learners: &[NamedLearner],
        data: &Training,
        head_start: f64,
        task: &Task,
    ) -> Result<BlendModel> {
        let host = task.host;
        // A single learner has all the weight whatever its errors, so it needs no folds.
        let mut folds = Vec::new();
        if learners.len() > 1 {
            folds = splits::grouped_folds(data, self.folds, task.seed)?;
        }
        let (models, held_out): (Vec<Model>, Vec<Vec<HeldOut>>) = host
            .map(learners.len(), |position| {
                let fits = CrossFit { learner: &learners[position].learner, data, splits: &folds, task };
                let model = fits.learner.fit(data, task.seed, host)?;
                let held_out = held_out::cross_predict_quickly(&model, fits)?;
                Ok((model, held_out))
            })?
            .into_iter()
            .unzip();

        let mut blend = BlendModel::default();
        let mut weights_by_learner = vec![Vec::new(); learners.len()];
        let share_of_head_start =
            head_start / (head_start + pozzolan_mixes::count_groups(&data.groups) as f64);
        for (position, (target, _)) in data.targets.columns().enumerate() {
            let predictions: Vec<&HeldOut> = held_out.iter().map(|by_target| &by_target[position]).collect();
            let weights = weights::supported_weights(&predictions, &data.groups, self.evidence);
            for (learner, weight) in weights.into_iter().enumerate() {
                weights_by_learner[learner]
                    .push(weight + share_of_head_start * (f64::from(learner == 0) - weight));
            }
            blend.floors.push(!data.targets.numbers(&target.name)?.iter().any(|value| *value < 0.0));
            blend.targets.push(target.name);
        }
        for ((learner, weights), model) in learners.iter().zip(weights_by_learner).zip(models) {
            let is_used = weights.iter().any(|weight| *weight > 0.0);
            blend.members.push(Member {
                name: learner.name.clone(),
                weights,
                model: if is_used { Some(model) } else { None },
            });
        }
        Ok(blend)
    }
}
