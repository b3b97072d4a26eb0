//! Exact Shapley values of a sum of trees, leaf by leaf.
//!
//! A row *fails* a player at a leaf if it turns off the leaf's path at one of that player's splits. Take a
//! row that fails `b` players, and a background row that fails `a`. If both fail the same one, no hybrid of
//! them reaches the leaf. Otherwise a hybrid does so just when it takes those `a` players from the row and
//! those `b` from the background. So each of the `a` gains `(a - 1)! b! / (a + b)!` of the leaf's value, and
//! each of the `b` loses `a! (b - 1)! / (a + b)!` of it.
//!
//! That depends only on which players fail. So a leaf pairs the distinct patterns of failure, and not the
//! rows: the time grows with the rows plus the background, not with their product.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::trees::{Ensemble, MOST_DEPTH, Node, Tree};

use super::chance;
use super::patterns::Patterns;

/// The rows that are explained together. More of them share more patterns, but leave the cache.
const BLOCK: usize = 2048;
/// The trees are summed in this many parts, however many threads there are.
const PARTS: usize = 16;

/// The first `rows` of `pool` are explained, and the others are the background. `owners` has each column's
/// player.
pub fn values(
    ensemble: &Ensemble,
    pool: &Matrix,
    rows: usize,
    owners: &[usize],
    players: usize,
    host: Host,
) -> Result<Matrix> {
    let longest = ensemble.trees().iter().map(Tree::depth).max().unwrap_or(0).min(players);
    let (shares, background) = (Shares::new(longest), pool.rows() - rows);
    descend(ensemble, pool, (rows, players), owners, host, |rows| {
        Leaves::new(rows, background, longest, players, &shares)
    })
}

/// Shares out the leaves that a block of rows and the background reach.
pub trait Credit {
    /// `failures` has the rows and then the background, with a bit for each player on the `path`.
    fn leaf(&mut self, value: f64, failures: &[u64], path: &[usize]);

    /// The last player on the path leaves it.
    fn leave(&mut self, _slot: usize, _player: usize) {}

    /// By column and then by row, summed over the background.
    fn values(self) -> Vec<Vec<f64>>;
}

/// Takes the pool down every tree, and returns `width` values for each of its first `rows`.
pub fn descend<C: Credit>(
    ensemble: &Ensemble,
    pool: &Matrix,
    (rows, width): (usize, usize),
    owners: &[usize],
    host: Host,
    credit: impl Fn(usize) -> C + Sync,
) -> Result<Matrix> {
    let background = pool.rows() - rows;
    let parts: Vec<&[Tree]> =
        ensemble.trees().chunks(ensemble.trees().len().div_ceil(PARTS).max(1)).collect();
    let mut values = Matrix::new(rows, width, vec![0.0; rows * width]);
    for first in (0..rows).step_by(BLOCK) {
        let block = first..rows.min(first + BLOCK);
        let column = |c: usize| block.clone().chain(rows..pool.rows()).map(|row| pool.row(row)[c]).collect();
        let columns: Vec<Vec<f64>> = (0..pool.columns()).map(column).collect();
        let part = |i: usize| {
            host.progress(first / BLOCK * parts.len() + i, rows.div_ceil(BLOCK) * parts.len(), "explaining")?;
            let mut descent = Descent {
                columns: &columns,
                owners,
                path: Vec::new(),
                failures: vec![vec![0; block.len() + background]],
                leaves: credit(block.len()),
            };
            for tree in parts[i] {
                host.proceed()?;
                descent.visit(tree, 0, 0);
            }
            Ok(descent.leaves.values())
        };
        for part in host.map(parts.len(), part)? {
            for (i, row) in block.clone().enumerate() {
                values
                    .row_mut(row)
                    .iter_mut()
                    .zip(&part)
                    .for_each(|(sum, of)| *sum += of[i] / background as f64);
            }
        }
    }
    Ok(values)
}

/// By `b` and then by `a`, the share of a leaf that each of the `a` gains, and that each of the `b` loses.
struct Shares(Vec<Vec<(f64, f64)>>);

impl Shares {
    fn new(most: usize) -> Self {
        let share = |own: usize, other| own.checked_sub(1).map_or(0.0, |rest| chance(rest, other));
        Self((0..=most).map(|b| (0..=most).map(|a| (share(a, b), share(b, a))).collect()).collect())
    }
}

/// Takes every row down every branch of a tree, noting which players it fails.
struct Descent<'a, C> {
    /// The numbers of the rows, followed by those of the background.
    columns: &'a [Vec<f64>],
    owners: &'a [usize],
    /// The players on the way to this node, each once. A player's position here is its *slot*.
    path: Vec<usize>,
    /// For each depth on the way, and each row, a bit for each slot that it fails.
    failures: Vec<Vec<u64>>,
    leaves: C,
}

impl<C: Credit> Descent<'_, C> {
    fn visit(&mut self, tree: &Tree, node: usize, depth: usize) {
        let (column, threshold, left) = match tree.node(node) {
            Node::Leaf(value) => return self.leaves.leaf(value, &self.failures[depth], &self.path),
            Node::Split { column, threshold, left } => (column, threshold, left),
        };
        let player = self.owners[column];
        let known = self.path.iter().position(|&other| other == player);
        let slot = known.unwrap_or(self.path.len());
        if known.is_none() {
            self.path.push(player);
        }
        if self.failures.len() == depth + 1 {
            self.failures.push(self.failures[0].clone());
        }
        for side in 0..2 {
            let (above, below) = self.failures.split_at_mut(depth + 1);
            let (bit, flip) = (1 << slot, (side as u64) << slot);
            for ((below, above), &number) in below[0].iter_mut().zip(&above[depth]).zip(&self.columns[column])
            {
                *below = above | ((u64::from(number > threshold).wrapping_neg() & bit) ^ flip);
            }
            self.visit(tree, left + side, depth + 1);
        }
        if known.is_none() {
            self.path.pop();
            self.leaves.leave(slot, player);
        }
    }
}

/// Shares out the values of leaves among the slots. Unlike players, slots are few and side by side, so one
/// row's credits are a short vector.
struct Leaves<'a> {
    shares: &'a Shares,
    rows: Patterns,
    background: Patterns,
    /// For each background pattern: its rows, and the number of slots that it fails.
    counts: Vec<(f64, usize)>,
    /// For each background pattern and slot: its rows if it fails there, and else 0.
    failing: Vec<f64>,
    matches: Vec<usize>,
    /// For each pattern of the rows and each slot, the credit from this leaf.
    credits: Vec<f64>,
    /// For each row, `stride` slots of credit that have not been collected.
    pending: Vec<f64>,
    stride: usize,
    /// By player and then by row.
    values: Vec<Vec<f64>>,
}

impl<'a> Leaves<'a> {
    fn new(rows: usize, background: usize, slots: usize, players: usize, shares: &'a Shares) -> Self {
        let stride = width(slots);
        Self {
            shares,
            rows: Patterns::new(rows),
            background: Patterns::new(background),
            counts: Vec::new(),
            failing: Vec::new(),
            matches: vec![0; background],
            credits: Vec::new(),
            pending: vec![0.0; rows * stride],
            stride,
            values: vec![vec![0.0; rows]; players],
        }
    }

    fn credit_slots<const N: usize>(&mut self, value: f64, failures: &[u64]) {
        let (rows, background) = failures.split_at(self.rows.of_row.len());
        self.rows.group::<N>(rows);
        self.count_background::<N>(background);
        let (failing, matches) = (self.failing.as_chunks::<N>().0, self.matches.as_mut_slice());
        self.credits.clear();
        for &pattern in &self.rows.distinct {
            let mut count = 0;
            for (i, other) in self.background.distinct.iter().enumerate() {
                matches[count] = i;
                count += usize::from(pattern & other == 0);
            }
            let shares = &self.shares.0[pattern.count_ones() as usize];
            let (mut gains, mut loss) = ([0.0; N], 0.0);
            for &i in &matches[..count] {
                let (rows, failed) = self.counts[i];
                let (gained, lost) = shares[failed];
                gains.iter_mut().zip(&failing[i]).for_each(|(gain, rows)| *gain += gained * rows);
                loss += lost * rows;
            }
            let fails = indicators::<N>(pattern);
            self.credits
                .extend(std::array::from_fn::<_, N, _>(|slot| value * (gains[slot] - loss * fails[slot])));
        }
        let credits = self.credits.as_chunks::<N>().0;
        for (pending, &pattern) in self.pending.chunks_exact_mut(self.stride).zip(&self.rows.of_row) {
            let credits = credits[pattern as usize];
            pending[..N].iter_mut().zip(credits).for_each(|(pending, credit)| *pending += credit);
        }
    }

    fn count_background<const N: usize>(&mut self, failures: &[u64]) {
        self.background.group::<N>(failures);
        self.counts.clear();
        self.counts
            .extend(self.background.distinct.iter().map(|pattern| (0.0, pattern.count_ones() as usize)));
        self.background.of_row.iter().for_each(|&pattern| self.counts[pattern as usize].0 += 1.0);
        self.failing.clear();
        for (&pattern, (rows, _)) in self.background.distinct.iter().zip(&self.counts) {
            self.failing.extend(indicators::<N>(pattern).map(|fails| fails * rows));
        }
    }
}

impl Credit for Leaves<'_> {
    fn leaf(&mut self, value: f64, failures: &[u64], path: &[usize]) {
        match width(path.len()) {
            4 => self.credit_slots::<4>(value, failures),
            6 => self.credit_slots::<6>(value, failures),
            8 => self.credit_slots::<8>(value, failures),
            12 => self.credit_slots::<12>(value, failures),
            24 => self.credit_slots::<24>(value, failures),
            _ => self.credit_slots::<MOST_DEPTH>(value, failures),
        }
    }

    /// Hands a slot's credits to its player, so that another may take the slot.
    fn leave(&mut self, slot: usize, player: usize) {
        for (value, pending) in self.values[player].iter_mut().zip(self.pending.chunks_exact_mut(self.stride))
        {
            *value += std::mem::take(&mut pending[slot]);
        }
    }

    fn values(self) -> Vec<Vec<f64>> {
        self.values
    }
}

/// The length of vector that holds that many slots. Loops of a few fixed lengths unroll.
fn width(slots: usize) -> usize {
    [4, 6, 8, 12, 24].into_iter().find(|&width| width >= slots).unwrap_or(MOST_DEPTH)
}

/// The lowest bits as zeros and ones, two at a time.
#[inline]
fn indicators<const N: usize>(pattern: u64) -> [f64; N] {
    const PAIRS: [[f64; 2]; 4] = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]];
    std::array::from_fn(|slot| PAIRS[(pattern >> (slot & !1) & 3) as usize][slot & 1])
}
