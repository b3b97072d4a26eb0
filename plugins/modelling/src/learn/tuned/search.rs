//! This file lets an optimizer search for the settings with which a learner predicts held-out groups best.
//!
//! The optimizer knows only points in the unit cube, with a coordinate for each setting. Many points stand
//! for the same whole numbers and choices, so each set of settings is fitted once, and its loss is
//! remembered.

use std::collections::HashMap;

use pozzolan_contracts::variables::Variable;
use pozzolan_sdk::offers::Trace;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::protocol::SettingsJson;

use crate::splits::CrossFit;
use crate::targets::{self, Loss, MaskWeights};

/// Returns a learner with some of its settings changed.
pub fn with_settings(learner: &Recipe, settings: &SettingsJson) -> Recipe {
    let mut changed = learner.clone();
    for (name, value) in settings {
        changed.set(name, value.clone());
    }
    changed
}

pub struct Tuning<'a> {
    /// The learner as the user gave it, with the folds that each set of settings is scored on.
    pub fits: CrossFit<'a>,
    /// The values that each tuned setting may take.
    pub variables: IndexMap<&'a str, Variable>,
    pub mask_weights: MaskWeights,
}

/// What a tuning has found.
#[derive(Default)]
pub struct BestSettings {
    pub settings: SettingsJson,
    /// For each target, how the least error came down from one generation to the next.
    pub traces: Vec<Trace>,
}

/// The settings that have been tried so far.
#[derive(Default)]
struct Attempts {
    /// The loss of each, or `None` if the learner failed with them.
    losses: HashMap<SettingsJson, Option<f64>>,
    best: Option<(SettingsJson, Loss)>,
    first_failure: Option<Error>,
}

impl Tuning<'_> {
    pub fn search(&self, optimizer: &Recipe, evaluations: usize) -> Result<BestSettings> {
        let CrossFit { data, task, .. } = self.fits;
        let metric = targets::of(data.target_kind()).tuning_metric();
        let empty_trace = Trace { metric: metric.into(), steps: Vec::new(), values: Vec::new() };
        let mut traces = vec![empty_trace; data.targets.columns().count()];
        let mut attempts = Attempts::default();

        let mut search = optimizer.start(self.space(evaluations), task.seed, task.host)?;
        search.run(self.variables.len(), |points, generation| {
            let evaluated = self.evaluate(points, &mut attempts)?;
            if let Some((_, loss)) = &attempts.best {
                for (trace, error) in traces.iter_mut().zip(&loss.by_target) {
                    trace.steps.push(generation as u32);
                    trace.values.push(*error);
                }
            }
            Ok(evaluated)
        })?;

        let Some((settings, _)) = attempts.best else {
            let failure = attempts.first_failure.unwrap_or_else(|| Error::new("nothing was tried"));
            return Err(failure.context("no settings work"));
        };
        if let Some(failure) = attempts.first_failure {
            task.host.warn(format!("some settings were passed over: {failure}"));
        }
        Ok(BestSettings { settings, traces })
    }

    fn space(&self, evaluations: usize) -> Space {
        let dimensions = self.variables.len();
        // The search starts from the learner's settings, if it has a value for each that is tuned.
        let given = self.fits.learner.all_settings();
        let start: Option<Vec<f64>> =
            self.variables.iter().map(|(name, variable)| variable.coordinate(given.get(*name)?)).collect();
        Space {
            dimensions,
            objectives: 1,
            start: start.map_or_else(Matrix::default, |start| Matrix::new(1, dimensions, start)),
            steps: self.variables.values().map(Variable::steps).collect(),
            evaluations: Some(evaluations),
        }
    }

    fn settings_at(&self, point: &[f64]) -> SettingsJson {
        let mut settings = SettingsJson::new();
        for ((name, variable), coordinate) in self.variables.iter().zip(point) {
            settings.insert(name.to_string(), variable.value(*coordinate));
        }
        settings
    }

    fn loss(&self, settings: &SettingsJson) -> Result<Loss> {
        let learner = with_settings(self.fits.learner, settings);
        let target = targets::of(self.fits.data.target_kind());
        target.tuning_loss(CrossFit { learner: &learner, ..self.fits }, self.mask_weights)
    }

    /// Scores one generation of points. To the optimizer, settings with which the learner fails break a
    /// constraint.
    fn evaluate(&self, points: Matrix, attempts: &mut Attempts) -> Result<Evaluated> {
        let host = self.fits.task.host;
        let proposed: Vec<SettingsJson> = points.iter_rows().map(|point| self.settings_at(point)).collect();
        let mut untried = Vec::new();
        for settings in &proposed {
            if !attempts.losses.contains_key(settings) {
                attempts.losses.insert(settings.clone(), None);
                untried.push(settings);
            }
        }
        let results = host.map(untried.len(), |position| Ok(self.loss(untried[position])))?;
        for (settings, result) in untried.into_iter().zip(results) {
            // A fit also fails when it is cancelled, and that must end the search.
            host.proceed()?;
            attempts.record(settings, result);
        }

        let losses: Vec<Option<f64>> = proposed.iter().map(|settings| attempts.losses[settings]).collect();
        Ok(Evaluated {
            objectives: Matrix::new(losses.len(), 1, losses.iter().map(|loss| loss.unwrap_or(0.0)).collect()),
            violations: losses.iter().map(|loss| f64::from(loss.is_none())).collect(),
            points,
        })
    }
}

impl Attempts {
    fn record(&mut self, settings: &SettingsJson, result: Result<Loss>) {
        match result {
            Ok(loss) => {
                self.losses.insert(settings.clone(), Some(loss.total));
                if self.best.as_ref().is_none_or(|(_, least)| loss.total < least.total) {
                    self.best = Some((settings.clone(), loss));
                }
            }
            Err(error) => {
                self.first_failure.get_or_insert(error);
            }
        }
    }
}
