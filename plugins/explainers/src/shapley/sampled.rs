//! Shapley values estimated from random orders of the players.
//!
//! A *walk* turns a background row into the explained row one player at a time, and credits each player with
//! the change in the prediction. It does so in a random order and again in the reverse, which makes it exact
//! where no more than two players interact. A walk's credits add up to the difference of its two ends.

use std::ops::Range;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, SliceRandom};

use super::{BATCH, Game};

/// The hybrids in one walk.
fn length(game: &Game) -> usize {
    2 * game.players.saturating_sub(1)
}

/// For each row, the pairs of further walks whose differences give the standard error.
fn trials(walks: usize) -> usize {
    (walks / 4).min(8)
}

/// The hybrids that [`values`] predicts with that many walks for each row.
pub fn cost(game: &Game, walks: usize) -> u64 {
    let rows = game.rows + if walks < game.background { game.background } else { 0 };
    (rows as u64 * walks as u64 + (game.rows * 2 * trials(walks)) as u64) * length(game) as u64
}

/// The most walks for each row within the budget, if that allows any: whole rounds of the background, or less
/// than one round.
pub fn walks(game: &Game, budget: u64) -> Option<usize> {
    let rounds =
        budget.checked_div((game.rows * game.background * length(game)) as u64).unwrap_or(1) as usize;
    let whole = (1..=rounds).rev().map(|rounds| rounds * game.background);
    whole.chain((1..game.background).rev()).find(|&walks| cost(game, walks) <= budget)
}

/// The values and their standard errors, which are NaN with under four walks. `walks` is as [`walks`] gives it.
pub fn values(game: &Game, walks: usize, seed: u64) -> Result<[Vec<Matrix>; 2]> {
    let mut background: Vec<usize> = (game.rows..game.rows + game.background).collect();
    background.shuffle(&mut random::seeded(seed));
    let start = |row: usize, walk: usize| background[(row * walks + walk) % game.background];
    let (each, width) = ((walks * length(game)) as u64, game.width());
    let mut values = game.in_runs(0..game.rows, each, |rows| explain(game, rows, walks, start, seed))?;
    // With less than a round, a row meets only some background rows, so its values add up from their mean and not
    // from the base. To mend that, the background rows are explained too, all from the same starts, and each row
    // gains the amount by which its own starts differ from the whole. For an additive model that leaves no error.
    let (is_partial, mut own) = (walks < game.background && game.players > 0, Vec::new());
    if is_partial {
        let pool = game.rows..game.rows + game.background;
        own = game.in_runs(pool, each, |rows| explain(game, rows, walks, |_, i| background[i], seed))?;
        let mut whole = vec![0.0; width];
        own.chunks(width).for_each(|own| add(&mut whole, own, 1.0 / game.background as f64));
        own.chunks_mut(width).for_each(|own| add(own, &whole, -1.0));
    }
    let mend = |values: &mut [f64], start: &dyn Fn(usize, usize) -> usize, walks: usize| {
        for (row, values) in values.chunks_mut(width.max(1)).enumerate().filter(|_| is_partial) {
            (0..walks).for_each(|walk| {
                add(values, &own[(start(row, walk) - game.rows) * width..], 1.0 / walks as f64)
            });
        }
    };
    mend(&mut values, &start, walks);

    // Two walks differ by their orders alone where every start is used equally often, and else by their starts too.
    let mut squares = vec![0.0; values.len()];
    for trial in 0..trials(walks) {
        let walk = |side: usize| {
            let start = |row: usize, _| start(row, 2 * trial + side * usize::from(is_partial));
            let seed = random::branch(seed, !(2 * trial + side) as u64);
            let mut values =
                game.in_runs(0..game.rows, length(game) as u64, |rows| explain(game, rows, 1, start, seed))?;
            mend(&mut values, &start, 1);
            Ok::<_, Error>(values)
        };
        squares
            .iter_mut()
            .zip(walk(0)?.iter().zip(walk(1)?))
            .for_each(|(sum, (a, b))| *sum += (a - b).powi(2));
    }
    // So few trials often miss the rare order that matters, so each variance goes half way to its feature's mean.
    let mut pooled = vec![0.0; width];
    squares.chunks(width.max(1)).for_each(|own| add(&mut pooled, own, 1.0 / game.rows as f64));
    let error = |(own, all): (&f64, &f64)| (own.midpoint(*all) / (2 * trials(walks) * walks) as f64).sqrt();
    let errors = squares.iter().zip(pooled.iter().cycle()).map(error).collect();
    Ok([values, errors].map(|all: Vec<f64>| game.by_output(&all, game.players)))
}

fn add(sums: &mut [f64], values: &[f64], weight: f64) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
}

struct Walk {
    start: usize,
    end: usize,
    /// When each player changes, on the first of the two ways.
    turns: Vec<usize>,
}

/// The mean credits of each row's walks. `start` gives the pool's row for a row and the number of its walk.
fn explain(
    game: &Game,
    rows: Range<usize>,
    count: usize,
    start: impl Fn(usize, usize) -> usize,
    seed: u64,
) -> Result<Vec<f64>> {
    let (players, length, start) = (game.players, length(game), &start);
    let mut walks = rows.clone().flat_map(|end| {
        let mut random = random::seeded(random::branch(seed, end as u64));
        (0..count).map(move |walk| {
            let mut turns: Vec<usize> = (0..players).collect();
            turns.shuffle(&mut random);
            Walk { start: start(end, walk), end, turns }
        })
    });
    let mut values = vec![0.0; rows.len() * game.width()];
    let mut steps = Vec::new();
    loop {
        game.host.proceed()?;
        let batch: Vec<Walk> = walks.by_ref().take(BATCH.div_ceil(length.max(1))).collect();
        if batch.is_empty() {
            return Ok(values);
        }
        let hybrids: Vec<_> = (0..players).map(|player| sources(&batch, player, length)).collect();
        for (output, (predicted, pool)) in (game.predict)(&hybrids)?.iter().zip(game.predictions).enumerate()
        {
            for (i, Walk { start, end, turns }) in batch.iter().enumerate() {
                // The way back to the start, in the same order, meets the hybrids of the reverse order.
                let (out, back) = predicted[i * length..][..length].split_at(length / 2);
                steps.clear();
                steps.push(pool[*start] - pool[*end]);
                steps.extend(out.iter().zip(back).map(|(out, back)| out - back));
                steps.push(pool[*end] - pool[*start]);
                let values = &mut values[(end - rows.start) * game.width() + output * players..];
                for (value, &turn) in values.iter_mut().zip(turns) {
                    *value += (steps[turn + 1] - steps[turn]) / (2 * count) as f64;
                }
            }
        }
    }
}

fn sources(walks: &[Walk], player: usize, length: usize) -> Vec<usize> {
    let mut sources = Vec::with_capacity(walks.len() * length);
    for Walk { start, end, turns } in walks {
        for (from, to) in [(*start, *end), (*end, *start)] {
            sources.extend((0..length / 2).map(|step| if step < turns[player] { from } else { to }));
        }
    }
    sources
}
