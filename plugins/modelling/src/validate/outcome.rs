//! What a validation has found for one target.

use std::collections::BTreeSet;

use pozzolan_sdk::prelude::*;

use super::scheme::Splits;
use crate::interval::Band;
use crate::splits::HeldOut;

pub struct Outcome {
    pub target: Column,
    pub held: HeldOut,
    /// What each fit predicts for the rows that it has seen.
    pub training: HeldOut,
    /// For each entry: the mean of its fit's training rows, and the ends of its interval or NaN.
    pub baseline: Vec<f64>,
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
        coverage: f64,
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
        let baseline = held.splits.iter().map(|&split| means[split]).collect();
        Ok(Self {
            target,
            baseline,
            ends: ends(&held, &data.groups, splits, coverage),
            held,
            training,
            random: HeldOut::default(),
        })
    }

    /// The entries of each split that has any.
    pub fn by_split(&self) -> Vec<(usize, Self)> {
        let seen = self.training.by_split();
        let part = |split: usize, own: &[usize]| Self {
            target: self.target.clone(),
            held: self.held.take(own.iter().copied()),
            training: self.training.take(seen.get(split).into_iter().flatten().copied()),
            baseline: own.iter().map(|&i| self.baseline[i]).collect(),
            ends: own.iter().map(|&i| self.ends[i]).collect(),
            random: HeldOut::default(),
        };
        let splits = self.held.by_split().into_iter().enumerate().filter(|(_, own)| !own.is_empty());
        splits.map(|(split, own)| (split, part(split, &own))).collect()
    }

    pub fn rmse(&self) -> f64 {
        pozzolan_statistics::rmse(&self.held.measured, &self.held.predicted)
    }

    pub fn baseline_rmse(&self) -> f64 {
        pozzolan_statistics::rmse(&self.held.measured, &self.baseline)
    }

    /// The sample standard deviation of the splits' RMSEs.
    pub fn spread(&self) -> f64 {
        pozzolan_statistics::deviation(&self.by_split().iter().map(|(_, own)| own.rmse()).collect::<Vec<_>>())
    }

    /// The mean of something over the entries that have an interval, given each one's measured value and ends.
    pub fn over_intervals(&self, value: impl Fn(f64, f64, f64) -> f64) -> f64 {
        let known = self.held.measured.iter().zip(&self.ends).filter(|(_, ends)| !ends.0.is_nan());
        pozzolan_statistics::mean(known.map(|(measured, (lower, upper))| value(*measured, *lower, *upper)))
    }
}

/// Each entry's interval, calibrated on the other folds of its repeat. A holdout is cut into ten such folds.
fn ends(held: &HeldOut, groups: &[u32], splits: &Splits, coverage: f64) -> Vec<(f64, f64)> {
    let repeat = |i: usize| splits.labels[held.splits[i]].0;
    let mut ends = vec![(f64::NAN, f64::NAN); held.rows.len()];
    for own in BTreeSet::from_iter((0..ends.len()).map(repeat)) {
        let entries: Vec<usize> = (0..ends.len()).filter(|&i| repeat(i) == own).collect();
        let part = held.take(entries.iter().copied());
        let is_holdout = part.splits.iter().all(|split| *split == part.splits[0]);
        let folds = if is_holdout {
            pozzolan_recipes::deal(&part.groups(groups), 10, 0)
        } else {
            part.splits.clone()
        };
        for fold in BTreeSet::from_iter(&folds) {
            let (inside, outside): (Vec<usize>, Vec<usize>) =
                (0..folds.len()).partition(|&i| folds[i] == *fold);
            if let Some(band) = Band::of(&part.take(outside), groups, coverage) {
                inside.into_iter().for_each(|i| ends[entries[i]] = band.ends(part.predicted[i]));
            }
        }
    }
    ends
}
