//! The ages of a sample's tests, and a baseline that knows nothing else.

use pozzolan_sdk::statistics::{median, sorted};

use crate::splits::HeldOut;

/// With more different ages than this, they are taken in classes that each span a factor of two.
const MOST_AGES: usize = 40;

#[derive(Default)]
pub struct Ages {
    /// Each age, or the median of each class of them, rising.
    pub classes: Vec<f64>,
    /// For each row of the sample, the position of its class, if it has an age.
    pub of_row: Vec<Option<usize>>,
}

impl Ages {
    pub fn new(ages: &[f64]) -> Self {
        let known = sorted(ages.iter().copied());
        let are_few = known.chunk_by(|a, b| a == b).count() <= MOST_AGES;
        let class_of = |age: f64| if are_few { age } else { age.max(f64::MIN_POSITIVE).log2().round() };
        let members: Vec<&[f64]> = known.chunk_by(|a, b| class_of(*a) == class_of(*b)).collect();
        let position =
            |age: &f64| age.is_finite().then(|| members.partition_point(|class| class[0] <= *age) - 1);
        Self {
            classes: members.iter().map(|class| median(class.iter().copied())).collect(),
            of_row: ages.iter().map(position).collect(),
        }
    }

    /// For each held-out entry, the mean of the training rows of its age, or of the nearest age that has any. `plain`
    /// stands in where there is none. `splits` has the rows that each fit was kept from.
    pub fn baseline(&self, target: &[f64], held: &HeldOut, splits: &[Vec<usize>], plain: &[f64]) -> Vec<f64> {
        let all = self.totals(target, 0..self.of_row.len());
        let mut baseline = plain.to_vec();
        for (split, entries) in held.by_split().into_iter().enumerate() {
            let kept_out = self.totals(target, splits[split].iter().copied());
            let trained: Vec<usize> =
                (0..all.len()).filter(|&class| all[class].1 > kept_out[class].1).collect();
            for entry in entries {
                let Some(&Some(class)) = self.of_row.get(held.rows[entry]) else { continue };
                let gap = |other: usize| (self.classes[other] - self.classes[class]).abs();
                if let Some(nearest) = trained.iter().copied().min_by(|&a, &b| gap(a).total_cmp(&gap(b))) {
                    baseline[entry] =
                        (all[nearest].0 - kept_out[nearest].0) / (all[nearest].1 - kept_out[nearest].1);
                }
            }
        }
        baseline
    }

    /// The sum and the number of these rows' values in each class.
    fn totals(&self, target: &[f64], rows: impl Iterator<Item = usize>) -> Vec<(f64, f64)> {
        let mut totals = vec![(0.0, 0.0); self.classes.len()];
        for row in rows.filter(|&row| target[row].is_finite()) {
            if let Some(&Some(class)) = self.of_row.get(row) {
                totals[class].0 += target[row];
                totals[class].1 += 1.0;
            }
        }
        totals
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_baseline_is_the_training_mean_at_that_age_or_the_nearest() {
        let ages = Ages::new(&[7.0, 28.0, 7.0, 28.0, 7.0, 56.0, f64::NAN]);
        let target = [20.0, 30.0, 22.0, 40.0, 99.0, 99.0, 99.0];
        let held = HeldOut { rows: vec![4, 5, 6], splits: vec![0; 3], ..HeldOut::default() };
        assert_eq!(ages.baseline(&target, &held, &[vec![4, 5, 6]], &[28.0; 3]), [21.0, 35.0, 28.0]);
    }

    #[test]
    fn many_ages_fall_into_doubling_classes() {
        let ages = Ages::new(&Vec::from_iter((1..=90).map(f64::from)));
        assert_eq!(ages.classes, [1.0, 2.0, 4.0, 8.5, 17.0, 34.0, 68.0]);
    }
}
