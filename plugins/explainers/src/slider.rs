//! Predictions with one input moved a little.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::sorted;

use crate::probe::{Probe, cells};

/// Trees answer in steps, which a small move seldom crosses if the input was tested at a few values only. Such a
/// model is read along straight lines between the tested values.
pub struct Slider<'a> {
    probe: &'a Probe,
    rows: &'a Table,
    input: &'a Column,
    /// The tested values, rising. Empty for a model that has slopes of its own.
    stops: Vec<f64>,
}

impl<'a> Slider<'a> {
    pub fn new(probe: &'a Probe, rows: &'a Table, input: &'a Column) -> Result<Self> {
        let mut slider = Self { probe, rows, input, stops: Vec::new() };
        let Some(tested) = &probe.tested else { return Ok(slider) };
        let values = rows.numbers(&input.name)?;
        let nudged = slider.at(&cells(&values, |x| x + 1e-7 * (x.abs() + 1.0)))?.concat();
        let flat = nudged.iter().zip(slider.at(&values)?.concat()).filter(|(a, b)| **a == *b).count();
        if 2 * flat > nudged.len() {
            slider.stops = sorted(tested.numbers(&input.name)?);
            slider.stops.dedup();
        }
        Ok(slider)
    }

    /// For each output, the prediction of each row with the input at its value here.
    pub fn at(&self, values: &[f64]) -> Result<Vec<Vec<f64>>> {
        let predict = |values: Vec<f64>| self.probe.predict(&self.rows.clone().with(self.input, values));
        if self.stops.len() < 2 {
            return predict(values.to_vec());
        }
        let ends = cells(values, |x| {
            let next = self.stops.partition_point(|stop| stop < x);
            self.stops.get(next.wrapping_sub(1)..=next).map_or([*x; 2], |ends| [ends[0], ends[1]])
        });
        let (below, above) = (predict(cells(&ends, |ends| ends[0]))?, predict(cells(&ends, |ends| ends[1]))?);
        let between = |(below, above): (&Vec<f64>, &Vec<f64>)| {
            let share = |row: usize| ((values[row] - ends[row][0]) / (ends[row][1] - ends[row][0])).max(0.0);
            (0..values.len()).map(|row| below[row] + share(row) * (above[row] - below[row])).collect()
        };
        Ok(below.iter().zip(&above).map(between).collect())
    }
}
