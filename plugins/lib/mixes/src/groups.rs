//! This file finds the rows that are tests of one mix, and so must stay on one side of a split.
//!
//! Such rows need not be equal. Published tables round the same mix in different ways, and a plant records
//! what it weighed for each batch.

use pozzolan_sdk::{Groups, Host, Matrix, Result, Table};

use crate::close_pairs::close_pairs;
use crate::coordinates::{self, Axis, Scale, TOLERANCE};
use crate::scatter;
use crate::sets::Sets;

/// No group spans more than this share of any range, so that near neighbours cannot chain through the data.
/// It was chosen by trial. A larger share gives a fine sweep fewer groups.
const WIDEST_GROUP: f64 = 0.1;
/// With fewer inputs, the others cannot confirm that two rows differ only by rounding.
const FEWEST_INPUTS_FOR_ROUNDING: usize = 3;
/// Values that differ by this share of a step may be one value, rounded. Those a whole step apart are two.
const SHARE_OF_ROUNDING_STEP: f64 = 0.95;

/// Says for each of the `rows` whether it equals one of `known`, in all the columns of that table.
pub fn among(rows: &Table, known: &Table) -> Result<Vec<bool>> {
    let rows = rows.conform(&known.layout().columns, Host::NONE)?;
    let both = Table::concat(known.batch().schema_ref(), &[known.clone(), rows])?;
    // Distinct rows are numbered as they first appear, so the known ones have the lowest numbers.
    let numbers = both.repeats()?.of_row;
    let (of_known, of_rows) = numbers.split_at(known.rows());
    let distinct_known = of_known.iter().max().map_or(0, |last| last + 1);
    Ok(of_rows.iter().map(|&number| number < distinct_known).collect())
}

/// Groups the rows that agree on every column, to within rounding or the scatter of weighing.
pub fn by_mix(inputs: &Table) -> Result<Vec<u32>> {
    let axes = coordinates::axes(inputs)?;
    if axes.is_empty() {
        return Ok((0..inputs.rows() as u32).collect());
    }
    let (points, point_of_row) = coordinates::points(&axes, inputs)?.distinct();
    let mix_of_point = link(&points, &axes);
    Ok(Groups::of(point_of_row.iter().map(|&point| mix_of_point[point])).numbers())
}

/// Returns the number of each distinct point's mix.
pub fn link(points: &Matrix, axes: &[Axis]) -> Vec<usize> {
    let mut mixes = Sets::new(points.rows());
    join_rounded_copies(&mut mixes, points, axes);
    join_batches(&mut mixes, points, axes);
    mixes.groups().of_row
}

/// Returns the share of its range by which an input may differ within a mix. Where some rows give it with
/// fewer decimals than others, that covers the decimals which they lack.
fn tolerance(axis: &Axis, inputs: usize) -> f64 {
    match axis.scale {
        Scale::Numbers { low, high, rounded_to: Some(step), .. } if inputs >= FEWEST_INPUTS_FOR_ROUNDING => {
            (SHARE_OF_ROUNDING_STEP * step / coordinates::span(low, high)).clamp(TOLERANCE, WIDEST_GROUP)
        }
        _ => TOLERANCE,
    }
}

/// Joins the points that are within the tolerance of each other, the closest first.
fn join_rounded_copies(mixes: &mut Sets, points: &Matrix, axes: &[Axis]) {
    let tolerances: Vec<f64> = axes.iter().map(|axis| tolerance(axis, points.columns())).collect();
    let in_tolerances =
        Matrix::from_fn(points.rows(), points.columns(), |row, i| points.row(row)[i] / tolerances[i]);
    // In the row of a set's root, these two hold the corners of the box round that set.
    let mut lows = points.clone();
    let mut highs = points.clone();
    for pair in close_pairs(&in_tolerances) {
        let first = mixes.root(pair.first);
        let second = mixes.root(pair.second);
        if first == second {
            continue;
        }
        let low: Vec<f64> = lows.row(first).iter().zip(lows.row(second)).map(|(x, y)| x.min(*y)).collect();
        let high: Vec<f64> = highs.row(first).iter().zip(highs.row(second)).map(|(x, y)| x.max(*y)).collect();
        if low.iter().zip(&high).all(|(low, high)| high - low <= WIDEST_GROUP) {
            mixes.join(first, second);
            lows.row_mut(first).copy_from_slice(&low);
            highs.row_mut(first).copy_from_slice(&high);
        }
    }
}

/// Joins the batches of each mix, which differ by the scatter of weighing.
fn join_batches(mixes: &mut Sets, points: &Matrix, axes: &[Axis]) {
    let clusters = scatter::batches(points, axes);
    // Unless scatter is usual in the table, a few groups that lie close together are as many mixes.
    let is_scatter_usual = clusters.len() >= scatter::FEWEST_MIXES;
    for cluster in clusters {
        let groups = Groups::of(cluster.iter().map(|&point| mixes.root(point))).firsts.len();
        if is_scatter_usual || groups >= scatter::TELLING_BATCHES {
            mixes.join_all(&cluster);
        }
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::{Column, Unit};

    use super::*;
    use crate::{count_groups, mix_columns};

    #[test]
    fn rounding_and_age_do_not_make_a_new_mix_but_a_label_does() {
        let table = Table::new(5)
            .with("cement", vec![300.4, 300.0, 500.0, 100.0, 300.0])
            .with("type", vec!["I", "I", "I", "I", "II"])
            .with("Dosage", vec![1.0, 1.0, 1.0, 2.0, 1.0])
            .with("CuringAge", vec![3.0, 28.0, 3.0, 3.0, 3.0])
            .with(Column::number("t", Unit::parse("h")), vec![1.0, 9.0, 1.0, 1.0, 1.0]);
        let table = table.select(mix_columns(&table).unwrap()).unwrap();
        assert_eq!(by_mix(&table).unwrap(), [0, 0, 1, 2, 3]);
    }

    #[test]
    fn a_small_dose_may_be_rounded_to_whole_kilograms() {
        let table = Table::new(5)
            .with("cement", vec![300.4, 300.0, 500.0, 100.0, 300.0])
            .with("water", vec![160.2, 160.0, 200.0, 140.0, 160.0])
            .with("admixture", vec![2.5, 3.0, 8.1, 0.0, 4.0]);
        assert_eq!(by_mix(&table).unwrap(), [0, 0, 1, 2, 3]);
    }

    #[test]
    fn a_fine_sweep_does_not_chain_into_one_group_and_keeps_its_twins() {
        let dose: Vec<f64> = (0..20_000).map(|i| f64::from(i / 2) + 0.01 * f64::from(i % 2)).collect();
        let groups = by_mix(&Table::new(dose.len()).with("dose", dose)).unwrap();
        assert!((10..=21).contains(&count_groups(&groups)), "{}", count_groups(&groups));
        assert!(groups.chunks(2).all(|twins| twins[0] == twins[1]));
    }
}
