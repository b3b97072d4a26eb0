//! This file measures a model's error on held-out rows, with the values of some inputs shuffled among them.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, SliceRandom};
use pozzolan_sdk::statistics::known_mean;

use super::folds::Fold;
use crate::explained_model::ExplainedModel;

pub struct Shuffler<'a> {
    explained: &'a ExplainedModel,
    folds: &'a [Fold],
    /// For each output, this holds the true value in each row of the data.
    truths: &'a [Vec<f64>],
    /// These are the rows of one fold after another.
    rows: Vec<usize>,
}

impl<'a> Shuffler<'a> {
    pub fn new(explained: &'a ExplainedModel, folds: &'a [Fold], truths: &'a [Vec<f64>]) -> Self {
        let rows = folds.iter().flat_map(|fold| &fold.rows).copied().collect();
        Self { explained, folds, truths, rows }
    }

    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    /// Returns the mean squared error of each output once these inputs are shuffled together. With no inputs,
    /// that is the error on the rows as they are.
    pub fn mean_squared_errors(&self, inputs: &[Column], seed: u64) -> Result<Vec<f64>> {
        let data = &self.explained.rows;
        let shuffled_columns = data.select(inputs.iter().map(|input| &input.name))?;
        // Each row takes those inputs from a donor. The donors come from all folds, so that a small fold is
        // shuffled as well as a large one.
        let mut donors = self.rows.clone();
        donors.shuffle(&mut random::seeded(seed));

        let mut squared_errors = vec![Vec::new(); self.truths.len()];
        let mut remaining_donors = donors.as_slice();
        for fold in self.folds {
            let (donors_of_fold, later_donors) = remaining_donors.split_at(fold.rows.len());
            remaining_donors = later_donors;
            let shuffled = data.take(&fold.rows)?.beside(&shuffled_columns.take(donors_of_fold)?);
            for (output, predictions) in fold.predict(self.explained, &shuffled)?.into_iter().enumerate() {
                for (&row, prediction) in fold.rows.iter().zip(predictions) {
                    squared_errors[output].push((prediction - self.truths[output][row]).powi(2));
                }
            }
        }
        Ok(squared_errors.into_iter().map(known_mean).collect())
    }
}
