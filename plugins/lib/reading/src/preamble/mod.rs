//! Turns the name-value pairs that a machine writes above its data, such as a specimen's width, into columns.
//!
//! The files of many specimens are stacked afterwards, so a pair must give the same kind of column in each
//! file, even where its value is missing or mistyped.

mod pairs;
mod records;

use std::sync::Arc;

use pozzolan_sdk::arrow_array::{ArrayRef, NullArray};
use pozzolan_sdk::indexmap::IndexMap;
use pozzolan_sdk::{Column, Error, IntoArray, Result, Table, Unit, names, spelling, units};

use self::pairs::{Pair, pairs_in};
use crate::blocks::Block;
use crate::cell::{CellKind, starts_with_digit};
use crate::date::{self, DateOrder};
use crate::grid::Grid;
use crate::number::{self, DecimalMark, SpelledNumber};
use crate::options::PreambleColumns;
use crate::{Account, Options, limits};

/// Only so many rows directly above a table are searched, which bounds the time that a huge file takes.
const MOST_SEARCHED_ROWS: usize = 2000;

/// The pairs above one table.
pub struct Preamble<'a> {
    grid: &'a Grid,
    pairs: IndexMap<String, Pair>,
}

/// A column that the user has asked for.
struct Request<'a> {
    /// What to call the column.
    column_name: &'a str,
    /// What the file calls the pair.
    pair_name: &'a str,
}

/// A column that has the same value in every row.
struct Constant {
    values: ArrayRef,
    unit: Option<Unit>,
}

impl Constant {
    fn empty(rows: usize, unit: Option<Unit>) -> Self {
        Self { values: Arc::new(NullArray::new(rows)), unit }
    }
}

impl<'a> Preamble<'a> {
    /// Finds the pairs above a block, in the rows that belong to none of the `other_blocks` of its grid.
    pub fn above(block: &Block, grid: &'a Grid, other_blocks: &[Block]) -> Self {
        let end = block.names_row.unwrap_or(block.top());
        let mut is_free = vec![true; end];
        for other in other_blocks.iter().filter(|other| !other.is_preamble && other.top() < block.top()) {
            let its_rows = other.data_rows().chain(other.names_row).chain(other.units_row);
            for row in its_rows.filter(|&row| row < end) {
                is_free[row] = false;
            }
        }
        let mut preamble = Self { grid, pairs: IndexMap::new() };
        preamble.take_pairs_in((end.saturating_sub(MOST_SEARCHED_ROWS)..end).filter(|&row| is_free[row]));
        preamble
    }

    /// Of two pairs with one name, the later counts, since it is nearer to the table.
    fn take_pairs_in(&mut self, rows: impl Iterator<Item = usize>) {
        for row in rows {
            for pair in pairs_in(self.grid, row).into_iter().filter(|pair| !pair.name.is_empty()) {
                self.pairs.insert(pair.name.clone(), pair);
            }
        }
    }

    /// Adds the columns that the user has asked for. `decimal` is the mark that the table has, if that is
    /// known.
    pub fn add_columns(
        &self,
        mut table: Table,
        decimal: Option<DecimalMark>,
        options: &Options,
        account: &mut Account,
    ) -> Result<Table> {
        let Some(requests) = self.requests(options) else {
            if self.names_with_values().next().is_some() {
                let names = names::list(self.names_with_values());
                account.step(format!("`preamble` can take these as columns: {names}"));
            }
            return Ok(table);
        };
        let rows = table.rows();
        limits::check_table_size(rows, table.columns().count() + requests.len())?;
        for &Request { column_name, pair_name } in &requests {
            let name = table.layout().free_name(&without_unit(column_name));
            let Some(pair) = self.find(pair_name) else {
                let absence = format!("there is no `{pair_name}` above the table");
                if self.is_likely_mistake(pair_name, &requests) {
                    let help = "nothing is above it: does the file end before its readings?";
                    return Err(Error::new(absence).help(help).suggest(pair_name, self.names_with_values()));
                }
                account.warn(format!("{absence}, so `{name}` is left empty"));
                table = table.with(name.as_str(), Constant::empty(rows, None).values);
                continue;
            };
            let place = format!("{} (`{pair_name}`)", self.grid.row_called(pair.row));
            let mut constant =
                parse_value(pair, rows, decimal, options.dates).map_err(|error| error.context(&place))?;
            // If it were left as text, a slip in one file would make text of the column in all of them.
            let unit = stated_unit(pair);
            let is_number_due = unit.is_some() || options.units.contains_key(&name);
            if is_number_due && constant.values.data_type().is_string() {
                account.warn(format!("{place}: `{}` is not a number, and is left empty", pair.value));
                constant = Constant::empty(rows, unit);
            }
            table =
                table.with(Column { unit: constant.unit, ..Column::from(name.as_str()) }, constant.values);
        }
        Ok(table)
    }

    fn names_with_values(&self) -> impl Iterator<Item = &str> {
        self.pairs.values().filter(|pair| !pair.value.is_empty()).map(|pair| pair.name.as_str())
    }

    /// The columns that the setting `preamble` asks for, or `None` if it is not set or is `false`.
    fn requests<'b>(&'b self, options: &'b Options) -> Option<Vec<Request<'b>>> {
        let under_same_name = |name: &'b str| Request { column_name: name, pair_name: name };
        Some(match options.preamble.as_ref()? {
            PreambleColumns::All(false) => return None,
            PreambleColumns::All(true) => self.names_with_values().map(under_same_name).collect(),
            PreambleColumns::Listed(names) => names.iter().map(|name| under_same_name(name)).collect(),
            PreambleColumns::Renamed(names) => {
                names.iter().map(|(column_name, pair_name)| Request { column_name, pair_name }).collect()
            }
        })
    }

    fn find(&self, name: &str) -> Option<&Pair> {
        let position = names::position(&without_unit(name), self.pairs.keys().map(String::as_str))?;
        Some(&self.pairs[position])
    }

    /// One file of many may lack a line, which is only worth a warning. But if an unused pair has nearly the
    /// name that is `absent`, or the file has none of those asked for, the setting or the file is wrong.
    fn is_likely_mistake(&self, absent: &str, requests: &[Request]) -> bool {
        let is_unused = |name: &&str| requests.iter().all(|request| request.pair_name != *name);
        names::closest(absent, self.names_with_values().filter(is_unused)).is_some()
            || requests.iter().all(|request| self.find(request.pair_name).is_none())
    }
}

fn without_unit(heading: &str) -> String {
    let (name, _) = units::split_heading(heading);
    name
}

/// The unit that a pair has, or that follows its value if that starts like a number.
fn stated_unit(pair: &Pair) -> Option<Unit> {
    if pair.unit.is_some() || !starts_with_digit(&pair.value) {
        return pair.unit.clone();
    }
    let (_, suffix) = number::split_suffix(&pair.value);
    Unit::parse(suffix)
}

/// Reads a pair's value as a number, a date or text, and repeats it for each row.
fn parse_value(
    pair: &Pair,
    rows: usize,
    decimal: Option<DecimalMark>,
    order: Option<DateOrder>,
) -> Result<Constant> {
    let value = pair.value.as_str();
    if matches!(CellKind::of(value), CellKind::Empty | CellKind::Missing) {
        return Ok(Constant::empty(rows, pair.unit.clone()));
    }
    let (digits, suffix) = number::split_suffix(value);
    let unit = if suffix.is_empty() { pair.unit.clone() } else { Unit::parse(suffix) };
    // `3 cubes` and `007` are text.
    let may_be_number = unit.is_some() || (suffix.is_empty() && !spelling::is_padded_number(digits));
    if may_be_number && let Some(spelled) = number::parse(digits) {
        let decimal = if pair.is_exact { None } else { decimal };
        let number = settle_number(digits, spelled, decimal)?;
        return Ok(Constant { values: vec![number; rows].into_array(), unit });
    }
    let values = match parse_date(value, order) {
        Some(date) => date::to_array(&vec![Some(date); rows]),
        None => vec![value; rows].into_array(),
    };
    Ok(Constant { values, unit: None })
}

/// The table's decimal mark settles a number such as `1,234`. Without one, a point is taken as the decimal
/// mark.
fn settle_number(digits: &str, spelled: SpelledNumber, decimal: Option<DecimalMark>) -> Result<f64> {
    match (spelled, decimal) {
        (SpelledNumber::Ambiguous(..), Some(decimal)) => Ok(spelled.value(decimal).unwrap_or(f64::NAN)),
        (SpelledNumber::Ambiguous(_, DecimalMark::Comma), None) => {
            let error = Error::new(format!("`{digits}` may have a decimal mark or a thousands separator"));
            Err(error.help("set `decimal`"))
        }
        (
            SpelledNumber::Whole(number)
            | SpelledNumber::Sure(number, _)
            | SpelledNumber::Ambiguous(number, _),
            _,
        ) => Ok(number),
    }
}

/// One cell cannot settle whether its day or its month comes first. So unless the user gives the order, a
/// value such as `04/04/2026` stays text, as `03/04/2026` in the next file must.
fn parse_date(value: &str, order: Option<DateOrder>) -> Option<chrono::NaiveDateTime> {
    let spelled = date::parse(value)?;
    if let Some(order) = order {
        return spelled.value(order);
    }
    let starts_with_day_or_month = value.bytes().take(3).any(|byte| matches!(byte, b'/' | b'-'));
    if starts_with_day_or_month || spelled.day_first != spelled.month_first {
        None
    } else {
        spelled.day_first
    }
}
