//! This file estimates Shapley values, and their standard errors, within a budget of predictions.
//!
//! Each explained row is reached by a number of [`walks`], which start from the background rows in turn. In a
//! *round*, a row's walks start from every background row once. Its values then add up exactly from the base.
//! Where the budget allows less than one round, a correction makes them add up all the same.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, SliceRandom};

use super::game::{Attributions, Game};
use super::walks::{self, hybrids_per_walk};

// The standard error comes from further pairs of walks. More pairs would make it steadier, and leave less of
// the budget for the values themselves.
const WALKS_PER_ERROR_PAIR: usize = 4;
const MOST_ERROR_PAIRS: usize = 8;

fn error_pairs(walks_per_row: usize) -> usize {
    (walks_per_row / WALKS_PER_ERROR_PAIR).min(MOST_ERROR_PAIRS)
}

/// Returns the number of hybrids that [`values`] predicts with that many walks to each row.
pub fn cost(game: &Game, walks_per_row: usize) -> u64 {
    let mut walked_rows = game.explained_rows;
    if walks_per_row < game.background_rows {
        // The correction explains the background rows too.
        walked_rows += game.background_rows;
    }
    let walks_for_values = walked_rows as u64 * walks_per_row as u64;
    let walks_for_errors = (game.explained_rows * 2 * error_pairs(walks_per_row)) as u64;
    (walks_for_values + walks_for_errors) * hybrids_per_walk(game) as u64
}

/// Returns the most walks to each row that the budget allows, if it allows any. They are whole rounds, or
/// else less than one round.
pub fn affordable_walks(game: &Game, budget: u64) -> Option<usize> {
    let hybrids_per_round = (game.explained_rows * game.background_rows * hybrids_per_walk(game)) as u64;
    // With one player or no row, a round costs nothing, and one is enough.
    let most_rounds = budget.checked_div(hybrids_per_round).unwrap_or(1) as usize;
    let whole_rounds = (1..=most_rounds).rev().map(|rounds| rounds * game.background_rows);
    let part_of_a_round = (1..game.background_rows).rev();
    whole_rounds.chain(part_of_a_round).find(|&walks_per_row| cost(game, walks_per_row) <= budget)
}

/// `walks_per_row` comes from [`affordable_walks`]. With fewer than four, the standard errors are NaN.
pub fn values(game: &Game, walks_per_row: usize, seed: u64) -> Result<Attributions> {
    let sampler = Sampler::new(game, walks_per_row, seed)?;
    let values = sampler.estimate(walks_per_row, |row, walk| sampler.start(row, walk), seed)?;
    let standard_errors = sampler.standard_errors()?;
    Ok(Attributions {
        values: game.split_by_output(&values, game.players),
        standard_errors: Some(game.split_by_output(&standard_errors, game.players)),
    })
}

/// Its lists of values go row by row, with `width` values in each: those of every player for the first
/// output, then for the next.
struct Sampler<'a> {
    game: &'a Game<'a>,
    walks_per_row: usize,
    seed: u64,
    width: usize,
    /// These are the background's rows in the pool, in the random order in which walks start from them.
    starts: Vec<usize>,
    /// With less than a round, this holds what a walk gains for starting from each background row.
    corrections: Option<Vec<f64>>,
}

impl<'a> Sampler<'a> {
    fn new(game: &'a Game<'a>, walks_per_row: usize, seed: u64) -> Result<Self> {
        let mut starts: Vec<usize> = game.background().collect();
        starts.shuffle(&mut random::seeded(seed));
        let width = game.outputs() * game.players;
        let mut sampler = Self { game, walks_per_row, seed, width, starts, corrections: None };
        if walks_per_row < game.background_rows && width > 0 {
            sampler.corrections = Some(sampler.find_corrections()?);
        }
        Ok(sampler)
    }

    /// Each row's walks go on through the starts from where those of the row before it stopped.
    fn start(&self, row: usize, walk: usize) -> usize {
        self.starts[(row * self.walks_per_row + walk) % self.starts.len()]
    }

    /// With less than a round, a row's values add up from the mean of its starts, and not from the base. To
    /// mend that, the background rows are explained too, all from the same starts. A start's correction is
    /// the amount by which its values differ from their mean. For an additive model, that leaves no error.
    fn find_corrections(&self) -> Result<Vec<f64>> {
        let game = self.game;
        let same_starts = |_row: usize, walk: usize| self.starts[walk];
        let mut corrections =
            walks::mean_credits(game, game.background(), self.walks_per_row, same_starts, self.seed)?;
        let mut mean_values = vec![0.0; self.width];
        for values in corrections.chunks(self.width) {
            add_weighted(&mut mean_values, values, 1.0 / game.background_rows as f64);
        }
        for values in corrections.chunks_mut(self.width) {
            add_weighted(values, &mean_values, -1.0);
        }
        Ok(corrections)
    }

    /// Returns the values of the explained rows from that many walks each, with any correction. Given a row
    /// and the number of its walk, `start` says where that starts.
    fn estimate(
        &self,
        walk_count: usize,
        start: impl Fn(usize, usize) -> usize + Sync,
        seed: u64,
    ) -> Result<Vec<f64>> {
        let explained_rows = self.game.explained_rows;
        let mut values = walks::mean_credits(self.game, 0..explained_rows, walk_count, &start, seed)?;
        if let Some(corrections) = &self.corrections {
            for (row, values_of_row) in values.chunks_mut(self.width).enumerate() {
                for walk in 0..walk_count {
                    let background_row = start(row, walk) - explained_rows;
                    let correction = &corrections[background_row * self.width..][..self.width];
                    add_weighted(values_of_row, correction, 1.0 / walk_count as f64);
                }
            }
        }
        Ok(values)
    }

    /// Estimates the variance of one walk from the differences within pairs of further walks.
    fn standard_errors(&self) -> Result<Vec<f64>> {
        let pair_count = error_pairs(self.walks_per_row);
        let mut squared_differences = vec![0.0; self.game.explained_rows * self.width];
        for pair in 0..pair_count {
            let first = self.walk_of_error_pair(pair, 0)?;
            let second = self.walk_of_error_pair(pair, 1)?;
            for (i, sum) in squared_differences.iter_mut().enumerate() {
                *sum += (first[i] - second[i]).powi(2);
            }
        }

        // So few pairs often miss the rare order that matters. Each sum is therefore moved half way to the
        // mean of its player's sums over all the rows.
        let pooled: Vec<f64> =
            (0..self.width).map(|column| mean_of_column(&squared_differences, column, self.width)).collect();
        // A squared difference is twice the variance of one walk, and a value is the mean of many walks.
        let divisor = (2 * pair_count * self.walks_per_row) as f64;
        let with_pooled = squared_differences.iter().zip(pooled.iter().cycle());
        Ok(with_pooled.map(|(sum, &pooled)| (sum.midpoint(pooled) / divisor).sqrt()).collect())
    }

    /// Returns the values from one walk to each row: the first or the second `side` of a pair.
    fn walk_of_error_pair(&self, pair: usize, side: usize) -> Result<Vec<f64>> {
        // In whole rounds every start is used equally often, so only the orders are a source of error, and
        // the two sides share their start. With less than a round, the choice of starts is a source too.
        let start_number = if self.corrections.is_some() { 2 * pair + side } else { 2 * pair };
        // These seeds count down from the top, because the rows' seeds count up from 0.
        let seed = random::branch(self.seed, u64::MAX - (2 * pair + side) as u64);
        self.estimate(1, |row, _walk| self.start(row, start_number), seed)
    }
}

fn add_weighted(sums: &mut [f64], values: &[f64], weight: f64) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += weight * value;
    }
}

/// Returns the mean of one column, in a list that has `width` values for each row. A row without a prediction
/// is left out, so that it does not rob the others of their standard errors.
fn mean_of_column(values: &[f64], column: usize, width: usize) -> f64 {
    let known = values.iter().skip(column).step_by(width).filter(|value| value.is_finite());
    let weight = 1.0 / known.clone().count() as f64;
    known.map(|value| weight * value).sum()
}
