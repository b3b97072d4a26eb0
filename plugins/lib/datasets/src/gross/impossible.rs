//! This file finds the values that no test can give: sentinels such as -999, negative amounts, an age of
//! zero, and a strength of zero that stands for a test which was not made.
//!
//! The limits here were chosen by trial. Each keeps a convention or a rare real value from being taken for a
//! mistake, and a looser one doubts more cells.

use pozzolan_mixes::vocabulary;
use pozzolan_sdk::{quantile, statistics};

use super::columns::{SET_AFTER_DAYS, ScreenedColumn, ScreenedTable};
use crate::doubts::Treatment;

/// The levels of a designed experiment are often coded as small numbers round zero, such as -1, 0 and 1.
const GREATEST_CODED_LEVEL: f64 = 5.0;
/// If a hardened specimen has no more than this share of the median strength, another may well have none.
const NEARLY_NO_STRENGTH: f64 = 0.05;

/// Finds the numbers that are written with nines alone and lie far from the column's other values.
pub fn find_sentinels(table: &mut ScreenedTable, position: usize) {
    let screened = &table.columns[position];
    let [low, high] = statistics::ends(screened.values.iter().copied().filter(|value| !is_nines(*value)));
    if low > high {
        return;
    }
    let rows = screened.rows_where(|value| is_nines(value) && is_far_from_range(value, low, high));
    table.doubt(position, &rows, "which stands for a missing value", Treatment::Emptied);
}

/// Says whether a number is written with nines alone, as -99, 999.9 and -9999 are, or is the well logs'
/// -999.25.
fn is_nines(value: f64) -> bool {
    let size = value.abs();
    size >= 99.0 && (size == 999.25 || size.to_string().chars().all(|digit| matches!(digit, '9' | '.')))
}

fn is_far_from_range(value: f64, low: f64, high: f64) -> bool {
    if value < 0.0 {
        low >= 0.0 || low - value > 3.0 * (high - low).max(-low)
    } else {
        // An age or a length of 99 may be real, as may 999 kg of gravel.
        value >= 999.0 && value > 1.5 * high && value - high > high - low
    }
}

/// Finds the negative amounts, ages and strengths, and the strengths at an age of zero.
pub fn find_impossible(table: &mut ScreenedTable, position: usize) {
    let screened = &table.columns[position];
    let known = statistics::sorted(screened.values.iter().copied());
    let is_coded = screened.column.shown_unit().is_none()
        && known.iter().all(|value| value.abs() <= GREATEST_CODED_LEVEL);
    let is_never_negative =
        screened.is_target_strength() || screened.is_age || vocabulary::is_material(&screened.column);
    if is_coded || !is_never_negative {
        return;
    }
    let is_age_of_strength = screened.is_age && table.columns.iter().any(ScreenedColumn::is_target_strength);
    let negative = screened.rows_where(|value| value < 0.0);
    let zero = screened.rows_where(|value| value == 0.0);
    // Negative values in over a quarter of the rows are a convention of signs.
    if 4 * negative.len() <= known.len() {
        table.doubt(position, &negative, "which cannot be negative", Treatment::RowLeftOut);
    }
    // Ages of zero in over a twentieth of them are the start of each series.
    if is_age_of_strength && 20 * zero.len() <= known.len() {
        table.doubt(position, &zero, "at which no strength can be tested", Treatment::RowLeftOut);
    }
}

/// Finds the strengths of 0 in a table that has none near it, which labs write for a test that was not made.
pub fn find_untested(table: &mut ScreenedTable, position: usize) {
    let screened = &table.columns[position];
    if !screened.is_target_strength() {
        return;
    }
    let mut hardened: Vec<usize> = (0..screened.values.len()).collect();
    if let Some(days) = table.ages_in_days() {
        hardened.retain(|&row| days[row] >= SET_AFTER_DAYS);
    }
    let strengths = hardened.iter().map(|&row| screened.values[row]);
    let positive = statistics::sorted(strengths.filter(|strength| *strength > 0.0));
    if positive.first().is_some_and(|weakest| *weakest > NEARLY_NO_STRENGTH * quantile(&positive, 0.5)) {
        let rows: Vec<usize> = hardened.into_iter().filter(|&row| screened.values[row] == 0.0).collect();
        table.doubt(position, &rows, "which stands for a test that was not made", Treatment::Emptied);
    }
}
