//! `learn.tuned`: any learner, with settings that any optimizer finds.

use std::collections::HashMap;

use pozzolan_contracts::variables::{Spacing, Variable, Wanted, Written};
use pozzolan_sdk::offers::{self, Call, Holding, Trace};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::protocol::SettingsJson;
use pozzolan_sdk::{Scale, names};
use serde_json::Value as Json;

use crate::recognition::{self, Verdicts};
use crate::splits;

/// Fits a learner with the settings that predict held-out groups best.
///
/// The optimizer proposes settings, and each is scored by the RMSE over grouped folds of the training rows. With
/// several targets, that is the mean of their RMSEs in standard deviations. The learner is then fitted on all rows
/// with the best. All this happens inside each fit, so `model.validate` scores the tuning too, and is not flattered
/// by it. That nesting is dear: five outer folds cost 5 × `evaluations` × `folds` fits.
///
/// Settings with which the learner fails are passed over. `model.fit` reports those that were chosen, and its history
/// has the best score by generation.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tuned {
    /// The settings to tune, each with `[low, high]`, `{ log: [low, high] }`, `{ integer: [low, high] }` or
    /// `{ choice: [a, b] }`. One of a nested learner is written `learner.depth`, or `learners.2.depth` in a list.
    /// A range has only whole numbers if the setting is one, or if it is unset and the ends are whole and above 0.
    vary: IndexMap<String, Written>,
    /// The number of inner folds.
    #[serde(default = "three")]
    #[schemars(range(min = 2, max = 100))]
    folds: usize,
    /// How many settings an optimizer tries, unless it has a budget of its own.
    #[serde(default = "forty")]
    #[schemars(range(min = 4, max = 1_000_000))]
    evaluations: usize,
    /// For masks: the weights of the share of wrong pixels and of one less the IoU, whose sum is minimised. Classes are
    /// tuned on the share of wrong ones.
    #[serde(default = "halves")]
    fitness: [f64; 2],
}

fn halves() -> [f64; 2] {
    [0.5; 2]
}

fn three() -> usize {
    3
}

fn forty() -> usize {
    40
}

/// A range over a setting that is a whole number has only those. For one that is unset, the ends must tell.
fn variable(name: &str, written: &Written, own: Option<&Json>) -> Result<Variable> {
    match written.wanted(&Column::number(name, None))? {
        Wanted::Choice(values) => Ok(Variable::Choice(values)),
        Wanted::Range(..) if own.is_some_and(|own| !own.is_number() && !own.is_null()) => {
            Err(Error::new(format!("`{name}` is no number, and has no range"))
                .help("list its values as `{ choice: [a, b] }`"))
        }
        Wanted::Range([Some(low), Some(high)], spacing) => {
            let is_count = low >= 1.0 && low.fract() == 0.0 && high.fract() == 0.0;
            let whole = spacing.whole
                || own.filter(|own| !own.is_null()).map_or(is_count, |own| own.is_u64() || own.is_i64());
            Variable::range(name, low, high, Spacing { whole, ..spacing })
        }
        Wanted::Range(..) => bail!("the range of `{name}` needs both its ends"),
    }
}

struct Tuning<'a> {
    learner: Recipe,
    variables: Vec<(&'a String, Variable)>,
    data: &'a Training,
    folds: Vec<Vec<usize>>,
    fitness: [f64; 2],
    task: &'a Task,
}

impl Tuning<'_> {
    fn settings(&self, point: &[f64]) -> SettingsJson {
        self.variables
            .iter()
            .zip(point)
            .map(|((name, variable), x)| (name.to_string(), variable.value(*x)))
            .collect()
    }

    fn learner(&self, settings: &SettingsJson) -> Recipe {
        let mut learner = self.learner.clone();
        settings.iter().for_each(|(name, value)| learner.set(name, value.clone()));
        learner
    }

    /// The score, and each target's RMSE.
    fn score(&self, settings: &SettingsJson) -> Result<(f64, Vec<f64>)> {
        if let Some(target) = recognition::target(&self.data.targets.layout().columns) {
            let judged =
                recognition::cross_judge(&self.learner(settings), self.data, &self.folds, false, self.task)?;
            let error = Verdicts::joined(target, judged.iter().map(|own| &own[0])).error(self.fitness);
            return Ok((error, vec![error]));
        }
        let held =
            splits::cross_predict(&self.learner(settings), self.data, &self.folds, self.task, || Ok(()))?;
        let errors: Vec<f64> =
            held.iter().map(|held| pozzolan_sdk::statistics::rmse(&held.measured, &held.predicted)).collect();
        let shares =
            held.iter().zip(&errors).map(|(held, error)| error / Scale::of(&held.measured).deviation);
        Ok((shares.filter(|share| !share.is_nan()).map(|share| share.min(1e100)).sum(), errors))
    }

    /// The best settings, and for each target how the score came down.
    fn search(&self, optimizer: &Recipe, evaluations: usize) -> Result<(SettingsJson, Vec<Trace>)> {
        let (host, dimensions, own) = (self.task.host, self.variables.len(), self.learner.all_settings());
        let start: Option<Vec<f64>> =
            self.variables.iter().map(|(name, variable)| variable.coordinate(own.get(*name)?)).collect();
        let space = Space {
            dimensions,
            objectives: 1,
            start: start.map_or_else(Matrix::default, |start| Matrix::new(1, dimensions, start)),
            steps: self.variables.iter().map(|(_, variable)| variable.steps()).collect(),
            evaluations: Some(evaluations),
        };
        let mut scores: HashMap<SettingsJson, Option<f64>> = HashMap::new();
        let (mut best, mut failure): (Option<(f64, Vec<f64>, SettingsJson)>, _) = (None, None);
        let is_numeric = recognition::target(&self.data.targets.layout().columns).is_none();
        let trace = Trace {
            metric: if is_numeric { "tuning RMSE" } else { "tuning error" }.into(),
            steps: Vec::new(),
            values: Vec::new(),
        };
        let mut traces = vec![trace; self.data.targets.columns().count()];
        optimizer.start(space, self.task.seed, host)?.run(dimensions, |points, generation| {
            let all: Vec<SettingsJson> = points.iter_rows().map(|point| self.settings(point)).collect();
            let mut new: Vec<&SettingsJson> = all.iter().collect();
            new.retain(|settings| {
                !scores.contains_key(settings) && scores.insert((*settings).clone(), None).is_none()
            });
            for (settings, result) in new.iter().zip(host.map(new.len(), |i| Ok(self.score(new[i])))?) {
                host.proceed()?;
                match result {
                    Ok((score, errors)) => {
                        scores.insert((*settings).clone(), Some(score));
                        if best.as_ref().is_none_or(|best| score < best.0) {
                            best = Some((score, errors, (*settings).clone()));
                        }
                    }
                    Err(error) => _ = failure.get_or_insert(error),
                }
            }
            for (trace, error) in traces.iter_mut().zip(best.iter().flat_map(|best| &best.1)) {
                trace.steps.push(generation as u32);
                trace.values.push(*error);
            }
            let (objectives, violations) =
                all.iter().map(|settings| scores[settings].map_or((0.0, 1.0), |score| (score, 0.0))).unzip();
            Ok(Evaluated { objectives: Matrix::new(all.len(), 1, objectives), violations, points })
        })?;
        match (best, failure) {
            (Some((.., settings)), failure) => {
                failure
                    .into_iter()
                    .for_each(|error| host.warn(format!("some settings were passed over: {error}")));
                Ok((settings, traces))
            }
            (None, failure) => {
                Err(failure.unwrap_or_else(|| Error::new("nothing was tried")).context("no settings work"))
            }
        }
    }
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
    const CITATIONS: &[&str] =
        &["Varma and Simon (2006). Bias in error estimation when using cross-validation for model \
         selection. BMC Bioinformatics 7, 91."];
    const TARGETS: &[TargetKind] = TargetKind::ALL;
    type Fitted = Chosen;

    fn plan(&self, plan: &mut Plan) {
        if self.vary.is_empty() {
            plan.problem(at!("vary"), Error::new("there is nothing to tune"));
        }
        let known = plan.settings("learner");
        for (name, written) in &self.vary {
            if let Some(known) = known.as_ref().filter(|known| !known.contains_key(name)) {
                let error = Error::new(format!("the learner has no setting `{name}`"));
                plan.problem(at!("vary", name).key(), error.suggest(name, known.keys()));
            }
            plan.check(
                at!("vary", name),
                variable(name, written, known.as_ref().and_then(|known| known.get(name))),
            );
        }
    }

    fn fit(&self, data: &Training, task: &Task) -> Result<Chosen> {
        let learner: Recipe = task.input("learner")?;
        let own = learner.all_settings();
        let variables =
            self.vary.iter().map(|(name, written)| Ok((name, variable(name, written, own.get(name))?)));
        let (variables, folds) =
            (variables.collect::<Result<_>>()?, splits::grouped(&data.groups, self.folds, task.seed));
        let tuning = Tuning { learner, variables, data, folds, fitness: self.fitness, task };
        let (settings, traces) = if tuning.folds.is_empty() {
            task.host.warn("one group of rows cannot be tuned on, so the learner keeps its own settings");
            Default::default()
        } else {
            tuning.search(&task.input("optimizer")?, self.evaluations)?
        };
        Ok(Chosen { inner: tuning.learner(&settings).fit(data, task.seed, task.host)?, settings, traces })
    }
}

#[derive(Serialize, Deserialize)]
pub struct Chosen {
    settings: SettingsJson,
    /// One for each output, or none.
    traces: Vec<Trace>,
    inner: Model,
}

impl Predictor for Chosen {
    const VERSION: u32 = 1;
    const HOLDS: Option<Holding> = Some(Holding::NoRows);

    fn predict(&self, rows: &Table, host: Host) -> Result<Table> {
        self.inner.predict(rows, host)
    }

    fn offer(&self, call: &mut Call, host: Host) -> Result<()> {
        call.pass::<pozzolan_sdk::trees::Trees>(&self.inner, host)?;
        call.pass::<offers::Assess>(&self.inner, host)?;
        call.pass::<offers::Probabilities>(&self.inner, host)?;
        call.pass::<pozzolan_contracts::ClassMaps>(&self.inner, host)?;
        call.pass::<offers::Encode>(&self.inner, host)?;
        call.pass::<offers::Covariance>(&self.inner, host)?;
        call.answer::<offers::History>(|()| {
            let mut all = self.inner.ask::<offers::History>(&(), host)?.unwrap_or_default();
            all.resize(self.inner.signature.outputs.len(), Vec::new());
            all.iter_mut().zip(&self.traces).for_each(|(all, own)| all.insert(0, own.clone()));
            Ok(all)
        })?;
        call.answer::<offers::Choices>(|()| {
            let shown = |value: &Json| {
                value
                    .as_f64()
                    .filter(|_| value.is_f64())
                    .map_or_else(|| pozzolan_contracts::variables::text(value), names::round)
            };
            let own = self.settings.iter().map(|(name, value)| (name.clone(), shown(value)));
            Ok(own.chain(self.inner.ask::<offers::Choices>(&(), host)?.into_iter().flatten()).collect())
        })
    }
}
