//! The rows of a dataset that can be learned from, and predicting each fold of them from the others.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random;

use crate::roles::Roles;

pub struct Sample {
    pub roles: Roles,
    /// The positions, in the dataset, of the rows that have a target.
    pub rows: Vec<usize>,
    /// Those rows.
    pub table: Table,
    pub training: Training,
}

/// One target's measured values, with what was predicted for them by fits that had not seen them.
pub struct HeldOut {
    pub target: Column,
    /// Positions in the sample.
    pub rows: Vec<usize>,
    pub measured: Vec<f64>,
    pub predicted: Vec<f64>,
}

impl Sample {
    pub fn new(dataset: &Table) -> Result<Self> {
        let roles = Roles::of(&dataset.layout())?;
        let targets = Matrix::from_table(&dataset.select(&roles.targets)?)?;
        let rows: Vec<usize> =
            (0..dataset.rows()).filter(|&row| targets.row(row).iter().any(|y| y.is_finite())).collect();
        if rows.is_empty() {
            bail!("no row has a value for the target");
        }
        let table = dataset.take(&rows)?;
        // Every learner gets its numbers as doubles, whatever type a file held them in.
        let typed = |names: &[String]| {
            let mut columns = crate::roles::columns(&table.layout(), names);
            columns.iter_mut().filter(|c| c.kind.is_numeric()).for_each(|c| c.kind = ColumnKind::Number);
            table.conform(&columns, Host::NONE)
        };
        let groups = table.numbers(&roles.group)?.into_iter().map(|group| group as u32).collect();
        let training =
            Training { features: typed(&roles.features)?, targets: typed(&roles.targets)?, groups };
        Ok(Self { roles, rows, table, training })
    }

    pub fn groups(&self) -> usize {
        pozzolan_recipes::count(&self.training.groups)
    }

    /// Fits on the rows outside `fold`, and predicts those in it.
    pub fn predict_fold(
        &self,
        learner: &Recipe,
        folds: &[usize],
        fold: usize,
        task: &Task,
    ) -> Result<Matrix> {
        let (inside, outside): (Vec<usize>, Vec<usize>) =
            (0..folds.len()).partition(|&row| folds[row] == fold);
        let model =
            learner.fit(&self.training.take(&outside)?, random::branch(task.seed, fold as u64), task.host)?;
        let predicted =
            Matrix::from_table(&model.predict(&self.training.features.take(&inside)?, task.host)?)?;
        if !predicted.values().iter().all(|value| value.is_finite()) {
            bail!("`{}` predicted something that is no number", learner.operator);
        }
        Ok(predicted)
    }

    /// Puts the predictions of all folds back in the order of the rows.
    pub fn gather(&self, folds: &[usize], by_fold: &[Matrix]) -> Result<Vec<HeldOut>> {
        let mut remaining: Vec<_> = by_fold.iter().map(Matrix::iter_rows).collect();
        let predicted: Vec<&[f64]> = folds.iter().filter_map(|&fold| remaining[fold].next()).collect();
        let held_out = |(i, (target, _)): (usize, (Column, _))| {
            let all = self.training.targets.numbers(&target.name)?;
            let rows: Vec<usize> = (0..all.len()).filter(|&row| all[row].is_finite()).collect();
            let (measured, predicted) = rows.iter().map(|&row| (all[row], predicted[row][i])).unzip();
            Ok(HeldOut { target, rows, measured, predicted })
        };
        self.training.targets.columns().enumerate().map(held_out).collect()
    }
}

/// The number of folds, given each row's.
pub fn fold_count(folds: &[usize]) -> usize {
    folds.iter().max().map_or(0, |last| last + 1)
}
