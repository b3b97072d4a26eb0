//! Predicting rows by fits that have not seen them.

use pozzolan_sdk::prelude::*;

/// The rows of each fold, given each row's.
pub fn rows_by_fold(folds: &[usize]) -> Vec<Vec<usize>> {
    let mut rows = vec![Vec::new(); folds.iter().max().map_or(0, |last| last + 1)];
    folds.iter().enumerate().for_each(|(row, &fold)| rows[fold].push(row));
    rows
}

/// The rows of each of up to `count` folds of whole groups. There are none where nothing can be held out.
pub fn grouped(groups: &[u32], count: usize, seed: u64) -> Vec<Vec<usize>> {
    Some(rows_by_fold(&pozzolan_recipes::deal(groups, count, seed)))
        .filter(|folds| folds.len() > 1)
        .unwrap_or_default()
}

/// Fits on all rows but `held`, which are in rising order, and predicts those.
fn predict_held(learner: &Recipe, data: &Training, held: &[usize], seed: u64, host: Host) -> Result<Matrix> {
    let others: Vec<usize> = (0..data.rows()).filter(|row| held.binary_search(row).is_err()).collect();
    let model = learner.fit(&data.take(&others)?, seed, host)?;
    let predicted = Matrix::from_table(&model.predict(&data.features.take(held)?, host)?)?;
    if !predicted.values().iter().all(|value| value.is_finite()) {
        bail!("`{}` predicted something that is no number", learner.operator);
    }
    Ok(predicted)
}

/// One target's measured values, with what was predicted for them by fits that had not seen them.
#[derive(Clone, Default)]
pub struct HeldOut {
    /// Positions in the data. A row is there once for each split that held it out.
    pub rows: Vec<usize>,
    pub splits: Vec<usize>,
    pub measured: Vec<f64>,
    pub predicted: Vec<f64>,
}

impl HeldOut {
    /// One for each target, in the order of the rows. `predicted` has a matrix for each split.
    fn gather(data: &Training, splits: &[Vec<usize>], predicted: &[Matrix]) -> Result<Vec<Self>> {
        let targets = Matrix::from_table(&data.targets)?;
        let mut entries = Vec::new();
        for (split, (rows, predicted)) in splits.iter().zip(predicted).enumerate() {
            entries.extend(
                rows.iter().zip(predicted.iter_rows()).map(|(&row, predicted)| (row, split, predicted)),
            );
        }
        entries.sort_by_key(|&(row, ..)| row);
        let of = |i: usize| {
            let known = entries.iter().filter(|(row, ..)| targets.row(*row)[i].is_finite());
            let (rows, splits, measured, predicted) = known
                .map(|&(row, split, predicted)| (row, split, targets.row(row)[i], predicted[i]))
                .collect();
            Self { rows, splits, measured, predicted }
        };
        Ok((0..targets.columns()).map(of).collect())
    }

    /// The entries in these positions.
    pub fn take(&self, entries: impl IntoIterator<Item = usize>) -> Self {
        let entry = |i: usize| (self.rows[i], self.splits[i], self.measured[i], self.predicted[i]);
        let (rows, splits, measured, predicted) = entries.into_iter().map(entry).collect();
        Self { rows, splits, measured, predicted }
    }

    /// The group of each entry, given that of each row.
    pub fn groups(&self, groups: &[u32]) -> Vec<u32> {
        self.rows.iter().map(|&row| groups[row]).collect()
    }
}

/// Predicts each split from the other rows, on the threads that are free. `fitted` is called after each.
pub fn cross_predict(
    learner: &Recipe,
    data: &Training,
    splits: &[Vec<usize>],
    task: &Task,
    fitted: impl Fn() -> Result<()> + Sync,
) -> Result<Vec<HeldOut>> {
    let predict = |i: usize| {
        let predicted = predict_held(
            learner,
            data,
            &splits[i],
            pozzolan_sdk::random::branch(task.seed, i as u64),
            task.host,
        )?;
        fitted().map(|()| predicted)
    };
    HeldOut::gather(data, splits, &task.host.map(splits.len(), predict)?)
}
