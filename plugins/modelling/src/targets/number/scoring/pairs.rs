//! This file finds the columns of numbers that `model.score` compares, and the rows that have a value in
//! both.

use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use crate::targets::columns::{MEASURED, PREDICTED};
use crate::targets::interface::ScoringSettings;
use crate::targets::number::held_out::pick;
use crate::targets::number::interval::{self, Interval};

/// A column of the data, and the column or the model's output that predicts it.
pub struct ColumnPair {
    /// The measured column. It takes the unit of the predictions if it has none.
    pub target: Column,
    pub predicted: Column,
}

/// The rows that have both values of a pair, in the unit of its target.
#[derive(Clone, Default)]
pub struct MatchedRows {
    pub rows: Vec<usize>,
    pub measured: Vec<f64>,
    pub predicted: Vec<f64>,
    /// This is empty if the model gives no intervals.
    pub intervals: Vec<Interval>,
}

impl ColumnPair {
    /// Returns the one pair of a table that is scored without a model, or a pair for each output that is
    /// scored.
    pub fn all(data: &Layout, model: Option<&Signature>, settings: &ScoringSettings) -> Result<Vec<Self>> {
        let Some(signature) = model else {
            let predicted = column_for_setting(data, "predicted", settings.predicted, PREDICTED)?;
            let measured = column_for_setting(data, "measured", settings.measured, MEASURED)?;
            return Ok(vec![Self::new(measured, predicted)?]);
        };
        data.supplies(&signature.inputs)?;
        let mut pairs = Vec::new();
        for output in scored_outputs(data, &signature.outputs, settings)? {
            let measured = column_for_setting(data, "measured", settings.measured, &output.name)?;
            pairs.push(Self::new(measured, output)?);
        }
        if pairs.is_empty() {
            bail!("{} has no column that the model predicts", data.called());
        }
        Ok(pairs)
    }

    /// Fails unless the two can be brought to one unit.
    fn new(measured: Column, predicted: Column) -> Result<Self> {
        measured.conversion_to(&predicted)?;
        measured.may_take_unit_of(&predicted)?;
        predicted.may_take_unit_of(&measured)?;
        let target = Column::number(measured.name, measured.unit.or(predicted.unit.clone()));
        Ok(Self { target, predicted })
    }

    /// Matches the measured values in `data` with the `predictions` for its rows, and warns of those left
    /// over.
    pub fn match_rows(&self, data: &Table, predictions: &Table, host: Host) -> Result<MatchedRows> {
        let in_target_unit = self.target.renamed(&self.predicted.name);
        let measured = numbers_as(data, &self.target, host)?;
        let predicted = numbers_as(predictions, &in_target_unit, host)?;
        let rows: Vec<usize> =
            (0..data.rows()).filter(|&row| (measured[row] + predicted[row]).is_finite()).collect();
        if rows.len() < data.rows() {
            host.warn(format!(
                "{} of {} lack `{}` or its prediction, and are not scored",
                data.rows() - rows.len(),
                names::count(data.rows(), "row"),
                self.target.name
            ));
        }
        let intervals = match interval::read_intervals(predictions, &in_target_unit, host)? {
            Some(intervals) => pick(&intervals, &rows),
            None => Vec::new(),
        };
        Ok(MatchedRows {
            measured: pick(&measured, &rows),
            predicted: pick(&predicted, &rows),
            intervals,
            rows,
        })
    }
}

/// Returns the numbers of the column that has the name of `wanted`, in the unit of that.
fn numbers_as(table: &Table, wanted: &Column, host: Host) -> Result<Vec<f64>> {
    table.conform(std::slice::from_ref(wanted), host)?.numbers(&wanted.name)
}

/// Returns the column of numbers that a setting names, or else the one of the default name.
fn column_for_setting(data: &Layout, setting: &str, given: Option<&str>, default: &str) -> Result<Column> {
    let found = match given {
        Some(name) => data.number(name).map_err(|error| error.at(at!(setting))),
        None => data.number(default).map_err(|error| error.help(format!("name a column in `{setting}`"))),
    };
    found.cloned()
}

/// Returns the output that the user has named, or the only one, or those that the data has a column for.
fn scored_outputs(data: &Layout, outputs: &[Column], settings: &ScoringSettings) -> Result<Vec<Column>> {
    if let Some(name) = settings.predicted {
        let outputs = Layout { label: Some("model".into()), ..Layout::new(outputs.to_vec()) };
        let output = outputs.number(name).map_err(|error| error.at(at!("predicted")))?;
        return Ok(vec![output.clone()]);
    }
    if outputs.len() == 1 {
        return Ok(outputs.to_vec());
    }
    if settings.measured.is_some() {
        let error = Error::new("the model has several outputs").help("name one in `predicted`");
        return Err(error.at(at!("measured")));
    }
    Ok(outputs.iter().filter(|output| data.get(&output.name).is_some()).cloned().collect())
}
