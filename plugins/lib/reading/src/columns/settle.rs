//! Makes the second pass over a column: it settles the decimal mark or the order of dates, and decides what
//! becomes of cells that do not fit.
//!
//! A guess that could change a number by a factor of a thousand is never made. It is an error that names the
//! cell and the setting that decides it.

use std::sync::Arc;

use pozzolan_sdk::arrow_array::{ArrayRef, NullArray};
use pozzolan_sdk::{Column, Error, IntoArray, Result, Unit, names};

use super::cells::ColumnCells;
use super::draft::Draft;
use super::numbers::ParsedNumbers;
use crate::cell::{CellKind, is_spreadsheet_error};
use crate::date::{self, DateOrder, SpelledDate};
use crate::number::DecimalMark;
use crate::{Account, Options};

/// Unreadable cells are taken for typing errors, and refused, if there is at most one for this many readable
/// ones, or if there are at most this many. With more, the column is text. Both values are judgements, and
/// `docs/reading.md` states the first.
const READABLE_CELLS_PER_SLIP: usize = 20;
const ALWAYS_SLIPS: usize = 2;

pub struct SecondPass<'a> {
    pub options: &'a Options,
    /// The decimal mark of the file as a whole.
    pub decimal: Option<DecimalMark>,
    /// The order of day and month in the file as a whole.
    pub date_order: Option<DateOrder>,
    pub account: &'a mut Account,
}

/// How well the cells of a column parse as one type.
struct Fit<'a> {
    /// The type as the setting `types` names it.
    type_name: &'static str,
    /// The unit that the readable cells end in.
    suffix: Option<&'a str>,
    readable: usize,
    /// The positions of the cells that are neither of the type nor missing.
    unreadable: &'a [usize],
}

impl SecondPass<'_> {
    /// The finished column, with its values.
    pub fn finish(&mut self, cells: ColumnCells, draft: Draft) -> Result<(Column, ArrayRef)> {
        let heading = cells.heading;
        let column = |unit: Option<Unit>| Column { unit, ..Column::from(heading.name.as_str()) };
        let values: ArrayRef = match draft {
            Draft::Empty => {
                self.warn_of_failed_calculations(cells);
                Arc::new(NullArray::new(cells.rows.len()))
            }
            Draft::Text => cells.to_texts(),
            Draft::Flags => cells.to_flags(),
            Draft::Dates(dates) => self.dates(cells, &dates)?.unwrap_or_else(|| cells.to_texts()),
            Draft::Numbers(numbers) => {
                self.warn_of_failed_calculations(cells);
                if let Some(ParsedNumbers { values, suffix, .. }) = self.numbers(cells, numbers)? {
                    let unit = suffix.map(|suffix| suffix.unit).or_else(|| heading.unit_of_numbers());
                    return Ok((column(unit), values.into_array()));
                }
                cells.to_texts()
            }
        };
        Ok((column(heading.unit.clone()), values))
    }

    /// Cells such as `#DIV/0!` and `inf` are left empty like any missing value, but the user should know.
    fn warn_of_failed_calculations(&mut self, cells: ColumnCells) {
        let has_failed = |(kind, cell): (CellKind, &str)| {
            kind == CellKind::Placeholder
                && (is_spreadsheet_error(cell) || cell.to_lowercase().contains("inf"))
        };
        if let Some(first) = cells.iter().position(has_failed) {
            let cell = cells.quote(first);
            self.account.warn(format!("{cell} is no usable number, and any such cell is left empty"));
        }
    }

    /// The column's numbers with the right decimal mark, or `None` if it is text after all.
    fn numbers(&mut self, cells: ColumnCells, mut numbers: ParsedNumbers) -> Result<Option<ParsedNumbers>> {
        if are_labels(cells, &numbers) {
            return Ok(None);
        }
        let decimal = self.decimal_mark(cells, &numbers)?;
        // The first pass took each cell's mark for its decimal one.
        if numbers.has_mark(decimal.other()) {
            numbers = ParsedNumbers::parse(cells, numbers.suffix, Some(decimal));
        }
        let fit = Fit {
            type_name: "number",
            suffix: numbers.suffix.as_ref().map(|suffix| suffix.text.as_str()),
            readable: numbers.count,
            unreadable: &numbers.unreadable,
        };
        Ok(if self.keeps_type(cells, &fit)? { Some(numbers) } else { None })
    }

    fn decimal_mark(&mut self, cells: ColumnCells, numbers: &ParsedNumbers) -> Result<DecimalMark> {
        if let Some(mark) = self.options.decimal.or(numbers.decimal_mark()) {
            return Ok(mark);
        }
        // Where commas separate the cells, nobody groups thousands with points.
        let separator = cells.grid.separator;
        if separator == Some(b',') && !numbers.has_mark(DecimalMark::Comma) {
            return Ok(DecimalMark::Point);
        }
        if let Some(mark) = self.decimal {
            if let Some(position) = numbers.evidence(mark.other()).first_ambiguous {
                self.account.warn(format!(
                    "{} is taken as thousands, since the other columns have the other decimal mark",
                    cells.quote(position)
                ));
            }
            return Ok(mark);
        }
        // A point is the decimal mark unless something speaks against it. Files with semicolons mostly have
        // decimal commas, and `1.040` beside `950` is likely a thousand.
        let point_is_doubtful = separator == Some(b';') || (separator.is_some() && numbers.has_hundreds);
        let doubtful_cell = match (numbers.commas.first_ambiguous, numbers.points.first_ambiguous) {
            (Some(position), _) => position,
            (None, Some(position)) if point_is_doubtful => position,
            _ => return Ok(DecimalMark::Point),
        };
        let cell = cells.quote(doubtful_cell);
        let error = Error::new(format!("{cell} may have a decimal mark or a thousands separator"));
        Err(error.help("set `decimal: comma` or `decimal: point`"))
    }

    /// The column's dates, or `None` if it is text after all.
    fn dates(&mut self, cells: ColumnCells, spelled: &[Option<SpelledDate>]) -> Result<Option<ArrayRef>> {
        let order = self.options.dates.or(commonest_order(spelled)).or(self.date_order);
        if let Some(position) = spelled.iter().position(|date| date.is_some_and(SpelledDate::is_ambiguous)) {
            let first_field = match order {
                Some(DateOrder::DayFirst) => "day",
                Some(DateOrder::MonthFirst) => "month",
                None => {
                    let cell = cells.quote(position);
                    let error = Error::new(format!("{cell} may have the day or the month first"));
                    return Err(error.help("set `dates: day_first` or `dates: month_first`"));
                }
            };
            self.account.step(format!("dates in `{}` with the {first_field} first", cells.heading.name));
        }
        // If the order is still unknown, it makes no difference to any of these dates.
        let order = order.unwrap_or(DateOrder::DayFirst);
        let dates: Vec<_> = spelled.iter().map(|date| date.and_then(|date| date.value(order))).collect();
        let present = cells.present().map(|(position, _)| position);
        let unreadable: Vec<usize> = present.filter(|&position| dates[position].is_none()).collect();
        let readable = dates.iter().flatten().count();
        let fit = Fit { type_name: "date", suffix: None, readable, unreadable: &unreadable };
        Ok(if self.keeps_type(cells, &fit)? { Some(date::to_array(&dates)) } else { None })
    }

    /// Whether a column keeps its type. With unreadable cells it does so only if the user has given that
    /// type. Otherwise a few of them are an error, and many make the column text.
    fn keeps_type(&mut self, cells: ColumnCells, fit: &Fit) -> Result<bool> {
        let Some(finding) = fit.describe_unreadable(cells) else { return Ok(true) };
        if cells.given_type.is_some() {
            self.account.warn(format!("{finding}, and is left empty"));
            return Ok(true);
        }
        if cells.heading.is_label() || fit.readable == 0 {
            return Ok(false);
        }
        let are_few = fit.unreadable.len() <= ALWAYS_SLIPS.max(fit.readable / READABLE_CELLS_PER_SLIP);
        if are_few && (fit.readable > fit.unreadable.len() || cells.heading.unit.is_some()) {
            let name = &cells.heading.name;
            return Err(Error::new(finding).help(format!(
                "mend the cell, or set `types: {{ {name}: {} }}` to leave it empty, or `{{ {name}: text }}`",
                fit.type_name
            )));
        }
        self.account.warn(format!("{finding}, so the column is text"));
        Ok(false)
    }
}

impl Fit<'_> {
    /// Quotes the first unreadable cell and counts the others, if there are any.
    fn describe_unreadable(&self, cells: ColumnCells) -> Option<String> {
        let (&first, others) = self.unreadable.split_first()?;
        let mut text = format!("{} is not a {}", cells.quote(first), self.type_name);
        if let Some(suffix) = self.suffix {
            text += &format!(" in `{suffix}` as the others are");
        }
        if !others.is_empty() {
            text += &format!(", like {} there", names::count(others.len(), "more cell"));
        }
        Some(text)
    }
}

/// Whether a column that parses as numbers, in part at least, is rather one of labels.
fn are_labels(cells: ColumnCells, numbers: &ParsedNumbers) -> bool {
    if cells.given_type.is_some() || cells.heading.unit.is_some() {
        return false;
    }
    let are_identifiers = numbers.has_identifiers && numbers.decimal_mark().is_none();
    let are_mostly_words = numbers.count < numbers.unreadable.len();
    are_identifiers || are_mostly_words || (cells.heading.is_label() && numbers.would_lose_labels(cells))
}

/// The order that most dates need, if any needs one.
fn commonest_order(dates: &[Option<SpelledDate>]) -> Option<DateOrder> {
    let votes =
        |order: DateOrder| dates.iter().flatten().filter(|date| date.only_order() == Some(order)).count();
    match (votes(DateOrder::DayFirst), votes(DateOrder::MonthFirst)) {
        (0, 0) => None,
        (day_first, month_first) if day_first >= month_first => Some(DateOrder::DayFirst),
        _ => Some(DateOrder::MonthFirst),
    }
}
