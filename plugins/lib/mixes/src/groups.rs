//! Finds the rows that must stay on one side of a split.

use std::collections::BinaryHeap;

use pozzolan_sdk::{Groups, Matrix, Result, Table};

use crate::coordinates::{self, Axis, Scale};
use crate::neighbours::Tree;
use crate::scatter;
use crate::sets::Sets;

/// Two rows are one recipe if no input differs by more than this share of its range.
pub const TOLERANCE: f64 = 0.02;
/// No group spans more than this share of any range, so that near neighbours cannot chain through the data.
const WIDEST: f64 = 0.1;
/// Bounds the memory for dense data. Up to 2,000 distinct recipes, every close pair is looked at.
const MOST_PAIRS: usize = 4_000_000;

/// Whether each row equals one of `known`, in all the columns of that.
pub fn among(rows: &Table, known: &Table) -> Result<Vec<bool>> {
    let rows = rows.conform(&known.layout().columns, pozzolan_sdk::Host::NONE)?;
    let ids = Table::concat(known.batch().schema_ref(), &[known.clone(), rows])?.repeats()?.of_row;
    let (known, own) = ids.split_at(known.rows());
    let last = known.iter().max();
    Ok(own.iter().map(|id| Some(id) <= last).collect())
}

/// Groups the rows that agree on every column, to within rounding or the scatter of weighing.
pub fn by_recipe(inputs: &Table) -> Result<Vec<u32>> {
    let axes = coordinates::axes(inputs)?;
    let points = coordinates::points(&axes, inputs)?;
    if points.columns() == 0 {
        return Ok((0..inputs.rows() as u32).collect());
    }
    let (points, of_row) = points.distinct();
    let groups = link(&points, &axes);
    Ok(Groups::of(of_row.iter().map(|&point| groups[point])).numbers())
}

/// By what share of its range an input may differ within a recipe. Where the inputs are several and some rows give
/// this one with fewer decimals than others, that covers the decimals which they lack.
fn tolerance(axis: &Axis, inputs: usize) -> f64 {
    match axis.scale {
        Scale::Numbers { low, high, rounded_to: Some(step), .. } if inputs >= 3 => {
            (0.95 * step / Axis::span(low, high)).clamp(TOLERANCE, WIDEST)
        }
        _ => TOLERANCE,
    }
}

/// Joins close points, the closest first, and then the batches of a recipe. Returns a label for each point's group.
pub fn link(points: &Matrix, axes: &[Axis]) -> Vec<usize> {
    let tolerances: Vec<f64> = axes.iter().map(|axis| tolerance(axis, points.columns())).collect();
    let mut sets = Sets::new(points.rows());
    let mut lows = points.clone();
    let mut highs = points.clone();
    let scaled =
        Matrix::from_fn(points.rows(), points.columns(), |row, i| points.row(row)[i] / tolerances[i]);
    for pair in close_pairs(&scaled) {
        let first = sets.root(pair.first);
        let second = sets.root(pair.second);
        if first == second {
            continue;
        }
        let low: Vec<f64> = lows.row(first).iter().zip(lows.row(second)).map(|(a, b)| a.min(*b)).collect();
        let high: Vec<f64> = highs.row(first).iter().zip(highs.row(second)).map(|(a, b)| a.max(*b)).collect();
        if low.iter().zip(&high).all(|(low, high)| high - low <= WIDEST) {
            sets.join(first, second);
            lows.row_mut(first).copy_from_slice(&low);
            highs.row_mut(first).copy_from_slice(&high);
        }
    }
    let clusters = scatter::batches(points, axes);
    // Unless scatter is usual in the table, a few groups that lie close together are as many recipes.
    let is_scatter_usual = clusters.len() >= scatter::FEWEST_RECIPES;
    for cluster in clusters {
        let groups = Groups::of(cluster.iter().map(|&point| sets.root(point))).firsts.len();
        if is_scatter_usual || groups >= scatter::TELLING_BATCHES {
            sets.join_all(&cluster);
        }
    }
    sets.groups().of_row
}

/// Two points, and the most by which they differ in any column.
pub struct Pair {
    pub first: usize,
    pub second: usize,
    pub distance: f64,
}

/// The pairs within 1 of each other in every column, the closest first.
pub fn close_pairs(points: &Matrix) -> impl Iterator<Item = Pair> + use<> {
    let tree = Tree::new(points);
    let (most, mut pairs) = ((MOST_PAIRS / points.rows().max(1)).max(8), Vec::new());
    for (a, centre) in points.iter_rows().enumerate() {
        let mut nearest = BinaryHeap::new();
        tree.search(centre, 1.0 + 1e-9, |b, point, radius| {
            let distance = point.iter().zip(centre).map(|(x, y)| (x - y).abs()).fold(0.0, f64::max);
            if distance <= *radius && a != b {
                // The bits of a positive number sort as the number does.
                nearest.push((distance.to_bits(), a.min(b) as u32, a.max(b) as u32));
                if nearest.len() > most {
                    *radius = nearest.pop().map_or(0.0, |(farthest, ..)| f64::from_bits(farthest));
                }
            }
        });
        pairs.extend(nearest);
    }
    pairs.sort_unstable();
    pairs.into_iter().map(|(bits, first, second)| Pair {
        first: first as usize,
        second: second as usize,
        distance: f64::from_bits(bits),
    })
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::{Column, Unit};

    use super::*;

    #[test]
    fn rounding_and_age_do_not_make_a_new_recipe_but_a_label_does() {
        let table = Table::new(5)
            .with("cement", vec![300.4, 300.0, 500.0, 100.0, 300.0])
            .with("type", vec!["I", "I", "I", "I", "II"])
            .with("Dosage", vec![1.0, 1.0, 1.0, 2.0, 1.0])
            .with("CuringAge", vec![3.0, 28.0, 3.0, 3.0, 3.0])
            .with(Column::number("t", Unit::parse("h")), vec![1.0, 9.0, 1.0, 1.0, 1.0]);
        let table = table.select(crate::recipe_columns(&table).unwrap()).unwrap();
        assert_eq!(by_recipe(&table).unwrap(), [0, 0, 1, 2, 3]);
    }

    #[test]
    fn a_small_dose_may_be_rounded_to_whole_kilograms() {
        let table = Table::new(5)
            .with("cement", vec![300.4, 300.0, 500.0, 100.0, 300.0])
            .with("water", vec![160.2, 160.0, 200.0, 140.0, 160.0])
            .with("admixture", vec![2.5, 3.0, 8.1, 0.0, 4.0]);
        assert_eq!(by_recipe(&table).unwrap(), [0, 0, 1, 2, 3]);
    }

    #[test]
    fn a_fine_sweep_does_not_chain_into_one_group_and_keeps_its_twins() {
        let dose: Vec<f64> = (0..20_000).map(|i| f64::from(i / 2) + 0.01 * f64::from(i % 2)).collect();
        let groups = by_recipe(&Table::new(dose.len()).with("dose", dose)).unwrap();
        assert!((10..=21).contains(&crate::count(&groups)), "{}", crate::count(&groups));
        assert!(groups.chunks(2).all(|twins| twins[0] == twins[1]));
    }
}
