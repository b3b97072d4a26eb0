//! Shapley interaction values: what two players do together, beyond what each does alone.
//!
//! Of `n` players, a pair gets half the sum, over every set `S` without either, of
//! `|S|! (n - |S| - 2)! / (n - 1)! (v(S + i + j) - v(S + i) - v(S + j) + v(S))`. The pair in the other order gets the
//! other half. Each way gives, for each output, a matrix with a column for each pair, in the order of [`pairs`].

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, RngExt};
use pozzolan_sdk::trees::Ensemble;

use super::patterns::Patterns;
use super::trees::{self, Credit};
use super::{Game, chance, exact};

/// Every pair once.
pub fn pairs(players: usize) -> Vec<(usize, usize)> {
    (0..players).flat_map(|j| (0..j).map(move |i| (i, j))).collect()
}

pub fn position(a: usize, b: usize) -> usize {
    a.max(b) * (a.max(b) - 1) / 2 + a.min(b)
}

/// By trying every set. It costs what [`exact::cost`] says.
pub fn exact(game: &Game) -> Result<Vec<Matrix>> {
    let (pairs, others) = (pairs(game.players), game.players.saturating_sub(2));
    let halves: Vec<f64> = (0..=others).map(|before| chance(before, others - before) / 2.0).collect();
    exact::share_out(game, pairs.len(), |members, worth, values| {
        for (value, (i, j)) in values.iter_mut().zip(&pairs) {
            let inside = ((members >> i & 1) + (members >> j & 1)) as usize;
            *value +=
                worth * halves[members.count_ones() as usize - inside] * if inside == 1 { -1.0 } else { 1.0 };
        }
    })
}

/// The hybrids in one draw of [`sampled`].
pub fn draw_cost(players: usize) -> usize {
    1 + players + players * players.saturating_sub(1) / 2
}

/// Estimates and their standard errors, from that many draws for each row.
///
/// A draw takes the next background row, and each player from the explained row with one chance that is itself
/// uniform. That weighs the sets as the definition does, for every pair at once. The error treats the background as
/// drawn at random too, so it errs on the high side.
pub fn sampled(game: &Game, draws: usize, seed: u64) -> Result<[Vec<Matrix>; 2]> {
    let (players, pairs) = (game.players, pairs(game.players));
    let explain = |row: usize| {
        game.host.progress(row, game.rows, "pairs")?;
        let mut random = random::seeded(random::branch(seed, row as u64));
        let mut sums = vec![[0.0; 2]; game.predictions.len() * pairs.len()];
        let all: Vec<usize> = (0..draws).collect();
        for batch in all.chunks(super::BATCH.div_ceil(draw_cost(players))) {
            let (mut hybrids, mut sets) = (vec![Vec::new(); players], Vec::new());
            for draw in batch {
                let (other, share) =
                    (game.rows + (row * draws + draw) % game.background, random.random::<f64>());
                let members: Vec<bool> = (0..players).map(|_| random.random::<f64>() < share).collect();
                let flipped = [(players, players)]
                    .into_iter()
                    .chain((0..players).map(|i| (i, i)))
                    .chain(pairs.iter().copied());
                for (i, j) in flipped {
                    for (player, sources) in hybrids.iter_mut().enumerate() {
                        sources.push(if members[player] != (player == i || player == j) {
                            row
                        } else {
                            other
                        });
                    }
                }
                sets.push(members);
            }
            for (predicted, sums) in (game.predict)(&hybrids)?.iter().zip(sums.chunks_mut(pairs.len().max(1)))
            {
                for (own, members) in predicted.chunks(draw_cost(players)).zip(&sets) {
                    for ((sum, &(i, j)), both) in sums.iter_mut().zip(&pairs).zip(&own[1 + players..]) {
                        let half = (both - own[1 + i] - own[1 + j] + own[0])
                            * if members[i] == members[j] { 0.5 } else { -0.5 };
                        *sum = [sum[0] + half, sum[1] + half * half];
                    }
                }
            }
        }
        Ok(sums)
    };
    let (sums, n) = (game.host.map(game.rows, explain)?.concat(), draws as f64);
    let error = |[sum, squares]: &[f64; 2]| ((squares - sum * sum / n).max(0.0) / (n * (n - 1.0))).sqrt();
    let all = [sums.iter().map(|sum| sum[0] / n).collect::<Vec<_>>(), sums.iter().map(error).collect()];
    Ok(all.map(|values| game.by_output(&values, pairs.len())))
}

/// Exactly, from trees. The arguments are those of [`trees::values`].
pub fn of_trees(
    ensemble: &Ensemble,
    pool: &Matrix,
    rows: usize,
    owners: &[usize],
    players: usize,
    host: Host,
) -> Result<Matrix> {
    let (width, background) = (pairs(players).len(), pool.rows() - rows);
    let halves: Vec<Vec<f64>> = (0..=pozzolan_sdk::trees::MOST_DEPTH)
        .map(|before| {
            (0..=pozzolan_sdk::trees::MOST_DEPTH).map(|after| chance(before, after) / 2.0).collect()
        })
        .collect();
    trees::descend(ensemble, pool, (rows, width), owners, host, |rows| Leaves {
        halves: &halves,
        rows: Patterns::new(rows),
        background: Patterns::new(background),
        values: vec![vec![0.0; rows]; width],
    })
}

/// With `a` players that a hybrid must take from the row and `b` that it must not, two of the `a` gain
/// `(a - 2)! b! / (a + b - 1)!` of a leaf, two of the `b` likewise, and one of each lose
/// `(a - 1)! (b - 1)! / (a + b - 1)!`.
struct Leaves<'a> {
    halves: &'a [Vec<f64>],
    rows: Patterns,
    background: Patterns,
    /// By pair and then by row.
    values: Vec<Vec<f64>>,
}

impl Credit for Leaves<'_> {
    fn leaf(&mut self, value: f64, failures: &[u64], path: &[usize]) {
        let (rows, background) = failures.split_at(self.rows.of_row.len());
        self.rows.group::<64>(rows);
        self.background.group::<64>(background);
        let mut counts = vec![0.0; self.background.distinct.len()];
        self.background.of_row.iter().for_each(|&pattern| counts[pattern as usize] += value);
        let (slots, patterns) = (pairs(path.len()), self.rows.distinct.len());
        let mut credits = vec![0.0; slots.len() * patterns];
        for (own, &left) in self.rows.distinct.iter().enumerate() {
            for (&taken, weight) in
                self.background.distinct.iter().zip(&counts).filter(|(taken, _)| **taken & left == 0)
            {
                let (a, b) = (taken.count_ones() as usize, left.count_ones() as usize);
                let members = || (0..path.len()).filter(|slot| (taken | left) >> slot & 1 == 1);
                for (i, j) in
                    members().flat_map(|j| members().take_while(move |&i| i < j).map(move |i| (i, j)))
                {
                    let inside = ((taken >> i & 1) + (taken >> j & 1)) as usize;
                    let half = self.halves[a - inside][b + inside - 2];
                    credits[position(i, j) * patterns + own] +=
                        weight * if inside == 1 { -half } else { half };
                }
            }
        }
        for ((i, j), credits) in slots.into_iter().zip(credits.chunks(patterns.max(1))) {
            let values = self.values[position(path[i], path[j])].iter_mut();
            values.zip(&self.rows.of_row).for_each(|(value, &pattern)| *value += credits[pattern as usize]);
        }
    }

    fn values(self) -> Vec<Vec<f64>> {
        self.values
    }
}
