//! This file has the baselines of a validation: the mean of the training rows, and their mean at each age.
//!
//! Concrete gains strength with age whatever its mix, so a learner can reach a high R² by that alone. Only
//! one that beats the second baseline has learned something about the mix.

use pozzolan_sdk::statistics::{median, sorted};

use crate::targets::number::held_out::HeldOut;

/// With more different ages than this, they are taken in classes that each span a factor of two. The number
/// was chosen by trial. A larger one leaves fewer tests at each age, and a smaller one pools the usual ages
/// of testing.
const MOST_AGES: usize = 40;

/// The sum and the number of some values that are not missing.
#[derive(Clone, Copy, Default)]
struct Total {
    sum: f64,
    count: f64,
}

impl Total {
    fn of(values: impl Iterator<Item = f64>) -> Self {
        let mut total = Self::default();
        for value in values {
            total.add(value);
        }
        total
    }

    fn add(&mut self, value: f64) {
        if value.is_finite() {
            self.sum += value;
            self.count += 1.0;
        }
    }

    /// Returns the mean of the values that are not in a part of them. This is quicker than adding those up.
    fn mean_without(self, part: Self) -> f64 {
        (self.sum - part.sum) / (self.count - part.count)
    }
}

/// Returns, for each held-out entry, the mean of its fit's training rows. `measured` has the target in each
/// row, and `splits` the rows that each fit was kept from.
pub fn plain_baseline(measured: &[f64], held_out: &HeldOut, splits: &[Vec<usize>]) -> Vec<f64> {
    let all = Total::of(measured.iter().copied());
    let mean_without = |rows: &Vec<usize>| all.mean_without(Total::of(rows.iter().map(|&row| measured[row])));
    let mean_by_split: Vec<f64> = splits.iter().map(mean_without).collect();
    held_out.splits.iter().map(|&split| mean_by_split[split]).collect()
}

/// The ages of a sample's rows. A sample without ages has no classes.
#[derive(Default)]
pub struct AgeClasses {
    /// Each age, or the median of each class of them, rising.
    pub ages: Vec<f64>,
    /// For each row, the position of its class, if it has an age.
    class_of_row: Vec<Option<usize>>,
}

impl AgeClasses {
    pub fn new(age_of_row: &[f64]) -> Self {
        let known = sorted(age_of_row.iter().copied());
        let are_few = known.chunk_by(PartialEq::eq).count() <= MOST_AGES;
        let key = |age: f64| if are_few { age } else { age.max(f64::MIN_POSITIVE).log2().round() };
        let classes: Vec<&[f64]> = known.chunk_by(|first, second| key(*first) == key(*second)).collect();
        let class_of = |age: &f64| {
            if age.is_finite() { Some(classes.partition_point(|class| class[0] <= *age) - 1) } else { None }
        };
        Self {
            ages: classes.iter().map(|class| median(class.iter().copied())).collect(),
            class_of_row: age_of_row.iter().map(class_of).collect(),
        }
    }

    pub fn class_of(&self, row: usize) -> Option<usize> {
        *self.class_of_row.get(row)?
    }

    /// Returns, for each held-out entry, the mean of its fit's training rows of its age, or of the nearest
    /// age that has any. The [`plain_baseline`] stands in where there is none.
    pub fn baseline(&self, measured: &[f64], held_out: &HeldOut, splits: &[Vec<usize>]) -> Vec<f64> {
        let mut baseline = plain_baseline(measured, held_out, splits);
        let all = self.totals_by_class(measured, 0..measured.len());
        for (split, entries) in held_out.entries_by_split().into_iter().enumerate() {
            let kept_out = self.totals_by_class(measured, splits[split].iter().copied());
            let trained: Vec<usize> =
                (0..all.len()).filter(|&class| all[class].count > kept_out[class].count).collect();
            for entry in entries {
                if let Some(class) = self.class_of(held_out.rows[entry])
                    && let Some(nearest) = self.nearest(class, &trained)
                {
                    baseline[entry] = all[nearest].mean_without(kept_out[nearest]);
                }
            }
        }
        baseline
    }

    /// Returns the one of the `candidates` whose age is nearest to that of a class.
    fn nearest(&self, class: usize, candidates: &[usize]) -> Option<usize> {
        let gap = |other: usize| (self.ages[other] - self.ages[class]).abs();
        candidates.iter().copied().min_by(|&first, &second| gap(first).total_cmp(&gap(second)))
    }

    fn totals_by_class(&self, measured: &[f64], rows: impl Iterator<Item = usize>) -> Vec<Total> {
        let mut totals = vec![Total::default(); self.ages.len()];
        for row in rows {
            if let Some(class) = self.class_of(row) {
                totals[class].add(measured[row]);
            }
        }
        totals
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_baseline_is_the_training_mean_at_that_age_or_the_nearest_or_at_all_ages() {
        let ages = AgeClasses::new(&[7.0, 28.0, 7.0, 28.0, 7.0, 56.0, f64::NAN]);
        let measured = [20.0, 30.0, 22.0, 40.0, 99.0, 99.0, 99.0];
        let held_out = HeldOut { rows: vec![4, 5, 6], splits: vec![0; 3], ..HeldOut::default() };
        assert_eq!(ages.baseline(&measured, &held_out, &[vec![4, 5, 6]]), [21.0, 35.0, 28.0]);
    }

    #[test]
    fn many_ages_fall_into_doubling_classes() {
        let classes = AgeClasses::new(&Vec::from_iter((1..=90).map(f64::from)));
        assert_eq!(classes.ages, [1.0, 2.0, 4.0, 8.5, 17.0, 34.0, 68.0]);
    }
}
