//! A table may hold two families of mixes, such as mortars and concretes, with a wide gap between them.
//!
//! Neither family vouches for the other's ranges: a dry mortar says nothing of as dry a concrete. This file
//! finds such families, and measures how far a mix lies beyond the ranges of the one that it belongs to.
//! All numbers are coordinates, in which the whole table spans 0 to 1.
//!
//! The three constants were chosen by trial. Smaller values find more families and flag more mixes.

use pozzolan_sdk::{Matrix, statistics};

use crate::coordinates::{MISSING, TOLERANCE};

/// Two families are parted by more than this share of an input's range without a tested value.
const LEAST_GAP: f64 = 0.5;
/// With fewer mixes, a family's ranges are mostly chance.
const FEWEST_MIXES: usize = 20;
/// A family's range ends before the table's only if the table's goes on by this share of it. Less is chance,
/// as between the levels of a factor.
const LEAST_OVERHANG: f64 = 0.5;

/// Two families, on either side of a gap in one coordinate.
pub struct Families {
    /// The position of the axis that has the gap.
    axis: usize,
    /// The middle of the gap.
    border: f64,
    /// For each axis, the range of the family below the border.
    ranges_below: Vec<FamilyRange>,
    ranges_above: Vec<FamilyRange>,
}

/// Both ends are NaN where no mix of the family has a number, and no value then lies beyond them.
#[derive(Clone, Copy)]
struct FamilyRange {
    low: f64,
    high: f64,
}

fn is_known(coordinate: f64) -> bool {
    coordinate > MISSING
}

impl Families {
    /// Finds the families among distinct mixes. Each of the `numeric_axes` may part two.
    pub fn all(points: &Matrix, numeric_axes: &[usize]) -> Vec<Self> {
        numeric_axes.iter().filter_map(|&axis| Self::parted_by(axis, points, numeric_axes)).collect()
    }

    fn parted_by(axis: usize, points: &Matrix, numeric_axes: &[usize]) -> Option<Self> {
        let sorted = statistics::sorted(points.column(axis).into_iter().filter(|value| is_known(*value)));
        let count_below = sorted.windows(2).position(|pair| pair[1] - pair[0] > LEAST_GAP)? + 1;
        let count_above = sorted.len() - count_below;
        if count_below.min(count_above) < FEWEST_MIXES {
            return None;
        }
        let border = sorted[count_below - 1].midpoint(sorted[count_below]);
        let known = points.iter_rows().filter(|point| is_known(point[axis]));
        let (above, below): (Vec<&[f64]>, Vec<&[f64]>) = known.partition(|point| point[axis] > border);
        let ranges_of = |family: &[&[f64]]| {
            let mut ranges = vec![FamilyRange::UNKNOWN; points.columns()];
            for &other_axis in numeric_axes {
                ranges[other_axis] = FamilyRange::of(family.iter().map(|point| point[other_axis]));
            }
            ranges
        };
        Some(Self { axis, border, ranges_below: ranges_of(&below), ranges_above: ranges_of(&above) })
    }

    /// Returns how far a point lies beyond a range of its family, as a share of that range. A range that is
    /// shorter than `least_span` counts as that long.
    pub fn excess(&self, point: &[f64], least_span: f64) -> f64 {
        if !is_known(point[self.axis]) {
            return 0.0;
        }
        let ranges = if point[self.axis] > self.border { &self.ranges_above } else { &self.ranges_below };
        let mut greatest: f64 = 0.0;
        for (&value, FamilyRange { low, high }) in point.iter().zip(ranges) {
            if is_known(value) {
                let share = (low - value).max(value - high) / (high - low).max(least_span);
                greatest = greatest.max(share - TOLERANCE);
            }
        }
        greatest
    }
}

impl FamilyRange {
    const UNKNOWN: Self = Self { low: f64::NAN, high: f64::NAN };

    /// Returns the range of a family's values. An end that is near that of the whole table is moved there.
    fn of(values: impl Iterator<Item = f64>) -> Self {
        let [low, high] = statistics::ends(values.filter(|value| is_known(*value)));
        if low > high {
            return Self::UNKNOWN;
        }
        let least_overhang = LEAST_OVERHANG * (high - low);
        Self {
            low: if low > least_overhang { low } else { 0.0 },
            high: if 1.0 - high > least_overhang { high } else { 1.0 },
        }
    }
}
