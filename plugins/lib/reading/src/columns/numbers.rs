//! Parses the cells of one column as numbers, and keeps count of what their spellings say.
//!
//! The counts later decide the decimal mark, and whether the column holds numbers at all or labels such as
//! `007`.

use std::collections::HashMap;

use pozzolan_sdk::{Unit, spelling};

use super::annotated::{Annotated, Form};
use super::cells::ColumnCells;
use crate::cell::CellKind;
use crate::number::{self, DecimalMark, SpelledNumber};
use crate::options::Ranges;

/// A double holds every whole number of up to this many digits, which are those below [`FIRST_INEXACT`].
pub const EXACT_DIGITS: usize = 15;
pub const FIRST_INEXACT: f64 = 1e15;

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
    /// The unit of the values, if it stands after the numbers in the cells, as in `28 d`.
    pub unit_in_cells: Option<Unit>,
    /// The positions of the cells that were in another unit, and have been converted.
    pub converted: Vec<usize>,
    /// For each cell up to the last that is like `44.0 ± 2.0`, its spread or NaN.
    pub spreads: Vec<f64>,
    /// The positions of the ranges and the limits.
    pub inexact: Vec<usize>,
    /// The unit that would make the column readable, where some cells have it and others have none.
    pub missing_unit: Option<Unit>,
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
    pub fn parse(cells: ColumnCells, unit_in_cells: Option<Unit>, decimal: Option<DecimalMark>) -> Self {
        let mut numbers =
            Self { values: Vec::with_capacity(cells.rows.len()), unit_in_cells, ..Self::default() };
        // Parsing a unit is slow, and a column has few.
        let mut unit_as_spelled = "";
        for (position, (kind, cell)) in cells.iter().enumerate() {
            let value = if kind.is_absent() {
                Some(f64::NAN)
            } else if kind == CellKind::Exact && !may_be_serial_number(cell) {
                numbers.parse_exact(cells, position, cell)
            } else if let Some(value) = numbers.parse_cell(position, cell, decimal) {
                numbers.in_unit(cells, position, value, None)
            } else if let Some(digits) = cell.strip_suffix(unit_as_spelled)
                && let Some(value) = numbers.parse_cell(position, digits.trim_end(), decimal)
            {
                Some(value)
            } else {
                let annotated = Annotated::parse(cell);
                if let Some(Annotated { form: Form::Plain(digits), unit }) = &annotated
                    && *unit == numbers.unit_in_cells
                {
                    unit_as_spelled = &cell[digits.len()..];
                }
                annotated.and_then(|annotated| numbers.take_annotated(cells, position, annotated, decimal))
            };
            match value {
                Some(value) => numbers.count += usize::from(!value.is_nan()),
                None => numbers.unreadable.push(position),
            }
            numbers.values.push(value.unwrap_or(f64::NAN));
        }
        numbers
    }

    /// Reads a number from a workbook or JSON, which the cell's format may have given a unit.
    fn parse_exact(&mut self, cells: ColumnCells, position: usize, cell: &str) -> Option<f64> {
        if is_percent(self.unit_in_cells.as_ref()) || cell.ends_with('%') {
            return exact_percentage(cell, self.unit_in_cells.as_ref(), cells.heading.unit.as_ref());
        }
        match cell.split_once(' ') {
            Some((digits, unit)) => {
                self.in_unit(cells, position, digits.parse().ok()?, Unit::parse(unit).as_ref())
            }
            None => self.in_unit(cells, position, cell.parse().ok()?, None),
        }
    }

    fn take_annotated(
        &mut self,
        cells: ColumnCells,
        position: usize,
        Annotated { form, unit }: Annotated,
        decimal: Option<DecimalMark>,
    ) -> Option<f64> {
        // In `44 ± 5 %`, the unit is only the spread's.
        let column_unit = self.unit_in_cells.as_ref().or(cells.unit_of_bare_numbers());
        let is_relative =
            matches!(form, Form::WithSpread { .. }) && is_percent(unit.as_ref()) && !is_percent(column_unit);
        let unit = unit.filter(|_| !is_relative);
        let mut parse = |digits: &str| {
            let value = self.parse_cell(position, digits, decimal)?;
            Some((value, self.in_unit(cells, position, value, unit.as_ref())?))
        };
        let middle = match form {
            Form::Plain(digits) => return Some(parse(digits)?.1),
            Form::WithSpread { value, spread } => {
                let (written_value, value) = parse(value)?;
                let (written_spread, _) = parse(spread)?;
                let upper = self.in_unit(cells, position, written_value + written_spread, unit.as_ref())?;
                self.spreads.resize(position, f64::NAN);
                let spread = if value == written_value { written_spread } else { upper - value };
                self.spreads.push(if is_relative { value * written_spread / 100.0 } else { spread });
                return Some(value);
            }
            Form::Range { low, high } => {
                let [(_, low), (_, high)] = [parse(low)?, parse(high)?];
                Some(low.midpoint(high)).filter(|_| low < high)?
            }
            Form::Limit(limit) => parse(limit)?.1,
        };
        self.inexact.push(position);
        Some(if cells.ranges == Ranges::Middle { middle } else { f64::NAN })
    }

    /// Converts a cell's number to the column's unit. Where only the cells give that, a number without one
    /// might be in any other, unless it is 0.
    #[inline]
    fn in_unit(
        &mut self,
        cells: ColumnCells,
        position: usize,
        value: f64,
        written: Option<&Unit>,
    ) -> Option<f64> {
        if written.is_none() && (self.unit_in_cells.is_none() || value == 0.0) {
            return Some(value);
        }
        let of_bare_numbers = cells.unit_of_bare_numbers();
        let (Some(from), Some(to)) =
            (written.or(of_bare_numbers), self.unit_in_cells.as_ref().or(of_bare_numbers))
        else {
            self.missing_unit = self.unit_in_cells.as_ref().or(written).cloned();
            return None;
        };
        let Some(conversion) = from.to(to).ok()? else { return Some(value) };
        if self.converted.last() != Some(&position) {
            self.converted.push(position);
        }
        Some(conversion.apply(value))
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
    cell.len() > EXACT_DIGITS && !cell.contains(['.', 'e', '%', ' ']) && !cell.ends_with('0')
}

fn is_percent(unit: Option<&Unit>) -> bool {
    unit.is_some_and(|unit| unit.to_string() == "%")
}

/// Reads a number from a workbook or JSON that is a percentage, or stands among those.
///
/// Among percentages, one that is not formatted as such is a fraction, unless the heading has the unit too.
/// Where its size makes that doubtful, it is refused. Scaling is done on the text, where it is exact.
fn exact_percentage(cell: &str, in_cells: Option<&Unit>, heading: Option<&Unit>) -> Option<f64> {
    if let Some(percentage) = cell.strip_suffix('%').map(str::trim_end) {
        if is_percent(in_cells.or(heading)) {
            return percentage.parse().ok();
        }
        return format!("{percentage}e-2").parse().ok();
    }
    let value: f64 = cell.parse().ok()?;
    if heading.is_none() {
        return if value.abs() <= 1.0 { format!("{cell}e2").parse().ok() } else { None };
    }
    if value.abs() >= 1.0 || value == 0.0 { Some(value) } else { None }
}
