//! Makes the first pass over a column, which finds what it most likely holds and parses its cells as that.
//!
//! This pass looks at no other column and reports nothing, so the columns of a long file can go through it on
//! several threads. What their cells leave open is settled afterwards.

use pozzolan_sdk::Unit;

use super::annotated::Annotated;
use super::cells::ColumnCells;
use super::numbers::ParsedNumbers;
use crate::cell::CellKind;
use crate::date::{self, SpelledDate};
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
    Numbers(Box<ParsedNumbers>),
}

impl Draft {
    pub fn of(cells: ColumnCells) -> Self {
        let sample: Vec<&str> = cells.present().map(|(_, cell)| cell).take(SAMPLED_CELLS).collect();
        match cells.given_type {
            _ if cells.heading.is_verbatim => Self::Text,
            Some(ColumnType::Text) => Self::Text,
            Some(ColumnType::Date) => Self::dates(cells),
            Some(ColumnType::Number) => {
                Self::Numbers(Box::new(ParsedNumbers::parse(cells, unit_in_cells(cells, &sample), None)))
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
        let is_annotated = holds_for_most(sample, |cell| Annotated::parse(cell).is_some());
        if !is_annotated && !cells.iter().any(|(kind, _)| kind.is_value()) {
            return Self::Text;
        }
        Self::Numbers(Box::new(ParsedNumbers::parse(cells, unit_in_cells(cells, sample), None)))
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

/// The unit that the column takes from its cells, if any of them has one. That is the heading's if the two
/// convert, and otherwise the commonest among them, if most have one of its kind or the user has given it.
fn unit_in_cells(cells: ColumnCells, sample: &[&str]) -> Option<Unit> {
    let units: Vec<Unit> = sample.iter().filter_map(|cell| Annotated::parse(cell)?.unit).collect();
    let count_of = |unit: &&Unit| units.iter().filter(|other| other == unit).count();
    let commonest = units.iter().rev().max_by_key(count_of)?;
    if let Some(of_heading) = &cells.heading.unit {
        return Some(of_heading.clone()).filter(|unit| unit.converts_to(commonest));
    }
    // `7d` and `28d` may be the names of specimens, but `7 d` is none.
    let is_label = cells.heading.is_label() && !sample.iter().any(|cell| cell.contains([' ', '%']));
    let of_its_kind = units.iter().filter(|unit| unit.converts_to(commonest)).count();
    let is_confirmed =
        2 * of_its_kind > sample.len() || cells.given_unit.is_some_and(|given| given.converts_to(commonest));
    if is_confirmed && !is_label { Some(commonest.clone()) } else { None }
}
