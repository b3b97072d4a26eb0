//! `learn.tuned` fits any learner with the settings that any optimizer finds for it.
//!
//! This file has the operator and its model. `ranges` reads and checks what is to be varied, and `search`
//! runs the optimizer.

mod ranges;
mod search;

use pozzolan_contracts::variables::{self, Written};
use pozzolan_sdk::names;
use pozzolan_sdk::offers::{self, Call, Holding, Trace};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::protocol::SettingsJson;
use pozzolan_section::StressStrain;
use serde_json::Value as Json;

use self::ranges::TunedSetting;
use self::search::{BestSettings, Tuning};
use crate::splits::{self, CrossFit};
use crate::targets::MaskWeights;

/// Fits a learner with the settings that predict held-out groups best.
///
/// The optimizer proposes settings, and each is scored by the RMSE over grouped folds of the training rows.
/// With several targets, that is the mean of their RMSEs in standard deviations. Classes
/// are scored by their log loss after calibration, or for photos by the share of wrong ones. The learner is
/// then fitted on all rows with the best. All this happens inside each fit, so `model.validate` scores the
/// tuning too, and is not flattered by it. That nesting is dear: five outer folds cost 5 × `evaluations` ×
/// `folds` fits.
///
/// A range or a choice beyond the limits of its setting is refused. Other settings with which the learner
/// fails are passed over. `model.fit` reports those that were chosen, and its history has the best score by
/// generation.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tuned {
    /// The settings to tune, each with `[low, high]`, `{ log: [low, high] }`, `{ integer: [low, high] }` or
    /// `{ choice: [a, b] }`. One of a nested learner is written `learner.depth`, or `learners.2.depth` in a
    /// list. A range has only whole numbers if the setting takes only those. One of `python.learner` does if
    /// its value is whole, or if it is unset and the ends are whole and above 0.
    vary: IndexMap<String, Written>,
    /// The number of inner folds.
    #[serde(default = "default_folds")]
    #[schemars(range(min = 2, max = 100))]
    folds: usize,
    /// How many settings an optimizer tries, unless it has a budget of its own.
    #[serde(default = "default_evaluations")]
    #[schemars(range(min = 4, max = 1_000_000))]
    evaluations: usize,
    /// For masks: the weights of the share of wrong pixels and of one less the IoU, whose sum is minimised.
    #[serde(default = "default_fitness")]
    #[schemars(inner(range(min = 0)))]
    fitness: [f64; 2],
}

fn default_folds() -> usize {
    3
}

fn default_evaluations() -> usize {
    40
}

fn default_fitness() -> [f64; 2] {
    [0.5, 0.5]
}

impl Learner for Tuned {
    const NAME: &str = "learn.tuned";
    const PHRASE: &str = "{learner} with {vary} tuned by {optimizer}, on {folds} inner folds of whole groups";
    const INPUTS: &[Port] = &[
        Port::learner("learner", "The learner. The settings that are not tuned stay as it has them."),
        Port::optimizer("optimizer", "What proposes the settings.").or("optimize.random"),
    ];
    const EXAMPLE: &str = "\
uses: learn.tuned
in: { learner: boosting, optimizer: optimize.pso }
with:
  vary: { rate: { log: [0.01, 0.3] }, depth: { integer: [2, 8] }, row_share: [0.5, 1] }";
    const EXAMPLE_RESULT: &str = "strength [MPa]\n… 103 rows";
    const CITATIONS: &[&str] =
        &["Varma and Simon (2006). Bias in error estimation when using cross-validation for model \
         selection. BMC Bioinformatics 7, 91."];
    const TARGETS: &[TargetKind] = TargetKind::ALL;
    type Fitted = TunedModel;

    fn plan(&self, plan: &mut Plan) {
        if self.vary.is_empty() {
            plan.problem(at!("vary"), Error::new("there is nothing to tune"));
        }
        let given = plan.settings("learner");
        let declaration = plan.declaration("learner").unwrap_or_default();
        for (name, written) in &self.vary {
            if let Some(given) = &given
                && !given.contains_key(name)
            {
                let error = Error::new(format!("the learner has no setting `{name}`"));
                plan.problem(at!("vary", name).key(), error.suggest(name, given.keys()));
            }
            let value = given.as_ref().and_then(|given| given.get(name));
            let setting = TunedSetting { name, value, declaration: &declaration };
            plan.check(at!("vary", name), setting.variable(written));
        }
    }

    fn fit(&self, data: &Training, task: &Task) -> Result<TunedModel> {
        let learner: Recipe = task.input("learner")?;
        // The ranges are checked again, since another operator may have put this learner together after the
        // plan.
        let given = learner.all_settings();
        let declaration = learner.declaration(task.host)?;
        let mut variables = IndexMap::new();
        for (name, written) in &self.vary {
            let setting = TunedSetting { name, value: given.get(name), declaration: &declaration };
            variables.insert(name.as_str(), setting.variable(written)?);
        }

        let folds = splits::grouped_folds(data, self.folds, task.seed)?;
        let BestSettings { settings, traces } = if folds.is_empty() {
            task.host.warn("one group of rows cannot be tuned on, so the learner keeps its own settings");
            BestSettings::default()
        } else {
            let [wrong_pixels, lacking_overlap] = self.fitness;
            let tuning = Tuning {
                fits: CrossFit { learner: &learner, data, splits: &folds, task },
                variables,
                mask_weights: MaskWeights { wrong_pixels, lacking_overlap },
            };
            tuning.search(&task.input("optimizer")?, self.evaluations)?
        };
        let inner = search::with_settings(&learner, &settings).fit(data, task.seed, task.host)?;
        Ok(TunedModel { settings, traces, inner })
    }
}

/// The learner's model, with a record of how its settings were found.
#[derive(Serialize, Deserialize)]
pub struct TunedModel {
    /// The tuned settings as they were chosen.
    settings: SettingsJson,
    /// There is one for each output, or none if nothing could be tuned.
    traces: Vec<Trace>,
    inner: Model,
}

impl TunedModel {
    /// Puts the course of the tuning before the learner's traces of each output.
    fn history(&self, host: Host) -> Result<Vec<Vec<Trace>>> {
        let mut history = self.inner.ask::<offers::History>(&(), host)?.unwrap_or_default();
        history.resize(self.inner.signature.outputs.len(), Vec::new());
        for (traces, tuning) in history.iter_mut().zip(&self.traces) {
            traces.insert(0, tuning.clone());
        }
        Ok(history)
    }

    /// Puts the tuned settings before what the learner has settled on.
    fn choices(&self, host: Host) -> Result<Vec<(String, String)>> {
        let mut choices: Vec<_> =
            self.settings.iter().map(|(name, value)| (name.clone(), for_reading(value))).collect();
        choices.extend(self.inner.ask::<offers::Choices>(&(), host)?.unwrap_or_default());
        Ok(choices)
    }
}

/// Rounds a fraction to a few digits, and gives any other value in full.
fn for_reading(value: &Json) -> String {
    match value.as_f64() {
        Some(fraction) if value.is_f64() => names::round(fraction),
        _ => variables::text(value),
    }
}

impl Predictor for TunedModel {
    const VERSION: u32 = 1;
    const HOLDS: Option<Holding> = Some(Holding::NoRows);

    fn predict(&self, rows: &Table, host: Host) -> Result<Table> {
        self.inner.predict(rows, host)
    }

    fn offer(&self, call: &mut Call, host: Host) -> Result<()> {
        call.answer::<offers::History>(|()| self.history(host))?;
        call.answer::<offers::Choices>(|()| self.choices(host))?;
        // An offer that is passed on by itself must bring all the model's inputs. This one brings only those
        // of a law, so it is passed on as it is.
        call.pass::<StressStrain>(&self.inner, host)
    }

    fn wrapped(&self) -> Option<&Model> {
        Some(&self.inner)
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::Declaration;
    use pozzolan_sdk::protocol::Planned;
    use serde_json::json;

    use super::*;

    #[test]
    fn the_plan_refuses_a_range_beyond_a_limit_at_its_place() {
        let description = json!({ "name": "learn.net", "role": "learner", "settings": { "properties": {
            "dropout": { "type": "number", "minimum": 0, "maximum": 0.9 },
        } } });
        let declaration = Declaration::new(&serde_json::from_value(description).unwrap(), IndexMap::new());
        let learner = Planned { declaration: Some(declaration), ..Planned::new("net", Shape::Unknown) };
        let mut plan = Plan::new([("learner".into(), vec![learner])].into(), None);

        let tuned: Tuned = serde_json::from_value(json!({ "vary": { "dropout": [1.1, 1.5] } })).unwrap();
        tuned.plan(&mut plan);
        let refusal = plan.verdict().unwrap_err();
        assert_eq!(refusal.to_string(), "`dropout` must be a number from 0 to 0.9, not `1.1`");
        assert_eq!(refusal.problems[0].at, Some(at!("vary", "dropout")));
    }
}
