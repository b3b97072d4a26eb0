//! This file holds what a model answers for some rows: its numbers, and the reasons why a row has none or has
//! one that needs care.

use std::collections::BTreeSet;

use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use super::limits::Refusal;

#[derive(Default)]
pub struct Answers {
    /// For each output, its value in each row, or NaN.
    pub values: Vec<Vec<f64>>,
    refusals: Vec<Refusal>,
    raised: Vec<RaisedValue>,
}

/// A negative prediction that was raised to zero.
struct RaisedValue {
    row: usize,
    /// The position of the output.
    output: usize,
}

impl Answers {
    /// Raises the negative values of the output in that position to zero.
    pub fn raise_to_zero(&mut self, output: usize) {
        for (row, value) in self.values[output].iter_mut().enumerate() {
            if *value < 0.0 {
                *value = 0.0;
                self.raised.push(RaisedValue { row, output });
            }
        }
    }

    /// Takes the numbers of these rows away.
    pub fn refuse(&mut self, refusals: Vec<Refusal>) {
        for output in &mut self.values {
            for refusal in &refusals {
                output[refusal.row] = f64::NAN;
            }
        }
        self.refusals.extend(refusals);
    }

    /// Returns the first reason for each of that many rows, if it has any.
    pub fn reasons(&self, rows: usize, outputs: &[Column]) -> Vec<Option<String>> {
        let mut reasons = vec![None; rows];
        for Refusal { row, reason } in &self.refusals {
            reasons[*row].get_or_insert_with(|| format!("No prediction: {reason}."));
        }
        for &RaisedValue { row, output } in &self.raised {
            let name = &outputs[output].name;
            reasons[row].get_or_insert_with(|| {
                format!("The learner gave a negative `{name}`, which is shown as 0. Do not rely on it here.")
            });
        }
        reasons
    }

    pub fn warn_of_refusals(&self, host: Host) {
        let Some(first) = self.refusals.iter().min_by_key(|refusal| refusal.row) else { return };
        let rows: BTreeSet<usize> = self.refusals.iter().map(|refusal| refusal.row).collect();
        host.warn(format!(
            "nothing is predicted for {}. The first is row {}, where {}",
            names::count(rows.len(), "row"),
            first.row + 1,
            first.reason
        ));
    }
}
