//! A fake model computes its results with a plain function, and may pretend to have data and uncertainty.

use std::cell::Cell;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::units::split_heading;

use crate::models::Surrogate;
use crate::problem::ModelInfo;

/// A row is inside the data if its first two inputs lie within this of a tested row's.
const DATA_RADIUS: f64 = 30.0;

/// Returns a signature of numbers, given headings such as `cement [kg/m3]`.
pub fn signature(inputs: &[&str], outputs: &[&str], extras: &[&str]) -> Signature {
    Signature { extras: columns(extras), ..Signature::new(columns(inputs), columns(outputs)) }
}

fn columns(headings: &[&str]) -> Vec<Column> {
    headings
        .iter()
        .map(|heading| split_heading(heading))
        .map(|(name, unit)| Column::number(name, unit))
        .collect()
}

/// Describes the models as the nodes `a` and `b`.
pub fn infos_of(models: &[FakeModel]) -> Vec<ModelInfo> {
    let mut infos = Vec::new();
    for (model, label) in models.iter().zip(["a", "b"]) {
        infos.push(ModelInfo { label: label.into(), signature: Some(model.signature.clone()) });
    }
    infos
}

pub struct FakeModel {
    pub signature: Signature,
    /// This turns a row of inputs into its outputs and extras.
    pub results: fn(&[f64]) -> Vec<f64>,
    pub tested: Option<Table>,
    /// This gives the covariance of the model's one output, between two values of its first input.
    pub covariance: Option<fn(f64, f64) -> f64>,
    /// This counts the requests for the extras.
    pub assessments: Cell<usize>,
}

impl FakeModel {
    /// Returns an exact model without data, like a formula.
    pub fn new(signature: Signature, results: fn(&[f64]) -> Vec<f64>) -> Self {
        Self { signature, results, tested: None, covariance: None, assessments: Cell::new(0) }
    }

    /// Returns a model of four tests whose strength follows the ratio of cement to water.
    pub fn strength() -> Self {
        let inputs = ["cement [kg/m3]", "water [kg/m3]", "age [d]"];
        let signature = signature(&inputs, &["strength [MPa]"], &["strength_lower [MPa]"]);
        let tested = Table::new(4)
            .with(&signature.inputs[0], vec![200.0, 300.0, 400.0, 400.0])
            .with(&signature.inputs[1], vec![140.0, 170.0, 200.0, 200.0])
            .with(&signature.inputs[2], vec![7.0, 28.0, 28.0, 56.0]);
        let results = |mix: &[f64]| {
            let strength = 20.0 * mix[0] / mix[1];
            vec![strength, strength - 5.0]
        };
        Self { tested: Some(tested), ..Self::new(signature, results) }
    }

    /// Returns a model that takes the cement under another spelling and unit than the strength does.
    pub fn cost() -> Self {
        Self::new(signature(&["Cement [t/m3]"], &["cost [USD/m3]"], &[]), |mix| vec![70.0 * mix[0]])
    }

    fn inputs_of(&self, rows: &Table) -> Result<Matrix> {
        Matrix::from_table(&rows.conform(&self.signature.inputs, Host::NONE)?)
    }

    /// Returns the first of each row's results, under these columns.
    fn result_table(&self, rows: &Table, columns: &[Column]) -> Result<Table> {
        let results: Vec<Vec<f64>> = self.inputs_of(rows)?.iter_rows().map(self.results).collect();
        let mut table = Table::new(rows.rows());
        for (i, column) in columns.iter().enumerate() {
            table = table.with(column, results.iter().map(|row| row[i]).collect::<Vec<f64>>());
        }
        Ok(table)
    }
}

impl Surrogate for FakeModel {
    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn predict(&self, rows: &Table) -> Result<Table> {
        self.result_table(rows, &self.signature.outputs)
    }

    fn assess(&self, rows: &Table) -> Result<Table> {
        self.assessments.set(self.assessments.get() + 1);
        self.result_table(rows, &[self.signature.outputs.as_slice(), &self.signature.extras].concat())
    }

    /// Each feature of a fake model is simply its first input.
    fn features(&self, rows: &Table) -> Result<Table> {
        let first_input = self.inputs_of(rows)?.column(0);
        let mut features = Table::new(rows.rows());
        for feature in &self.signature.features {
            features = features.with(feature, first_input.clone());
        }
        Ok(features)
    }

    fn tested(&self) -> Result<Option<Table>> {
        Ok(self.tested.clone())
    }

    fn distances(&self, rows: &Table) -> Result<Option<Vec<f64>>> {
        let Some(tested) = &self.tested else { return Ok(None) };
        let tested = Matrix::from_table(tested)?;
        let mut distances = Vec::new();
        for row in self.inputs_of(rows)?.iter_rows() {
            let to_each_test = tested.iter_rows().map(|test| (row[0] - test[0]).hypot(row[1] - test[1]));
            distances.push(to_each_test.fold(f64::INFINITY, f64::min) / DATA_RADIUS);
        }
        Ok(Some(distances))
    }

    fn covariances(&self, rows: &Table, others: &Table) -> Result<Option<Vec<Matrix>>> {
        let Some(covariance) = self.covariance else { return Ok(None) };
        let rows = self.inputs_of(rows)?.column(0);
        let others = self.inputs_of(others)?.column(0);
        let matrix = Matrix::from_fn(rows.len(), others.len() + 1, |row, column| {
            // The last column is each row's covariance with itself.
            let other = if column < others.len() { others[column] } else { rows[row] };
            covariance(rows[row], other)
        });
        Ok(Some(vec![matrix]))
    }
}
