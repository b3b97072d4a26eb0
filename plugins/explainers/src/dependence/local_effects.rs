//! Accumulated local effects show how a prediction depends on an input without making up unlikely mixes.
//!
//! The input's levels cut its range into intervals. Each row moves only from one end of its interval to the
//! other, and the mean changes of the intervals are added up. These are equations 15 and 16 of Apley and Zhu
//! (2020), but the curve is centred on the mean prediction and not on zero.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::known_mean;

use super::levels::Levels;
use super::tables::{MeanPoint, Point};
use crate::chosen_outputs::Predictions;
use crate::explained_model::ExplainedModel;

/// Returns the curve of each output along an input that is a number.
pub fn local_effects<'a>(
    explained: &ExplainedModel,
    levels: &'a Levels,
    rows_per_level: usize,
) -> Result<Vec<MeanPoint<'a>>> {
    // A row is not predicted at every level, so as many more rows can be afforded as there are levels.
    let rows = explained.sample(rows_per_level * levels.numbers.len())?;
    let intervals = Intervals::new(explained, &rows, levels)?;
    let predictions = explained.predict(&rows)?;

    let mut points = Vec::new();
    for (output, predictions) in predictions.into_iter().enumerate() {
        let effects = intervals.accumulated_effects(output)?;
        let shift = known_mean(predictions) - intervals.mean_effect(&effects);
        for (level, effect) in levels.to_vec().into_iter().zip(effects) {
            let point = Point { output, levels: vec![level], prediction: effect + shift };
            points.push(MeanPoint { point, outside_share: f64::NAN });
        }
    }
    Ok(points)
}

/// This holds rows that are sorted into intervals. Interval `i` goes from edge `i` to edge `i + 1`.
struct Intervals<'a> {
    explained: &'a ExplainedModel,
    rows: &'a Table,
    input: &'a Column,
    edges: &'a [f64],
    /// This is the input's value in each row.
    values: Vec<f64>,
    interval_of_row: Vec<usize>,
    /// These are the predictions with each row moved to the lower and to the upper edge of its interval.
    at_lower_edge: Predictions,
    at_upper_edge: Predictions,
}

impl<'a> Intervals<'a> {
    fn new(explained: &'a ExplainedModel, rows: &'a Table, levels: &'a Levels) -> Result<Self> {
        let input = &levels.input;
        let edges = levels.numbers.as_slice();
        let values = rows.numbers(&input.name)?;
        // A value on an edge belongs to the interval below it, and one beyond the edges to the nearest
        // interval.
        let interval_of =
            |value: &f64| edges.partition_point(|edge| edge < value).clamp(1, edges.len() - 1) - 1;
        let interval_of_row: Vec<usize> = values.iter().map(interval_of).collect();

        let lower_edges: Vec<f64> = interval_of_row.iter().map(|&interval| edges[interval]).collect();
        let upper_edges: Vec<f64> = interval_of_row.iter().map(|&interval| edges[interval + 1]).collect();
        let at_lower_edge = explained.predict(&rows.clone().with(input, lower_edges))?;
        let at_upper_edge = explained.predict(&rows.clone().with(input, upper_edges))?;
        Ok(Self { explained, rows, input, edges, values, interval_of_row, at_lower_edge, at_upper_edge })
    }

    /// Returns, for each edge, how much an output has changed since the first edge.
    fn accumulated_effects(&self, output: usize) -> Result<Vec<f64>> {
        let mut effects = vec![0.0];
        for interval in 0..self.edges.len() - 1 {
            effects.push(effects[interval] + self.mean_change(output, interval)?);
        }
        Ok(effects)
    }

    /// Returns the mean change of an output across one interval.
    fn mean_change(&self, output: usize, interval: usize) -> Result<f64> {
        let is_inside = |row: usize| self.interval_of_row[row] == interval && self.values[row].is_finite();
        let change = |row: usize| self.at_upper_edge[output][row] - self.at_lower_edge[output][row];
        let change_of_rows_inside =
            known_mean((0..self.values.len()).filter(|&row| is_inside(row)).map(change));
        if !change_of_rows_inside.is_nan() {
            return Ok(change_of_rows_inside);
        }
        // No row lies in this interval, as where a single design is explained, so all the rows cross it.
        let before = self.predict_all_at(self.edges[interval])?;
        let after = self.predict_all_at(self.edges[interval + 1])?;
        Ok(known_mean(after[output].iter().zip(&before[output]).map(|(after, before)| after - before)))
    }

    fn predict_all_at(&self, edge: f64) -> Result<Predictions> {
        self.explained.predict(&self.rows.clone().with(self.input, vec![edge; self.rows.rows()]))
    }

    /// Returns the mean over the rows of the effect at each one's value, read along straight lines between
    /// the `effects` at the edges.
    fn mean_effect(&self, effects: &[f64]) -> f64 {
        let edges = self.edges;
        let effect_at = |(value, &i): (&f64, &usize)| {
            effects[i] + (effects[i + 1] - effects[i]) * (value - edges[i]) / (edges[i + 1] - edges[i])
        };
        known_mean(self.values.iter().zip(&self.interval_of_row).map(effect_at))
    }
}
