//! The methods for trees ask the model for no predictions. They take all rows down every branch of each tree,
//! and share out the value of each leaf. This file does the descent, and leaves the sharing to a visitor.
//!
//! The players that the path to a node splits on are numbered in the order in which it meets them. Such a
//! number is the player's *slot*. A row *fails* a slot if it would turn off the path at one of that player's
//! splits. So a visitor learns of each row as a pattern of failures, with one bit for each slot.

use std::ops::Range;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::trees::{Ensemble, Node, Tree};

/// So many rows are explained together. More of them would share more patterns, but no longer fit the
/// processor's cache.
const ROWS_PER_BLOCK: usize = 2048;
/// The trees are summed in at most this many parts, however many threads there are. That keeps the order of
/// the additions, and so the last digits, the same.
const TREE_PARTS: usize = 16;

/// This is the game of a model that is a sum of trees.
pub struct TreeGame<'a> {
    pub ensemble: &'a Ensemble,
    /// This holds the numbers that the trees split on: first of the rows to explain, then of the background.
    pub pool: &'a Matrix,
    pub explained_rows: usize,
    /// A player that is a text has several columns in the pool, one for each label.
    pub player_of_column: &'a [usize],
    pub players: usize,
    pub host: Host,
}

/// This shares out the leaves of some trees for one block of rows.
pub trait LeafVisitor {
    /// `failures` holds the patterns of the block's rows and then of the background. `path` holds the player
    /// in each slot.
    fn visit_leaf(&mut self, value: f64, failures: &[u64], path: &[usize]);

    /// The descent has returned above this player's first split, so another player may take the slot.
    fn release_slot(&mut self, _slot: usize, _player: usize) {}

    /// Returns, for each column of the result, the value of each row, summed over the background rows.
    fn into_sums(self) -> Vec<Vec<f64>>;
}

impl TreeGame<'_> {
    pub fn background_rows(&self) -> usize {
        self.pool.rows() - self.explained_rows
    }

    /// Takes the pool down every tree, and returns `width` values for each explained row. `new_visitor` makes
    /// a visitor for a block of that many rows.
    pub fn descend<V: LeafVisitor>(
        &self,
        width: usize,
        new_visitor: impl Fn(usize) -> V + Sync,
    ) -> Result<Matrix> {
        let trees = self.ensemble.trees();
        let parts: Vec<&[Tree]> = trees.chunks(trees.len().div_ceil(TREE_PARTS).max(1)).collect();
        let block_count = self.explained_rows.div_ceil(ROWS_PER_BLOCK);
        let background_rows = self.background_rows() as f64;

        let mut values = Matrix::new(self.explained_rows, width, vec![0.0; self.explained_rows * width]);
        for block in 0..block_count {
            let rows = block * ROWS_PER_BLOCK..self.explained_rows.min((block + 1) * ROWS_PER_BLOCK);
            let columns = self.columns_with_background(&rows);
            let sums_by_part = self.host.map(parts.len(), |part| {
                self.host.progress(block * parts.len() + part, block_count * parts.len(), "explaining")?;
                self.visit_trees(parts[part], &columns, rows.len(), new_visitor(rows.len()))
            })?;
            for sums in sums_by_part {
                for (i, row) in rows.clone().enumerate() {
                    for (value, sums_of_column) in values.row_mut(row).iter_mut().zip(&sums) {
                        *value += sums_of_column[i] / background_rows;
                    }
                }
            }
        }
        Ok(values)
    }

    /// Returns these rows of the pool and then the background, column by column, as a split reads them.
    fn columns_with_background(&self, rows: &Range<usize>) -> Vec<Vec<f64>> {
        let background = self.explained_rows..self.pool.rows();
        let mut columns = Vec::new();
        for column in 0..self.pool.columns() {
            let all_rows = rows.clone().chain(background.clone());
            columns.push(all_rows.map(|row| self.pool.row(row)[column]).collect());
        }
        columns
    }

    fn visit_trees(
        &self,
        trees: &[Tree],
        columns: &[Vec<f64>],
        block_rows: usize,
        visitor: impl LeafVisitor,
    ) -> Result<Vec<Vec<f64>>> {
        let mut descent = Descent {
            columns,
            player_of_column: self.player_of_column,
            path: Vec::new(),
            failures_by_depth: vec![vec![0; block_rows + self.background_rows()]],
            visitor,
        };
        for tree in trees {
            self.host.proceed()?;
            descent.visit(tree, 0, 0);
        }
        Ok(descent.visitor.into_sums())
    }
}

struct Descent<'a, V> {
    columns: &'a [Vec<f64>],
    player_of_column: &'a [usize],
    /// This holds the player in each slot, on the way to the current node.
    path: Vec<usize>,
    /// For each depth on that way, this holds each row's pattern of failures. At the root there are none.
    failures_by_depth: Vec<Vec<u64>>,
    visitor: V,
}

impl<V: LeafVisitor> Descent<'_, V> {
    fn visit(&mut self, tree: &Tree, node: usize, depth: usize) {
        match tree.node(node) {
            Node::Leaf(value) => self.visitor.visit_leaf(value, &self.failures_by_depth[depth], &self.path),
            Node::Split { column, threshold, left } => {
                let player = self.player_of_column[column];
                let earlier_slot = self.path.iter().position(|&other| other == player);
                let slot = earlier_slot.unwrap_or(self.path.len());
                if earlier_slot.is_none() {
                    self.path.push(player);
                }
                for goes_right in [false, true] {
                    self.note_failures(depth, column, threshold, slot, goes_right);
                    self.visit(tree, left + usize::from(goes_right), depth + 1);
                }
                if earlier_slot.is_none() {
                    self.path.pop();
                    self.visitor.release_slot(slot, player);
                }
            }
        }
    }

    /// Fills in the failures one level below `depth`, for the path that takes one side of a split.
    #[inline]
    fn note_failures(&mut self, depth: usize, column: usize, threshold: f64, slot: usize, goes_right: bool) {
        if self.failures_by_depth.len() == depth + 1 {
            self.failures_by_depth.push(vec![0; self.failures_by_depth[0].len()]);
        }
        let (shallower, deeper) = self.failures_by_depth.split_at_mut(depth + 1);
        let slot_bit = 1 << slot;
        let bit_if_path_goes_right = u64::from(goes_right) << slot;
        for ((child, parent), &number) in
            deeper[0].iter_mut().zip(&shallower[depth]).zip(&self.columns[column])
        {
            // A row fails if it goes the other way than the path. Masks in place of a branch let this loop
            // use vector instructions.
            let bit_if_row_goes_right = u64::from(number > threshold).wrapping_neg() & slot_bit;
            *child = parent | (bit_if_row_goes_right ^ bit_if_path_goes_right);
        }
    }
}
