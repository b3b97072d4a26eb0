//! This file says in what classes and masks differ: how a prediction is compared with what was measured, and
//! which scores follow from those comparisons.

use pozzolan_sdk::prelude::*;

use crate::targets::interface::MaskWeights;

/// A kind of target whose predictions are right or wrong, and not near or far.
pub trait Categorical: Sync {
    /// What the scores need to know of one row.
    type Comparison: Clone + Send;

    /// Returns the columns that usually come with a prediction.
    fn extras() -> Vec<Column>;

    /// Compares two columns that have no empty cells, row by row.
    fn compare(measured: ColumnIn, predicted: ColumnIn, host: Host) -> Result<Vec<Self::Comparison>>;

    /// Compares a column with what a model predicts from the other columns of its table.
    fn compare_with_model(measured: ColumnIn, model: &Model, host: Host) -> Result<Vec<Self::Comparison>> {
        Self::compare_with_prediction(measured, model, host)
    }

    /// Does that by the model's output alone, without anything else that it offers.
    fn compare_with_prediction(
        measured: ColumnIn,
        model: &Model,
        host: Host,
    ) -> Result<Vec<Self::Comparison>> {
        let predicted = model.predict(measured.table, host)?;
        Self::compare(measured, ColumnIn { table: &predicted, name: &model.signature.outputs[0].name }, host)
    }

    /// Returns the same scores for any rows, even for none. The first is the one that the user is told.
    fn scores(rows: &[Self::Comparison]) -> Vec<NamedScore>;

    /// Says what the scores mean, if that depends on the rows.
    fn remark_on_scores(_rows: &[Self::Comparison]) -> Option<String> {
        None
    }

    /// Returns what a tuning minimises.
    fn loss(rows: &[Self::Comparison], weights: MaskWeights) -> f64;

    /// Adds the columns that show each row to a table that has as many.
    fn with_row_columns(table: Table, rows: &[Self::Comparison]) -> Table;

    /// Counts how often each measured category got each prediction.
    fn confusion(rows: &[Self::Comparison]) -> Vec<ConfusionCell>;
}

/// One column of a table.
#[derive(Clone, Copy)]
pub struct ColumnIn<'a> {
    pub table: &'a Table,
    pub name: &'a str,
}

pub struct NamedScore {
    pub name: &'static str,
    pub value: f64,
}

pub struct ConfusionCell {
    pub measured: String,
    pub predicted: String,
    pub count: f64,
}
