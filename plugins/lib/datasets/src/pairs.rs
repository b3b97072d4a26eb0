//! The searches for leaks and for other results compare one feature with one target. This file pairs their
//! values, and has the statistics that both searches use.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Groups, quantile, statistics};

/// Nine tenths of a normal distribution lie within this many standard deviations of its mean.
const DEVIATIONS_FOR_NINE_TENTHS: f64 = 1.645;
/// A feature in steps has at least so many rows for each value. With a row or two, every column would pass.
const FEWEST_ROWS_IN_STEP: usize = 3;

/// A feature's values beside a target's, in the rows that have both.
pub struct Pairs {
    /// The positions of those rows in the table.
    pub rows: Vec<usize>,
    pub feature: Vec<f64>,
    pub target: Vec<f64>,
    /// The number of different values in the one of the two that has fewer.
    pub distinct: usize,
}

impl Pairs {
    /// Pairs two columns. A feature of text stands as the mean target of each of its labels.
    pub fn of(data: &Table, feature: &str, target: &str) -> Result<Self> {
        let targets = data.numbers(target)?;
        let features = if data.column(feature)?.kind == ColumnKind::Text {
            group_means(&targets, &data.groups(&[feature])?)
        } else {
            data.numbers(feature)?
        };
        let rows: Vec<usize> =
            (0..data.rows()).filter(|&row| (features[row] + targets[row]).is_finite()).collect();
        let feature: Vec<f64> = rows.iter().map(|&row| features[row]).collect();
        let target: Vec<f64> = rows.iter().map(|&row| targets[row]).collect();
        let distinct = count_distinct(&feature).min(count_distinct(&target));
        Ok(Self { rows, feature, target, distinct })
    }

    /// Returns another column's values in the same rows.
    pub fn in_same_rows<T: Copy>(&self, column: &[T]) -> Vec<T> {
        self.rows.iter().map(|&row| column[row]).collect()
    }

    /// Says whether each value of the feature stands for a range of the target that no other value shares, as
    /// a strength class does.
    pub fn is_in_steps(&self) -> bool {
        let Self { feature, target, .. } = self;
        let mut by_target: Vec<usize> = (0..target.len()).collect();
        by_target.sort_by(|&i, &j| target[i].total_cmp(&target[j]).then(feature[i].total_cmp(&feature[j])));
        let runs = by_target.chunk_by(|&i, &j| feature[i] == feature[j]).count();
        let levels = count_distinct(feature);
        runs == levels && levels > 1 && FEWEST_ROWS_IN_STEP * levels <= by_target.len()
    }
}

/// Returns the different values, rising. A missing one is none.
pub fn distinct_values(values: &[f64]) -> Vec<f64> {
    let mut levels = statistics::sorted(values.iter().copied());
    levels.dedup();
    levels
}

pub fn count_distinct(values: &[f64]) -> usize {
    distinct_values(values).len()
}

/// Returns the standard deviation that nine values in ten suggest, so that a few wrong cells do not count.
pub fn robust_deviation(values: &[f64]) -> f64 {
    let centre = statistics::median(values.iter().copied());
    let distances = statistics::sorted(values.iter().map(|value| (value - centre).abs()));
    quantile(&distances, 0.9) / DEVIATIONS_FOR_NINE_TENTHS
}

/// Returns, for each row, the mean of its group's values that are not missing.
pub fn group_means(values: &[f64], groups: &Groups) -> Vec<f64> {
    let mean = |rows: &Vec<usize>| statistics::known_mean(rows.iter().map(|&row| values[row]));
    let means: Vec<f64> = groups.rows().iter().map(mean).collect();
    groups.of_row.iter().map(|&group| means[group]).collect()
}
