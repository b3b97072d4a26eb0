//! Interventional Shapley values from plain numbers, in three ways. Tables and settings are left to the
//! operator.
//!
//! A *player* is a feature or an input. A *hybrid* takes some players from the row that is explained, and the
//! rest from a background row. Each way gives, for each output, a matrix with a value for each row and
//! player.

pub mod exact;
pub mod pairs;
mod patterns;
pub mod sampled;
#[cfg(test)]
mod tests;
pub mod trees;

use std::ops::Range;

use pozzolan_sdk::prelude::*;

/// The hybrids in one call of the model: enough to hide the cost of the call, and few enough to stay in
/// cache.
const BATCH: usize = 4096;

/// For each player, the row of the pool that each hybrid takes it from.
pub type Hybrids = [Vec<usize>];

/// Predicts hybrids: one list of numbers for each output.
pub type Predict<'a> = dyn Fn(&Hybrids) -> Result<Vec<Vec<f64>>> + Sync + 'a;

/// A model that can only be asked for predictions. Its *pool* is the rows to explain, then the background
/// rows.
pub struct Game<'a> {
    pub players: usize,
    pub rows: usize,
    /// At least 1.
    pub background: usize,
    /// For each output, the prediction for each row of the pool.
    pub predictions: &'a [Vec<f64>],
    pub predict: &'a Predict<'a>,
    pub host: Host,
}

impl Game<'_> {
    /// For each output, the background's mean prediction.
    pub fn bases(&self) -> Vec<f64> {
        self.predictions
            .iter()
            .map(|pool| pool[self.rows..].iter().sum::<f64>() / self.background as f64)
            .collect()
    }

    /// The numbers that one row's values take: those of every player for the first output, then the next.
    fn width(&self) -> usize {
        self.predictions.len() * self.players
    }

    /// Explains `rows` in parallel, in runs that fill a batch where each row needs `cost` hybrids.
    fn in_runs(
        &self,
        rows: Range<usize>,
        cost: u64,
        explain: impl Fn(Range<usize>) -> Result<Vec<f64>> + Sync,
    ) -> Result<Vec<f64>> {
        let length = (BATCH as u64 / cost.max(1)).max(1) as usize;
        let count = rows.len().div_ceil(length);
        let run = |i: usize| {
            self.host.progress(i, count, "explaining")?;
            let first = rows.start + i * length;
            explain(first..rows.end.min(first + length))
        };
        Ok(self.host.map(count, run)?.concat())
    }

    /// Sorts values that come row by row, with `width` for the first output and then for the next.
    fn by_output(&self, values: &[f64], width: usize) -> Vec<Matrix> {
        let outputs = self.predictions.len();
        let of = |output: usize| {
            Matrix::from_fn(self.rows, width, |row, i| values[(row * outputs + output) * width + i])
        };
        (0..outputs).map(of).collect()
    }
}

/// The chance that, in a random order, a player comes after all of `before` others and before all of `after`:
/// `before! after! / (before + after + 1)!`.
fn chance(before: usize, after: usize) -> f64 {
    (1..=after).map(|i| i as f64 / (before + i) as f64).product::<f64>() / (before + after + 1) as f64
}
