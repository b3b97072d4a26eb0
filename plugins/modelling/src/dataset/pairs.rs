//! A feature's values beside a target's, in the rows that have both.

use pozzolan_sdk::Groups;
use pozzolan_sdk::prelude::*;

pub struct Pairs {
    /// The positions in the table.
    pub rows: Vec<usize>,
    pub feature: Vec<f64>,
    pub target: Vec<f64>,
    /// The number of different values in the one of the two that has fewer.
    pub distinct: usize,
}

/// The number of different values, of which a missing one is none.
pub fn count_distinct(values: &[f64]) -> usize {
    let mut levels = pozzolan_sdk::statistics::sorted(values.iter().copied());
    levels.dedup();
    levels.len()
}

/// The standard deviation that nine values in ten suggest, so that a few wrong cells do not count.
pub fn usual_spread(values: &[f64]) -> f64 {
    // Nine tenths of a normal distribution lie within this many standard deviations.
    const NINE_TENTHS: f64 = 1.645;
    let centre = pozzolan_sdk::statistics::median(values.iter().copied());
    let distances = pozzolan_sdk::statistics::sorted(values.iter().map(|value| (value - centre).abs()));
    pozzolan_sdk::quantile(&distances, 0.9) / NINE_TENTHS
}

impl Pairs {
    /// A feature of text stands as the mean target of each of its labels.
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

    /// Another column's values in the same rows.
    pub fn beside<T: Copy>(&self, column: &[T]) -> Vec<T> {
        self.rows.iter().map(|&row| column[row]).collect()
    }

    /// Whether each value of the feature stands for a range of the target that no other shares, as a class does.
    pub fn is_in_steps(&self) -> bool {
        let mut sorted: Vec<(f64, f64)> =
            self.target.iter().copied().zip(self.feature.iter().copied()).collect();
        sorted.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let runs = sorted.chunk_by(|a, b| a.1 == b.1).count();
        let levels = count_distinct(&self.feature);
        // With a row or two for each value, every column would pass.
        runs == levels && levels > 1 && 3 * levels <= sorted.len()
    }
}

/// For each row, the mean of its group's values that are not missing.
pub fn group_means(values: &[f64], groups: &Groups) -> Vec<f64> {
    let mean = |rows: &Vec<usize>| pozzolan_sdk::statistics::known_mean(rows.iter().map(|&row| values[row]));
    let means: Vec<f64> = groups.rows().iter().map(mean).collect();
    groups.of_row.iter().map(|&group| means[group]).collect()
}
