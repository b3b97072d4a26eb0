//! Makes the first pass over a column, which finds what it most likely holds and parses its cells as that.
//!
//! This pass looks at no other column and reports nothing, so the columns of a long file can go through it on
//! several threads. What their cells leave open is settled afterwards.

use pozzolan_sdk::Unit;

use super::cells::ColumnCells;
use super::numbers::{ParsedNumbers, UnitSuffix};
use crate::cell::CellKind;
use crate::date::{self, SpelledDate};
use crate::number;
use crate::options::ColumnType;

/// The first so many filled cells decide whether a column holds dates, or numbers with a unit. The value was
/// chosen by trial: a larger one is misled less by an odd start, and takes longer.
const SAMPLED_CELLS: usize = 50;

/// A column after the first pass.
pub enum Draft {
    Empty,
    Text,
    Flags,
    Dates(Vec<Option<SpelledDate>>),
    Numbers(ParsedNumbers),
}

impl Draft {
    pub fn of(cells: ColumnCells) -> Self {
        let sample: Vec<&str> = cells.present().map(|(_, cell)| cell).take(SAMPLED_CELLS).collect();
        match cells.given_type {
            _ if cells.heading.is_verbatim => Self::Text,
            Some(ColumnType::Text) => Self::Text,
            Some(ColumnType::Date) => Self::dates(cells),
            Some(ColumnType::Number) => {
                Self::Numbers(ParsedNumbers::parse(cells, unit_suffix(cells, &sample), None))
            }
            None => Self::guess(cells, &sample),
        }
    }

    fn guess(cells: ColumnCells, sample: &[&str]) -> Self {
        if sample.is_empty() {
            return if are_placeholders_labels(cells) { Self::Text } else { Self::Empty };
        }
        if cells.present().all(|(_, cell)| is_flag(cell)) {
            return Self::Flags;
        }
        if holds_for_most(sample, |cell| date::parse(cell).is_some()) {
            return Self::dates(cells);
        }
        let suffix = unit_suffix(cells, sample);
        if suffix.is_none() && !cells.iter().any(|(kind, _)| kind.is_value()) {
            return Self::Text;
        }
        Self::Numbers(ParsedNumbers::parse(cells, suffix, None))
    }

    fn dates(cells: ColumnCells) -> Self {
        Self::Dates(cells.iter().map(|(_, cell)| date::parse(cell)).collect())
    }
}

fn holds_for_most(sample: &[&str], test: impl Fn(&str) -> bool) -> bool {
    2 * sample.iter().filter(|cell| test(cell)).count() > sample.len()
}

fn is_flag(cell: &str) -> bool {
    cell.eq_ignore_ascii_case("true") || cell.eq_ignore_ascii_case("false")
}

/// Whether a column that has only cells such as `none` is one of labels. R writes `NA` for every missing
/// value, so a column of nothing else is empty.
fn are_placeholders_labels(cells: ColumnCells) -> bool {
    let is_label = |(kind, cell): (CellKind, &str)| {
        kind == CellKind::Placeholder && cell.starts_with(char::is_alphabetic)
    };
    cells.heading.unit.is_none() && cells.iter().any(is_label) && cells.iter().any(|(_, cell)| cell != "NA")
}

/// The unit after the first number that has one, if the heading or most of the other cells agree with it.
fn unit_suffix(cells: ColumnCells, sample: &[&str]) -> Option<UnitSuffix> {
    let mut split_cells = sample.iter().map(|cell| number::split_suffix(cell));
    let (_, text) = split_cells.find(|(digits, text)| !text.is_empty() && number::parse(digits).is_some())?;
    let unit = Unit::parse(text)?;
    let is_confirmed = match &cells.heading.unit {
        Some(heading_unit) => *heading_unit == unit,
        None => holds_for_most(sample, |cell| cell.ends_with(text)),
    };
    if is_confirmed { Some(UnitSuffix { text: text.into(), unit }) } else { None }
}
