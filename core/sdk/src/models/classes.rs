//! How a learner of plain numbers predicts a class: it fits a *score* for each class, and a link turns a
//! row's scores into probabilities.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{Matrix, Result, Table, bail};

/// The classes that a column of text names.
pub struct ClassLabels {
    /// They are in alphabetical order.
    pub names: Vec<String>,
    /// For each row, the position of its class among the names.
    pub of_row: Vec<usize>,
}

impl ClassLabels {
    /// Reads the first column of a table. Every row must have a class.
    pub fn of(targets: &Table) -> Result<Self> {
        let labels = targets.texts_at(0)?;
        let names = Vec::from_iter(BTreeSet::from_iter(labels.iter().flatten()).into_iter().cloned());
        let mut of_row = Vec::new();
        for (row, label) in labels.iter().enumerate() {
            let Some(label) = label else { bail!("row {} has no class", row + 1) };
            of_row.push(names.partition_point(|name| name < label));
        }
        Ok(Self { names, of_row })
    }
}

/// What a [`Regressor`](crate::Regressor) is fitted on where the target is a class.
pub struct ClassSamples<'a> {
    /// The features, with a row for each test.
    pub x: &'a Matrix,
    /// The class of each row, counted from 0.
    pub classes: &'a [usize],
    /// There are at least two classes, and each has a row.
    pub class_count: usize,
    /// Each row's group. Any split must keep a group on one side.
    pub groups: &'a [u32],
}

impl ClassSamples<'_> {
    /// 1 for each row of that class, and 0 for the others.
    pub fn indicator(&self, class: usize) -> Vec<f64> {
        self.classes.iter().map(|&other| f64::from(other == class)).collect()
    }

    /// The classes that need a score of their own. Of two, the first is what the second leaves.
    pub fn scored_classes(&self) -> std::ops::Range<usize> {
        usize::from(self.class_count == 2)..self.class_count
    }
}

/// A regression for each of the [`scored_classes`](ClassSamples::scored_classes).
pub struct ClassScores<R> {
    /// They are in the order of the classes.
    pub regressions: Vec<R>,
    /// What their predictions mean.
    pub link: Link,
}

/// What the scores of the classes mean.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Link {
    /// They are the logarithms of the probabilities, but for a constant. A class without a score has 0.
    Logarithms,
    /// They are the probabilities, but may stray beyond 0 and 1, and need not add up.
    Shares,
}

impl Link {
    /// Returns the probabilities of so many classes, given a row of scores for each row.
    pub fn probabilities(self, scores: &Matrix, class_count: usize) -> Matrix {
        let mut probabilities = Matrix::from_fn(scores.rows(), class_count, |_, _| 0.0);
        for (row, scores) in scores.iter_rows().enumerate() {
            let values = probabilities.row_mut(row);
            let unscored = class_count - scores.len();
            values[unscored..].copy_from_slice(scores);
            match self {
                Self::Logarithms => softmax(values),
                Self::Shares => {
                    values[..unscored].fill(1.0 - scores.iter().sum::<f64>());
                    for value in values.iter_mut() {
                        *value = value.max(f64::MIN_POSITIVE);
                    }
                    make_sum_one(values);
                }
            }
        }
        probabilities
    }
}

/// Turns the logarithms of probabilities, which may all be off by one constant, into the probabilities.
#[inline]
pub fn softmax(values: &mut [f64]) {
    let greatest = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    for value in values.iter_mut() {
        *value = (*value - greatest).exp();
    }
    make_sum_one(values);
}

#[inline]
fn make_sum_one(values: &mut [f64]) {
    let sum: f64 = values.iter().sum();
    for value in values {
        *value /= sum;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_of_two_classes_gets_what_the_second_leaves() {
        let of_score = |link: Link, score: f64| link.probabilities(&Matrix::new(1, 1, vec![score]), 2);
        assert_eq!(of_score(Link::Shares, 0.25).values(), [0.75, 0.25]);
        assert!(of_score(Link::Shares, 1.5).values()[0] < 1e-300);
        assert!((of_score(Link::Logarithms, 3_f64.ln()).values()[1] - 0.75).abs() < 1e-15);
    }
}
