//! Families of recipes, such as mortars and concretes, neither of which vouches for the other's ranges.

use pozzolan_sdk::Matrix;

use crate::coordinates::MISSING;
use crate::groups::TOLERANCE;

/// The share of an input's range without a tested value that parts two families.
const GAP: f64 = 0.5;
/// With fewer recipes, a family's ranges are mostly chance.
const FEWEST: usize = 20;
/// A family's range ends before the whole one only if that goes on by this share of it. Less is chance, as between the
/// levels of a factor.
const NARROWER: f64 = 0.5;

/// Two families, on either side of a gap in one coordinate.
pub struct Families {
    axis: usize,
    border: f64,
    /// For the lower and the upper one, the ends of each coordinate.
    ends: [Vec<[f64; 2]>; 2],
}

fn is_known(x: &f64) -> bool {
    *x > MISSING
}

impl Families {
    /// Those of distinct recipes, whose coordinates span 0 to 1 on each of the `numeric` axes.
    pub fn all(points: &Matrix, numeric: &[usize]) -> Vec<Self> {
        let parted = |&axis: &usize| {
            let sorted = pozzolan_sdk::statistics::sorted(points.column(axis).into_iter().filter(is_known));
            let below = sorted.windows(2).position(|pair| pair[1] - pair[0] > GAP)? + 1;
            let border = sorted[below - 1].midpoint(sorted[below]);
            let ends = |is_upper: bool| {
                let mut ends = vec![[f64::NAN; 2]; points.columns()];
                for point in
                    points.iter_rows().filter(|own| is_known(&own[axis]) && (own[axis] > border) == is_upper)
                {
                    for &i in numeric.iter().filter(|&&i| is_known(&point[i])) {
                        ends[i] = [ends[i][0].min(point[i]), ends[i][1].max(point[i])];
                    }
                }
                let clear = |[low, high]: [f64; 2]| {
                    let least = NARROWER * (high - low);
                    [if low > least { low } else { 0.0 }, if 1.0 - high > least { high } else { 1.0 }]
                };
                // A range that no recipe of the family has stays unknown.
                ends.into_iter().map(|own| if own[0].is_nan() { own } else { clear(own) }).collect()
            };
            (below.min(sorted.len() - below) >= FEWEST).then(|| Self {
                axis,
                border,
                ends: [false, true].map(ends),
            })
        };
        numeric.iter().filter_map(parted).collect()
    }

    /// How far a point lies beyond a range of its family, as a share of that range or at least of `least_span`.
    pub fn excess(&self, point: &[f64], least_span: f64) -> f64 {
        if !is_known(&point[self.axis]) {
            return 0.0;
        }
        let own = point.iter().zip(&self.ends[usize::from(point[self.axis] > self.border)]);
        let beyond = |(x, [low, high]): (&f64, &[f64; 2])| {
            (low - x).max(x - high) / (high - low).max(least_span) - TOLERANCE
        };
        own.filter(|(x, _)| is_known(x)).map(beyond).fold(0.0, f64::max)
    }
}
