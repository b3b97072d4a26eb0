//! Growing one boosted tree after another from histograms, and keeping the residuals up to date.

use std::ops::Range;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{Random, RngExt, SliceRandom};
use pozzolan_sdk::trees::Tree;

use super::Boosting;
use super::bins::{Binned, MOST_BINS};
use super::histogram::{self, Histogram, Packing};
use crate::limits;
use crate::sorted::partition;

/// A gain below this share of the node's own score is rounding, whatever the target's unit is.
const ROUNDING: f64 = 1e-12;

pub struct Grower<'a> {
    settings: &'a Boosting,
    host: Host,
    columns: &'a [Binned],
    /// The columns that vary, shuffled as they are drawn.
    useful: Vec<usize>,
    residuals: Vec<f64>,
    rmse: f64,
    packing: Packing,
    packed: Vec<i64>,
    /// The rows that this tree sees, followed by the others. Each node has a range of both.
    rows: Vec<u32>,
    spare: Vec<u32>,
    /// This tree's columns, and their positions among all.
    drawn: Vec<&'a Binned>,
    positions: Vec<usize>,
    unused: Vec<Histogram>,
    tree: Tree,
}

struct Branch {
    node: usize,
    seen: Range<usize>,
    unseen: Range<usize>,
    /// The packed sum of the rows that are seen.
    total: i64,
}

struct Split {
    /// The position among this tree's columns.
    column: usize,
    /// The last bin that goes left.
    bin: usize,
    left: i64,
}

impl<'a> Grower<'a> {
    pub fn new(settings: &'a Boosting, columns: &'a [Binned], residuals: Vec<f64>, host: Host) -> Self {
        let rows = residuals.len();
        Self {
            settings,
            host,
            columns,
            useful: (0..columns.len()).filter(|&column| columns[column].count() > 1).collect(),
            rmse: root_mean_square(&residuals),
            residuals,
            packing: Packing::default(),
            packed: vec![0; rows],
            rows: vec![0; rows],
            spare: vec![0; rows],
            drawn: Vec::new(),
            positions: Vec::new(),
            unused: Vec::new(),
            tree: Tree::default(),
        }
    }

    /// The error on the training rows of the trees so far.
    pub fn rmse(&self) -> f64 {
        self.rmse
    }

    pub fn next_tree(&mut self, random: &mut Random) -> Result<Tree> {
        let packing = Packing::new(self.rows.len(), self.rmse);
        self.packed.iter_mut().zip(&self.residuals).for_each(|(packed, &r)| *packed = packing.pack(r));
        self.packing = packing;
        let count = limits::columns_in(self.settings.column_share, self.useful.len());
        self.positions = self.useful.partial_shuffle(random, count).0.to_vec();
        self.drawn = self.positions.iter().map(|&column| &self.columns[column]).collect();
        let seen = self.draw_rows(random);

        let histogram = self.histogram(0..seen)?;
        let total = histogram.first().map_or(0, |bins| bins.iter().sum());
        self.grow(Branch { node: 0, seen: 0..seen, unseen: seen..self.rows.len(), total }, Some(histogram))?;
        self.rmse = root_mean_square(&self.residuals);
        Ok(std::mem::take(&mut self.tree))
    }

    /// Puts the rows that the tree sees first, and counts them.
    fn draw_rows(&mut self, random: &mut Random) -> usize {
        let chance = (self.settings.row_share * 65536.0).ceil() as u64;
        let (rows, spare) = (self.rows.as_mut_slice(), self.spare.as_mut_slice());
        let (count, mut seen) = (rows.len(), 0);
        for first in (0..count).step_by(4) {
            // One random number has 16 bits for each of four rows.
            let mut bits: u64 = random.random();
            for row in first..count.min(first + 4) {
                (rows[seen], spare[row - seen]) = (row as u32, row as u32);
                seen += usize::from(bits & 0xffff < chance);
                bits >>= 16;
            }
        }
        rows[seen..].copy_from_slice(&spare[..count - seen]);
        seen
    }

    fn histogram(&mut self, rows: Range<usize>) -> Result<Histogram> {
        let mut histogram = self.unused.pop().unwrap_or_default();
        histogram::fill(&mut histogram, &self.drawn, &self.rows[rows], &self.packed, self.host)?;
        Ok(histogram)
    }

    /// A branch with no histogram is at the greatest depth.
    fn grow(&mut self, branch: Branch, histogram: Option<Histogram>) -> Result<()> {
        let split = histogram.as_ref().and_then(|histogram| self.best(histogram, branch.total));
        let Some(split) = split else {
            self.unused.extend(histogram);
            self.finish(branch);
            return Ok(());
        };
        let [left, right] = self.divide(branch, split);
        let mut histograms = [None, None];
        match histogram {
            Some(mut larger) if self.tree.depth_of(left.node) < self.settings.depth => {
                let side = usize::from(right.seen.len() < left.seen.len());
                let smaller = self.histogram([&left, &right][side].seen.clone())?;
                histogram::subtract(&mut larger, &smaller);
                (histograms[side], histograms[1 - side]) = (Some(smaller), Some(larger));
            }
            histogram => self.unused.extend(histogram),
        }
        let [of_left, of_right] = histograms;
        self.grow(left, of_left)?;
        self.grow(right, of_right)
    }

    fn divide(&mut self, Branch { node, seen, unseen, total }: Branch, split: Split) -> [Branch; 2] {
        let Binned { bins, edges } = self.drawn[split.column];
        let node = self.tree.split(node, self.positions[split.column], edges[split.bin]);
        let (bins, last) = (bins.as_slice(), split.bin as u8);
        let [a, b] = [&seen, &unseen].map(|range| {
            let rows = &mut self.rows[range.clone()];
            range.start + partition(rows, &mut self.spare, |row| bins[row as usize] <= last)
        });
        [
            Branch { node, seen: seen.start..a, unseen: unseen.start..b, total: split.left },
            Branch { node: node + 1, seen: a..seen.end, unseen: b..unseen.end, total: total - split.left },
        ]
    }

    fn finish(&mut self, leaf: Branch) {
        let Boosting { rate, l1, l2, .. } = *self.settings;
        let (sum, count) = (self.packing.sum(leaf.total), self.packing.count(leaf.total));
        let value = if count == 0 { 0.0 } else { rate * shrunk(sum, l1).copysign(sum) / (count as f64 + l2) };
        self.tree.set(leaf.node, value);
        let residuals = self.residuals.as_mut_slice();
        for range in [leaf.seen, leaf.unseen] {
            self.rows[range].iter().for_each(|&row| residuals[row as usize] -= value);
        }
    }

    fn best(&self, histogram: &Histogram, total: i64) -> Option<Split> {
        let (&Boosting { l1, l2, min_gain, min_weight, .. }, packing) = (self.settings, self.packing);
        let (rows, least) = (packing.count(total), (min_weight.ceil() as i64).max(1));
        if rows < 2 * least {
            return None;
        }
        let terms = |packed| (shrunk(packing.sum(packed), l1).powi(2), packing.count(packed) as f64 + l2);
        let (square, weight) = terms(total);
        let (mut highest, mut best) = (square / weight * (1.0 + ROUNDING) + min_gain, None);
        let mut lefts = [0; MOST_BINS];
        for (column, (sums, binned)) in histogram.iter().zip(&self.drawn).enumerate() {
            // Most bins of a small node are empty. Listing the others without a branch spares their
            // divisions.
            let (mut left, mut count) = (0, 0);
            for &sum in &sums[..binned.count()] {
                left += sum;
                lefts[count % MOST_BINS] = left;
                count += usize::from(sum != 0);
            }
            let lefts = &lefts[..count];
            let first = lefts.iter().take_while(|&&left| packing.count(left) < least).count();
            let too_many = lefts.iter().rev().take_while(|&&left| packing.count(left) > rows - least).count();
            for &left in lefts.get(first..count - too_many).unwrap_or_default() {
                let ((a, a_weight), (b, b_weight)) = (terms(left), terms(total - left));
                let score = (a * b_weight + b * a_weight) / (a_weight * b_weight);
                if score > highest {
                    (highest, best) = (score, Some((column, left)));
                }
            }
        }
        best.map(|(column, left)| Split { column, bin: self.last_bin(histogram, column, left), left })
    }

    /// Where to cut so that `left` goes left: in the middle of any empty bins, which new rows may fall into.
    fn last_bin(&self, histogram: &Histogram, column: usize, left: i64) -> usize {
        let sums = &histogram[column];
        let (mut low, mut sum) = (0, sums[0]);
        while sum != left {
            low += 1;
            sum += sums[low];
        }
        let empty = sums[low + 1..].iter().take_while(|&&sum| sum == 0).count();
        self.drawn[column].edge_between(low, low + 1 + empty)
    }
}

/// The size of a sum, less the penalty.
#[inline]
fn shrunk(sum: f64, l1: f64) -> f64 {
    let size = sum.abs() - l1;
    if size > 0.0 { size } else { 0.0 }
}

fn root_mean_square(values: &[f64]) -> f64 {
    // Separate sums do not wait on each other.
    let (chunks, rest) = values.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for chunk in chunks {
        sums.iter_mut().zip(chunk).for_each(|(sum, value)| *sum += value * value);
    }
    let sum = sums.into_iter().chain(rest.iter().map(|value| value * value)).sum::<f64>();
    (sum / values.len() as f64).sqrt()
}
