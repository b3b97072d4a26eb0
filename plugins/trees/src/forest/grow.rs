//! Growing one tree of a forest, by exact splits.
//!
//! Each column keeps the tree's rows in the order of its values, and a split divides every such list without
//! disturbing it. A node is then the same range in each list, and nothing is ever sorted again.

use std::hint::select_unpredictable;
use std::ops::Range;

use pozzolan_sdk::random::{Random, RngExt};
use pozzolan_sdk::trees::{MOST_DEPTH, Tree};

use super::Forest;
use crate::limits;
use crate::sorted::{Ranked, Sorted, between, partition};

/// Scores this close differ only by rounding. The column that was drawn first wins, so that ties fall by
/// chance.
const TIE: f64 = 1.0 + 1e-10;

/// Grows a tree on the rows with `draws` above 0. Its leaves are divided by the number of trees.
pub fn tree(settings: &Forest, columns: &[Sorted], y: &[f64], draws: &[f64], random: Random) -> Tree {
    let rows = draws.iter().filter(|&&draws| draws > 0.0).count();
    let mut lists = vec![Ranked::default(); rows * columns.len() + 1];
    let mut end = 0;
    for &ranked in columns.iter().flat_map(|column| &column.rows) {
        lists[end] = ranked;
        end += usize::from(draws[ranked.row as usize] > 0.0);
    }
    let mut grower = Grower {
        settings,
        columns,
        y,
        sums: y.iter().zip(draws).map(|(y, &weight)| Sums { weight, target: weight * y }).collect(),
        rows,
        lists,
        spare: vec![Ranked::default(); rows],
        goes_left: vec![false; y.len()],
        order: (0..columns.len()).collect(),
        tries: limits::columns_in(settings.column_share, columns.len()),
        random,
        tree: Tree::default(),
    };
    grower.grow(0, 0..rows, 0);
    grower.tree
}

#[derive(Clone, Copy, Default)]
struct Sums {
    weight: f64,
    target: f64,
}

impl Sums {
    fn plus(self, other: Self) -> Self {
        Self { weight: self.weight + other.weight, target: self.target + other.target }
    }

    /// How much splitting `left` off lowers the squared error, times this node's weight.
    fn score(self, left: Self) -> f64 {
        let contrast = left.target * self.weight - self.target * left.weight;
        contrast * contrast / (left.weight * (self.weight - left.weight))
    }
}

struct Split {
    score: f64,
    column: usize,
    /// How many rows go left.
    rows: usize,
    /// Where it is not simply halfway between the two sides.
    threshold: Option<f64>,
}

struct Grower<'a> {
    settings: &'a Forest,
    columns: &'a [Sorted],
    y: &'a [f64],
    sums: Vec<Sums>,
    /// The length of each column's list.
    rows: usize,
    lists: Vec<Ranked>,
    spare: Vec<Ranked>,
    goes_left: Vec<bool>,
    /// The columns, shuffled as they are drawn.
    order: Vec<usize>,
    tries: usize,
    random: Random,
    tree: Tree,
}

impl Grower<'_> {
    fn list(&self, column: usize, range: &Range<usize>) -> &[Ranked] {
        &self.lists[column * self.rows..][range.clone()]
    }

    fn may_split(&self, rows: usize, depth: usize) -> bool {
        let Forest { min_split, min_leaf, depth: most, .. } = *self.settings;
        rows >= min_split.max(2 * min_leaf) && depth < most.unwrap_or(MOST_DEPTH)
    }

    /// Only the list of the column `divided` need be in order if the node is too small or too deep to split.
    fn grow(&mut self, node: usize, range: Range<usize>, divided: usize) {
        let (list, depth) = (self.list(divided, &range), self.tree.depth_of(node));
        let total = list.iter().fold(Sums::default(), |sums, r| sums.plus(self.sums[r.row as usize]));
        let varies = || list.iter().any(|r| self.y[r.row as usize] != self.y[list[0].row as usize]);
        let split =
            if self.may_split(range.len(), depth) && varies() { self.best(&range, total) } else { None };
        let Some(Split { column, rows, threshold, .. }) = split else {
            return self.tree.set(node, total.target / total.weight / self.settings.trees as f64);
        };
        let value = |i: usize| self.columns[column].values[self.list(column, &range)[i].rank as usize];
        let threshold = threshold.unwrap_or_else(|| between(value(rows - 1), value(rows)));
        if self.may_split(rows.max(range.len() - rows), depth + 1) {
            self.divide(&range, column, rows);
        }
        let left = self.tree.split(node, column, threshold);
        self.grow(left, range.start..range.start + rows, column);
        self.grow(left + 1, range.start + rows..range.end, column);
    }

    fn divide(&mut self, range: &Range<usize>, column: usize, rows: usize) {
        for (i, ranked) in self.lists[column * self.rows..][range.clone()].iter().enumerate() {
            self.goes_left[ranked.row as usize] = i < rows;
        }
        let goes_left = self.goes_left.as_slice();
        for other in (0..self.columns.len()).filter(|&other| other != column) {
            let list = &mut self.lists[other * self.rows..][range.clone()];
            partition(list, &mut self.spare, |ranked| goes_left[ranked.row as usize]);
        }
    }

    fn best(&mut self, range: &Range<usize>, total: Sums) -> Option<Split> {
        // Every split of two rows has the same score.
        let mut tries = if range.len() == 2 { 1 } else { self.tries };
        let mut best: Option<Split> = None;
        for i in 0..self.order.len() {
            let drawn = self.random.random_range(i..self.order.len());
            self.order.swap(i, drawn);
            let column = self.order[i];
            let list = self.list(column, range);
            if list[0].rank == list[list.len() - 1].rank {
                continue;
            }
            let split = match self.settings.extra {
                true => self.random_split(column, range, total),
                false => self.exact_split(column, range, total),
            };
            if split.score > best.as_ref().map_or(-1.0, |best| best.score * TIE) {
                best = Some(split);
            }
            tries -= 1;
            if tries == 0 {
                break;
            }
        }
        best
    }

    /// The column's best split, with a score of -1 where it has none.
    fn exact_split(&self, column: usize, range: &Range<usize>, total: Sums) -> Split {
        let (list, least) = (self.list(column, range), self.settings.min_leaf);
        let mut left =
            list[..least - 1].iter().fold(Sums::default(), |s, r| s.plus(self.sums[r.row as usize]));
        let (mut best, mut rows) = (-1.0, 0);
        for (count, pair) in (least..).zip(list[least - 1..=list.len() - least].windows(2)) {
            left = left.plus(self.sums[pair[0].row as usize]);
            // Equal values cannot be parted. As bits, the choice compiles to no branch.
            let parts = pair[0].rank != pair[1].rank;
            let score = select_unpredictable(parts, total.score(left).to_bits(), (-1f64).to_bits());
            let score = f64::from_bits(score);
            rows = select_unpredictable(score > best, count, rows);
            best = if score > best { score } else { best };
        }
        Split { score: best, column, rows, threshold: None }
    }

    /// A split anywhere in the column's range, with a score of -1 where it would make too small a leaf.
    fn random_split(&mut self, column: usize, range: &Range<usize>, total: Sums) -> Split {
        let share: f64 = self.random.random();
        let list = self.list(column, range);
        let value = |ranked: &Ranked| self.columns[column].values[ranked.rank as usize];
        let (low, high) = (value(&list[0]), value(&list[list.len() - 1]));
        let threshold = (low * (1.0 - share) + high * share).clamp(low, high.next_down());
        let below = list.iter().take_while(|ranked| value(ranked) <= threshold);
        let (rows, left) =
            below.fold((0, Sums::default()), |(rows, s), r| (rows + 1, s.plus(self.sums[r.row as usize])));
        let allowed = rows.min(list.len() - rows) >= self.settings.min_leaf;
        Split {
            score: if allowed { total.score(left) } else { -1.0 },
            column,
            rows,
            threshold: Some(threshold),
        }
    }
}
