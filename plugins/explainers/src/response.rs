//! The sensitivity explainers move one input a little, and look how the predictions respond.
//!
//! Trees answer in steps, and a small move seldom crosses one if the input was tested at a few values only.
//! They would then seem not to depend on it. So such a model is read along straight lines between its
//! predictions at the tested values.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::sorted;

use crate::chosen_outputs::Predictions;
use crate::explained_model::ExplainedModel;

/// To tell whether a model answers in steps, an input is moved by this share of its size. That is enough for
/// a smooth model to give another number, and so little that it hardly ever crosses a step.
const NUDGE: f64 = 1e-7;

/// This gives a model's predictions for some rows as a function of one input.
pub struct Response<'a> {
    explained: &'a ExplainedModel,
    rows: &'a Table,
    input: &'a Column,
    /// These are the input's distinct tested values, in rising order, if the model answers in steps. For any
    /// other model there are none.
    knots: Vec<f64>,
}

impl<'a> Response<'a> {
    pub fn new(explained: &'a ExplainedModel, rows: &'a Table, input: &'a Column) -> Result<Self> {
        let mut response = Self { explained, rows, input, knots: Vec::new() };
        if let Some(tested) = &explained.tested
            && response.answers_in_steps()?
        {
            response.knots = sorted(tested.numbers(&input.name)?);
            response.knots.dedup();
        }
        Ok(response)
    }

    /// Returns the predictions with the input set to these values, one for each row.
    pub fn at(&self, values: &[f64]) -> Result<Predictions> {
        if self.knots.len() < 2 {
            return self.predict(values.to_vec());
        }
        let segments: Vec<Segment> =
            values.iter().map(|&value| Segment::around(value, &self.knots)).collect();
        let mut predictions = self.predict(segments.iter().map(|segment| segment.low).collect())?;
        let at_high_ends = self.predict(segments.iter().map(|segment| segment.high).collect())?;
        for (output, at_high_end) in predictions.iter_mut().zip(&at_high_ends) {
            for (row, prediction) in output.iter_mut().enumerate() {
                *prediction += segments[row].share_below(values[row]) * (at_high_end[row] - *prediction);
            }
        }
        Ok(predictions)
    }

    fn predict(&self, values: Vec<f64>) -> Result<Predictions> {
        self.explained.predict(&self.rows.clone().with(self.input, values))
    }

    /// Tells whether most predictions stay exactly the same when the input is nudged.
    fn answers_in_steps(&self) -> Result<bool> {
        let values = self.rows.numbers(&self.input.name)?;
        let nudged = values.iter().map(|value| value + NUDGE * (value.abs() + 1.0)).collect();
        let after = self.predict(nudged)?.concat();
        let before = self.predict(values)?.concat();
        let unchanged = before.iter().zip(&after).filter(|(before, after)| before == after).count();
        Ok(2 * unchanged > after.len())
    }
}

/// This is the stretch between two neighbouring knots.
struct Segment {
    low: f64,
    high: f64,
}

impl Segment {
    /// A value beyond the knots gets a segment of no length, so that it is predicted as it is.
    fn around(value: f64, knots: &[f64]) -> Self {
        let next = knots.partition_point(|&knot| knot < value);
        if next == 0 || next == knots.len() {
            return Self { low: value, high: value };
        }
        Self { low: knots[next - 1], high: knots[next] }
    }

    fn share_below(&self, value: f64) -> f64 {
        // For a segment of no length the quotient is NaN, which `max` turns into 0.
        ((value - self.low) / (self.high - self.low)).max(0.0)
    }
}
