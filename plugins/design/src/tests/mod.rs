//! Whole searches without a host, on models and an optimizer that are simple enough to reason about.

mod checks;
mod searches;
mod suggestions;

use std::cell::Cell;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::units::split_heading;
use serde_json::Value;

use crate::search::DesignSearch;
use crate::surrogate::Surrogate;

fn settings(json: Value) -> DesignSearch {
    serde_json::from_value(json).unwrap()
}

fn signature(inputs: &[&str], outputs: &[&str], extras: &[&str]) -> Signature {
    let columns = |headings: &[&str]| {
        headings
            .iter()
            .map(|heading| split_heading(heading))
            .map(|(name, unit)| Column::number(name, unit))
            .collect()
    };
    Signature { extras: columns(extras), ..Signature::new(columns(inputs), columns(outputs)) }
}

struct Fake {
    signature: Signature,
    /// From the inputs to the outputs and the extras.
    results: fn(&[f64]) -> Vec<f64>,
    /// A row is inside the data within 30 of one of these, in its first two inputs.
    tested: Option<Table>,
    assessments: Cell<usize>,
    /// That of its one output, between two values of its first input.
    covariance: Option<fn(f64, f64) -> f64>,
}

impl Fake {
    fn new(signature: Signature, results: fn(&[f64]) -> Vec<f64>) -> Self {
        Self { signature, results, tested: None, assessments: Cell::new(0), covariance: None }
    }

    fn strength() -> Self {
        let inputs = ["cement [kg/m3]", "water [kg/m3]", "age [d]"];
        let signature = signature(&inputs, &["strength [MPa]"], &["strength_lower [MPa]"]);
        let tested = Table::new(4)
            .with(&signature.inputs[0], vec![200.0, 300.0, 400.0, 400.0])
            .with(&signature.inputs[1], vec![140.0, 170.0, 200.0, 200.0])
            .with(&signature.inputs[2], vec![7.0, 28.0, 28.0, 56.0]);
        Self {
            tested: Some(tested),
            ..Self::new(signature, |x| vec![20.0 * x[0] / x[1], 20.0 * x[0] / x[1] - 5.0])
        }
    }

    fn cost() -> Self {
        Self::new(signature(&["Cement [t/m3]"], &["cost [USD/m3]"], &[]), |x| vec![70.0 * x[0]])
    }

    fn inputs(&self, rows: &Table) -> Result<Matrix> {
        Matrix::from_table(&rows.conform(&self.signature.inputs, Host::NONE)?)
    }
}

impl Surrogate for Fake {
    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn predict(&self, rows: &Table, extras: bool) -> Result<Table> {
        self.assessments.set(self.assessments.get() + usize::from(extras));
        let results: Vec<Vec<f64>> = self.inputs(rows)?.iter_rows().map(self.results).collect();
        let columns = self.signature.outputs.iter().chain(self.signature.extras.iter().filter(|_| extras));
        Ok(columns.enumerate().fold(Table::new(rows.rows()), |table, (i, column)| {
            table.with(column, results.iter().map(|row| row[i]).collect::<Vec<_>>())
        }))
    }

    fn covariance(&self, rows: &Table, others: &Table) -> Result<Option<Vec<Matrix>>> {
        let (x, others) = (self.inputs(rows)?.column(0), self.inputs(others)?.column(0));
        let all = |of: fn(f64, f64) -> f64| {
            Matrix::from_fn(x.len(), others.len() + 1, |row, i| of(x[row], *others.get(i).unwrap_or(&x[row])))
        };
        Ok(self.covariance.map(|of| vec![all(of)]))
    }

    fn tested(&self) -> Result<Option<Table>> {
        Ok(self.tested.clone())
    }

    fn distance(&self, rows: &Table) -> Result<Option<Vec<f64>>> {
        let Some(tested) = &self.tested else { return Ok(None) };
        let tested = Matrix::from_table(tested)?;
        let distance = |x: &[f64]| {
            tested.iter_rows().map(|t| (x[0] - t[0]).hypot(x[1] - t[1]) / 30.0).fold(f64::INFINITY, f64::min)
        };
        Ok(Some(self.inputs(rows)?.iter_rows().map(distance).collect()))
    }
}
