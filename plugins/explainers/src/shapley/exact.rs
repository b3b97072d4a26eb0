//! Shapley values by their definition: every coalition of players, against every background row.

use std::ops::Range;

use pozzolan_sdk::prelude::*;

use super::{BATCH, Game, chance};

/// The hybrids that [`values`] predicts, where they can be counted. Those of no and of all players are known.
pub fn cost(game: &Game) -> Option<u64> {
    let coalitions = 1u64.checked_shl(game.players.try_into().ok()?)?.saturating_sub(2);
    coalitions.checked_mul(game.background as u64)?.checked_mul(game.rows as u64)
}

/// The game's [`cost`] must be known.
pub fn values(game: &Game) -> Result<Vec<Matrix>> {
    let players = game.players;
    let chances: Vec<f64> = (0..players).map(|before| chance(before, players - 1 - before)).collect();
    share_out(game, players, |members, worth, values| {
        let size = members.count_ones() as usize;
        for (player, value) in values.iter_mut().enumerate() {
            *value += worth * if members >> player & 1 == 1 { chances[size - 1] } else { -chances[size] };
        }
    })
}

/// Lets `credit` add to a row's `width` values for each coalition, given its members as bits and its worth.
pub fn share_out(
    game: &Game,
    width: usize,
    credit: impl Fn(u64, f64, &mut [f64]) + Sync,
) -> Result<Vec<Matrix>> {
    let each = cost(game).unwrap_or(0) / game.rows.max(1) as u64;
    Ok(game.by_output(&game.in_runs(0..game.rows, each, |rows| explain(game, rows, width, &credit))?, width))
}

fn explain(
    game: &Game,
    rows: Range<usize>,
    width: usize,
    credit: &impl Fn(u64, f64, &mut [f64]),
) -> Result<Vec<f64>> {
    let (players, bases) = (game.players, game.bases());
    let place = |row: usize, output: usize| ((row - rows.start) * bases.len() + output) * width;
    // Worths are measured from the base, so the empty coalition has none, and that of the full one is known.
    let mut values = vec![0.0; place(rows.end, 0)];
    for row in rows.clone() {
        for (output, pool) in game.predictions.iter().enumerate() {
            credit((1 << players) - 1, pool[row] - bases[output], &mut values[place(row, output)..][..width]);
        }
    }
    let mut coalitions =
        rows.clone().flat_map(|row| (1..(1u64 << players) - 1).map(move |members| (row, members)));
    loop {
        game.host.proceed()?;
        let batch: Vec<(usize, u64)> = coalitions.by_ref().take(BATCH.div_ceil(game.background)).collect();
        if batch.is_empty() {
            return Ok(values);
        }
        let hybrids: Vec<_> = (0..players).map(|player| sources(game, &batch, player)).collect();
        for (output, predicted) in (game.predict)(&hybrids)?.iter().enumerate() {
            for (&(row, members), predicted) in batch.iter().zip(predicted.chunks(game.background)) {
                let worth = predicted.iter().sum::<f64>() / game.background as f64 - bases[output];
                credit(members, worth, &mut values[place(row, output)..][..width]);
            }
        }
    }
}

fn sources(game: &Game, coalitions: &[(usize, u64)], player: usize) -> Vec<usize> {
    let mut sources = Vec::with_capacity(coalitions.len() * game.background);
    for &(row, members) in coalitions {
        match members >> player & 1 {
            1 => sources.extend(std::iter::repeat_n(row, game.background)),
            _ => sources.extend(game.rows..game.rows + game.background),
        }
    }
    sources
}
