//! Reads each column of a table as numbers, dates, flags or text.
//!
//! What one cell leaves open, such as the decimal mark of `1,234`, the rest of its column settles, then the
//! other columns, and failing those it is reported. So there are two passes: `draft` parses each column
//! alone, and `settle` finishes it with what the whole table says.

mod annotated;
mod cells;
mod draft;
mod misfits;
mod numbers;
mod settle;

use pozzolan_sdk::{Error, Host, Result, Table, Unit, names};

use self::cells::ColumnCells;
use self::draft::Draft;
pub use self::numbers::{EXACT_DIGITS, FIRST_INEXACT};
use self::settle::SecondPass;
use crate::date::DateOrder;
use crate::grid::Grid;
use crate::headings::Heading;
use crate::number::DecimalMark;
use crate::{Account, Options};

/// Threads are not worth starting for a table with no more rows than this. The value is a rough judgement,
/// and changes only the speed.
const MOST_ROWS_FOR_ONE_THREAD: usize = 20_000;
/// The errors of at most this many columns are reported.
const MOST_ERRORS: usize = 5;

/// Reads these rows of a grid. Returns the table, and the decimal mark of the file where that is known.
pub fn read(
    grid: &Grid,
    rows: &[u32],
    headings: &[Heading],
    options: &Options,
    account: &mut Account,
    host: Host,
) -> Result<(Table, Option<DecimalMark>)> {
    let mut given_units = vec![None; headings.len()];
    for (name, unit) in &options.units {
        if let Some(i) = names::position(name, headings.iter().map(|heading| heading.name.as_str())) {
            given_units[i] = Some(Unit::from_setting(unit)?);
        }
    }
    let mut all_cells = Vec::new();
    for (heading, given_unit) in headings.iter().zip(&given_units) {
        let given_unit = given_unit.as_ref();
        all_cells.push(ColumnCells {
            grid,
            rows,
            heading,
            given_type: None,
            given_unit,
            ranges: options.ranges,
        });
    }
    for (name, given_type) in &options.types {
        match names::position(name, headings.iter().map(|heading| heading.name.as_str())) {
            Some(i) => all_cells[i].given_type = Some(*given_type),
            None => account.warn(format!("`types`: the table has no column `{name}`")),
        }
    }
    let host = if rows.len() > MOST_ROWS_FOR_ONE_THREAD { host } else { Host::NONE };
    let drafts = host.map(all_cells.len(), |i| Ok(Draft::of(all_cells[i])))?;

    let decimal = options.decimal.or(agreed_decimal_mark(&drafts)).or(grid.stated_decimal);
    if decimal == Some(DecimalMark::Comma) {
        account.step("decimal commas");
    }
    let mut second_pass = SecondPass { options, decimal, date_order: agreed_date_order(&drafts), account };
    let mut columns = Vec::new();
    let mut errors = Vec::new();
    for (cells, draft) in all_cells.into_iter().zip(drafts) {
        match second_pass.finish(cells, draft) {
            Ok(finished) => columns.extend(finished),
            Err(error) => errors.push(error),
        }
    }
    Error::all(errors.into_iter().take(MOST_ERRORS))?;
    // A column that has been added keeps out of the way of those that the file has.
    for (column, _) in columns.iter_mut().filter(|(column, _)| column.role.is_some()) {
        while headings.iter().any(|heading| heading.name == column.name) {
            column.name.push('_');
        }
    }
    Ok((Table::from_columns(rows.len(), columns), decimal))
}

/// The decimal mark, if all columns that are sure of one agree. Only those count that are mostly numbers.
fn agreed_decimal_mark(drafts: &[Draft]) -> Option<DecimalMark> {
    unanimous(drafts.iter().filter_map(|draft| match draft {
        Draft::Numbers(numbers) if numbers.count > 2 * numbers.unreadable.len() => numbers.decimal_mark(),
        _ => None,
    }))
}

/// The order of day and month, if all dates that allow only one agree.
fn agreed_date_order(drafts: &[Draft]) -> Option<DateOrder> {
    let dates = drafts.iter().flat_map(|draft| match draft {
        Draft::Dates(dates) => dates.as_slice(),
        _ => &[],
    });
    unanimous(dates.flatten().filter_map(|date| date.only_order()))
}

/// The one value that all the votes have.
fn unanimous<T: PartialEq>(mut votes: impl Iterator<Item = T>) -> Option<T> {
    let first = votes.next()?;
    if votes.all(|vote| vote == first) { Some(first) } else { None }
}
