//! This file computes the exact interaction values of a sum of trees, leaf by leaf.
//!
//! To reach a leaf, a hybrid must take from the explained row the `a` players at whose splits the background
//! row turns off the leaf's path. It must take from the background the `b` players at which the explained row
//! does. Two of the `a` then gain `(a - 2)! b! / (a + b - 1)!` of the leaf's value, and two of the `b`
//! likewise. A pair with one of each loses `(a - 1)! (b - 1)! / (a + b - 1)!` of it.
//!
//! [`descent`](crate::shapley::descent) finds those players, as a pattern with a bit for each *slot* of the
//! path.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::trees::MOST_DEPTH;

use super::order::{all_pairs, pair_count, pair_position};
use crate::shapley::descent::{LeafVisitor, TreeGame};
use crate::shapley::game::{has_member, shapley_weight};
use crate::shapley::patterns::PatternGroups;

/// Returns a value for each explained row and pair of players.
pub fn values(game: &TreeGame) -> Result<Matrix> {
    let mut half_weights = Vec::new();
    for before in 0..=MOST_DEPTH {
        half_weights.push((0..=MOST_DEPTH).map(|after| shapley_weight(before, after) / 2.0).collect());
    }
    let width = pair_count(game.players);
    game.descend(width, |rows| PairCredits {
        half_weights: &half_weights,
        rows: PatternGroups::new(rows),
        background: PatternGroups::new(game.background_rows()),
        sums: vec![vec![0.0; rows]; width],
    })
}

/// This adds up the credits of a block of rows.
struct PairCredits<'a> {
    /// This holds half of [`shapley_weight`], by its two arguments.
    half_weights: &'a [Vec<f64>],
    rows: PatternGroups,
    background: PatternGroups,
    /// For each pair of players, this holds the credit of each row.
    sums: Vec<Vec<f64>>,
}

impl PairCredits<'_> {
    /// Returns a leaf's credits: for each pair of slots, one for each pattern of the rows.
    fn credits_of_patterns(&self, value: f64, slots: usize) -> Vec<f64> {
        // A group of background rows stands for the leaf's value once for each of them.
        let mut group_values = vec![0.0; self.background.distinct.len()];
        for &group in &self.background.group_of_row {
            group_values[group as usize] += value;
        }
        let pattern_count = self.rows.distinct.len();
        let mut credits = vec![0.0; pair_count(slots) * pattern_count];
        for (pattern, &from_background) in self.rows.distinct.iter().enumerate() {
            for (&from_row, group_value) in self.background.distinct.iter().zip(&group_values) {
                // If both rows fail the same slot, no hybrid of them reaches the leaf.
                if from_row & from_background != 0 {
                    continue;
                }
                let failed = from_row | from_background;
                for j in (0..slots).filter(|&j| has_member(failed, j)) {
                    for i in (0..j).filter(|&i| has_member(failed, i)) {
                        let share = self.share_of_pair(from_row, from_background, i, j);
                        credits[pair_position(i, j) * pattern_count + pattern] += group_value * share;
                    }
                }
            }
        }
        credits
    }

    /// Returns the share of a leaf for the slots `i` and `j`, each of which is in one of the two patterns.
    #[inline]
    fn share_of_pair(&self, from_row: u64, from_background: u64, i: usize, j: usize) -> f64 {
        let a = from_row.count_ones() as usize;
        let b = from_background.count_ones() as usize;
        let among_a = usize::from(has_member(from_row, i)) + usize::from(has_member(from_row, j));
        let among_b = 2 - among_a;
        let half_weight = self.half_weights[a - among_a][b - among_b];
        if among_a == 1 { -half_weight } else { half_weight }
    }
}

impl LeafVisitor for PairCredits<'_> {
    fn visit_leaf(&mut self, value: f64, failures: &[u64], path: &[usize]) {
        let (of_rows, of_background) = failures.split_at(self.rows.group_of_row.len());
        self.rows.regroup::<MOST_DEPTH>(of_rows);
        self.background.regroup::<MOST_DEPTH>(of_background);

        let credits = self.credits_of_patterns(value, path.len());
        let credits_by_pair = credits.chunks(self.rows.distinct.len().max(1));
        for ((i, j), credits_of_pair) in all_pairs(path.len()).into_iter().zip(credits_by_pair) {
            let sums = &mut self.sums[pair_position(path[i], path[j])];
            for (sum, &pattern) in sums.iter_mut().zip(&self.rows.group_of_row) {
                *sum += credits_of_pair[pattern as usize];
            }
        }
    }

    fn into_sums(self) -> Vec<Vec<f64>> {
        self.sums
    }
}
