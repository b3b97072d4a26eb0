//! Recognises a row that gives the units of the names above it, such as `s, kN, [mm]`, and parses its cells.

use pozzolan_sdk::{Unit, units};

use crate::cell::CellKind;
use crate::grid::Grid;

/// A row of units may have this many words for each that is a unit or stands in brackets. The value is a
/// judgement: a larger one lets more unknown units pass, and takes more rows of names for units.
const WORDS_PER_UNIT: usize = 3;

/// What a cell says if it is taken for a unit.
#[derive(PartialEq)]
pub enum UnitCell {
    Known(Unit),
    /// The cell is empty, or says that there is no unit, as `-` and `[1]` do.
    NoUnit,
    /// The cell holds something else.
    Unknown,
}

impl UnitCell {
    pub fn parse(cell: &str) -> Self {
        let inside = unbracketed(cell);
        if matches!(inside.as_str(), "-" | "–" | "") || cell == "[1]" {
            return Self::NoUnit;
        }
        // `C1`, `C2` and `C3` are cubes, and no powers of a degree.
        if matches!(cell.as_bytes(), [b'A'..=b'Z', b'0'..=b'9']) {
            return Self::Unknown;
        }
        Unit::parse(&inside).map_or(Self::Unknown, Self::Known)
    }

    pub fn unit(self) -> Option<Unit> {
        match self {
            Self::Known(unit) => Some(unit),
            Self::NoUnit | Self::Unknown => None,
        }
    }
}

/// Whether a cell is a unit, or says that there is none.
pub fn speaks_of_unit(cell: &str) -> bool {
    UnitCell::parse(cell) != UnitCell::Unknown
}

/// Whether a cell among names is a unit. One letter, or capitals alone, are more likely a symbol such as `d`,
/// an abbreviation, or the name of a specimen. And `Bar` is more likely a reinforcing one.
pub fn is_plainly_unit(cell: &str) -> bool {
    let letters = cell.chars().filter(|sign| sign.is_alphabetic()).count();
    let may_be_symbol =
        cell.chars().all(char::is_alphanumeric) && (letters == 1 || !cell.contains(char::is_lowercase));
    let is_word = matches!(cell, "Bar" | "Bars" | "Min");
    !may_be_symbol && !is_word && matches!(UnitCell::parse(cell), UnitCell::Known(_))
}

/// A cell without the brackets round it.
pub fn unbracketed(cell: &str) -> String {
    let cell = units::with_plain_brackets(cell);
    let inside = match cell.strip_prefix(['[', '(']) {
        Some(rest) => rest.trim_end_matches([']', ')']),
        None => &cell,
    };
    inside.trim().to_string()
}

/// A heading's name and unit. `[-]` counts as no unit here, since it also stands over labels and text.
pub fn name_and_unit(heading: &str) -> (String, Option<Unit>) {
    let (name, unit) = units::split_heading(heading);
    (name, unit.and_then(Unit::shown))
}

/// Whether a heading ends in a unit, as `load [kN]` does.
pub fn ends_in_unit(heading: &str) -> bool {
    let (_, unit) = name_and_unit(heading);
    unit.is_some()
}

/// Whether a row gives the units of the names in the row directly above it.
pub fn is_units_row(grid: &Grid, row: usize) -> bool {
    if row == 0 || grid.has_values(row) || grid.is_after_gap(row) {
        return false;
    }
    let units = grid.filled(row).filter(|(_, cell)| looks_like_unit(cell)).count();
    if units == 0 || WORDS_PER_UNIT * units < grid.count(row, CellKind::is_word) {
        return false;
    }
    // Names such as `b`, `d` and `L` look like units too, but no row of names stands above them.
    let above = row - 1;
    let cells = grid.count(row, CellKind::is_filled);
    let is_below = |names_row: usize| {
        let named = grid.filled(row).filter(|(column, _)| grid.kind(names_row, *column).is_filled()).count();
        2 * named > cells && (cells == 1 || !grid.is_title(names_row))
    };
    // Some of the names may go on in a second line.
    let is_second_line =
        above > 0 && !grid.is_after_gap(above) && !grid.has_values(above) && !grid.has_values(above - 1);
    let is_below_names = is_below(above)
        || (is_second_line && is_below(above - 1) && grid.filled(row).all(|(_, cell)| is_plainly_unit(cell)));
    // Single letters below a row with numbers are more likely the names of another table.
    let is_sure = !grid.has_values(above) || grid.filled(row).any(|(_, cell)| cell.len() > 1);
    is_below_names && is_sure
}

fn looks_like_unit(cell: &str) -> bool {
    let is_bracketed = cell.starts_with(['[', '(', '（', '［']) && cell.ends_with([']', ')', '）', '］']);
    is_bracketed || matches!(UnitCell::parse(cell), UnitCell::Known(_))
}
