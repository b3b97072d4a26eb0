//! This file does the work of `model.fit` for numbers.
//!
//! It fits the learner on all rows, and several times more without some, to calibrate the intervals. The
//! result is wrapped in a surrogate, with the formulas of the features and the inputs that were tested.

use std::ops::Range;

use pozzolan_contracts::{DatasetColumns, dataset};
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use super::held_out::{self, HeldOut};
use super::interval::{self, Calibration, IntervalRule};
use super::{lawfulness, unexplained};
use crate::sample::Sample;
use crate::splits::{self, CrossFit, Progress};
use crate::surrogate::{self, OddTest, Payload, Surrogate, Tests, limits};
use crate::targets::interface::Fitted;

const CALIBRATION_FOLDS: usize = 5;
/// With so many groups, an interval would hang on the seed, so the folds are dealt several times. With fewer,
/// each fit lacks nearly the same few whatever the seed, and with more, their errors even out. The range and
/// the number of repeats were chosen by trial. Wider and larger ones give steadier intervals for more fits.
const UNSTEADY_GROUP_COUNTS: Range<usize> = 20..150;
const REPEATS_IF_UNSTEADY: u64 = 3;

pub fn signature(layout: &Layout, columns: &DatasetColumns) -> Signature {
    let targets = dataset::columns(layout, &columns.targets);
    let outputs: Vec<Column> =
        targets.into_iter().map(|target| Column::number(target.name, target.unit)).collect();
    Signature {
        inputs: dataset::columns(layout, &columns.inputs),
        features: dataset::columns(layout, &columns.features),
        extras: surrogate::extras(&outputs),
        outputs,
    }
}

pub fn fit(learner: &Recipe, sample: &Sample, coverage: f64, task: &Task) -> Result<Fitted> {
    let host = task.host;
    let calibration = Calibration { coverage, are_groups_sources: sample.columns.source.is_some() };
    let folds = calibration_folds(sample, calibration, task.seed)?;
    let fits = CrossFit { learner, data: &sample.training, splits: &folds, task };
    let (inner, mut held_out) = fit_whole_and_folds(fits)?;

    let floors = limits::floors(sample)?;
    held_out::apply_floors(&mut held_out, &floors);
    let signature = signature(&sample.table.layout(), &sample.columns);
    let tests = Tests::of(sample, &signature)?;
    let mut interval_rules = Vec::new();
    let mut unexplained = Vec::new();
    let mut odd_tests = Vec::new();
    for (position, (output, mut held_out)) in inner.signature.outputs.iter().zip(held_out).enumerate() {
        for test in unexplained::find(&signature.outputs[position], &held_out) {
            if let Some(tested_row) = tests.tested_row_of[test.row]
                && sample.laws.strengths.contains(&output.name)
            {
                odd_tests.push(OddTest {
                    tested_row,
                    output: position,
                    error: test.measured - test.predicted,
                });
            }
            unexplained.push(test);
        }
        // A margin is of no use unless the model that is saved gives intervals too.
        if !interval::has_intervals(&inner.signature, output) {
            held_out.learners_intervals = None;
        }
        interval_rules.push(held_out.calibrate(calibration, &sample.training.groups));
    }
    tell_of_fit(learner, sample, calibration, &interval_rules, host);

    if !sample.laws.strengths.is_empty() {
        unexplained::tell(&unexplained, sample, host);
    }

    let has_strengths = !sample.laws.strengths.is_empty();
    let payload = Payload {
        coverage,
        interval_rules,
        floors: Some(floors),
        // Only the designs of mixes need the results, so no other model gives them away.
        measured: if has_strengths { Some(tests.measured(sample, &signature.outputs)?) } else { None },
        odd_tests,
        ..Payload::new(sample, &tests, &signature, inner.clone(), learner.clone())?
    };
    let model = Model::new(surrogate::OPERATOR, signature, &Surrogate::try_from(payload)?)?;
    lawfulness::tell_of_broken_laws(&model, &tests.tested, &sample.laws, host)?;
    let fitted = Fitted { unexplained, ..Fitted::new(model, &inner, host)? };
    if !fitted.choices.is_empty() {
        let listed: Vec<String> =
            fitted.choices.iter().map(|(name, value)| format!("{name}: {value}")).collect();
        host.note(listed.join("; "));
    }
    Ok(fitted)
}

/// Returns the folds whose errors calibrate the intervals. There are none if the groups are too few for that.
fn calibration_folds(sample: &Sample, calibration: Calibration, seed: u64) -> Result<Vec<Vec<usize>>> {
    let groups = &sample.training.groups;
    let mut folds = Vec::new();
    if !calibration.is_possible(groups) {
        return Ok(folds);
    }
    let repeats = if UNSTEADY_GROUP_COUNTS.contains(&sample.group_count()) { REPEATS_IF_UNSTEADY } else { 1 };
    for repeat in 0..repeats {
        // The shift keeps a repeat from having the folds of the next seed that a user would try.
        folds.extend(splits::grouped_folds(
            &sample.training,
            CALIBRATION_FOLDS,
            seed.wrapping_add(repeat << 32),
        )?);
    }
    Ok(folds)
}

/// Returns the model of all rows, and each target's held-out predictions. The two run side by side, so that
/// the longest fit does not come last, with the other threads idle.
fn fit_whole_and_folds(fits: CrossFit) -> Result<(Model, Vec<HeldOut>)> {
    enum Finished {
        Whole(Box<Model>),
        Folds(Vec<HeldOut>),
    }
    let host = fits.task.host;
    let progress = Progress::new(host, 1 + fits.splits.len(), "fits");
    let finished = host.map(2, |job| {
        if job == 0 {
            let model = fits.learner.fit(fits.data, fits.task.seed, host)?;
            progress.advance()?;
            Ok(Finished::Whole(Box::new(model)))
        } else {
            Ok(Finished::Folds(held_out::cross_predict(fits, &progress)?))
        }
    })?;
    match <[Finished; 2]>::try_from(finished) {
        Ok([Finished::Whole(model), Finished::Folds(held_out)]) => Ok((*model, held_out)),
        _ => bail!("the learner was not fitted"),
    }
}

/// `rules` has each target's rule for its intervals.
fn tell_of_fit(
    learner: &Recipe,
    sample: &Sample,
    calibration: Calibration,
    rules: &[Option<IntervalRule>],
    host: Host,
) {
    let percent = names::round(100.0 * calibration.coverage);
    for (target, rule) in sample.columns.targets.iter().zip(rules) {
        if rule.is_none() {
            let fewest = calibration.fewest_groups();
            host.warn(format!(
                "`{target}` has no interval: one of {percent} % needs at least {fewest} groups of tests"
            ));
        }
    }
    let rows = sample.rows.len();
    host.note(format!("fitted by `{}` on {rows} rows in {} groups", learner.operator, sample.group_count()));

    let mut method = format!("The model {{node}} was fitted with {{learner}} on all {rows} rows");
    if calibration.is_possible(&sample.training.groups) {
        method += &format!(", with {percent} % intervals by cross-conformal calibration");
    }
    if rules.iter().any(|rule| matches!(rule, Some(IntervalRule::Margin(_)))) {
        method += " of the learner's own, as in conformalized quantile regression (Romano, Patterson and \
                   Candès, 2019)";
    }
    host.method(method + ".");
}
