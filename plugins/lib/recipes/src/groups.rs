//! Finds the rows that must stay on one side of a split.

use std::collections::BinaryHeap;

use pozzolan_sdk::{Groups, Matrix, Result, Table};

use crate::coordinates::{self, Axis, Scale};
use crate::neighbours::Tree;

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

/// Groups the rows that agree, to within rounding, on every column.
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

/// Joins close points, the closest first, and returns a label for each point's group.
pub fn link(points: &Matrix, axes: &[Axis]) -> Vec<usize> {
    let tolerances: Vec<f64> = axes.iter().map(|axis| tolerance(axis, points.columns())).collect();
    let mut parents: Vec<usize> = (0..points.rows()).collect();
    let (mut lows, mut highs) = (points.clone(), points.clone());
    let scaled =
        Matrix::from_fn(points.rows(), points.columns(), |row, i| points.row(row)[i] / tolerances[i]);
    let root = |parents: &mut [usize], mut point: usize| {
        while parents[point] != point {
            parents[point] = parents[parents[point]];
            point = parents[point];
        }
        point
    };
    for (_, a, b) in close_pairs(&scaled) {
        let (a, b) = (root(&mut parents, a as usize), root(&mut parents, b as usize));
        if a == b {
            continue;
        }
        let low: Vec<f64> = lows.row(a).iter().zip(lows.row(b)).map(|(a, b)| a.min(*b)).collect();
        let high: Vec<f64> = highs.row(a).iter().zip(highs.row(b)).map(|(a, b)| a.max(*b)).collect();
        if low.iter().zip(&high).all(|(low, high)| high - low <= WIDEST) {
            parents[b] = a;
            lows.row_mut(a).copy_from_slice(&low);
            highs.row_mut(a).copy_from_slice(&high);
        }
    }
    (0..points.rows()).map(|point| root(&mut parents, point)).collect()
}

/// Pairs within 1 of each other in every column, the closest first. The bits of a positive number sort as the number does.
fn close_pairs(points: &Matrix) -> Vec<(u64, u32, u32)> {
    let tree = Tree::new(points);
    let (most, mut pairs) = ((MOST_PAIRS / points.rows().max(1)).max(8), Vec::new());
    for (a, centre) in points.iter_rows().enumerate() {
        let mut nearest = BinaryHeap::new();
        tree.search(centre, 1.0 + 1e-9, |b, point, radius| {
            let distance = point.iter().zip(centre).map(|(x, y)| (x - y).abs()).fold(0.0, f64::max);
            if distance <= *radius && a != b {
                nearest.push((distance.to_bits(), a.min(b) as u32, a.max(b) as u32));
                if nearest.len() > most {
                    *radius = nearest.pop().map_or(0.0, |(farthest, ..)| f64::from_bits(farthest));
                }
            }
        });
        pairs.extend(nearest);
    }
    pairs.sort_unstable();
    pairs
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
