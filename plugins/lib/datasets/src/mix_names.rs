//! This file finds the columns that name each row's mix, whatever they are called.
//!
//! Rows with one name belong in one group even where their amounts differ a little. Such a column is known by
//! its values: the amounts stay the same among the rows of each name.

use pozzolan_mixes::materials::{has_word, mentions_material};
use pozzolan_mixes::vocabulary;
use pozzolan_sdk::prelude::*;

use super::labels;
use super::steadiness::{self, Steadiness};

/// With fewer names, a column called `mix` may name kinds of concrete, and its heading alone is not trusted.
const FEWEST_NAMES: usize = 5;

/// A column that names the mix.
pub struct MixName {
    pub column: String,
    /// Whether the amounts alone tell its mixes apart, so that a learner has no use for it.
    pub is_redundant: bool,
    pub rows_by_name: Vec<Vec<usize>>,
}

/// Returns those of the `candidates` whose rows of one value have one mix. `amounts` has the amounts.
pub fn find(data: &Table, candidates: &[Column], amounts: &Table) -> Result<Vec<MixName>> {
    let mut found = Vec::new();
    for column in candidates {
        if (column.kind == ColumnKind::Text || holds_codes(data, column)?)
            && let Some(mix_name) = examine(data, column, amounts)?
        {
            found.push(mix_name);
        }
    }
    Ok(found)
}

/// Says whether a column has whole numbers that measure nothing known.
fn holds_codes(data: &Table, column: &Column) -> Result<bool> {
    if !labels::is_bare_number(column) || vocabulary::is_material(column) || pozzolan_mixes::is_age(column) {
        return Ok(false);
    }
    Ok(data.numbers(&column.name)?.iter().all(|value| value.is_nan() || value.fract() == 0.0))
}

fn examine(data: &Table, column: &Column, amounts: &Table) -> Result<Option<MixName>> {
    let name = &column.name;
    let rows_by_name = steadiness::rows_by_level(data, name)?;
    // A column of codes may be among the amounts, where it would vouch for itself.
    let amounts = amounts.select(amounts.layout().names().filter(|amount| amount != name))?;
    let steadiness = Steadiness::of(&rows_by_name, &amounts)?;
    let has_enough_names = rows_by_name.len() >= FEWEST_NAMES;
    let is_trusted_by_heading = labels::is_named_as_mix(column) && has_enough_names;
    if !(steadiness.is_total() || (is_trusted_by_heading && steadiness.is_usual())) {
        return Ok(None);
    }

    let different_mixes = amounts.take(&steadiness::first_rows(&rows_by_name))?.repeats()?.firsts.len();
    let is_told_apart = steadiness.is_total() && different_mixes == rows_by_name.len();
    let holds_names = column.kind == ColumnKind::Text || labels::counts_off(&data.numbers(name)?);
    // A column such as `cement type` says something that the amounts do not, though it names the mix too.
    let is_a_kind = mentions_material(name) || has_word(name, "type kind class");
    let is_redundant = is_told_apart && holds_names && !is_a_kind && has_enough_names;
    Ok(Some(MixName { column: name.clone(), is_redundant, rows_by_name }))
}
