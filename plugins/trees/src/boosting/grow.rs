//! This file grows one boosted tree after another from histograms, and keeps the residuals up to date.
//!
//! A tree chooses its splits on a random part of the rows, the *seen* ones. The unseen rows are taken down
//! the tree with them, so that each leaf can correct the residuals of both without a prediction.

use std::ops::Range;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{Random, RngExt, SliceRandom};
use pozzolan_sdk::trees::Tree;

use super::bins::BinnedColumn;
use super::histogram::{self, Histogram, Packing};
use super::settings::Boosting;
use super::split::{BinSplit, Bounds, Objective};
use crate::column_share::columns_to_draw;
use crate::partition::partition;

/// Whether a tree sees a row is decided by this many random bits, so one random number serves several rows.
const BITS_PER_DRAW: u32 = 16;
const DRAWS_PER_NUMBER: usize = (u64::BITS / BITS_PER_DRAW) as usize;

pub struct HistogramGrower<'a> {
    settings: &'a Boosting,
    host: Host,
    columns: &'a [BinnedColumn],
    /// These are the positions of the columns that vary. They are shuffled in here as they are drawn.
    varying_columns: Vec<usize>,
    /// For each row, this holds what the trees so far have left unexplained.
    residuals: Vec<f64>,
    rmse: f64,
    /// For each row, this holds how many times it counts in the size of a node.
    weights: Vec<u8>,
    total_weight: usize,
    /// These are kept to be filled again, which spares an allocation for each node.
    unused_histograms: Vec<Histogram>,
    scratch: Vec<u32>,

    // The remaining fields describe the tree that is being grown.
    packing: Packing,
    packed_residuals: Vec<i64>,
    /// The seen rows come first, and the unseen ones follow. Each node has a range of both.
    rows: Vec<u32>,
    drawn_columns: Vec<&'a BinnedColumn>,
    /// For each drawn column, this holds its position among all the columns.
    drawn_positions: Vec<usize>,
    /// Each of these has a leaf's value, and a range of the rows that reach it.
    leaves: Vec<(f64, Range<usize>)>,
    tree: Tree,
}

/// This is a node that is still to be split or made a leaf.
struct OpenNode {
    index: usize,
    /// Both of these are ranges of [`HistogramGrower::rows`].
    seen: Range<usize>,
    unseen: Range<usize>,
    /// This is the packed sum of the seen rows.
    total: i64,
    bounds: Bounds,
}

impl<'a> HistogramGrower<'a> {
    pub fn new(settings: &'a Boosting, columns: &'a [BinnedColumn], residuals: Vec<f64>, host: Host) -> Self {
        let row_count = residuals.len();
        Self {
            settings,
            host,
            columns,
            varying_columns: (0..columns.len()).filter(|&column| columns[column].bin_count() > 1).collect(),
            rmse: root_mean_square(&residuals),
            residuals,
            weights: vec![1; row_count],
            total_weight: row_count,
            unused_histograms: Vec::new(),
            scratch: vec![0; row_count],
            packing: Packing::default(),
            packed_residuals: vec![0; row_count],
            rows: vec![0; row_count],
            drawn_columns: Vec::new(),
            drawn_positions: Vec::new(),
            leaves: Vec::new(),
            tree: Tree::default(),
        }
    }

    /// Returns the error of the trees so far on the training rows.
    pub fn rmse(&self) -> f64 {
        self.rmse
    }

    /// Grows a tree on the residuals, and takes its values off them.
    pub fn next_tree(&mut self, random: &mut Random) -> Result<Tree> {
        let tree = self.grow_tree(random)?;
        for (value, range) in &self.leaves {
            for &row in &self.rows[range.clone()] {
                self.residuals[row as usize] -= value;
            }
        }
        self.rmse = root_mean_square(&self.residuals);
        Ok(tree)
    }

    /// Grows a tree on a new residual and weight for each row, which `target` makes of that row's position
    /// and probability. Each probability is then multiplied by the exponential of the tree's value for it.
    pub fn next_tree_for(
        &mut self,
        probabilities: &mut [f64],
        target: impl Fn(usize, f64) -> (f64, u8),
        random: &mut Random,
    ) -> Result<Tree> {
        let slots = self.residuals.iter_mut().zip(&mut self.weights);
        for (row, ((residual, weight), &probability)) in slots.zip(probabilities.iter()).enumerate() {
            (*residual, *weight) = target(row, probability);
        }
        self.rmse = root_mean_square(&self.residuals);
        self.total_weight = self.weights.iter().map(|&weight| usize::from(weight)).sum();
        let tree = self.grow_tree(random)?;
        for (value, range) in &self.leaves {
            let factor = value.exp();
            for &row in &self.rows[range.clone()] {
                probabilities[row as usize] *= factor;
            }
        }
        Ok(tree)
    }

    fn grow_tree(&mut self, random: &mut Random) -> Result<Tree> {
        self.leaves.clear();
        self.pack_residuals();
        self.draw_columns(random);
        let seen_rows = self.draw_rows(random);

        let histogram = self.histogram(0..seen_rows)?;
        // The bins of any one column hold every seen row once.
        let total = histogram.first().map_or(0, |bin_sums| bin_sums.iter().sum());
        let root = OpenNode {
            index: 0,
            seen: 0..seen_rows,
            unseen: seen_rows..self.rows.len(),
            total,
            bounds: Bounds::NONE,
        };
        self.grow(root, histogram)?;
        Ok(std::mem::take(&mut self.tree))
    }

    /// The residuals shrink from tree to tree, so they are packed afresh in ever finer steps.
    fn pack_residuals(&mut self) {
        let packing = Packing::new(self.rows.len(), self.total_weight, self.rmse);
        for ((packed, &residual), &weight) in
            self.packed_residuals.iter_mut().zip(&self.residuals).zip(&self.weights)
        {
            *packed = packing.pack(residual, weight);
        }
        self.packing = packing;
    }

    fn draw_columns(&mut self, random: &mut Random) {
        let count = columns_to_draw(self.settings.column_share, self.varying_columns.len());
        let (drawn, _) = self.varying_columns.partial_shuffle(random, count);
        self.drawn_positions = drawn.to_vec();
        self.drawn_columns = self.drawn_positions.iter().map(|&column| &self.columns[column]).collect();
    }

    /// Draws the rows that the tree sees, puts them first, and returns their number.
    fn draw_rows(&mut self, random: &mut Random) -> usize {
        const OUTCOMES: u64 = 1 << BITS_PER_DRAW;
        let seen_outcomes = (self.settings.row_share * OUTCOMES as f64).ceil() as u64;
        let rows = self.rows.as_mut_slice();
        let unseen = self.scratch.as_mut_slice();
        let row_count = rows.len();
        let mut seen_count = 0;
        for first in (0..row_count).step_by(DRAWS_PER_NUMBER) {
            let mut bits: u64 = random.random();
            for row in first..row_count.min(first + DRAWS_PER_NUMBER) {
                // To spare a branch, the row is written to both lists, and only one of them advances.
                rows[seen_count] = row as u32;
                unseen[row - seen_count] = row as u32;
                seen_count += usize::from(bits % OUTCOMES < seen_outcomes);
                bits >>= BITS_PER_DRAW;
            }
        }
        rows[seen_count..].copy_from_slice(&unseen[..row_count - seen_count]);
        seen_count
    }

    fn histogram(&mut self, range: Range<usize>) -> Result<Histogram> {
        let mut histogram = self.unused_histograms.pop().unwrap_or_default();
        let rows = &self.rows[range];
        histogram::fill(&mut histogram, &self.drawn_columns, rows, &self.packed_residuals, self.host)?;
        Ok(histogram)
    }

    fn objective(&self) -> Objective<'a> {
        Objective { settings: self.settings, packing: self.packing }
    }

    /// Makes a node a leaf, or splits it and grows its children.
    fn grow(&mut self, node: OpenNode, mut histogram: Histogram) -> Result<()> {
        let Some(split) =
            self.objective().best_split(&histogram, &self.drawn_columns, node.total, node.bounds)
        else {
            self.unused_histograms.push(histogram);
            self.make_leaf(node);
            return Ok(());
        };
        let [left, right] = self.split(node, split);
        if self.tree.depth_of(left.index) >= self.settings.depth {
            self.unused_histograms.push(histogram);
            self.make_leaf(left);
            self.make_leaf(right);
            return Ok(());
        }
        // Only the smaller child's rows are added up. What remains of the histogram is the larger child's.
        if left.seen.len() <= right.seen.len() {
            let left_histogram = self.histogram(left.seen.clone())?;
            histogram::subtract(&mut histogram, &left_histogram);
            self.grow(left, left_histogram)?;
            self.grow(right, histogram)
        } else {
            let right_histogram = self.histogram(right.seen.clone())?;
            histogram::subtract(&mut histogram, &right_histogram);
            self.grow(left, histogram)?;
            self.grow(right, right_histogram)
        }
    }

    /// Adds a split to the tree, divides the node's rows by it, and returns the left and the right child.
    fn split(&mut self, node: OpenNode, split: BinSplit) -> [OpenNode; 2] {
        let OpenNode { index, seen, unseen, total, .. } = node;
        let [left_bounds, right_bounds] = split.bounds;
        let column = self.drawn_columns[split.column];
        let threshold = column.edges[split.last_left_bin];
        let left_index = self.tree.split(index, self.drawn_positions[split.column], threshold);
        let seen_middle = self.divide_rows(&seen, column, split.last_left_bin as u8);
        let unseen_middle = self.divide_rows(&unseen, column, split.last_left_bin as u8);
        let left = OpenNode {
            index: left_index,
            seen: seen.start..seen_middle,
            unseen: unseen.start..unseen_middle,
            total: split.left_total,
            bounds: left_bounds,
        };
        let right = OpenNode {
            index: left_index + 1,
            seen: seen_middle..seen.end,
            unseen: unseen_middle..unseen.end,
            total: total - split.left_total,
            bounds: right_bounds,
        };
        [left, right]
    }

    /// Moves the rows that go left to the front of their range, and returns where the others start.
    fn divide_rows(&mut self, range: &Range<usize>, column: &BinnedColumn, last_left_bin: u8) -> usize {
        let bin_of_row = column.bin_of_row.as_slice();
        let goes_left = |row: u32| bin_of_row[row as usize] <= last_left_bin;
        range.start + partition(&mut self.rows[range.clone()], &mut self.scratch, goes_left)
    }

    fn make_leaf(&mut self, node: OpenNode) {
        let value = self.objective().leaf_value(node.total, node.bounds);
        self.tree.set(node.index, value);
        self.leaves.extend([(value, node.seen), (value, node.unseen)]);
    }
}

/// This runs over all rows after every tree, so it keeps several sums, which need not wait for each other.
fn root_mean_square(values: &[f64]) -> f64 {
    const LANES: usize = 8;
    let (chunks, rest) = values.as_chunks::<LANES>();
    let mut sums = [0.0; LANES];
    for chunk in chunks {
        for (sum, value) in sums.iter_mut().zip(chunk) {
            *sum += value * value;
        }
    }
    let squares_of_rest = rest.iter().map(|value| value * value);
    let sum_of_squares: f64 = sums.into_iter().chain(squares_of_rest).sum();
    (sum_of_squares / values.len() as f64).sqrt()
}
