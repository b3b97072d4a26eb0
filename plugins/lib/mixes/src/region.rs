//! The region that the data covers: near a tested recipe, and within every input's range, also that of its family.

use pozzolan_sdk::{Result, Table};
use serde::{Deserialize, Serialize};

use crate::ages::TestedAges;
use crate::coordinates::{self, Axis, Scale};
use crate::families::Families;
use crate::groups::{self, TOLERANCE};
use crate::neighbours::Tree;

/// The share of the tested recipes that have another within the spacing.
const QUANTILE: f64 = 0.9;
/// Enough recipes to estimate that quantile from.
const MOST_SAMPLED: usize = 5000;

pub struct Region {
    /// Of the inputs that make a recipe.
    recipe: Vec<Axis>,
    tree: Tree,
    families: Vec<Families>,
    /// How far tested recipes commonly lie from their nearest other one, with each range taken as 1.
    pub spacing: f64,
}

impl Region {
    /// The region of the `tested` rows, whose columns `recipe` make a recipe. Its spacing is measured unless given.
    pub fn new(tested: &Table, recipe: &[String], spacing: Option<f64>) -> Result<Self> {
        let axes = coordinates::axes(&tested.select(recipe)?)?;
        let (points, _) = coordinates::points(&axes, tested)?.distinct();
        let tree = Tree::new(&points);
        let spacing = spacing.unwrap_or_else(|| {
            let groups = groups::link(&points, &axes);
            let sampled = (0..points.rows()).step_by(points.rows().div_ceil(MOST_SAMPLED).max(1));
            let mut gaps: Vec<f64> =
                sampled.map(|i| tree.nearest(points.row(i), |j| groups[j] != groups[i])).collect();
            // A recipe that is alone with its label, or its missing value, says nothing about the spacing.
            gaps.retain(|gap| {
                *gap < 1.0 || (*gap < 100.0 && axes.iter().all(|a| matches!(a.scale, Scale::Numbers { .. })))
            });
            gaps.sort_by(f64::total_cmp);
            gaps.get((gaps.len().saturating_sub(1) as f64 * QUANTILE) as usize)
                .map_or(TOLERANCE, |gap| gap.max(TOLERANCE))
        });
        let numeric = (0..axes.len()).filter(|&i| matches!(axes[i].scale, Scale::Numbers { .. }));
        let families = Families::all(&points, &Vec::from_iter(numeric));
        Ok(Self { recipe: axes, tree, families, spacing })
    }

    /// Each row's distance from its nearest tested recipe, in spacings. A row is inside the data if this is at most 1,
    /// once it has been [widened](Ranges::widen) by the inputs' ranges.
    pub fn distances(&self, rows: &Table) -> Result<Vec<f64>> {
        let points = coordinates::points(&self.recipe, rows)?;
        let distance = |point: &[f64]| {
            let excess = self.families.iter().map(|own| own.excess(point, self.spacing)).fold(0.0, f64::max);
            let least = if excess > 0.0 { 1.0 + excess / self.spacing } else { 0.0 };
            (self.tree.nearest(point, |_| true) / self.spacing).max(least)
        };
        Ok(points.iter_rows().map(distance).collect())
    }
}

/// What was tested of each column on its own: the range of its numbers, or its labels. It holds no row.
#[derive(Clone, Serialize, Deserialize)]
pub struct Ranges {
    axes: Vec<Axis>,
    ages: Option<TestedAges>,
}

impl Ranges {
    pub fn of(tested: &Table) -> Result<Self> {
        Ok(Self { axes: coordinates::axes(tested)?, ages: TestedAges::of(tested)? })
    }

    /// The least tested value of a column of numbers.
    pub fn least(&self, name: &str) -> Option<f64> {
        match self.axes.iter().find(|axis| axis.name == name)?.scale {
            Scale::Numbers { low, .. } => Some(low),
            Scale::Labels(_) => None,
        }
    }

    /// Makes the distance of a row that is outside a range at least 1, plus the share of the range by which it is.
    pub fn widen(&self, distances: &mut [f64], rows: &Table) -> Result<()> {
        for axis in &self.axes {
            for (distance, excess) in distances.iter_mut().zip(excesses(axis, rows)?) {
                // A conversion of units may move a tested value by its last digit.
                if excess > 1e-12 {
                    *distance = distance.max(1.0 + excess);
                }
            }
        }
        match &self.ages {
            Some(ages) => ages.widen(distances, rows),
            None => Ok(()),
        }
    }
}

/// How far each row lies beyond an axis, as a share of its range. A new label, or a gap where there was none, counts as 1.
fn excesses(axis: &Axis, rows: &Table) -> Result<Vec<f64>> {
    match &axis.scale {
        &Scale::Numbers { low, high, has_gaps, .. } => {
            let excess = |value: f64| {
                if value.is_nan() {
                    return f64::from(!has_gaps);
                }
                (low - value).max(value - high) / Axis::span(low, high)
            };
            Ok(rows.numbers(&axis.name)?.into_iter().map(excess).collect())
        }
        Scale::Labels(labels) => {
            let is_new = |label: Option<String>| label.is_some_and(|label| !labels.contains_key(&label));
            Ok(rows.texts(&axis.name)?.into_iter().map(|label| f64::from(is_new(label))).collect())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dry_mortar_does_not_vouch_for_as_dry_a_concrete() {
        let table = |gravel: Vec<f64>, water: Vec<f64>| {
            Table::new(water.len()).with("gravel", gravel).with("water", water)
        };
        let mortars = (0..25).map(|i| (0.0, 50.0 + 16.0 * f64::from(i)));
        let concretes = (0..25).map(|i| (900.0 + 12.0 * f64::from(i), 120.0 + 4.0 * f64::from(i * 7 % 25)));
        let (gravel, water) = mortars.chain(concretes).unzip();
        let region =
            Region::new(&table(gravel, water), &["gravel".into(), "water".into()], Some(0.2)).unwrap();
        let found = region.distances(&table(vec![900.0, 0.0, 900.0], vec![80.0, 80.0, 125.0])).unwrap();
        assert!(found[0] > 2.0 && found[1] < 1.0 && found[2] < 1.0, "{found:?}");

        // The levels of a factor, whose ranges differ by chance.
        let (fibre, water) = (0..50).map(|i| (f64::from(i % 2), f64::from(i + 5 * (i % 2)))).unzip();
        let region =
            Region::new(&table(fibre, water), &["gravel".into(), "water".into()], Some(0.2)).unwrap();
        assert!(region.distances(&table(vec![0.0], vec![54.0])).unwrap()[0] < 1.0);
    }

    #[test]
    fn an_empty_corner_is_outside_although_it_is_within_every_range() {
        let table = |a: Vec<f64>, b: Vec<f64>, age: Vec<f64>| {
            Table::new(a.len()).with("a", a).with("b", b).with("age", age)
        };
        let diagonal: Vec<f64> = (0..=10).map(f64::from).collect();
        let ages = diagonal.iter().map(|x| if *x < 5.0 { 7.0 } else { 28.0 }).collect();
        let tested = table(diagonal.clone(), diagonal, ages);
        let region = Region::new(&tested, &["a".into(), "b".into()], None).unwrap();
        assert!((region.spacing - 0.1 * 2f64.sqrt()).abs() < 1e-12);
        let rows =
            table(vec![2.5, 0.0, 2.0, 2.0], vec![2.5, 10.0, 2.0, 2.0], vec![28.0, 28.0, 49.0, f64::NAN]);
        let mut distances = region.distances(&rows).unwrap();
        Ranges::of(&tested).unwrap().widen(&mut distances, &rows).unwrap();
        assert!(distances.iter().zip([0.5, 5.0, 2.0, 2.0]).all(|(found, due)| (found - due).abs() < 1e-9));
    }
}
