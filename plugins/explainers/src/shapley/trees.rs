//! This file computes the exact Shapley values of a sum of trees, leaf by leaf.
//!
//! A row *fails* a player at a leaf if it turns off the leaf's path at one of that player's splits. Take a
//! row that fails `b` players, and a background row that fails `a`. If both fail the same one, no hybrid of
//! them reaches the leaf. Otherwise a hybrid does so just when it takes those `a` players from the row and
//! those `b` from the background. So each of the `a` gains `(a - 1)! b! / (a + b)!` of the leaf's value, and
//! each of the `b` loses `a! (b - 1)! / (a + b)!` of it.
//!
//! That depends only on which players fail. So a leaf pairs the distinct patterns of failure, and not the
//! rows: the time grows with the rows plus the background, not with their product. A pattern has one bit for
//! each *slot*, which is a player's position on the path; see [`descent`](super::descent).

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::trees::{MOST_DEPTH, Tree};

use super::descent::{LeafVisitor, TreeGame};
use super::game::shapley_weight;
use super::patterns::PatternGroups;

/// Returns a value for each explained row and player.
pub fn values(game: &TreeGame) -> Result<Matrix> {
    let deepest_tree = game.ensemble.trees().iter().map(Tree::depth).max().unwrap_or(0);
    let most_slots = deepest_tree.min(game.players);
    let shares = table_of_shares(most_slots);
    game.descend(game.players, |rows| PlayerCredits::new(game, rows, most_slots, &shares))
}

/// These are shares of a leaf's value, for one row and one background row.
#[derive(Clone, Copy)]
struct LeafShares {
    /// Each player that the background row fails gains this.
    gain: f64,
    /// Each player that the explained row fails loses this.
    loss: f64,
}

/// Returns the shares by the number of players that the row fails, and then that the background row fails.
fn table_of_shares(most_slots: usize) -> Vec<Vec<LeafShares>> {
    let mut table = Vec::new();
    for b in 0..=most_slots {
        let mut of_row = Vec::new();
        for a in 0..=most_slots {
            let gain = if a == 0 { 0.0 } else { shapley_weight(a - 1, b) };
            let loss = if b == 0 { 0.0 } else { shapley_weight(b - 1, a) };
            of_row.push(LeafShares { gain, loss });
        }
        table.push(of_row);
    }
    table
}

/// These background rows have the same pattern at a leaf.
#[derive(Clone, Copy)]
struct BackgroundGroup {
    rows: f64,
    failed_slots: usize,
}

/// This adds up the credits of a block of rows. It keeps them by slot for as long as it can: unlike players,
/// slots are few and lie side by side, so that one row's credits are a short vector.
struct PlayerCredits<'a> {
    shares: &'a [Vec<LeafShares>],
    /// For each row, this holds `slots_per_row` credits that have not yet been handed to their players.
    slot_credits: Vec<f64>,
    slots_per_row: usize,
    /// For each player, this holds the credit of each row.
    player_credits: Vec<Vec<f64>>,

    // The remaining fields describe the current leaf. They are kept only to spare allocations.
    rows: PatternGroups,
    background: PatternGroups,
    background_groups: Vec<BackgroundGroup>,
    /// For each background group and slot, this holds the group's number of rows if it fails there, or else
    /// 0.
    failing_background_rows: Vec<f64>,
    /// These are the background groups that fail no slot which the current pattern fails.
    compatible_groups: Vec<usize>,
    /// For each pattern of the rows and each slot, this holds the credit from the leaf.
    pattern_credits: Vec<f64>,
}

impl<'a> PlayerCredits<'a> {
    fn new(game: &TreeGame, rows: usize, most_slots: usize, shares: &'a [Vec<LeafShares>]) -> Self {
        let slots_per_row = vector_length(most_slots);
        Self {
            shares,
            slot_credits: vec![0.0; rows * slots_per_row],
            slots_per_row,
            player_credits: vec![vec![0.0; rows]; game.players],
            rows: PatternGroups::new(rows),
            background: PatternGroups::new(game.background_rows()),
            background_groups: Vec::new(),
            failing_background_rows: Vec::new(),
            compatible_groups: vec![0; game.background_rows()],
            pattern_credits: Vec::new(),
        }
    }

    /// Shares out a leaf whose path has at most `SLOTS` players.
    fn credit_leaf<const SLOTS: usize>(&mut self, value: f64, failures: &[u64]) {
        let (of_rows, of_background) = failures.split_at(self.rows.group_of_row.len());
        self.rows.regroup::<SLOTS>(of_rows);
        self.group_background::<SLOTS>(of_background);
        self.credit_patterns::<SLOTS>(value);

        let (pattern_credits, _) = self.pattern_credits.as_chunks::<SLOTS>();
        let credits_by_row = self.slot_credits.chunks_exact_mut(self.slots_per_row);
        for (sums, &group) in credits_by_row.zip(&self.rows.group_of_row) {
            for (sum, credit) in sums[..SLOTS].iter_mut().zip(pattern_credits[group as usize]) {
                *sum += credit;
            }
        }
    }

    fn group_background<const SLOTS: usize>(&mut self, failures: &[u64]) {
        self.background.regroup::<SLOTS>(failures);
        let patterns = &self.background.distinct;
        let empty_group =
            |pattern: &u64| BackgroundGroup { rows: 0.0, failed_slots: pattern.count_ones() as usize };
        self.background_groups.clear();
        self.background_groups.extend(patterns.iter().map(empty_group));
        for &group in &self.background.group_of_row {
            self.background_groups[group as usize].rows += 1.0;
        }
        self.failing_background_rows.clear();
        for (&pattern, group) in patterns.iter().zip(&self.background_groups) {
            self.failing_background_rows
                .extend(bits_as_numbers::<SLOTS>(pattern).map(|fails| fails * group.rows));
        }
    }

    /// Fills in `pattern_credits`, by pairing each pattern of the rows with each group of the background.
    #[inline]
    fn credit_patterns<const SLOTS: usize>(&mut self, value: f64) {
        let (failing_rows, _) = self.failing_background_rows.as_chunks::<SLOTS>();
        let compatible_groups = self.compatible_groups.as_mut_slice();
        self.pattern_credits.clear();
        for &pattern in &self.rows.distinct {
            // To spare a branch, every group is written, and the next overwrites it unless it is compatible.
            let mut compatible_count = 0;
            for (group, background_pattern) in self.background.distinct.iter().enumerate() {
                compatible_groups[compatible_count] = group;
                compatible_count += usize::from(pattern & background_pattern == 0);
            }

            let shares_by_failures = &self.shares[pattern.count_ones() as usize];
            let mut gains = [0.0; SLOTS];
            let mut loss = 0.0;
            for &group in &compatible_groups[..compatible_count] {
                let BackgroundGroup { rows, failed_slots } = self.background_groups[group];
                let shares = shares_by_failures[failed_slots];
                for (gain, rows_failing_slot) in gains.iter_mut().zip(&failing_rows[group]) {
                    *gain += shares.gain * rows_failing_slot;
                }
                loss += shares.loss * rows;
            }
            let fails = bits_as_numbers::<SLOTS>(pattern);
            let credits: [f64; SLOTS] =
                std::array::from_fn(|slot| value * (gains[slot] - loss * fails[slot]));
            self.pattern_credits.extend(credits);
        }
    }
}

impl LeafVisitor for PlayerCredits<'_> {
    fn visit_leaf(&mut self, value: f64, failures: &[u64], path: &[usize]) {
        match vector_length(path.len()) {
            4 => self.credit_leaf::<4>(value, failures),
            6 => self.credit_leaf::<6>(value, failures),
            8 => self.credit_leaf::<8>(value, failures),
            12 => self.credit_leaf::<12>(value, failures),
            24 => self.credit_leaf::<24>(value, failures),
            _ => self.credit_leaf::<MOST_DEPTH>(value, failures),
        }
    }

    /// Hands the slot's credits to its player, and leaves zeros for the next.
    fn release_slot(&mut self, slot: usize, player: usize) {
        let credits_by_row = self.slot_credits.chunks_exact_mut(self.slots_per_row);
        for (sum, credits) in self.player_credits[player].iter_mut().zip(credits_by_row) {
            *sum += std::mem::take(&mut credits[slot]);
        }
    }

    fn into_sums(self) -> Vec<Vec<f64>> {
        self.player_credits
    }
}

/// Rounds a number of slots up to one of the few lengths for which `credit_leaf` is compiled. Loops of a
/// fixed length are unrolled.
fn vector_length(slots: usize) -> usize {
    [4, 6, 8, 12, 24].into_iter().find(|&length| length >= slots).unwrap_or(MOST_DEPTH)
}

/// Returns the lowest bits of a pattern as zeros and ones. It looks them up two at a time, which is quicker
/// than converting each.
#[inline]
fn bits_as_numbers<const BITS: usize>(pattern: u64) -> [f64; BITS] {
    const TWO_BITS: [[f64; 2]; 4] = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]];
    std::array::from_fn(|bit| {
        let even_bit = bit - bit % 2;
        TWO_BITS[((pattern >> even_bit) & 0b11) as usize][bit % 2]
    })
}
