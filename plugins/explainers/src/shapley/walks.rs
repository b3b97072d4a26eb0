//! A *walk* turns a background row into the explained row one player at a time, and credits each player with
//! the change in the prediction. The mean of those credits over many walks estimates the Shapley values.
//!
//! A walk takes the players in a random order, and again in the reverse order (Mitchell and others, 2022).
//! That makes it exact where no more than two players interact. Its credits add up to the difference between
//! the predictions at its two ends.

use std::ops::Range;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, SliceRandom};

use super::game::{Game, HYBRIDS_PER_CALL};

/// Returns the number of hybrids in one walk. The predictions at its two ends are known already.
pub fn hybrids_per_walk(game: &Game) -> usize {
    2 * game.players.saturating_sub(1)
}

struct Walk {
    /// Both ends are rows of the pool.
    start: usize,
    end: usize,
    /// For each player, this holds the step at which it changes, counted from 0.
    step_of_player: Vec<usize>,
}

/// Returns the mean credits of `walk_count` walks to each of these rows of the pool, in the order that
/// [`Game::split_by_output`] takes. Given a row and the number of its walk, `start` says where that starts.
pub fn mean_credits(
    game: &Game,
    rows: Range<usize>,
    walk_count: usize,
    start: impl Fn(usize, usize) -> usize + Sync,
    seed: u64,
) -> Result<Vec<f64>> {
    let hybrids_per_row = (walk_count * hybrids_per_walk(game)) as u64;
    game.explain_in_batches(rows, hybrids_per_row, |batch| {
        let walks = batch.clone().flat_map(|end| walks_to(end, walk_count, game.players, &start, seed));
        take_walks(game, batch, walk_count, walks)
    })
}

/// Each row has random numbers of its own, so its walks do not depend on the rows that share its batch.
fn walks_to(
    end: usize,
    walk_count: usize,
    players: usize,
    start: &impl Fn(usize, usize) -> usize,
    seed: u64,
) -> impl Iterator<Item = Walk> {
    let mut random = random::seeded(random::branch(seed, end as u64));
    (0..walk_count).map(move |walk| {
        let mut step_of_player: Vec<usize> = (0..players).collect();
        step_of_player.shuffle(&mut random);
        Walk { start: start(end, walk), end, step_of_player }
    })
}

/// Predicts the hybrids of the walks to these rows, and averages their credits.
fn take_walks(
    game: &Game,
    rows: Range<usize>,
    walk_count: usize,
    mut walks: impl Iterator<Item = Walk>,
) -> Result<Vec<f64>> {
    let length = hybrids_per_walk(game);
    let walks_per_call = HYBRIDS_PER_CALL.div_ceil(length.max(1));
    let mut credits = vec![0.0; rows.len() * game.outputs() * game.players];
    let mut differences = Vec::new();
    loop {
        game.host.proceed()?;
        let batch: Vec<Walk> = walks.by_ref().take(walks_per_call).collect();
        if batch.is_empty() {
            return Ok(credits);
        }
        let hybrids: Vec<Vec<usize>> =
            (0..game.players).map(|player| sources(&batch, player, length)).collect();
        for (output, predictions) in (game.predict)(&hybrids)?.iter().enumerate() {
            let pool = &game.predictions[output];
            for (i, walk) in batch.iter().enumerate() {
                // Going back to the start in the same order meets the hybrids of the reverse order. So each
                // step's two credits together are the change in the difference between the two ways.
                let (way_out, way_back) = predictions[i * length..][..length].split_at(length / 2);
                differences.clear();
                differences.push(pool[walk.start] - pool[walk.end]);
                differences.extend(way_out.iter().zip(way_back).map(|(out, back)| out - back));
                differences.push(pool[walk.end] - pool[walk.start]);

                let first_credit = ((walk.end - rows.start) * game.outputs() + output) * game.players;
                for (credit, &step) in credits[first_credit..].iter_mut().zip(&walk.step_of_player) {
                    *credit += (differences[step + 1] - differences[step]) / (2 * walk_count) as f64;
                }
            }
        }
    }
}

/// Returns the rows from which one player's value is taken, on the way out and back of each walk in turn.
fn sources(walks: &[Walk], player: usize, hybrids_per_walk: usize) -> Vec<usize> {
    let mut sources = Vec::with_capacity(walks.len() * hybrids_per_walk);
    for walk in walks {
        let changing_step = walk.step_of_player[player];
        for (from, to) in [(walk.start, walk.end), (walk.end, walk.start)] {
            sources
                .extend((0..hybrids_per_walk / 2).map(|step| if step < changing_step { from } else { to }));
        }
    }
    sources
}
