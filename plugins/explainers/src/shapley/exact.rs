//! This file computes Shapley values by their definition: it finds the worth of every coalition, against
//! every background row. That works for any model, but the cost doubles with each player.
//!
//! A coalition is a number with one bit for each of its members.

use std::ops::Range;

use pozzolan_sdk::prelude::*;

use super::game::{Attributions, Game, HYBRIDS_PER_CALL, has_member, shapley_weight};

/// Returns the number of hybrids that [`values`] predicts, or `None` if they are too many to count.
pub fn cost(game: &Game) -> Option<u64> {
    let coalitions = 1u64.checked_shl(game.players.try_into().ok()?)?;
    // The worths of the empty and the full coalition are known from the predictions of the pool.
    let unknown_worths = coalitions.saturating_sub(2);
    unknown_worths.checked_mul(game.background_rows as u64)?.checked_mul(game.explained_rows as u64)
}

/// The game must be small enough to have a [`cost`].
pub fn values(game: &Game) -> Result<Attributions> {
    let players = game.players;
    let weights: Vec<f64> = (0..players).map(|before| shapley_weight(before, players - 1 - before)).collect();
    // A player's value is a weighted sum of `v(S + player) - v(S)`. So each coalition counts for its members
    // as the first of those two, and for the others as the second.
    sum_over_coalitions(game, players, |coalition, worth, values| {
        let size = coalition.count_ones() as usize;
        for (player, value) in values.iter_mut().enumerate() {
            let weight = if has_member(coalition, player) { weights[size - 1] } else { -weights[size] };
            *value += worth * weight;
        }
    })
}

/// Computes `width` values for each row and output, which start at zero. For each coalition, `credit` is
/// given that coalition, its worth and those values, and adds to them.
///
/// Worths are measured from the base. The empty coalition therefore has none, and is left out.
pub fn sum_over_coalitions(
    game: &Game,
    width: usize,
    credit: impl Fn(u64, f64, &mut [f64]) + Sync,
) -> Result<Attributions> {
    let hybrids_per_row = cost(game).unwrap_or(0) / game.explained_rows.max(1) as u64;
    let explain = |rows: Range<usize>| sum_for_rows(game, rows, width, &credit);
    let values = game.explain_in_batches(0..game.explained_rows, hybrids_per_row, explain)?;
    Ok(Attributions::exact(game.split_by_output(&values, width)))
}

/// This coalition takes its members' values from this row.
struct RowCoalition {
    row: usize,
    coalition: u64,
}

/// Returns the values of some rows, in the order that [`Game::split_by_output`] takes.
fn sum_for_rows(
    game: &Game,
    rows: Range<usize>,
    width: usize,
    credit: &impl Fn(u64, f64, &mut [f64]),
) -> Result<Vec<f64>> {
    let bases = game.bases();
    let mut values = vec![0.0; rows.len() * game.outputs() * width];
    let start_of = |row: usize, output: usize| ((row - rows.start) * game.outputs() + output) * width;

    // Every hybrid of the full coalition is the row itself.
    let full_coalition: u64 = (1 << game.players) - 1;
    for row in rows.clone() {
        for (output, pool) in game.predictions.iter().enumerate() {
            credit(full_coalition, pool[row] - bases[output], &mut values[start_of(row, output)..][..width]);
        }
    }

    let coalitions_of =
        |row: usize| (1..full_coalition).map(move |coalition| RowCoalition { row, coalition });
    let mut remaining = rows.clone().flat_map(coalitions_of);
    let coalitions_per_call = HYBRIDS_PER_CALL.div_ceil(game.background_rows);
    loop {
        game.host.proceed()?;
        let batch: Vec<RowCoalition> = remaining.by_ref().take(coalitions_per_call).collect();
        if batch.is_empty() {
            return Ok(values);
        }
        let hybrids: Vec<Vec<usize>> =
            (0..game.players).map(|player| sources(game, &batch, player)).collect();
        for (output, predictions) in (game.predict)(&hybrids)?.iter().enumerate() {
            let by_coalition = predictions.chunks(game.background_rows);
            for (&RowCoalition { row, coalition }, predictions) in batch.iter().zip(by_coalition) {
                let worth = predictions.iter().sum::<f64>() / game.background_rows as f64 - bases[output];
                credit(coalition, worth, &mut values[start_of(row, output)..][..width]);
            }
        }
    }
}

/// Returns the rows from which one player's value is taken, in the hybrids of each coalition in turn.
fn sources(game: &Game, batch: &[RowCoalition], player: usize) -> Vec<usize> {
    let mut sources = Vec::with_capacity(batch.len() * game.background_rows);
    for &RowCoalition { row, coalition } in batch {
        if has_member(coalition, player) {
            sources.extend(std::iter::repeat_n(row, game.background_rows));
        } else {
            sources.extend(game.background());
        }
    }
    sources
}
