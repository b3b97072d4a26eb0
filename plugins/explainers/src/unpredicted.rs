//! A row that a model gives no number for, such as a mix at an age of 0, gets no explanation either.
//!
//! The learner inside the model would fill the gap in, and so explain another mix. So an explainer that
//! reaches past a model asks that model first. This file tells the user why a row was refused, in the words
//! of the column `reason` that `model.predict` gives.

use pozzolan_sdk::names;
use pozzolan_sdk::origins::Origins;
use pozzolan_sdk::prelude::*;

use crate::chosen_outputs::{ChosenOutputs, has_every_output};

/// For each row of a table, this holds the model's reason for giving no number, if it has one.
pub struct Refusals {
    reasons: Vec<Option<String>>,
}

impl Refusals {
    /// Asks the model to assess the rows. That costs more than a prediction, so do it only once some row is
    /// known to have none. Give the user's whole table, since the model may warn of a row by its number.
    pub fn ask(model: &Model, outputs: &ChosenOutputs, rows: &Table, host: Host) -> Result<Self> {
        let Some(reason_column) = model.signature.extra(&ColumnRole::Reason) else {
            return Ok(Self { reasons: vec![None; rows.rows()] });
        };
        let assessed = model.assess(rows, host)?;
        let predictions = outputs.numbers_in(&assessed)?;
        let mut reasons = assessed.texts(&reason_column.name)?;
        for (row, reason) in reasons.iter_mut().enumerate() {
            // A reason that stands beside a number only asks for care.
            if has_every_output(&predictions, row) {
                *reason = None;
            }
        }
        Ok(Self { reasons })
    }

    /// Returns the error for a table in which no row has a prediction.
    pub fn nothing_to_explain(&self) -> Error {
        let error = Error::new("there is no prediction to explain");
        match self.reasons.iter().flatten().next() {
            Some(reason) => error.help(reason),
            None => error,
        }
    }

    /// Returns one warning for each reason that these rows have. Each starts with the `consequence`, such as
    /// "SHAP values are missing for", and goes on with the rows.
    pub fn warnings(&self, consequence: &str, rows: &[usize], origins: &Origins) -> Vec<String> {
        let mut rows_by_reason: IndexMap<Option<&str>, Vec<usize>> = IndexMap::new();
        for &row in rows {
            rows_by_reason.entry(self.reasons[row].as_deref()).or_default().push(row);
        }
        let mut warnings = Vec::new();
        for (reason, rows) in rows_by_reason {
            let count = names::count(rows.len(), "row");
            let first = origins.describe(&rows[..1]);
            warnings.push(match reason {
                None => format!("{consequence} {count}, where the model gave no prediction"),
                Some(reason) if rows.len() == 1 => format!("{consequence} {first}. {reason}"),
                Some(reason) => format!("{consequence} {count}, of which the first is {first}. {reason}"),
            });
        }
        warnings
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_told_of_together_where_they_have_the_same_reason() {
        let reasons = [None, Some("Too young."), Some("No sand."), Some("Too young."), None];
        let refusals = Refusals { reasons: reasons.map(|reason| reason.map(String::from)).into() };
        let expected = [
            "left out 2 rows, of which the first is row 2 of the table. Too young.",
            "left out row 3 of the table. No sand.",
            "left out 1 row, where the model gave no prediction",
        ];
        assert_eq!(refusals.warnings("left out", &[1, 2, 3, 4], &Origins::default()), expected);
        assert_eq!(
            refusals.nothing_to_explain().to_string(),
            "there is no prediction to explain (Too young.)"
        );
    }
}
