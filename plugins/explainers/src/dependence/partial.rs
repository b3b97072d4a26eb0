//! The partial dependence at a level is the mean prediction with the input set to that level in every row
//! (Friedman, 2001). The predictions of a single row make its ICE curve (Goldstein and others, 2015).

use pozzolan_sdk::offers::Distance;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::{known_mean, mean};

use super::levels::Level;
use super::tables::{IndividualPoint, MeanPoint, Point};
use crate::explained_model::ExplainedModel;

pub struct PartialDependence<'a> {
    pub means: Vec<MeanPoint<'a>>,
    pub individual: Vec<IndividualPoint<'a>>,
}

/// This is what is kept of all the rows' predictions at one node of the grid.
struct GridNode {
    /// There is one for each output.
    means: Vec<f64>,
    /// For each output, this holds the predictions of the rows that keep their curves.
    individual: Vec<Vec<f64>>,
    outside_share: f64,
}

/// Each node of the `grid` has the levels to set: one for a curve, and two for a surface. Up to `most_curves`
/// of the rows keep their curves.
pub fn partial_dependence<'a>(
    explained: &ExplainedModel,
    rows: &Table,
    grid: &[Vec<Level<'a>>],
    most_curves: usize,
) -> Result<PartialDependence<'a>> {
    // The rows that keep their curves are spread evenly through the table.
    let curve_count = most_curves.min(rows.rows());
    let curve_rows: Vec<usize> = (0..curve_count).map(|curve| curve * rows.rows() / curve_count).collect();
    let nodes = explained.host.map(grid.len(), |i| evaluate(explained, rows, &grid[i], &curve_rows))?;

    let mut means = Vec::new();
    let mut individual = Vec::new();
    for output in 0..explained.outputs.count() {
        for (levels, node) in grid.iter().zip(&nodes) {
            let point = Point { output, levels: levels.clone(), prediction: node.means[output] };
            means.push(MeanPoint { point, outside_share: node.outside_share });
        }
        for curve in 0..curve_count {
            for (levels, node) in grid.iter().zip(&nodes) {
                let point =
                    Point { output, levels: levels.clone(), prediction: node.individual[output][curve] };
                individual.push(IndividualPoint { point, curve });
            }
        }
    }
    Ok(PartialDependence { means, individual })
}

fn evaluate(
    explained: &ExplainedModel,
    rows: &Table,
    levels: &[Level],
    curve_rows: &[usize],
) -> Result<GridNode> {
    let mut rows = rows.clone();
    for level in levels {
        rows = level.set_in(rows);
    }
    let outside_share = share_outside(&explained.model, &rows, explained.host)?;
    let mut means = Vec::new();
    let mut individual = Vec::new();
    for predictions in explained.predict(&rows)? {
        individual.push(curve_rows.iter().map(|&row| predictions[row]).collect());
        // One missing prediction makes the mean missing. Leaving its row out here alone would bend the curve.
        means.push(mean(predictions));
    }
    Ok(GridNode { means, individual, outside_share })
}

/// Returns the share of the rows that lie outside the model's data, or NaN if the model cannot tell.
///
/// A model's flag is set where its distance is above 1. The distance is asked for first, because the flag
/// comes only with a whole assessment, which predicts again and may warn the user of rows that were made up
/// here.
fn share_outside(model: &Model, rows: &Table, host: Host) -> Result<f64> {
    if let Some(distances) = model.ask::<Distance>(rows, host)? {
        let distances = Matrix::from_table(&distances)?;
        return Ok(mean(distances.values().iter().map(|&distance| f64::from(distance > 1.0))));
    }
    match model.signature.extra(&ColumnRole::Outside) {
        Some(flag) => Ok(known_mean(model.assess(rows, host)?.numbers(&flag.name)?)),
        None => Ok(f64::NAN),
    }
}
