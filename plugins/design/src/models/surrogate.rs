//! A surrogate is a model that stands in for a real test, so that a search can try thousands of designs.
//!
//! It is a trait so that the tests of this crate can supply simple models that need no host.

use pozzolan_sdk::prelude::*;

/// A design whose [distance](Surrogate::distances) is greater than this lies outside the data.
pub const DATA_EDGE: f64 = 1.0;

/// Each method takes `rows` that hold the model's inputs, in any units that convert and among any other
/// columns.
pub trait Surrogate {
    fn signature(&self) -> &Signature;

    /// Returns the outputs for each row. A value is missing where the model can give no number.
    fn predict(&self, rows: &Table) -> Result<Table>;

    /// Returns the outputs for each row, followed by the signature's extras. This costs more than predicting.
    fn assess(&self, rows: &Table) -> Result<Table>;

    /// Returns the columns that the model's learner sees, with those that it derives from the inputs.
    fn features(&self, rows: &Table) -> Result<Table>;

    /// Returns the distinct rows of inputs that the model was fitted on, if it has any.
    fn tested(&self) -> Result<Option<Table>>;

    /// Returns what was measured for each output in each of those rows, if the model holds that.
    fn measured(&self) -> Result<Option<Table>> {
        Ok(None)
    }

    /// Returns how far each row lies from the tested ones, if the model has data.
    fn distances(&self, rows: &Table) -> Result<Option<Vec<f64>>>;

    /// Returns a matrix for each output, with a row for each of `rows`: its covariance with each of `others`,
    /// and last its variance. `None` means that the outputs are certain, as those of a formula are.
    fn covariances(&self, rows: &Table, others: &Table) -> Result<Option<Vec<Matrix>>>;

    /// Returns, for each output and each row, the variance of a normal error that has the model's interval.
    /// It is 0 where there is no interval.
    fn interval_variances(&self, rows: &Table) -> Result<Vec<Vec<f64>>> {
        Ok(vec![vec![0.0; rows.rows()]; self.signature().outputs.len()])
    }
}
