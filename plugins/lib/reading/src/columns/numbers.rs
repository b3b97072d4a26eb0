//! Parses the cells of one column as numbers, and keeps count of what their spellings say.
//!
//! The counts later decide the decimal mark, and whether the column holds numbers at all or labels such as
//! `007`.

use std::collections::HashMap;

use pozzolan_sdk::{Unit, spelling};

use super::cells::ColumnCells;
use crate::cell::CellKind;
use crate::number::{self, DecimalMark, SpelledNumber};

/// A double holds every whole number of up to this many digits, which are those below [`FIRST_INEXACT`].
pub const EXACT_DIGITS: usize = 15;
pub const FIRST_INEXACT: f64 = 1e15;

/// A unit that stands after the number in a column's cells, as in `28 d`.
pub struct UnitSuffix {
    /// The unit as the cells spell it.
    pub text: String,
    pub unit: Unit,
}

/// What the cells that have one of the two marks say about it.
#[derive(Default)]
pub struct MarkEvidence {
    /// How many cells can be read only with this as the decimal mark.
    pub sure_cells: usize,
    /// The position of the first cell in which it may also group thousands.
    pub first_ambiguous: Option<usize>,
}

/// A column that has been parsed as numbers.
#[derive(Default)]
pub struct ParsedNumbers {
    /// A value for each cell, which is NaN where there is no number.
    pub values: Vec<f64>,
    pub suffix: Option<UnitSuffix>,
    pub points: MarkEvidence,
    pub commas: MarkEvidence,
    /// Whether a number of 100 or more stands without any mark. `1.040` beside `950` may then be a thousand.
    pub has_hundreds: bool,
    /// Whether a whole number has leading zeros, or more digits than a double holds.
    pub has_identifiers: bool,
    /// How many cells are numbers.
    pub count: usize,
    /// The positions of the cells that are neither numbers nor missing.
    pub unreadable: Vec<usize>,
}

impl ParsedNumbers {
    /// With no `decimal`, the mark that a cell has is taken for its decimal one.
    pub fn parse(cells: ColumnCells, suffix: Option<UnitSuffix>, decimal: Option<DecimalMark>) -> Self {
        let mut numbers = Self { values: Vec::with_capacity(cells.rows.len()), ..Self::default() };
        let suffix_unit = suffix.as_ref().map(|suffix| &suffix.unit);
        let heading_unit = cells.heading.unit.as_ref();
        // Where only the cells give the unit, a number without it might be in any other, unless it is 0.
        let needs_suffix = suffix_unit.is_some() && suffix_unit != heading_unit;
        for (position, (kind, cell)) in cells.iter().enumerate() {
            let value = if kind.is_absent() {
                Some(f64::NAN)
            } else if kind == CellKind::Exact && !may_be_serial_number(cell) {
                exact_value(cell, suffix_unit, heading_unit)
            } else {
                match suffix.as_ref().and_then(|suffix| cell.strip_suffix(suffix.text.as_str())) {
                    Some(digits) => numbers.parse_cell(position, digits.trim_end(), decimal),
                    None if needs_suffix && cell != "0" => None,
                    None => numbers.parse_cell(position, cell, decimal),
                }
            };
            match value {
                Some(value) => numbers.count += usize::from(!value.is_nan()),
                None => numbers.unreadable.push(position),
            }
            numbers.values.push(value.unwrap_or(f64::NAN));
        }
        Self { suffix, ..numbers }
    }

    /// Parses one cell, and notes what its spelling says.
    #[inline]
    fn parse_cell(&mut self, position: usize, cell: &str, decimal: Option<DecimalMark>) -> Option<f64> {
        let spelled = number::parse(cell)?;
        let mark = match spelled {
            SpelledNumber::Whole(value) => {
                self.has_hundreds |= value.abs() >= 100.0;
                self.has_identifiers |= spelling::is_padded_number(cell) || loses_digits(cell, value);
                return Some(value);
            }
            SpelledNumber::Sure(_, mark) => {
                self.evidence_mut(mark).sure_cells += 1;
                mark
            }
            SpelledNumber::Ambiguous(_, mark) => {
                self.evidence_mut(mark).first_ambiguous.get_or_insert(position);
                mark
            }
        };
        spelled.value(decimal.unwrap_or(mark))
    }

    pub fn evidence(&self, mark: DecimalMark) -> &MarkEvidence {
        match mark {
            DecimalMark::Point => &self.points,
            DecimalMark::Comma => &self.commas,
        }
    }

    #[inline]
    fn evidence_mut(&mut self, mark: DecimalMark) -> &mut MarkEvidence {
        match mark {
            DecimalMark::Point => &mut self.points,
            DecimalMark::Comma => &mut self.commas,
        }
    }

    /// Whether any cell has this mark where it is, or may be, the decimal one.
    pub fn has_mark(&self, mark: DecimalMark) -> bool {
        let evidence = self.evidence(mark);
        evidence.sure_cells > 0 || evidence.first_ambiguous.is_some()
    }

    /// The decimal mark that most cells are sure of, if any is sure of one.
    pub fn decimal_mark(&self) -> Option<DecimalMark> {
        match (self.points.sure_cells, self.commas.sure_cells) {
            (0, 0) => None,
            (points, commas) if points >= commas => Some(DecimalMark::Point),
            _ => Some(DecimalMark::Comma),
        }
    }

    /// Whether labels would be lost as numbers: `1E2`, or `1.10` beside `1.1`.
    pub fn would_lose_labels(&self, cells: ColumnCells) -> bool {
        let mut first_spellings = HashMap::new();
        for (position, cell) in cells.present() {
            let value = self.values[position];
            if value.is_nan() {
                continue;
            }
            if cell.contains(['e', 'E']) {
                return true;
            }
            if cell.contains(['.', ',']) && *first_spellings.entry(value.to_bits()).or_insert(cell) != cell {
                return true;
            }
        }
        false
    }
}

/// Whether a whole number is written out with more digits than its `value` keeps, as a serial number may be.
#[inline]
fn loses_digits(cell: &str, value: f64) -> bool {
    value.abs() >= FIRST_INEXACT && value.to_string() != cell && !cell.contains(['e', 'E'])
}

/// Whether a number from a workbook or JSON is a whole one that may have more digits than a double holds.
#[inline]
fn may_be_serial_number(cell: &str) -> bool {
    cell.len() > EXACT_DIGITS && !cell.contains(['.', 'e', '%']) && !cell.ends_with('0')
}

/// Reads a number from a workbook or JSON, in a column whose other cells may end in the unit `suffix`.
///
/// Among percentages, one that is not formatted as such is a fraction, unless the heading has the unit too.
/// Where its size makes that doubtful, it is refused. Scaling is done on the text, where it is exact.
fn exact_value(cell: &str, suffix: Option<&Unit>, heading: Option<&Unit>) -> Option<f64> {
    let is_percent = |unit: Option<&Unit>| unit.is_some_and(|unit| unit.to_string() == "%");
    if let Some(percentage) = cell.strip_suffix('%') {
        if is_percent(suffix.or(heading)) {
            return percentage.parse().ok();
        }
        return format!("{percentage}e-2").parse().ok();
    }
    let value: f64 = cell.parse().ok()?;
    if is_percent(suffix) && heading.is_none() {
        return if value.abs() <= 1.0 { format!("{cell}e2").parse().ok() } else { None };
    }
    let is_in_unit =
        if is_percent(suffix) { value.abs() >= 1.0 } else { suffix.is_none() || suffix == heading };
    if is_in_unit || value == 0.0 { Some(value) } else { None }
}
