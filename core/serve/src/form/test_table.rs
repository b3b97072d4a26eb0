//! These are the tests that a model was fitted on. The form starts at one of them, and actions may ask for
//! them.

use std::collections::BTreeSet;

use pozzolan_sdk::offers::TestedValues;
use pozzolan_sdk::{Column, ColumnKind, Host, Result, Signature, Table};

/// [`Supply::SampleOfTests`](pozzolan_sdk::action::Supply::SampleOfTests) promises up to this many rows.
const LARGEST_SAMPLE: usize = 1000;

pub struct TestTable {
    /// It has the model's inputs, followed by the outputs that were measured, and at least one row.
    pub table: Table,
}

impl TestTable {
    /// Gives `None` if the table has no rows of the model's inputs.
    pub fn new(table: &Table, signature: &Signature) -> Option<Self> {
        if table.rows() == 0 {
            return None;
        }
        let layout = table.layout();
        let mut columns = signature.inputs.clone();
        for output in &signature.outputs {
            if layout.supplies(std::slice::from_ref(output)).is_ok() {
                columns.push(output.clone());
            }
        }
        Some(Self { table: table.conform(&columns, Host::NONE).ok()? })
    }

    pub fn values_of(&self, input: &Column) -> Result<TestedValues> {
        if input.kind == ColumnKind::Text {
            let distinct: BTreeSet<String> = self.table.texts(&input.name)?.into_iter().flatten().collect();
            return Ok(TestedValues::Texts(distinct.into_iter().collect()));
        }
        let sorted = finite_in_order(&self.table.numbers(&input.name)?);
        Ok(match (sorted.first(), sorted.last()) {
            (Some(&least), Some(&greatest)) => TestedValues::Numbers([least, greatest]),
            _ => TestedValues::Unknown,
        })
    }

    /// Gives a real test with ordinary values, as a table of one row.
    ///
    /// It is one of those with the fewest empty inputs, since the form needs a value for each. Of these, each
    /// input in turn keeps that half of the remaining tests which is closer to its median.
    pub fn ordinary_test(&self, inputs: &[Column]) -> Result<Table> {
        let mut candidates = self.most_complete_rows(inputs)?;
        for input in inputs.iter().filter(|input| input.kind != ColumnKind::Text) {
            let numbers = self.table.numbers(&input.name)?;
            let sorted = finite_in_order(&numbers);
            let Some(median) = sorted.get(sorted.len() / 2) else { continue };
            // A missing number gives NaN, which sorts last.
            let offset = |row: usize| (numbers[row] - median).abs();
            candidates.sort_by(|&left, &right| offset(left).total_cmp(&offset(right)));
            candidates.truncate(candidates.len().div_ceil(2));
        }
        self.table.take(&candidates[..1])
    }

    fn most_complete_rows(&self, inputs: &[Column]) -> Result<Vec<usize>> {
        let mut gap_counts = vec![0; self.table.rows()];
        for input in inputs {
            let Some(gaps) = self.table.array(&input.name)?.logical_nulls() else { continue };
            for (row, count) in gap_counts.iter_mut().enumerate() {
                *count += usize::from(gaps.is_null(row));
            }
        }
        let fewest = gap_counts.iter().min();
        Ok((0..gap_counts.len()).filter(|&row| Some(&gap_counts[row]) == fewest).collect())
    }

    /// Gives rows at even steps through the table.
    pub fn sample(&self) -> Result<Table> {
        let rows = self.table.rows();
        let count = rows.min(LARGEST_SAMPLE);
        let positions: Vec<usize> = (0..count).map(|i| i * rows / count).collect();
        self.table.take(&positions)
    }
}

fn finite_in_order(numbers: &[f64]) -> Vec<f64> {
    let mut finite: Vec<f64> = numbers.iter().copied().filter(|number| number.is_finite()).collect();
    finite.sort_unstable_by(f64::total_cmp);
    finite
}
