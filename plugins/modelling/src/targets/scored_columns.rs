//! This file finds the two columns that `model.score` compares for a class or a mask.

use pozzolan_sdk::prelude::*;

use super::columns::{MEASURED, PREDICTED};
use super::interface::ScoringSettings;

/// The names of the columns that `model.score` compares.
pub struct ScoredColumns {
    /// What the scores call the target.
    pub target: String,
    pub measured: String,
    /// A column of the table, or the output of the model.
    pub predicted: String,
}

impl ScoredColumns {
    pub fn find(data: &Layout, model: Option<&Signature>, settings: &ScoringSettings) -> Result<Self> {
        let predicted = match model {
            Some(signature) => {
                data.supplies(&signature.inputs)?;
                signature.outputs.first()
            }
            None => settings.predicted_column(data),
        };
        let Some(predicted) = predicted else { bail!("{} has no predictions", data.called()) };
        // Where `model.predict` has added a prediction, it has kept the measured column under another name.
        let is_from_predict = model.is_none() && predicted.name != PREDICTED;
        let kept_by_predict = data.with_role(&ColumnRole::Measured { of: predicted.name.clone() });
        let measured = match settings.measured {
            Some(name) => data.column(name)?,
            None if model.is_some() => data.column(&predicted.name)?,
            None if !is_from_predict => data.column(MEASURED)?,
            None => match kept_by_predict {
                Some(measured) => measured,
                // Looking for it by its visible name gives the error that says what is lacking.
                None => data.column(&predicted.measured().name)?,
            },
        };
        // Classes may be measured as numbers or the like, but only a mask can be compared with a mask.
        if (measured.kind == ColumnKind::Image) != (predicted.kind == ColumnKind::Image) {
            measured.conversion_to(predicted)?;
        }
        let target = if is_from_predict && kept_by_predict == Some(measured) { predicted } else { measured };
        Ok(Self {
            target: target.name.clone(),
            measured: measured.name.clone(),
            predicted: predicted.name.clone(),
        })
    }
}

/// Returns those of the `rows` that have a value in a column.
pub fn rows_with_value(data: &Table, name: &str, mut rows: Vec<usize>) -> Result<Vec<usize>> {
    if let Some(gaps) = data.array(name)?.logical_nulls() {
        rows.retain(|&row| gaps.is_valid(row));
    }
    Ok(rows)
}
