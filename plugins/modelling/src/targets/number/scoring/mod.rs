//! This file does the work of `model.score` for numbers: it scores a fitted model or a column of predictions,
//! and warns where the model has seen the rows that it is scored on.

mod pairs;

use pozzolan_sdk::annotations::Choices;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, names, statistics};

use self::pairs::{ColumnPair, MatchedRows};
use super::interval;
use super::scores::{self, ScoreColumns, Scored};
use super::units::TargetUnits;
use crate::seen_rows;
use crate::targets::columns::{self, PREDICTED};
use crate::targets::interface::{ScoreTables, ScoringSettings};

/// The standard operators tell the rows of different learners and quantities apart by these columns.
const DISTINGUISHING_COLUMNS: [&str; 4] = ["learner", "target", "output", "unit"];

pub fn plan(
    data: &Layout,
    model: Option<&Signature>,
    settings: &ScoringSettings,
    plan: &mut Plan,
) -> Option<ScoreTables> {
    let pairs = plan.check(Place::port("data"), ColumnPair::all(data, model, settings))?;
    let targets: Vec<Column> = pairs.iter().map(|pair| pair.target.clone()).collect();
    settings.thresholds.check(&targets, plan);
    if let Some(training) = plan.layout("training") {
        let mut needed = match model {
            Some(signature) => signature.inputs.clone(),
            None => vec![pairs[0].predicted.clone()],
        };
        needed.extend_from_slice(&targets);
        plan.check(Place::port("training"), training.supplies(&needed));
    }
    let no_rows = vec![MatchedRows::default(); targets.len()];
    let training = if plan.inputs("training").is_empty() { None } else { Some(no_rows.clone()) };
    let units = TargetUnits::of(&targets);
    Some(Scoring { settings, model, targets, units, tests: no_rows, training, is_seen: Vec::new() }.tables())
}

pub fn run(
    data: &Table,
    model: Option<&Model>,
    settings: &ScoringSettings,
    task: &Task,
) -> Result<ScoreTables> {
    let host = task.host;
    let signature = model.map(|model| &model.signature);
    let pairs = ColumnPair::all(&data.layout(), signature, settings)?;
    if model.is_none() {
        refuse_mixed_rows(data)?;
    }
    let tests = match_rows(&pairs, data, model, host)?;
    let training = match task.optional::<Table>("training")? {
        Some(training) => Some(match_rows(&pairs, &training, model, host)?),
        None => None,
    };
    if tests.iter().all(|matched| matched.rows.is_empty()) {
        bail!("no row has both a measured value and a prediction");
    }

    let rows = names::count(data.rows(), "row");
    let mut is_seen = Vec::new();
    if let Some(model) = model {
        is_seen = seen_rows::find(model, data, host)?;
        host.method(format!("{{model}} was scored on {{data}} ({rows})."));
    } else {
        host.method(format!("The predictions in {{data}} were scored ({rows})."));
    }
    let targets: Vec<Column> = pairs.into_iter().map(|pair| pair.target).collect();
    let units = TargetUnits::of(&targets);
    Ok(Scoring { settings, model: signature, targets, units, tests, training, is_seen }.tables())
}

/// One score over the rows of several learners or targets would look far better than any of theirs.
fn refuse_mixed_rows(data: &Table) -> Result<()> {
    let Choices(choices) = data.layout().read_annotation()?.unwrap_or_default();
    for name in choices.iter().map(String::as_str).chain(DISTINGUISHING_COLUMNS) {
        let Ok(cells) = data.texts(name) else { continue };
        if cells.iter().any(|cell| *cell != cells[0]) {
            let error = Error::new(format!("the rows differ in `{name}`, and one score would mix them"));
            let help = "keep one with `table.filter`, or take the `scores` of `model.validate`, which has \
                        a row for each";
            return Err(error.help(help).at(Place::port("data")));
        }
    }
    Ok(())
}

/// Returns the measured and the predicted values of each pair in a table.
fn match_rows(
    pairs: &[ColumnPair],
    data: &Table,
    model: Option<&Model>,
    host: Host,
) -> Result<Vec<MatchedRows>> {
    let predictions = match model {
        Some(model) => model.assess(data, host)?,
        None => data.conform(std::slice::from_ref(&pairs[0].predicted), host)?,
    };
    pairs.iter().map(|pair| pair.match_rows(data, &predictions, host)).collect()
}

/// What the tables are made from. In a plan, it has no rows.
struct Scoring<'a> {
    settings: &'a ScoringSettings<'a>,
    model: Option<&'a Signature>,
    targets: Vec<Column>,
    units: TargetUnits,
    /// For each target, the rows that are scored.
    tests: Vec<MatchedRows>,
    /// For each target, the rows of the port `training`, if that is connected.
    training: Option<Vec<MatchedRows>>,
    /// For each row of the data, whether the model was fitted on it. It is empty if that is not known.
    is_seen: Vec<bool>,
}

impl Scoring<'_> {
    fn tables(&self) -> ScoreTables {
        let confusion = self.score_columns(&self.tests).confusion(self.settings.thresholds);
        ScoreTables { scores: self.scores(), predictions: self.predictions(), confusion }
    }

    /// Returns the number of features that adjusted R² counts, if it is known.
    fn features(&self) -> Option<usize> {
        if self.settings.features.is_some() {
            return self.settings.features;
        }
        let Signature { inputs, features, .. } = self.model?;
        Some(if features.is_empty() { inputs.len() } else { features.len() })
    }

    fn score_columns<'a>(&'a self, by_target: &'a [MatchedRows]) -> ScoreColumns<'a> {
        let features = self.features();
        let mut rows = Vec::new();
        for (target, MatchedRows { measured, predicted, .. }) in self.targets.iter().zip(by_target) {
            rows.push(Scored { target, measured, predicted, tests: measured.len(), features });
        }
        ScoreColumns { rows, units: &self.units }
    }

    fn scores(&self) -> Table {
        let score_columns = self.score_columns(&self.tests);
        let mut table = score_columns.add_targets_and_main(Table::new(self.targets.len()));
        table = table.with(self.units.column("baseline_rmse"), self.baseline_errors());
        if let Some(training) = &self.training {
            table = self.score_columns(training).add_main(table, "training_");
        }
        // A formula has neither intervals nor rows that it has seen.
        if self.model.is_some_and(|signature| !signature.extras.is_empty()) {
            let coverage = |tests: &MatchedRows| interval::share_covered(&tests.measured, &tests.intervals);
            table = table
                .with("coverage", self.tests.iter().map(coverage).collect::<Vec<_>>())
                .with("seen", self.tests.iter().map(|tests| self.count_seen(tests)).collect::<Vec<_>>());
        }
        table =
            table.with("rows", self.tests.iter().map(|tests| tests.rows.len() as i64).collect::<Vec<_>>());
        let is_held_out = !self.is_seen.contains(&true);
        scores::with_headline(score_columns.add_rest(table, self.settings.thresholds), is_held_out)
    }

    /// Returns each target's RMSE for always predicting the mean of the training rows, or else of the tests.
    fn baseline_errors(&self) -> Vec<f64> {
        let mut errors = Vec::new();
        for (tests, known) in self.tests.iter().zip(self.training.as_ref().unwrap_or(&self.tests)) {
            let mean = statistics::mean(known.measured.iter().copied());
            errors.push(statistics::rmse(&tests.measured, &vec![mean; tests.measured.len()]));
        }
        errors
    }

    fn count_seen(&self, tests: &MatchedRows) -> i64 {
        tests.rows.iter().filter(|&&row| self.is_seen.get(row) == Some(&true)).count() as i64
    }

    fn predictions(&self) -> Table {
        let mut targets = Vec::new();
        let mut all = MatchedRows::default();
        for (target, tests) in self.targets.iter().zip(&self.tests) {
            targets.extend(std::iter::repeat_n(target, tests.rows.len()));
            all.rows.extend_from_slice(&tests.rows);
            all.measured.extend_from_slice(&tests.measured);
            all.predicted.extend_from_slice(&tests.predicted);
        }
        let predicted = self.units.column(PREDICTED);
        let table = self.units.with_targets(columns::numbered_rows(all.rows), &targets);
        table.with(columns::measured(&predicted), all.measured).with(predicted, all.predicted)
    }
}
