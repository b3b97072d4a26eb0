//! A model can be trusted near the mixes that were tested. This file measures how far a row lies from those.
//!
//! The ranges of the inputs are not enough for that, since tests seldom fill the corners between them. The
//! distance is Euclidean, with each input's range taken as 1. Its unit is the *spacing*, which is how far the
//! tested mixes commonly lie from each other, so that it means the same in sparse and in dense data.

use pozzolan_sdk::{Matrix, Result, Table};

use crate::coordinates::{self, Axis, TOLERANCE};
use crate::families::Families;
use crate::groups;
use crate::kd_tree::KdTree;

/// This share of the tested mixes have another within the spacing. A larger one flags fewer rows.
const SHARE_WITHIN_SPACING: f64 = 0.9;
/// So many mixes are enough to estimate the spacing from.
const MOST_SAMPLED: usize = 5000;
/// Only a missing value puts two tested mixes this far apart.
const GAP_OF_MISSING_VALUE: f64 = 100.0;

/// The part of the space of mixes that the tests cover.
pub struct Region {
    /// The axes of the inputs that make a mix.
    axes: Vec<Axis>,
    tested_mixes: KdTree,
    families: Vec<Families>,
    /// How far tested mixes commonly lie from their nearest other one, with each range taken as 1.
    pub spacing: f64,
}

impl Region {
    /// Makes the region of the `tested` rows, whose `mix_columns` make a mix. The spacing is measured unless
    /// it is given.
    pub fn new(tested: &Table, mix_columns: &[String], spacing: Option<f64>) -> Result<Self> {
        let axes = coordinates::axes(&tested.select(mix_columns)?)?;
        let (points, _) = coordinates::points(&axes, tested)?.distinct();
        let tested_mixes = KdTree::new(&points);
        let spacing = spacing.unwrap_or_else(|| measure_spacing(&points, &axes, &tested_mixes));
        let numeric_axes: Vec<usize> = (0..axes.len()).filter(|&i| axes[i].has_numbers()).collect();
        let families = Families::all(&points, &numeric_axes);
        Ok(Self { axes, tested_mixes, families, spacing })
    }

    /// Returns each row's distance from its nearest tested mix, in spacings. A row is inside the data if this
    /// is at most 1, once it has been [widened](crate::Ranges::widen) by the inputs' ranges.
    pub fn distances(&self, rows: &Table) -> Result<Vec<f64>> {
        let points = coordinates::points(&self.axes, rows)?;
        Ok(points.iter_rows().map(|point| self.distance(point)).collect())
    }

    fn distance(&self, point: &[f64]) -> f64 {
        let distance = self.tested_mixes.nearest(point, |_| true) / self.spacing;
        let excesses = self.families.iter().map(|families| families.excess(point, self.spacing));
        let excess = excesses.fold(0.0, f64::max);
        // A point beyond the ranges of its family is outside, however near a mix of the other family lies.
        let least = if excess > 0.0 { 1.0 + excess / self.spacing } else { 0.0 };
        distance.max(least)
    }
}

fn measure_spacing(points: &Matrix, axes: &[Axis], tree: &KdTree) -> f64 {
    // Two batches of one mix are not each other's neighbours.
    let mix_of_point = groups::link(points, axes);
    // A mix that is alone with its label, or with its missing value, says nothing about the spacing.
    let telling_below = if axes.iter().all(Axis::has_numbers) { GAP_OF_MISSING_VALUE } else { 1.0 };
    let stride = points.rows().div_ceil(MOST_SAMPLED).max(1);
    let mut gaps = Vec::new();
    for i in (0..points.rows()).step_by(stride) {
        let gap = tree.nearest(points.row(i), |j| mix_of_point[j] != mix_of_point[i]);
        if gap < telling_below {
            gaps.push(gap);
        }
    }
    if gaps.is_empty() {
        return TOLERANCE;
    }
    gaps.sort_by(f64::total_cmp);
    let position = ((gaps.len() - 1) as f64 * SHARE_WITHIN_SPACING) as usize;
    gaps[position].max(TOLERANCE)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Ranges;

    fn mixes(gravel: Vec<f64>, water: Vec<f64>) -> Table {
        Table::new(water.len()).with("gravel", gravel).with("water", water)
    }

    fn region_of(tested: &Table, spacing: Option<f64>) -> Region {
        Region::new(tested, &["gravel".into(), "water".into()], spacing).unwrap()
    }

    #[test]
    fn a_dry_mortar_does_not_vouch_for_as_dry_a_concrete() {
        let mortars = (0..25).map(|i| (0.0, 50.0 + 16.0 * f64::from(i)));
        let concretes = (0..25).map(|i| (900.0 + 12.0 * f64::from(i), 120.0 + 4.0 * f64::from(i * 7 % 25)));
        let (gravel, water) = mortars.chain(concretes).unzip();
        let region = region_of(&mixes(gravel, water), Some(0.2));
        let found = region.distances(&mixes(vec![900.0, 0.0, 900.0], vec![80.0, 80.0, 125.0])).unwrap();
        assert!(found[0] > 2.0 && found[1] < 1.0 && found[2] < 1.0, "{found:?}");
    }

    #[test]
    fn the_levels_of_a_factor_vouch_for_each_other_where_their_ranges_differ_by_chance() {
        let (gravel, water) = (0..50).map(|i| (f64::from(i % 2), f64::from(i + 5 * (i % 2)))).unzip();
        let region = region_of(&mixes(gravel, water), Some(0.2));
        assert!(region.distances(&mixes(vec![0.0], vec![54.0])).unwrap()[0] < 1.0);
    }

    #[test]
    fn an_empty_corner_is_outside_although_it_is_within_every_range() {
        let diagonal: Vec<f64> = (0..=10).map(f64::from).collect();
        let ages: Vec<f64> = diagonal.iter().map(|amount| if *amount < 5.0 { 7.0 } else { 28.0 }).collect();
        let tested = mixes(diagonal.clone(), diagonal).with("age", ages);
        let region = region_of(&tested, None);
        assert!((region.spacing - 0.1 * 2f64.sqrt()).abs() < 1e-12);

        let rows = mixes(vec![2.5, 0.0, 2.0, 2.0], vec![2.5, 10.0, 2.0, 2.0]);
        let rows = rows.with("age", vec![28.0, 28.0, 49.0, f64::NAN]);
        let mut distances = region.distances(&rows).unwrap();
        Ranges::of(&tested).unwrap().widen(&mut distances, &rows).unwrap();
        for (found, expected) in distances.iter().zip([0.5, 5.0, 2.0, 2.0]) {
            assert!((found - expected).abs() < 1e-9, "{distances:?}");
        }
    }
}
