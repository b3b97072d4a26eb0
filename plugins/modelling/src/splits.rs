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
    Some(rows_by_fold(&pozzolan_mixes::deal(groups, count, seed)))
        .filter(|folds| folds.len() > 1)
        .unwrap_or_default()
}

/// Of the training rows of all splits together, about so many are predicted too.
const MOST_SEEN: usize = 200_000;

pub fn others(data: &Training, held: &[usize]) -> Vec<usize> {
    (0..data.rows()).filter(|row| held.binary_search(row).is_err()).collect()
}

fn predict(model: &Model, data: &Training, rows: &[usize], host: Host) -> Result<Matrix> {
    let predicted = Matrix::from_table(&model.predict(&data.features.take(rows)?, host)?)?;
    if !predicted.values().iter().all(|value| value.is_finite()) {
        bail!("`{}` predicted something that is no number", model.operator);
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

    /// Raises the negative predictions of each target that has a floor to zero, as the saved model does.
    pub fn apply_floors(all: &mut [Self], floors: &[bool]) {
        for (held, _) in all.iter_mut().zip(floors).filter(|(_, has_floor)| **has_floor) {
            held.predicted.iter_mut().for_each(|predicted| *predicted = predicted.max(0.0));
        }
    }

    /// The entries in these positions.
    pub fn take(&self, entries: impl IntoIterator<Item = usize>) -> Self {
        let entry = |i: usize| (self.rows[i], self.splits[i], self.measured[i], self.predicted[i]);
        let (rows, splits, measured, predicted) = entries.into_iter().map(entry).collect();
        Self { rows, splits, measured, predicted }
    }

    /// The positions of each split's entries.
    pub fn by_split(&self) -> Vec<Vec<usize>> {
        rows_by_fold(&self.splits)
    }

    /// The group of each entry, given that of each row.
    pub fn groups(&self, groups: &[u32]) -> Vec<u32> {
        self.rows.iter().map(|&row| groups[row]).collect()
    }
}

/// Fits without each split, whose rows are in rising order, on the threads that are free. Returns what `work` makes
/// of each model, given the number of its split.
pub fn without_each<T: Send>(
    learner: &Recipe,
    data: &Training,
    splits: &[Vec<usize>],
    task: &Task,
    work: impl Fn(usize, &Model) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    task.host.map(splits.len(), |i| {
        let seed = pozzolan_sdk::random::branch(task.seed, i as u64);
        work(i, &learner.fit(&data.take(&others(data, &splits[i]))?, seed, task.host)?)
    })
}

/// Predicts each split from the other rows. `fitted` is called after each.
pub fn cross_predict(
    learner: &Recipe,
    data: &Training,
    splits: &[Vec<usize>],
    task: &Task,
    fitted: impl Fn() -> Result<()> + Sync,
) -> Result<Vec<HeldOut>> {
    let held = |i: usize, model: &Model| fitted().and_then(|()| predict(model, data, &splits[i], task.host));
    HeldOut::gather(data, splits, &without_each(learner, data, splits, task, held)?)
}

/// Like [`cross_predict`], followed by what each fit predicts for its own training rows, or an even sample of those.
pub fn cross_predict_both(
    learner: &Recipe,
    data: &Training,
    splits: &[Vec<usize>],
    task: &Task,
    fitted: impl Fn() -> Result<()> + Sync,
) -> Result<[Vec<HeldOut>; 2]> {
    let stride = (data.rows() * splits.len()).div_ceil(MOST_SEEN);
    let seen = |(i, held): (usize, &Vec<usize>)| {
        let all = others(data, held);
        let stride = stride.min(all.len()).max(1);
        all.into_iter().skip(i % stride).step_by(stride).collect()
    };
    let seen: Vec<Vec<usize>> = splits.iter().enumerate().map(seen).collect();
    let both = |i: usize, model: &Model| {
        fitted()?;
        Ok((predict(model, data, &splits[i], task.host)?, predict(model, data, &seen[i], task.host)?))
    };
    let (held, own): (Vec<_>, Vec<_>) = without_each(learner, data, splits, task, both)?.into_iter().unzip();
    Ok([HeldOut::gather(data, splits, &held)?, HeldOut::gather(data, &seen, &own)?])
}
