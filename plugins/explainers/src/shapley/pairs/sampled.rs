//! This file estimates interaction values, and their standard errors, from random coalitions.
//!
//! A *draw* takes the next background row and a coalition. Each player joins that with the same chance, which
//! is itself drawn uniformly. That weighs the coalitions as the definition does, for every pair at once. The
//! draw's hybrids are those of the coalition, then of it with each player switched in or out, and then with
//! each pair switched.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, Random, RngExt};

use super::order::{all_pairs, pair_count};
use crate::shapley::game::{Attributions, Game, HYBRIDS_PER_CALL};

pub fn hybrids_per_draw(players: usize) -> usize {
    1 + players + pair_count(players)
}

/// Makes that many draws for each row. The standard error treats the background as drawn at random too, so it
/// errs on the high side.
pub fn values(game: &Game, draws_per_row: usize, seed: u64) -> Result<Attributions> {
    let pairs = all_pairs(game.players);
    let sums_by_row = game.host.map(game.explained_rows, |row| {
        game.host.progress(row, game.explained_rows, "pairs")?;
        sum_draws(game, &pairs, row, draws_per_row, random::branch(seed, row as u64))
    })?;
    let sums = sums_by_row.concat();

    let count = draws_per_row as f64;
    let means: Vec<f64> = sums.iter().map(|sums| sums.values / count).collect();
    let standard_errors: Vec<f64> = sums.iter().map(|sums| sums.standard_error_of_mean(count)).collect();
    Ok(Attributions {
        values: game.split_by_output(&means, pairs.len()),
        standard_errors: Some(game.split_by_output(&standard_errors, pairs.len())),
    })
}

/// These are sums over the draws, for one row, output and pair.
#[derive(Clone, Copy, Default)]
struct DrawSums {
    values: f64,
    squares: f64,
}

impl DrawSums {
    fn standard_error_of_mean(self, count: f64) -> f64 {
        let squared_deviations = (self.squares - self.values * self.values / count).max(0.0);
        (squared_deviations / (count * (count - 1.0))).sqrt()
    }
}

struct Draw {
    /// Both of these are rows of the pool.
    explained_row: usize,
    background_row: usize,
    /// For each player, this says whether it is in the coalition.
    is_member: Vec<bool>,
}

impl Draw {
    fn new(explained_row: usize, background_row: usize, players: usize, random: &mut Random) -> Self {
        let chance: f64 = random.random();
        let is_member = (0..players).map(|_| random.random::<f64>() < chance).collect();
        Self { explained_row, background_row, is_member }
    }

    /// Appends the draw's hybrids. For each player, `hybrids` lists the rows that its value is taken from.
    fn add_hybrids(&self, pairs: &[(usize, usize)], hybrids: &mut [Vec<usize>]) {
        self.add_hybrid(&[], hybrids);
        for player in 0..self.is_member.len() {
            self.add_hybrid(&[player], hybrids);
        }
        for &(i, j) in pairs {
            self.add_hybrid(&[i, j], hybrids);
        }
    }

    #[inline]
    fn add_hybrid(&self, switched_players: &[usize], hybrids: &mut [Vec<usize>]) {
        for (player, sources) in hybrids.iter_mut().enumerate() {
            let is_member = self.is_member[player] != switched_players.contains(&player);
            sources.push(if is_member { self.explained_row } else { self.background_row });
        }
    }

    /// Adds the draw's estimate for each pair to its sums, given the predictions of the draw's hybrids.
    fn add_estimates(&self, pairs: &[(usize, usize)], predictions: &[f64], sums: &mut [DrawSums]) {
        let unswitched = predictions[0];
        let (one_switched, both_switched) = predictions[1..].split_at(self.is_member.len());
        for ((sums, &(i, j)), both) in sums.iter_mut().zip(pairs).zip(both_switched) {
            // If one of the two is switched in and the other out, the difference has the opposite sign.
            let half = if self.is_member[i] == self.is_member[j] { 0.5 } else { -0.5 };
            let estimate = (both - one_switched[i] - one_switched[j] + unswitched) * half;
            sums.values += estimate;
            sums.squares += estimate * estimate;
        }
    }
}

/// Returns one row's sums: those of every pair for the first output, then for the next.
fn sum_draws(
    game: &Game,
    pairs: &[(usize, usize)],
    row: usize,
    draw_count: usize,
    seed: u64,
) -> Result<Vec<DrawSums>> {
    let mut random = random::seeded(seed);
    let mut sums = vec![DrawSums::default(); game.outputs() * pairs.len()];
    let hybrids_per_draw = hybrids_per_draw(game.players);
    let draws_per_call = HYBRIDS_PER_CALL.div_ceil(hybrids_per_draw);
    for first in (0..draw_count).step_by(draws_per_call) {
        let mut draws = Vec::new();
        let mut hybrids = vec![Vec::new(); game.players];
        for number in first..draw_count.min(first + draws_per_call) {
            // Each row's draws go on through the background from where those of the row before it stopped.
            let background_row = game.explained_rows + (row * draw_count + number) % game.background_rows;
            let draw = Draw::new(row, background_row, game.players, &mut random);
            draw.add_hybrids(pairs, &mut hybrids);
            draws.push(draw);
        }
        for (output, predictions) in (game.predict)(&hybrids)?.iter().enumerate() {
            let sums_of_output = &mut sums[output * pairs.len()..][..pairs.len()];
            for (draw, predictions) in draws.iter().zip(predictions.chunks(hybrids_per_draw)) {
                draw.add_estimates(pairs, predictions, sums_of_output);
            }
        }
    }
    Ok(sums)
}
