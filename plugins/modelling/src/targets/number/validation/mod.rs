//! This file does the work of `model.validate` for numbers: it predicts each split, sets the predictions
//! against two baselines, and warns where the learner beats neither.

mod baselines;
mod outcome;
mod predictions;
mod tables;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics;

use self::baselines::AgeClasses;
use self::outcome::{Outcome, Validation};
use super::held_out::{self, BothSides};
use super::interval::Calibration;
use super::units::TargetUnits;
use crate::resampling::Splits;
use crate::sample::{PlannedDataset, Sample, no_rows};
use crate::splits::{CrossFit, Progress};
use crate::surrogate::limits;
use crate::targets::interface::{ValidationSettings, ValidationTables};

pub fn plan(
    dataset: &PlannedDataset,
    settings: &ValidationSettings,
    plan: &mut Plan,
) -> Option<ValidationTables> {
    let targets = dataset.targets();
    settings.thresholds.check(&targets, plan);
    // The tables of a validation without any rows have the columns of the real ones.
    let validation = Validation {
        settings,
        columns: &dataset.columns,
        sample: &no_rows(&dataset.layout),
        dataset_rows: &[],
        groups: &[],
        splits: &Splits::default(),
        ages: AgeClasses::default(),
        units: TargetUnits::of(&targets),
    };
    tables::all(&validation, &[]).ok()
}

pub fn run(
    fits: CrossFit,
    splits: &Splits,
    sample: &Sample,
    settings: &ValidationSettings,
) -> Result<ValidationTables> {
    let task = fits.task;
    // Splits that ignore the groups are those of data in which each row is a group of its own.
    let ungrouped = Training { groups: (0..fits.data.rows() as u32).collect(), ..fits.data.clone() };
    let mut random_splits = Splits::default();
    if settings.random_split {
        random_splits = settings.resampling.draw(sample, &ungrouped, task.seed)?;
    }
    let progress = Progress::new(task.host, splits.held.len() + random_splits.held.len(), "folds");
    let BothSides { mut held_out, mut training } = held_out::cross_predict_both_sides(fits, &progress)?;
    let random_fits = CrossFit { data: &ungrouped, splits: &random_splits.held, ..fits };
    let mut random = held_out::cross_predict(random_fits, &progress)?;
    let floors = limits::floors(sample)?;
    for predictions in [&mut held_out, &mut training, &mut random] {
        held_out::apply_floors(predictions, &floors);
    }

    let targets = fits.data.targets.layout().columns;
    let ages = match sample.columns.age(&sample.table.layout()) {
        Some(age) => AgeClasses::new(&sample.table.numbers(&age.name)?),
        None => AgeClasses::default(),
    };
    let validation = Validation {
        settings,
        columns: &sample.columns,
        sample: &sample.table,
        dataset_rows: &sample.rows,
        groups: &fits.data.groups,
        splits,
        ages,
        units: TargetUnits::of(&targets),
    };
    let mut outcomes = Vec::new();
    for (((target, held_out), training), random) in
        targets.into_iter().zip(held_out).zip(training).zip(random)
    {
        let measured = fits.data.targets.numbers(&target.name)?;
        let outcome = Outcome { training, random, ..Outcome::new(target, held_out, &measured, &validation) };
        warn_of_weak_results(&outcome, validation.calibration(), task.host);
        let held_out = &outcome.held_out;
        settings.thresholds.warn_if_useless(
            &outcome.target,
            &held_out.measured,
            &held_out.predicted,
            task.host,
        );
        outcomes.push(outcome);
    }
    tables::all(&validation, &outcomes)
}

fn warn_of_weak_results(outcome: &Outcome, calibration: Calibration, host: Host) {
    let name = &outcome.target.name;
    if statistics::r2(&outcome.held_out.measured, &outcome.held_out.predicted).is_nan() {
        host.warn(format!("`{name}` is the same in every row that was held out, so `r2` is undefined"));
    } else if outcome.rmse() >= outcome.baseline_rmse() {
        host.warn(format!("`{name}` is predicted no better than by its mean"));
    } else if outcome.rmse() >= outcome.age_baseline_rmse() {
        host.warn(format!(
            "`{name}` is predicted no better than by its mean at each age, so nothing was learned about \
             the mix"
        ));
    }
    if outcome.coverage().is_nan() {
        let fewest = calibration.fewest_groups();
        host.note(format!(
            "`{name}` has no `coverage`: an interval needs the errors of {fewest} other groups"
        ));
    }
}
