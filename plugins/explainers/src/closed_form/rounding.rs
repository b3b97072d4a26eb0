//! A formula is for reading, so its numbers are rounded as far as its fit allows.
//!
//! Each rounding is scored by parsing and evaluating its text. The scores are then those that a user gets who
//! pastes the text into `model.formula`.

use std::ops::RangeInclusive;

use pozzolan_sdk::formula::Formula;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::{r2, rmse, root_mean_square};

use super::law::{Law, Variable};

/// These numbers of significant digits are tried, the fewest first.
const DIGITS: RangeInclusive<usize> = 3..=15;
/// Rounding may multiply the RMSE by this. A larger factor would give shorter numbers and a worse fit.
const ALLOWED_RISE: f64 = 1.01;
/// It may also add this share of the targets' size, since a law that is exact has no error to take a share
/// of.
const ALLOWED_ERROR: f64 = 1e-7;

/// This is a law with its text, and how well that text follows the model.
pub struct WrittenLaw {
    pub law: Law,
    pub text: String,
    pub r2: f64,
    pub rmse: f64,
    pub max_error: f64,
}

/// Writes a law with the fewest digits that leave its error nearly as it is.
pub fn write_briefly(law: &Law, variables: &[Variable], targets: &[f64]) -> Result<WrittenLaw> {
    // The formula takes each variable as a plain number, so these columns have no units.
    let mut rows = Table::new(targets.len());
    for variable in variables {
        rows = rows.with(variable.column.name.as_str(), variable.values.clone());
    }
    let unrounded = write_and_score(law.clone(), variables, &rows, targets)?;
    let target_size = root_mean_square(targets.iter().copied());
    let allowed_rmse = ALLOWED_RISE * unrounded.rmse + ALLOWED_ERROR * target_size;
    for digits in DIGITS {
        let rounded = law.rounded(digits);
        // A constant that is only a rounding error is dropped too.
        for candidate in [rounded.without_constant(), rounded] {
            if let Ok(written) = write_and_score(candidate, variables, &rows, targets)
                && written.rmse <= allowed_rmse
            {
                return Ok(written);
            }
        }
    }
    Ok(unrounded)
}

fn write_and_score(law: Law, variables: &[Variable], rows: &Table, targets: &[f64]) -> Result<WrittenLaw> {
    let text = law.text(variables);
    let values = Formula::parse(&text)?.bind(&rows.layout().settled())?.numbers(rows)?;
    let mut max_error: f64 = 0.0;
    for (value, target) in values.iter().zip(targets) {
        max_error = max_error.max((value - target).abs());
    }
    Ok(WrittenLaw { law, text, r2: r2(targets, &values), rmse: rmse(targets, &values), max_error })
}
