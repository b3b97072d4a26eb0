//! Calibrating, validating, tuning and blending all fit a learner several times, each time without some rows.
//!
//! A *split* is the list of the rows that one fit is kept from, in rising order. This file makes splits and
//! runs those fits, whatever kind of target they have.

use std::sync::atomic::{AtomicUsize, Ordering};

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{ClassLabels, random};

/// Returns the rows of each fold, given each row's fold.
pub fn rows_by_fold(fold_of_row: &[usize]) -> Vec<Vec<usize>> {
    let folds = fold_of_row.iter().max().map_or(0, |last| last + 1);
    let mut rows = vec![Vec::new(); folds];
    for (row, &fold) in fold_of_row.iter().enumerate() {
        rows[fold].push(row);
    }
    rows
}

/// Returns up to `count` folds of whole groups. There are none where one group leaves nothing to hold out.
/// Where the target is a class, each fold gets about its share of each.
pub fn grouped_folds(data: &Training, count: usize, seed: u64) -> Result<Vec<Vec<usize>>> {
    let folds = rows_by_fold(&if data.target_kind() == TargetKind::Class {
        pozzolan_mixes::deal_by_class(&data.groups, &ClassLabels::of(&data.targets)?.of_row, count, seed)
    } else {
        pozzolan_mixes::deal(&data.groups, count, seed)
    });
    Ok(if folds.len() > 1 { folds } else { Vec::new() })
}

/// A learner, the rows to fit it on, and the splits to keep it from.
#[derive(Clone, Copy)]
pub struct CrossFit<'a> {
    pub learner: &'a Recipe,
    pub data: &'a Training,
    pub splits: &'a [Vec<usize>],
    pub task: &'a Task,
}

impl CrossFit<'_> {
    /// Returns the rows that the fit without this split sees.
    pub fn training_rows(&self, split: usize) -> Vec<usize> {
        (0..self.data.rows()).filter(|row| self.splits[split].binary_search(row).is_err()).collect()
    }

    /// Returns at most so many of those rows, evenly spread.
    pub fn some_training_rows(&self, split: usize, most: usize) -> Vec<usize> {
        let rows = self.training_rows(split);
        let stride = rows.len().div_ceil(most.max(1)).max(1);
        rows.into_iter().step_by(stride).take(most).collect()
    }

    /// Fits without each split, on the threads that are free. Returns what `evaluate` makes of each model,
    /// which it is given with the position of its split.
    pub fn run<T: Send>(&self, evaluate: impl Fn(usize, &Model) -> Result<T> + Sync) -> Result<Vec<T>> {
        let host = self.task.host;
        host.map(self.splits.len(), |split| {
            let seed = random::branch(self.task.seed, split as u64);
            let model = self.learner.fit(&self.data.take(&self.training_rows(split))?, seed, host)?;
            evaluate(split, &model)
        })
    }
}

/// Shows the user how many fits are done, whichever threads they run on.
pub struct Progress {
    host: Host,
    done: AtomicUsize,
    total: usize,
    label: &'static str,
}

impl Progress {
    pub fn new(host: Host, total: usize, label: &'static str) -> Self {
        Self { host, done: AtomicUsize::new(0), total, label }
    }

    /// This is for the fits within a learner, which would overwrite the progress of the operator that fits
    /// it.
    pub fn hidden() -> Self {
        Self::new(Host::NONE, 0, "")
    }

    /// Counts one more fit, and fails if the task has been cancelled.
    pub fn advance(&self) -> Result<()> {
        let done = self.done.fetch_add(1, Ordering::Relaxed) + 1;
        self.host.progress(done, self.total, self.label)
    }
}
