//! Shapley values share out the gain of a cooperative game among its players. This file sets up the game that
//! explains a prediction.
//!
//! A *player* is a feature or an input, and a *coalition* is a set of players. A *hybrid* is a row that takes
//! a coalition's values from the row that is explained, and the other values from a background row. The
//! coalition's *worth* is the mean prediction of its hybrids with all the background rows. The *pool* is one
//! table of the rows to explain, followed by the background rows.

use std::ops::Range;

use pozzolan_sdk::prelude::*;

/// The model is asked for about this many hybrids in one call. That is enough to hide the cost of the call,
/// and few enough to stay in the processor's cache.
pub const HYBRIDS_PER_CALL: usize = 4096;

/// For each player, this holds the row of the pool from which each hybrid takes that player's value.
pub type Hybrids = [Vec<usize>];

/// This function predicts hybrids, and returns one list of numbers for each output.
pub type PredictHybrids<'a> = dyn Fn(&Hybrids) -> Result<Vec<Vec<f64>>> + Sync + 'a;

/// This is the game of a model that can only be asked for predictions.
pub struct Game<'a> {
    pub players: usize,
    /// So many rows at the start of the pool are explained.
    pub explained_rows: usize,
    /// So many rows follow them. There is at least one.
    pub background_rows: usize,
    /// For each output, this holds the prediction for each row of the pool.
    pub predictions: &'a [Vec<f64>],
    pub predict: &'a PredictHybrids<'a>,
    pub host: Host,
}

impl Game<'_> {
    pub fn outputs(&self) -> usize {
        self.predictions.len()
    }

    /// Returns the positions of the background rows in the pool.
    pub fn background(&self) -> Range<usize> {
        self.explained_rows..self.explained_rows + self.background_rows
    }

    /// Returns, for each output, the background's mean prediction. A row's values add up from that.
    pub fn bases(&self) -> Vec<f64> {
        let base =
            |pool: &Vec<f64>| pool[self.background()].iter().sum::<f64>() / self.background_rows as f64;
        self.predictions.iter().map(base).collect()
    }

    /// Lets `explain` work on these rows of the pool in parallel, and joins what it returns. It is given as
    /// many rows at a time as fill one call of the model.
    pub fn explain_in_batches(
        &self,
        rows: Range<usize>,
        hybrids_per_row: u64,
        explain: impl Fn(Range<usize>) -> Result<Vec<f64>> + Sync,
    ) -> Result<Vec<f64>> {
        let rows_per_batch = (HYBRIDS_PER_CALL as u64 / hybrids_per_row.max(1)).max(1) as usize;
        let batch_count = rows.len().div_ceil(rows_per_batch);
        let batches = self.host.map(batch_count, |batch| {
            self.host.progress(batch, batch_count, "explaining")?;
            let first = rows.start + batch * rows_per_batch;
            explain(first..rows.end.min(first + rows_per_batch))
        })?;
        Ok(batches.concat())
    }

    /// Sorts a flat list into a matrix for each output. The list goes row by row, and each row has `width`
    /// values for the first output, then as many for the next.
    pub fn split_by_output(&self, values: &[f64], width: usize) -> Vec<Matrix> {
        let mut matrices = Vec::new();
        for output in 0..self.outputs() {
            let value = |row: usize, column: usize| values[(row * self.outputs() + output) * width + column];
            matrices.push(Matrix::from_fn(self.explained_rows, width, value));
        }
        matrices
    }
}

/// These are the shares of a prediction. For each output there is a matrix, with a row for each explained row
/// and a column for each player, or for each pair of players.
#[derive(Default)]
pub struct Attributions {
    pub values: Vec<Matrix>,
    /// Exact values have none.
    pub standard_errors: Option<Vec<Matrix>>,
}

impl Attributions {
    pub fn exact(values: Vec<Matrix>) -> Self {
        Self { values, standard_errors: None }
    }

    pub fn get(&self, output: usize, row: usize, column: usize) -> Estimate {
        let standard_error = match &self.standard_errors {
            Some(errors) => errors[output].row(row)[column],
            None => 0.0,
        };
        Estimate { value: self.values[output].row(row)[column], standard_error }
    }
}

#[derive(Clone, Copy)]
pub struct Estimate {
    pub value: f64,
    pub standard_error: f64,
}

/// Returns Shapley's weight `before! after! / (before + after + 1)!`. It is the chance that, in a random
/// order, a player comes after all of `before` others and before all of `after` others.
pub fn shapley_weight(before: usize, after: usize) -> f64 {
    let arrangements: f64 = (1..=after).map(|i| i as f64 / (before + i) as f64).product();
    arrangements / (before + after + 1) as f64
}

/// Tells whether a set, which has one bit for each possible member, holds this one.
#[inline]
pub fn has_member(set: u64, member: usize) -> bool {
    (set >> member) & 1 == 1
}
