//! This gathers the inputs that the models were fitted on, and says which values of an input they cover.
//!
//! Each model has its own table, since models may come from different campaigns of tests and use other units.

use std::collections::BTreeSet;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{names, statistics};

use super::surrogate::Surrogate;

/// Where each tested row costs a prediction, a model with more rows than this is represented by a sample. A
/// larger sample is slower, and a smaller one is more likely to miss the best tested mix.
pub const MOST_TESTED_ROWS: usize = 5000;

#[derive(Default)]
pub struct TestedInputs {
    /// There is one table for each model that has data.
    pub tables: Vec<Table>,
}

impl TestedInputs {
    pub fn of(models: &[impl Surrogate]) -> Result<Self> {
        let mut tables = Vec::new();
        for model in models {
            if let Some(table) = model.tested()? {
                tables.push(table);
            }
        }
        Ok(Self { tables })
    }

    /// Returns the range of an input, in the input's unit, for each model whose data have numbers for it.
    pub fn ranges(&self, input: &Column) -> Result<Vec<Range>> {
        let mut ranges = Vec::new();
        for table in &self.tables {
            if let Some(values) = numbers_for(input, table)?
                && let Some(range) = Range::of(&values)
            {
                ranges.push(range);
            }
        }
        Ok(ranges)
    }

    /// Returns the least amount above zero that all models know of a material which some of their tests lack.
    pub fn least_dose(&self, input: &Column) -> Result<Option<f64>> {
        let mut least_dose: Option<f64> = None;
        for table in &self.tables {
            let amounts = numbers_for(input, table)?.unwrap_or_default();
            let [least, _] = statistics::ends(amounts.iter().copied().filter(|amount| *amount > 0.0));
            if amounts.contains(&0.0) && least.is_finite() {
                least_dose = Some(least_dose.map_or(least, |other| other.max(least)));
            }
        }
        Ok(least_dose)
    }

    /// Returns the labels of an input for each model whose data have that input.
    pub fn labels(&self, input: &Column) -> Result<Vec<BTreeSet<String>>> {
        let mut labels = Vec::new();
        for table in self.tables.iter().filter(|table| table.column(&input.name).is_ok()) {
            labels.push(table.texts(&input.name)?.into_iter().flatten().collect());
        }
        Ok(labels)
    }
}

/// Returns a table's values of an input, in the input's unit, if the table has that column.
pub fn numbers_for(input: &Column, table: &Table) -> Result<Option<Vec<f64>>> {
    let Ok(column) = table.column(&input.name) else { return Ok(None) };
    let values = table.numbers(&column.name)?;
    match column.conversion_to(input)? {
        Some(conversion) => Ok(Some(conversion.apply_all(values))),
        None => Ok(Some(values)),
    }
}

/// Returns the positions of at most `most` rows, from all over a table that has `rows`.
pub fn evenly_spaced_rows(rows: usize, most: usize) -> Vec<usize> {
    (0..rows).step_by(rows.div_ceil(most).max(1)).collect()
}

/// Returns what follows a column's numbers in a message: a space and its unit, or nothing.
pub fn unit_suffix(column: &Column) -> String {
    column.shown_unit().map_or(String::new(), |unit| format!(" {unit}"))
}

/// A range includes both its ends.
#[derive(Clone, Copy, PartialEq)]
pub struct Range {
    pub low: f64,
    pub high: f64,
}

impl Range {
    /// Returns the range of the finite values, if there are any.
    fn of(values: &[f64]) -> Option<Self> {
        let [low, high] = statistics::ends(values.iter().copied().filter(|value| value.is_finite()));
        if low <= high { Some(Self { low, high }) } else { None }
    }

    pub fn intersection(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn is_one_value(self) -> bool {
        self.low == self.high
    }

    pub fn contains(self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    /// Writes the range for a message, as in `7 to 56 d`.
    pub fn describe(self, column: &Column) -> String {
        let unit = unit_suffix(column);
        if self.is_one_value() {
            format!("{}{unit}", names::round(self.low))
        } else {
            format!("{} to {}{unit}", names::round(self.low), names::round(self.high))
        }
    }
}
