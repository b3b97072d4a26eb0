//! This file tests a feature's values for the simple ways in which a sheet computes a column from the target:
//! as a rising or falling function, as a ratio to one other column, or as a multiple by one of a few factors.
//!
//! Sheets round what they compute, so no relation is exact. All limits here were chosen by trial. Looser ones
//! find leaks that were rounded more coarsely, and refuse more true causes that follow the target closely.

use pozzolan_sdk::Scale;
use pozzolan_sdk::statistics::{self, pearson, ranks};

use crate::pairs::{Pairs, count_distinct, distinct_values, robust_deviation};

/// From so many different values on, a close relation between two columns is more than chance.
pub const MANY_VALUES: usize = 12;
/// With fewer than these, even an exact one is not.
pub const FEWEST_VALUES: usize = 5;

/// A ratio that was rounded to two digits is off by up to this share.
const ROUNDING_OF_RATIO: f64 = 0.05;
/// A lab has up to so many sizes of specimen, each with its own ratio of strength to load.
const MOST_FACTORS: usize = 3;
/// The ratios for one size lie within this share of each other.
const BAND_WIDTH: f64 = 0.04;

/// What speaks for or against a feature before its values are looked at.
#[derive(Clone, Copy, PartialEq)]
pub enum Suspicion {
    /// Its name or unit says that it is a function of something, or the load from which a strength comes.
    Named,
    /// It is a feature only because it is in the table.
    Unlisted,
    /// The user has listed it as a feature.
    Listed,
}

pub fn has_even_steps(values: &[f64]) -> bool {
    let levels = distinct_values(values);
    let [least, greatest] = statistics::ends(levels.windows(2).map(|pair| pair[1] - pair[0]));
    greatest - least <= 1e-6 * greatest
}

/// Says whether a feature is a rising or falling function of the target, but for rounding. The limits are
/// highest where nothing but the values speaks against the feature, and where those are few.
pub fn is_monotone_function(pairs: &Pairs, suspicion: Suspicion) -> bool {
    if pairs.distinct < MANY_VALUES {
        // A few values fall into the same order by chance, so they must fit a formula too.
        let least = if suspicion == Suspicion::Named { 0.995 } else { 0.99995 };
        return best_correlation(pairs) >= least;
    }
    let by_rank = pearson(&ranks(&pairs.feature), &ranks(&pairs.target)).abs();
    match suspicion {
        Suspicion::Named => by_rank >= 0.98,
        Suspicion::Unlisted => by_rank >= 0.995 || pearson(&pairs.feature, &pairs.target).abs() >= 0.985,
        Suspicion::Listed => by_rank >= 0.999 || pairs.is_in_steps(),
    }
}

/// Returns the closest correlation of the two, each as it is or as its logarithm. That covers lines,
/// logarithms, exponentials and powers.
fn best_correlation(pairs: &Pairs) -> f64 {
    let log_feature = logarithms(&pairs.feature);
    let log_target = logarithms(&pairs.target);
    let correlations = [
        pearson(&pairs.feature, &pairs.target),
        pearson(&pairs.feature, &log_target),
        pearson(&log_feature, &pairs.target),
        pearson(&log_feature, &log_target),
    ];
    correlations.into_iter().map(f64::abs).fold(0.0, f64::max)
}

fn logarithms(values: &[f64]) -> Vec<f64> {
    values.iter().map(|value| value.abs().ln()).collect()
}

/// Says whether a feature is in proportion to the target over `other`, to its inverse, or to their product.
pub fn is_ratio(pairs: &Pairs, other: &[f64]) -> bool {
    let mut log_feature = Vec::new();
    let mut log_target = Vec::new();
    let mut log_other = Vec::new();
    for ((feature, target), other) in pairs.feature.iter().zip(&pairs.target).zip(other) {
        if *feature > 0.0 && *target > 0.0 && *other > 0.0 {
            log_feature.push(feature.ln());
            log_target.push(target.ln());
            log_other.push(other.ln());
        }
    }
    let distinct = count_distinct(&log_feature).min(count_distinct(&log_target));
    if distinct < FEWEST_VALUES || 2 * log_feature.len() < pairs.rows.len() {
        return false;
    }
    // What the ratio leaves unexplained must be a small share of what either of its terms contributes.
    let has_many_values = distinct >= MANY_VALUES;
    let share = if has_many_values { 0.2 } else { 0.05 };
    let lesser_term = Scale::of(&log_target).deviation.min(Scale::of(&log_other).deviation);
    let allowed = ROUNDING_OF_RATIO.min(share * lesser_term);
    for (target_power, other_power) in [(1.0, -1.0), (-1.0, 1.0), (1.0, 1.0)] {
        let unexplained: Vec<f64> = (0..log_feature.len())
            .map(|row| log_feature[row] - target_power * log_target[row] - other_power * log_other[row])
            .collect();
        let deviation =
            if has_many_values { robust_deviation(&unexplained) } else { Scale::of(&unexplained).deviation };
        if deviation < allowed {
            return true;
        }
    }
    false
}

/// Says whether nine rows in ten have one of a few ratios of the target to the feature, while the target
/// itself varies far more.
pub fn has_few_ratios(pairs: &Pairs) -> bool {
    let ratios: Vec<f64> =
        pairs.feature.iter().zip(&pairs.target).map(|(feature, target)| target / feature).collect();
    share_in_few_bands(&ratios) >= 0.9 && share_in_few_bands(&pairs.target) < 0.6
}

/// Returns the share of the values that a few narrow bands hold, each placed where it holds most.
fn share_in_few_bands(values: &[f64]) -> f64 {
    let mut left = statistics::sorted(logarithms(values));
    let mut covered = 0;
    for _ in 0..MOST_FACTORS {
        let band_from = |start: usize| {
            start..start + left[start..].partition_point(|other| *other <= left[start] + BAND_WIDTH)
        };
        let fullest = (0..left.len()).map(band_from).max_by_key(ExactSizeIterator::len).unwrap_or(0..0);
        covered += fullest.len();
        left.drain(fullest);
    }
    covered as f64 / values.len() as f64
}
