//! This file gathers what a validation has found for one target: its predictions, their intervals and the
//! baselines. The scores of each fold and of each age are taken over parts of that.

use std::collections::BTreeSet;

use pozzolan_contracts::DatasetColumns;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics;

use super::baselines::{self, AgeClasses};
use crate::resampling::{self, SplitLabel, Splits};
use crate::targets::interface::ValidationSettings;
use crate::targets::number::held_out::{HeldOut, pick};
use crate::targets::number::interval::{self, Calibration, Interval};
use crate::targets::number::units::TargetUnits;

/// A holdout has no other folds to calibrate its intervals on, so it is cut into so many parts of its own.
const PARTS_OF_HOLDOUT: usize = 10;

/// What all targets of a validation share.
pub struct Validation<'a> {
    pub settings: &'a ValidationSettings<'a>,
    pub columns: &'a DatasetColumns,
    /// The rows of the sample, with all the dataset's columns.
    pub sample: &'a Table,
    /// For each row of the sample, its position in the dataset.
    pub dataset_rows: &'a [usize],
    /// For each row of the sample, its group.
    pub groups: &'a [u32],
    pub splits: &'a Splits,
    pub ages: AgeClasses,
    pub units: TargetUnits,
}

impl Validation<'_> {
    pub fn calibration(&self) -> Calibration {
        Calibration { coverage: self.settings.coverage, are_groups_sources: self.columns.source.is_some() }
    }

    /// Adds each row's `fold` to a table, given its split, and before that its `repeat` if there are several.
    pub fn with_split_labels(&self, mut table: Table, splits: &[usize]) -> Table {
        let labels: Vec<SplitLabel> = pick(&self.splits.labels, splits);
        if self.settings.resampling.repeats > 1 {
            table = resampling::with_repeats(table, &labels);
        }
        resampling::with_folds(table, &labels)
    }
}

/// What has been found for one target.
pub struct Outcome {
    pub target: Column,
    pub held_out: HeldOut,
    /// For each held-out entry, the mean of its fit's training rows.
    pub baseline: Vec<f64>,
    /// For each held-out entry, the mean of those of them that have its age.
    pub age_baseline: Vec<f64>,
    /// For each held-out entry, its interval.
    pub intervals: Vec<Interval>,
    /// What each fit predicts for the rows that it has seen.
    pub training: HeldOut,
    /// The same learner's predictions in splits that ignore the groups, if those were asked for.
    pub random: HeldOut,
}

impl Outcome {
    /// Adds the baselines and the intervals to held-out predictions. `measured` has the target in each row.
    pub fn new(target: Column, held_out: HeldOut, measured: &[f64], validation: &Validation) -> Self {
        let splits = &validation.splits.held;
        Self {
            target,
            baseline: baselines::plain_baseline(measured, &held_out, splits),
            age_baseline: validation.ages.baseline(measured, &held_out, splits),
            intervals: intervals(&held_out, validation),
            held_out,
            training: HeldOut::default(),
            random: HeldOut::default(),
        }
    }

    /// Returns the outcome of these held-out entries alone.
    fn part(&self, entries: &[usize]) -> Self {
        Self {
            target: self.target.clone(),
            held_out: self.held_out.take(entries),
            baseline: pick(&self.baseline, entries),
            age_baseline: pick(&self.age_baseline, entries),
            intervals: pick(&self.intervals, entries),
            training: HeldOut::default(),
            random: HeldOut::default(),
        }
    }

    /// Returns each split that has any entries, with the outcome of those.
    pub fn by_split(&self) -> Vec<(usize, Self)> {
        let training_entries = self.training.entries_by_split();
        let mut parts = Vec::new();
        for (split, entries) in self.held_out.entries_by_split().into_iter().enumerate() {
            if !entries.is_empty() {
                let training = self.training.take(training_entries.get(split).map_or(&[], Vec::as_slice));
                parts.push((split, Self { training, ..self.part(&entries) }));
            }
        }
        parts
    }

    /// Returns each age that has any entries, with the outcome of those.
    pub fn by_age(&self, classes: &AgeClasses) -> Vec<(f64, Self)> {
        let mut entries_by_class = vec![Vec::new(); classes.ages.len()];
        for (entry, &row) in self.held_out.rows.iter().enumerate() {
            if let Some(class) = classes.class_of(row) {
                entries_by_class[class].push(entry);
            }
        }
        let filled = classes.ages.iter().zip(entries_by_class).filter(|(_, entries)| !entries.is_empty());
        filled.map(|(age, entries)| (*age, self.part(&entries))).collect()
    }

    pub fn rmse(&self) -> f64 {
        statistics::rmse(&self.held_out.measured, &self.held_out.predicted)
    }

    pub fn baseline_rmse(&self) -> f64 {
        statistics::rmse(&self.held_out.measured, &self.baseline)
    }

    pub fn age_baseline_rmse(&self) -> f64 {
        statistics::rmse(&self.held_out.measured, &self.age_baseline)
    }

    /// Returns the sample standard deviation of the splits' RMSEs.
    pub fn rmse_deviation(&self) -> f64 {
        let errors: Vec<f64> = self.by_split().iter().map(|(_, part)| part.rmse()).collect();
        statistics::deviation(&errors)
    }

    /// Returns the share of the entries with an interval that lie within it.
    pub fn coverage(&self) -> f64 {
        interval::share_covered(&self.held_out.measured, &self.intervals)
    }

    pub fn mean_interval_width(&self) -> f64 {
        let known = self.intervals.iter().filter(|interval| !interval.lower.is_nan());
        statistics::mean(known.map(|interval| interval.upper - interval.lower))
    }
}

/// Returns each entry's interval, calibrated on the other folds of its repeat. Other repeats hold the entry's
/// own group, so they would flatter the coverage.
fn intervals(held_out: &HeldOut, validation: &Validation) -> Vec<Interval> {
    let repeat_of_entry: Vec<usize> =
        held_out.splits.iter().map(|&split| validation.splits.labels[split].repeat).collect();
    let mut intervals = vec![Interval::NONE; repeat_of_entry.len()];
    for repeat in BTreeSet::from_iter(&repeat_of_entry) {
        let entries: Vec<usize> =
            (0..intervals.len()).filter(|&entry| repeat_of_entry[entry] == *repeat).collect();
        for (&entry, interval) in
            entries.iter().zip(intervals_of_repeat(&held_out.take(&entries), validation))
        {
            intervals[entry] = interval;
        }
    }
    intervals
}

fn intervals_of_repeat(held_out: &HeldOut, validation: &Validation) -> Vec<Interval> {
    let is_holdout = held_out.splits.iter().all(|split| *split == held_out.splits[0]);
    let fold_of_entry = if is_holdout {
        pozzolan_mixes::deal(&held_out.groups(validation.groups), PARTS_OF_HOLDOUT, 0)
    } else {
        held_out.splits.clone()
    };
    let mut intervals = vec![Interval::NONE; fold_of_entry.len()];
    for fold in BTreeSet::from_iter(&fold_of_entry) {
        let (in_fold, others): (Vec<usize>, Vec<usize>) =
            (0..intervals.len()).partition(|&entry| fold_of_entry[entry] == *fold);
        if let Some(rule) = held_out.take(&others).calibrate(validation.calibration(), validation.groups) {
            for entry in in_fold {
                intervals[entry] = held_out.interval(entry, rule);
            }
        }
    }
    intervals
}
