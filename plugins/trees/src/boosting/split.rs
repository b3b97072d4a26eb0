//! This file holds boosting's objective: which split of a node is best, and what value a leaf gets.
//!
//! With `G` the sum of some rows' residuals, moved towards 0 by `l1`, and `H` their number, those rows have
//! the score `G² / (H + l2)`. A split's gain is the sum of its two sides' scores, less the node's.
//!
//! A column may have a trend. A split on it then parts the values that its node may take at the middle of
//! the two sides' values, so that no leaf on the one side can pass a leaf on the other. A side whose value is
//! held back by its [`Bounds`] gets the score of the value that it may have.

use pozzolan_sdk::annotations::Trend;

use super::bins::{BinnedColumn, MOST_BINS};
use super::histogram::{BinSums, Histogram, Packing};
use super::settings::Boosting;

/// A gain below this share of the node's score is a rounding error, whatever the target's unit is.
const ROUNDING: f64 = 1e-12;

pub struct BinSplit {
    /// This is a position among the columns that the tree sees.
    pub column: usize,
    pub last_left_bin: usize,
    /// This is the packed sum of the rows that go left.
    pub left_total: i64,
    /// These are the bounds of the left and of the right child.
    pub bounds: [Bounds; 2],
}

/// The leaves below a node must have values within these, before the rate is applied.
#[derive(Clone, Copy, PartialEq)]
pub struct Bounds {
    least: f64,
    most: f64,
}

impl Bounds {
    pub const NONE: Self = Self { least: f64::NEG_INFINITY, most: f64::INFINITY };

    /// Returns the bounds of a node's left and right child, given their values.
    fn of_children(self, [left, right]: [f64; 2], trend: Option<Trend>) -> [Self; 2] {
        let middle = left.midpoint(right);
        let lower = Self { most: middle, ..self };
        let upper = Self { least: middle, ..self };
        match trend {
            Some(Trend::Rising) => [lower, upper],
            Some(Trend::Falling) => [upper, lower],
            None => [self, self],
        }
    }
}

/// A score is kept as a fraction, so that adding two of them takes only one division.
struct Score {
    numerator: f64,
    denominator: f64,
}

/// This evaluates sums of residuals that were packed for one tree.
#[derive(Clone, Copy)]
pub struct Objective<'a> {
    pub settings: &'a Boosting,
    pub packing: Packing,
}

impl Objective<'_> {
    /// Returns what a leaf adds to the prediction, given the packed sum of its rows.
    pub fn leaf_value(self, total: i64, bounds: Bounds) -> f64 {
        let Boosting { rate, l1, l2, .. } = *self.settings;
        let sum = self.packing.sum(total);
        let rows = self.packing.count(total);
        if rows == 0 {
            return 0.0;
        }
        let value = rate * shrunk_size(sum, l1).copysign(sum) / (rows as f64 + l2);
        value.clamp(rate * bounds.least, rate * bounds.most)
    }

    /// Returns the best value for some rows within the bounds, before the rate is applied, and its score.
    fn bounded(self, total: i64, bounds: Bounds) -> (f64, f64) {
        let sum = self.packing.sum(total);
        let sum = shrunk_size(sum, self.settings.l1).copysign(sum);
        let weight = self.packing.count(total) as f64 + self.settings.l2;
        let value = (sum / weight).clamp(bounds.least, bounds.most);
        (value, value * (2.0 * sum - weight * value))
    }

    /// Returns the score of a split within the bounds, unless it goes against the trend.
    fn lawful_score(self, sides: [i64; 2], bounds: Bounds, trend: Option<Trend>) -> Option<f64> {
        let [(left, left_score), (right, right_score)] = sides.map(|side| self.bounded(side, bounds));
        let goes_against = trend.is_some_and(|trend| trend.sign() * (right - left) < 0.0);
        if goes_against { None } else { Some(left_score + right_score) }
    }

    #[inline]
    fn score(self, total: i64) -> Score {
        Score {
            numerator: shrunk_size(self.packing.sum(total), self.settings.l1).powi(2),
            denominator: self.packing.count(total) as f64 + self.settings.l2,
        }
    }

    /// Returns the split of a node that has the greatest gain, if that is above `min_gain`. `total` is the
    /// packed sum of the node's rows.
    pub fn best_split(
        self,
        histogram: &Histogram,
        columns: &[&BinnedColumn],
        total: i64,
        bounds: Bounds,
    ) -> Option<BinSplit> {
        let rows = self.packing.count(total);
        let fewest_rows = (self.settings.min_weight.ceil() as i64).max(1);
        if rows < 2 * fewest_rows {
            return None;
        }
        let (_, unsplit) = self.bounded(total, bounds);
        let mut score_to_beat = unsplit + unsplit.abs() * ROUNDING + self.settings.min_gain;
        let mut best = None;
        let mut buffer = [0; MOST_BINS];
        for (column, (sums, binned)) in histogram.iter().zip(columns).enumerate() {
            let is_free = binned.trend.is_none() && bounds == Bounds::NONE;
            let left_totals = running_totals(&sums[..binned.bin_count()], &mut buffer);
            for &left_total in self.with_left_rows_between(left_totals, fewest_rows, rows - fewest_rows) {
                let left = self.score(left_total);
                let right = self.score(total - left_total);
                let score = (left.numerator * right.denominator + right.numerator * left.denominator)
                    / (left.denominator * right.denominator);
                // Bounds can only lower a score, so most splits need no closer look.
                if score <= score_to_beat {
                    continue;
                }
                let sides = [left_total, total - left_total];
                let score =
                    if is_free { Some(score) } else { self.lawful_score(sides, bounds, binned.trend) };
                if let Some(score) = score
                    && score > score_to_beat
                {
                    score_to_beat = score;
                    best = Some((column, left_total));
                }
            }
        }
        let (column, left_total) = best?;
        let last_left_bin = last_left_bin(&histogram[column], columns[column], left_total);
        let values = [left_total, total - left_total].map(|side| self.bounded(side, bounds).0);
        Some(BinSplit {
            column,
            last_left_bin,
            left_total,
            bounds: bounds.of_children(values, columns[column].trend),
        })
    }

    /// Cuts off the running totals at both ends that hold too few or too many rows.
    #[inline]
    fn with_left_rows_between(self, left_totals: &[i64], fewest: i64, most: i64) -> &[i64] {
        let too_few = left_totals.iter().take_while(|&&left| self.packing.count(left) < fewest).count();
        let too_many = left_totals.iter().rev().take_while(|&&left| self.packing.count(left) > most).count();
        left_totals.get(too_few..left_totals.len() - too_many).unwrap_or_default()
    }
}

/// Returns the running total of the sums after each bin that is not empty.
///
/// Most bins of a small node are empty, and leaving them out spares their divisions. To spare a branch too,
/// every total is written, and the next overwrites it if its bin was empty.
#[inline]
fn running_totals<'a>(sums: &[i64], buffer: &'a mut BinSums) -> &'a [i64] {
    let mut total = 0;
    let mut count = 0;
    for &sum in sums {
        total += sum;
        // The remainder changes no index. It lets the compiler drop the check of the bounds.
        buffer[count % MOST_BINS] = total;
        count += usize::from(sum != 0);
    }
    &buffer[..count]
}

/// Finds where to cut a column so that the rows of `left_total` go left. If empty bins follow those rows, the
/// cut is in the middle of them, since new rows may fall there.
fn last_left_bin(sums: &BinSums, column: &BinnedColumn, left_total: i64) -> usize {
    let mut last_filled_bin = 0;
    let mut total = sums[0];
    while total != left_total {
        last_filled_bin += 1;
        total += sums[last_filled_bin];
    }
    let empty_bins = sums[last_filled_bin + 1..].iter().take_while(|&&sum| sum == 0).count();
    column.middle_edge(last_filled_bin, last_filled_bin + 1 + empty_bins)
}

/// Returns the size of a sum less the penalty `l1`, or 0 if the penalty is the larger.
#[inline]
fn shrunk_size(sum: f64, l1: f64) -> f64 {
    let size = sum.abs() - l1;
    if size > 0.0 { size } else { 0.0 }
}
