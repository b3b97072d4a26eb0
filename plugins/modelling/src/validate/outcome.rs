//! What a validation has found for one target.

use std::collections::BTreeSet;

use pozzolan_sdk::prelude::*;

use super::ages::Ages;
use super::scheme::Splits;
use crate::interval::Calibration;
use crate::splits::HeldOut;

pub struct Outcome {
    pub target: Column,
    pub held: HeldOut,
    /// What each fit predicts for the rows that it has seen.
    pub training: HeldOut,
    /// For each entry, the mean of its fit's training rows.
    pub baseline: Vec<f64>,
    /// For each entry, the mean of those of them that have its age.
    pub age_baseline: Vec<f64>,
    /// For each entry, the ends of its interval, or NaN.
    pub ends: Vec<(f64, f64)>,
    /// The same learner's predictions where groups are ignored, if they were asked for.
    pub random: HeldOut,
}

impl Outcome {
    pub fn new(
        target: Column,
        (held, training): (HeldOut, HeldOut),
        data: &Training,
        splits: &Splits,
        ages: &Ages,
        calibration: Calibration,
    ) -> Result<Self> {
        let all = data.targets.numbers(&target.name)?;
        let totals = |values: &mut dyn Iterator<Item = f64>| {
            values.filter(|y| y.is_finite()).fold((0.0, 0.0), |(sum, count), y| (sum + y, count + 1.0))
        };
        let (sum, count) = totals(&mut all.iter().copied());
        let mean = |rows: &Vec<usize>| {
            let (own_sum, own_count) = totals(&mut rows.iter().map(|&row| all[row]));
            (sum - own_sum) / (count - own_count)
        };
        let means: Vec<f64> = splits.held.iter().map(mean).collect();
        let baseline: Vec<f64> = held.splits.iter().map(|&split| means[split]).collect();
        Ok(Self {
            target,
            age_baseline: ages.baseline(&all, &held, &splits.held, &baseline),
            baseline,
            ends: ends(&held, splits, calibration),
            held,
            training,
            random: HeldOut::default(),
        })
    }

    /// Only these entries, beside those of the `training` rows.
    fn part(&self, entries: &[usize], training: &[usize]) -> Self {
        Self {
            target: self.target.clone(),
            held: self.held.take(entries.iter().copied()),
            training: self.training.take(training.iter().copied()),
            baseline: entries.iter().map(|&i| self.baseline[i]).collect(),
            age_baseline: entries.iter().map(|&i| self.age_baseline[i]).collect(),
            ends: entries.iter().map(|&i| self.ends[i]).collect(),
            random: HeldOut::default(),
        }
    }

    /// The entries of each split that has any.
    pub fn by_split(&self) -> Vec<(usize, Self)> {
        let seen = self.training.by_split();
        let splits = self.held.by_split().into_iter().enumerate().filter(|(_, entries)| !entries.is_empty());
        splits
            .map(|(split, entries)| (split, self.part(&entries, seen.get(split).map_or(&[], Vec::as_slice))))
            .collect()
    }

    /// The entries of each age that has any.
    pub fn by_age(&self, ages: &Ages) -> Vec<(f64, Self)> {
        let mut entries = vec![Vec::new(); ages.classes.len()];
        for (entry, &row) in self.held.rows.iter().enumerate() {
            if let Some(&Some(class)) = ages.of_row.get(row) {
                entries[class].push(entry);
            }
        }
        let classes = ages.classes.iter().zip(entries).filter(|(_, entries)| !entries.is_empty());
        classes.map(|(age, entries)| (*age, self.part(&entries, &[]))).collect()
    }

    pub fn rmse(&self) -> f64 {
        pozzolan_sdk::statistics::rmse(&self.held.measured, &self.held.predicted)
    }

    pub fn baseline_rmse(&self) -> f64 {
        pozzolan_sdk::statistics::rmse(&self.held.measured, &self.baseline)
    }

    pub fn age_baseline_rmse(&self) -> f64 {
        pozzolan_sdk::statistics::rmse(&self.held.measured, &self.age_baseline)
    }

    /// The share of the entries with an interval that lie within it.
    pub fn coverage(&self) -> f64 {
        self.over_intervals(|measured, lower, upper| f64::from(lower <= measured && measured <= upper))
    }

    /// The sample standard deviation of the splits' RMSEs.
    pub fn spread(&self) -> f64 {
        pozzolan_sdk::statistics::deviation(
            &self.by_split().iter().map(|(_, own)| own.rmse()).collect::<Vec<_>>(),
        )
    }

    /// The mean of something over the entries that have an interval, given each one's measured value and ends.
    pub fn over_intervals(&self, value: impl Fn(f64, f64, f64) -> f64) -> f64 {
        let known = self.held.measured.iter().zip(&self.ends).filter(|(_, ends)| !ends.0.is_nan());
        pozzolan_sdk::statistics::mean(
            known.map(|(measured, (lower, upper))| value(*measured, *lower, *upper)),
        )
    }
}

/// Each entry's interval, calibrated on the other folds of its repeat. A holdout is cut into ten such folds.
fn ends(held: &HeldOut, splits: &Splits, calibration: Calibration) -> Vec<(f64, f64)> {
    let repeat = |i: usize| splits.labels[held.splits[i]].0;
    let mut ends = vec![(f64::NAN, f64::NAN); held.rows.len()];
    for own in BTreeSet::from_iter((0..ends.len()).map(repeat)) {
        let entries: Vec<usize> = (0..ends.len()).filter(|&i| repeat(i) == own).collect();
        let part = held.take(entries.iter().copied());
        let is_holdout = part.splits.iter().all(|split| *split == part.splits[0]);
        let folds = if is_holdout {
            pozzolan_mixes::deal(&part.groups(calibration.groups), 10, 0)
        } else {
            part.splits.clone()
        };
        for fold in BTreeSet::from_iter(&folds) {
            let (inside, outside): (Vec<usize>, Vec<usize>) =
                (0..folds.len()).partition(|&i| folds[i] == *fold);
            if let Some(band) = calibration.band(&part.take(outside)) {
                inside.into_iter().for_each(|i| ends[entries[i]] = band.ends(part.predicted[i]));
            }
        }
    }
    ends
}
