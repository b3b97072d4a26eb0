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
    let each = cost(game).unwrap_or(0) / game.rows.max(1) as u64;
    Ok(game.by_output(&game.in_runs(0..game.rows, each, |rows| explain(game, rows))?))
}

fn explain(game: &Game, rows: Range<usize>) -> Result<Vec<f64>> {
    let (players, bases) = (game.players, game.bases());
    let chances: Vec<f64> = (0..players).map(|before| chance(before, players - 1 - before)).collect();
    // Worths are measured from the base, so the empty coalition has none. The full one is shared equally.
    let mut values = Vec::with_capacity(rows.len() * game.width());
    for row in rows.clone() {
        for (pool, base) in game.predictions.iter().zip(&bases) {
            values.extend(std::iter::repeat_n((pool[row] - base) / players as f64, players));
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
                let size = members.count_ones() as usize;
                let values = &mut values[(row - rows.start) * game.width() + output * players..][..players];
                for (player, value) in values.iter_mut().enumerate() {
                    *value +=
                        worth * if members >> player & 1 == 1 { chances[size - 1] } else { -chances[size] };
                }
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
