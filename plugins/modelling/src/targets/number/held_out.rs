//! This file predicts the numbers in each split by a fit that has not seen that split, and gathers the
//! predictions for each target beside its measured values.

use pozzolan_sdk::offers::Without;
use pozzolan_sdk::prelude::*;

use super::interval::{self, Calibration, Interval, IntervalRule};
use crate::splits::{self, CrossFit, Progress};

/// Of the training rows of all splits together, about so many are predicted too. More would only cost time.
const MOST_TRAINING_PREDICTIONS: usize = 200_000;

/// One target's measured values, with what was predicted for them. Each list has an *entry* for each row that
/// has a measured value, and for each split that the row was predicted in. The entries are in the order of
/// the rows.
#[derive(Clone, Default)]
pub struct HeldOut {
    /// The positions of the rows in the data.
    pub rows: Vec<usize>,
    pub splits: Vec<usize>,
    pub measured: Vec<f64>,
    pub predicted: Vec<f64>,
    /// The intervals that the learner itself gave, if it gave one for every entry.
    pub learners_intervals: Option<Vec<Interval>>,
}

impl HeldOut {
    /// Returns the entries in these positions.
    pub fn take(&self, entries: &[usize]) -> Self {
        Self {
            rows: pick(&self.rows, entries),
            splits: pick(&self.splits, entries),
            measured: pick(&self.measured, entries),
            predicted: pick(&self.predicted, entries),
            learners_intervals: self.learners_intervals.as_ref().map(|intervals| pick(intervals, entries)),
        }
    }

    /// Returns the positions of each split's entries.
    pub fn entries_by_split(&self) -> Vec<Vec<usize>> {
        splits::rows_by_fold(&self.splits)
    }

    /// Returns the group of each entry, given that of each row.
    pub fn groups(&self, group_of_row: &[u32]) -> Vec<u32> {
        pick(group_of_row, &self.rows)
    }

    /// Counts the rows, of which each may have several entries.
    pub fn distinct_rows(&self) -> usize {
        self.rows.chunk_by(PartialEq::eq).count()
    }

    /// Calibrates intervals on these entries, unless they are of too few groups.
    pub fn calibrate(&self, calibration: Calibration, group_of_row: &[u32]) -> Option<IntervalRule> {
        let learners_intervals = self.learners_intervals.as_deref();
        calibration.rule(&self.measured, &self.predicted, learners_intervals, &self.groups(group_of_row))
    }

    /// Returns the interval that a rule gives for one entry.
    pub fn interval(&self, entry: usize, rule: IntervalRule) -> Interval {
        rule.interval(
            self.predicted[entry],
            self.learners_intervals.as_ref().map(|intervals| intervals[entry]),
        )
    }
}

/// Returns the values in these positions.
pub fn pick<T: Copy>(values: &[T], positions: &[usize]) -> Vec<T> {
    positions.iter().map(|&position| values[position]).collect()
}

/// Raises the negative predictions of each target that has a floor to zero, as the saved model does.
pub fn apply_floors(targets: &mut [HeldOut], floors: &[bool]) {
    for (held_out, &has_floor) in targets.iter_mut().zip(floors) {
        if has_floor {
            for predicted in &mut held_out.predicted {
                *predicted = predicted.max(0.0);
            }
        }
    }
}

/// Predicts each split from the other rows, and returns the result for each target.
pub fn cross_predict(fits: CrossFit, progress: &Progress) -> Result<Vec<HeldOut>> {
    let by_split = fits.run(|split, model| {
        progress.advance()?;
        SplitPredictions::of(model, fits, fits.splits[split].clone())
    })?;
    gather(fits.data, &by_split)
}

/// A model that was tuned on all groups errs less on each than a new fit would, by about this factor. It was
/// chosen by trial.
const FLATTERY: f64 = 1.06;

/// Like [`cross_predict`], but the learner is not fitted again if its `model` of all rows can leave groups
/// out by itself. Its errors are then enlarged by the [`FLATTERY`], so this suits a blend's weights, and not
/// a score.
pub fn cross_predict_quickly(model: &Model, fits: CrossFit) -> Result<Vec<HeldOut>> {
    let host = fits.task.host;
    let mut by_split = Vec::new();
    for rows in fits.splits {
        let request =
            (model.inputs_of(&fits.data.features.take(rows)?, host)?, pick(&fits.data.groups, rows));
        let Some(predicted) = model.ask::<Without>(&request, host)? else {
            return cross_predict(fits, &Progress::hidden());
        };
        let values = Matrix::from_table(&predicted)?;
        if values.rows() != rows.len() || values.columns() != model.signature.outputs.len() {
            bail!("`{}` did not give each output for each row", model.operator);
        }
        by_split.push(SplitPredictions {
            rows: rows.clone(),
            intervals: vec![None; values.columns()],
            values,
        });
    }
    let mut by_target = gather(fits.data, &by_split)?;
    for HeldOut { measured, predicted, .. } in &mut by_target {
        for (predicted, measured) in predicted.iter_mut().zip(measured) {
            *predicted = *measured + FLATTERY * (*predicted - *measured);
        }
    }
    Ok(by_target)
}

/// What the same fits predict for the rows that they were kept from, and for those that they have seen.
pub struct BothSides {
    pub held_out: Vec<HeldOut>,
    pub training: Vec<HeldOut>,
}

/// Like [`cross_predict`], but each fit also predicts its training rows, or an even sample of those.
pub fn cross_predict_both_sides(fits: CrossFit, progress: &Progress) -> Result<BothSides> {
    let stride = (fits.data.rows() * fits.splits.len()).div_ceil(MOST_TRAINING_PREDICTIONS);
    let by_split = fits.run(|split, model| {
        progress.advance()?;
        let seen = fits.training_rows(split);
        let stride = stride.min(seen.len()).max(1);
        // Each split starts at another row, so that together they cover all.
        let seen = seen.into_iter().skip(split % stride).step_by(stride).collect();
        let held_out = SplitPredictions::of(model, fits, fits.splits[split].clone())?;
        Ok((held_out, SplitPredictions::of(model, fits, seen)?))
    })?;
    let (held_out, training): (Vec<_>, Vec<_>) = by_split.into_iter().unzip();
    Ok(BothSides { held_out: gather(fits.data, &held_out)?, training: gather(fits.data, &training)? })
}

/// What one fit predicts for some rows.
struct SplitPredictions {
    rows: Vec<usize>,
    /// This has a row for each of `rows`, and a column for each target.
    values: Matrix,
    /// For each target, the learner's interval for each row, if it gives any.
    intervals: Vec<Option<Vec<Interval>>>,
}

impl SplitPredictions {
    fn of(model: &Model, fits: CrossFit, rows: Vec<usize>) -> Result<Self> {
        let host = fits.task.host;
        let features = fits.data.features.take(&rows)?;
        let values = Matrix::from_table(&model.predict(&features, host)?)?;
        if !values.values().iter().all(|value| value.is_finite()) {
            bail!("`{}` predicted something that is no number", model.operator);
        }
        Ok(Self { rows, values, intervals: interval::learners_intervals(model, &features, host)? })
    }
}

/// Where one row's predictions stand among those of all splits.
struct Location {
    row: usize,
    split: usize,
    /// The position of the row within that split.
    position: usize,
}

/// Sorts the predictions of all splits by target, and within each by row.
fn gather(data: &Training, by_split: &[SplitPredictions]) -> Result<Vec<HeldOut>> {
    let mut entries = Vec::new();
    for (split, predictions) in by_split.iter().enumerate() {
        entries.extend(predictions.rows.iter().enumerate().map(|(position, &row)| Location {
            row,
            split,
            position,
        }));
    }
    entries.sort_by_key(|entry| entry.row);

    let measured = Matrix::from_table(&data.targets)?;
    let mut by_target = Vec::new();
    for target in 0..measured.columns() {
        let mut held_out = HeldOut::default();
        let mut intervals = Vec::new();
        for &Location { row, split, position } in &entries {
            let value = measured.row(row)[target];
            if !value.is_finite() {
                continue;
            }
            held_out.rows.push(row);
            held_out.splits.push(split);
            held_out.measured.push(value);
            held_out.predicted.push(by_split[split].values.row(position)[target]);
            if let Some(of_split) = &by_split[split].intervals[target] {
                intervals.push(of_split[position]);
            }
        }
        if intervals.len() == held_out.rows.len() && intervals.iter().all(Interval::is_known) {
            held_out.learners_intervals = Some(intervals);
        }
        by_target.push(held_out);
    }
    Ok(by_target)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gathers two splits of two rows each, given the upper end that the learner gave for row 0.
    fn gathered(first_upper_end: f64) -> HeldOut {
        let targets = Table::new(4).with("y", vec![10.0, 11.0, f64::NAN, 13.0]);
        let data = Training { features: Table::new(4), targets, groups: vec![0, 1, 2, 3] };
        let split = |rows: [usize; 2], upper_ends: [f64; 2]| SplitPredictions {
            rows: rows.into(),
            values: Matrix::new(2, 1, rows.map(|row| row as f64).into()),
            intervals: vec![Some(upper_ends.map(|upper| Interval { lower: 0.0, upper }).into())],
        };
        gather(&data, &[split([1, 2], [21.0, 22.0]), split([0, 3], [first_upper_end, 23.0])])
            .unwrap()
            .remove(0)
    }

    #[test]
    fn each_measured_row_keeps_its_prediction_and_its_interval() {
        let held_out = gathered(20.0);
        assert_eq!(held_out.rows, [0, 1, 3]);
        assert_eq!(held_out.splits, [1, 0, 1]);
        assert_eq!(held_out.predicted, [0.0, 1.0, 3.0]);
        let intervals = held_out.learners_intervals.unwrap();
        assert_eq!(Vec::from_iter(intervals.iter().map(|interval| interval.upper)), [20.0, 21.0, 23.0]);
    }

    #[test]
    fn a_learner_that_lacks_one_interval_counts_as_having_none() {
        assert!(gathered(f64::NAN).learners_intervals.is_none());
    }
}
