//! This file grows one tree of a forest, by splits between the rows' exact values.
//!
//! Each column keeps a list of the tree's rows in the order of its values, and a split divides every such
//! list without disturbing that order. A node is then the same range in each list, and nothing is ever sorted
//! again.

use std::ops::Range;

use pozzolan_sdk::random::{Random, RngExt};
use pozzolan_sdk::trees::{MOST_DEPTH, Tree};

use super::criterion::{Criterion, Cut, NO_SPLIT};
use super::settings::Forest;
use crate::partition::partition;
use crate::sorted::{RankedRow, SortedColumn, threshold_between};

/// A column must beat the best score so far by this factor, since closer scores differ only by rounding. The
/// column that was drawn first wins a tie, so that ties fall by chance.
const TIE_FACTOR: f64 = 1.0 + 1e-10;

/// Grows a tree on the rows that were drawn at least once.
pub fn tree(
    settings: &Forest,
    columns: &[SortedColumn],
    columns_per_split: usize,
    criterion: impl Criterion,
    times_drawn: &[f64],
    random: Random,
) -> Tree {
    let drawn_rows = times_drawn.iter().filter(|&&times| times > 0.0).count();
    let mut grower = ExactGrower {
        settings,
        columns,
        criterion,
        list_length: drawn_rows,
        lists: lists_of_drawn_rows(columns, times_drawn, drawn_rows),
        scratch: vec![RankedRow::default(); drawn_rows],
        goes_left: vec![false; times_drawn.len()],
        column_order: (0..columns.len()).collect(),
        columns_per_split,
        random,
        tree: Tree::default(),
    };
    grower.grow(0, 0..drawn_rows, 0);
    grower.tree
}

/// Returns the sorted rows of one column after another, without the rows that were not drawn.
fn lists_of_drawn_rows(columns: &[SortedColumn], times_drawn: &[f64], drawn_rows: usize) -> Vec<RankedRow> {
    // To spare a branch, every row is written, and the next overwrites it unless it was drawn. That takes one
    // more place at the end.
    let mut lists = vec![RankedRow::default(); drawn_rows * columns.len() + 1];
    let mut end = 0;
    for column in columns {
        for &ranked in &column.rows {
            lists[end] = ranked;
            end += usize::from(times_drawn[ranked.row as usize] > 0.0);
        }
    }
    lists
}

struct ExactSplit {
    score: f64,
    column: usize,
    /// So many of the node's rows go left.
    left_rows: usize,
    /// Without one, the threshold lies halfway between the two sides.
    threshold: Option<f64>,
}

struct ExactGrower<'a, C> {
    settings: &'a Forest,
    columns: &'a [SortedColumn],
    criterion: C,
    list_length: usize,
    /// This holds the list of one column after another.
    lists: Vec<RankedRow>,
    scratch: Vec<RankedRow>,
    /// For each row of the node that is being divided, this says which side it takes.
    goes_left: Vec<bool>,
    /// The columns are shuffled in here as they are drawn.
    column_order: Vec<usize>,
    columns_per_split: usize,
    random: Random,
    tree: Tree,
}

impl<C: Criterion> ExactGrower<'_, C> {
    /// Returns a node's rows in the order of one column.
    fn list(&self, column: usize, range: &Range<usize>) -> &[RankedRow] {
        &self.lists[column * self.list_length..][range.clone()]
    }

    fn value(&self, column: usize, ranked: RankedRow) -> f64 {
        self.columns[column].values[ranked.rank as usize]
    }

    fn may_split(&self, rows: usize, depth: usize) -> bool {
        let fewest_rows = self.settings.min_split.max(2 * self.settings.min_leaf);
        rows >= fewest_rows && depth < self.settings.depth.unwrap_or(MOST_DEPTH)
    }

    /// Makes a node a leaf, or splits it and grows its children.
    ///
    /// The list of `parent_column`, on which the parent was split, always has the node's rows in `range`. The
    /// other lists need to have them only if the node is large and shallow enough to be split.
    fn grow(&mut self, node: usize, range: Range<usize>, parent_column: usize) {
        let rows = self.list(parent_column, &range);
        let depth = self.tree.depth_of(node);
        let total = self.criterion.total(rows);
        if self.may_split(rows.len(), depth)
            && self.criterion.varies(rows)
            && let Some(split) = self.best_split(&range, &total)
        {
            self.split(node, range, split);
        } else {
            self.tree.set(node, self.criterion.leaf(total));
        }
    }

    fn split(&mut self, node: usize, range: Range<usize>, split: ExactSplit) {
        let ExactSplit { column, left_rows, .. } = split;
        let threshold = split.threshold.unwrap_or_else(|| {
            let list = self.list(column, &range);
            threshold_between(self.value(column, list[left_rows - 1]), self.value(column, list[left_rows]))
        });
        let larger_child_rows = left_rows.max(range.len() - left_rows);
        if self.may_split(larger_child_rows, self.tree.depth_of(node) + 1) {
            self.divide_other_lists(&range, column, left_rows);
        }
        let left_child = self.tree.split(node, column, threshold);
        let middle = range.start + left_rows;
        self.grow(left_child, range.start..middle, column);
        self.grow(left_child + 1, middle..range.end, column);
    }

    /// Brings the first `left_rows` of this column's list to the front of every other list too.
    fn divide_other_lists(&mut self, range: &Range<usize>, column: usize, left_rows: usize) {
        for (i, ranked) in self.lists[column * self.list_length..][range.clone()].iter().enumerate() {
            self.goes_left[ranked.row as usize] = i < left_rows;
        }
        let goes_left = self.goes_left.as_slice();
        for other in 0..self.columns.len() {
            if other != column {
                let list = &mut self.lists[other * self.list_length..][range.clone()];
                partition(list, &mut self.scratch, |ranked| goes_left[ranked.row as usize]);
            }
        }
    }

    /// Draws columns until enough of them vary in the node, and returns the best of their splits.
    fn best_split(&mut self, range: &Range<usize>, total: &C::Total) -> Option<ExactSplit> {
        // Every split of two rows has the same score, so one column is enough.
        let mut columns_left = if range.len() == 2 { 1 } else { self.columns_per_split };
        let mut best: Option<ExactSplit> = None;
        for i in 0..self.column_order.len() {
            let drawn = self.random.random_range(i..self.column_order.len());
            self.column_order.swap(i, drawn);
            let column = self.column_order[i];
            let list = self.list(column, range);
            let is_constant = list[0].rank == list[list.len() - 1].rank;
            if is_constant {
                continue;
            }
            let split = if self.settings.extra {
                self.random_split_on(column, range, total)
            } else {
                self.best_split_on(column, range, total)
            };
            let score_to_beat = best.as_ref().map_or(NO_SPLIT, |best| best.score * TIE_FACTOR);
            if split.score > score_to_beat {
                best = Some(split);
            }
            columns_left -= 1;
            if columns_left == 0 {
                break;
            }
        }
        best
    }

    fn best_split_on(&mut self, column: usize, range: &Range<usize>, total: &C::Total) -> ExactSplit {
        let list = &self.lists[column * self.list_length..][range.clone()];
        let Cut { score, left_rows } = self.criterion.best_cut(list, total, self.settings.min_leaf);
        ExactSplit { score, column, left_rows, threshold: None }
    }

    /// Cuts a column anywhere between the node's least and greatest value, as extra trees do. The score is
    /// [`NO_SPLIT`] if that would make too small a leaf.
    fn random_split_on(&mut self, column: usize, range: &Range<usize>, total: &C::Total) -> ExactSplit {
        let share: f64 = self.random.random();
        let list = self.list(column, range);
        let low = self.value(column, list[0]);
        let high = self.value(column, list[list.len() - 1]);
        let threshold = (low * (1.0 - share) + high * share).clamp(low, high.next_down());

        let left_rows = list.partition_point(|&ranked| self.value(column, ranked) <= threshold);
        let is_allowed = left_rows.min(list.len() - left_rows) >= self.settings.min_leaf;
        let score = if is_allowed { self.criterion.score(&list[..left_rows], total) } else { NO_SPLIT };
        ExactSplit { score, column, left_rows, threshold: Some(threshold) }
    }
}
