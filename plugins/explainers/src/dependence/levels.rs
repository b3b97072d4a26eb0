//! A dependence curve sets an input to one value after another. These are its *levels*: numbers across the
//! input's range, or each of its labels if it is text.

use std::collections::BTreeSet;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::quantile;
use pozzolan_sdk::statistics::sorted;

use crate::explained_model::ExplainedModel;

/// A text with more labels than this names the rows, and describes nothing.
const MOST_LABELS: usize = 200;

/// This says where the levels lie if an input has too many values to take them all.
#[derive(Clone, Copy)]
pub enum Spacing {
    /// They are the same distance apart.
    Even,
    /// They have the same share of the rows between them.
    Quantiles,
}

pub struct Levels {
    pub input: Column,
    /// These are in rising order. A text has none.
    pub numbers: Vec<f64>,
    /// These are in alphabetical order. Only a text has any.
    labels: Vec<String>,
}

/// This is one input at one of its levels.
#[derive(Clone, Copy)]
pub struct Level<'a> {
    pub input: &'a Column,
    /// It is NaN for a text.
    pub number: f64,
    pub label: Option<&'a str>,
}

impl Level<'_> {
    /// Sets the input to this level in every row.
    pub fn set_in(self, rows: Table) -> Table {
        let row_count = rows.rows();
        match self.label {
            Some(label) => rows.with(self.input, vec![label; row_count]),
            None => rows.with(self.input, vec![self.number; row_count]),
        }
    }
}

impl Levels {
    /// Takes the levels from the explained rows. If the input is constant there, as in a single design, it
    /// takes them from the rows that the model was fitted on. `most` limits numbers, but not labels.
    pub fn from_data(
        explained: &ExplainedModel,
        input: &Column,
        most: usize,
        spacing: Spacing,
    ) -> Result<Self> {
        let levels = Self::from_rows(&explained.rows, input, most, spacing)?;
        match &explained.tested {
            Some(tested) if !levels.vary() => Self::from_rows(tested, input, most, spacing),
            _ => Ok(levels),
        }
    }

    /// Spaces that many levels evenly from the lower to the upper end of a range.
    pub fn across(input: &Column, ends: [f64; 2], count: usize) -> Self {
        Self { input: input.clone(), numbers: quantiles(&ends, count), labels: Vec::new() }
    }

    fn from_rows(rows: &Table, input: &Column, most: usize, spacing: Spacing) -> Result<Self> {
        let mut levels = Self { input: input.clone(), numbers: Vec::new(), labels: Vec::new() };
        if input.kind == ColumnKind::Text {
            levels.labels = distinct_labels(rows, &input.name)?;
        } else {
            levels.numbers = spaced_numbers(&sorted(rows.numbers(&input.name)?), most, spacing);
        }
        Ok(levels)
    }

    pub fn is_text(&self) -> bool {
        self.input.kind == ColumnKind::Text
    }

    /// Tells whether there are enough levels for a curve.
    pub fn vary(&self) -> bool {
        self.numbers.len() > 1 || self.labels.len() > 1
    }

    pub fn to_vec(&self) -> Vec<Level<'_>> {
        let input = &self.input;
        if self.is_text() {
            self.labels.iter().map(|label| Level { input, number: f64::NAN, label: Some(label) }).collect()
        } else {
            self.numbers.iter().map(|&number| Level { input, number, label: None }).collect()
        }
    }
}

fn distinct_labels(rows: &Table, name: &str) -> Result<Vec<String>> {
    let labels: BTreeSet<String> = rows.texts(name)?.into_iter().flatten().collect();
    if labels.len() > MOST_LABELS {
        bail!("`{name}` has {} different labels, and the limit is {MOST_LABELS}", labels.len());
    }
    Ok(labels.into_iter().collect())
}

/// Returns the distinct values if there are no more than `most`, and otherwise up to `most` across them.
fn spaced_numbers(sorted_values: &[f64], most: usize, spacing: Spacing) -> Vec<f64> {
    let mut numbers = sorted_values.to_vec();
    numbers.dedup();
    if numbers.len() > most {
        numbers = match spacing {
            Spacing::Even => quantiles(&[sorted_values[0], sorted_values[sorted_values.len() - 1]], most),
            Spacing::Quantiles => quantiles(sorted_values, most),
        };
        numbers.dedup();
    }
    numbers
}

/// Returns that many quantiles at equal steps, from the least value to the greatest.
fn quantiles(sorted_values: &[f64], count: usize) -> Vec<f64> {
    (0..count).map(|i| quantile(sorted_values, i as f64 / (count - 1) as f64)).collect()
}
