//! The name-value pairs that a machine writes above its data, as constant columns.

use std::sync::Arc;

use pozzolan_sdk::arrow_array::{ArrayRef, NullArray};
use pozzolan_sdk::indexmap::IndexMap;
use pozzolan_sdk::{Column, Error, IntoArray, Result, Table, Unit, names, spelling, units};

use crate::blocks::{Block, unit_in};
use crate::grid::{Class, Grid};
use crate::header::{name_and_unit, tidy};
use crate::number::{self, Spelled};
use crate::options::{Mark, Order, Preamble};
use crate::{Account, Options, columns, date, separator};

struct Pair {
    value: String,
    unit: Option<Unit>,
    is_exact: bool,
    row: usize,
}

/// `name: value` or `name = value` within one text.
fn split_pair(text: &str) -> Option<(&str, &str)> {
    let (name, value) = text.split_once(['=', ':']).filter(|(name, _)| name.contains(char::is_alphabetic))?;
    Some((name, value.trim())).filter(|(_, value)| !value.is_empty())
}

fn pairs_in(grid: &Grid, row: usize, pairs: &mut IndexMap<String, Pair>) {
    let mut add = |name: &str, value: &str, unit: Option<Unit>, is_exact: bool| {
        let (name, own) = name_and_unit(&tidy(
            name.trim_start_matches(['#', '%', '*', '/']).trim_end_matches([':', '=', ' ']),
        ));
        if !name.is_empty() {
            pairs.insert(name, Pair { value: value.into(), unit: unit.or(own), is_exact, row });
        }
    };
    let cells: Vec<(usize, &str)> = grid.filled(row).collect();
    // A line of prose that the file's separator has cut up, as in `Width: 150,5 mm`.
    let glue = char::from(grid.separator.filter(|s| [separator::SPACE, b','].contains(s)).unwrap_or(b'\t'))
        .to_string();
    let line = cells.iter().map(|(_, cell)| *cell).collect::<Vec<_>>().join(&glue);
    let is_prose = glue == " "
        || cells.len() == 1
        || (glue == ","
            && cells[1].1.starts_with(|c: char| c.is_ascii_digit())
            && cells[0].1.ends_with(|c: char| c.is_ascii_digit()));
    if let Some((name, value)) = split_pair(&line).filter(|(name, _)| {
        is_prose && line.matches(['=', ':']).count() >= 1 && (glue == " " || name.len() < cells[0].1.len())
    }) {
        return add(name, value, None, false);
    }
    let mut rest = cells.as_slice();
    while let [(column, name), after @ ..] = rest {
        rest = after;
        let follows = |(next, _): &&(usize, &str)| *next == column + 1 || name.ends_with([':', '=']);
        match (split_pair(name), after.first().filter(follows)) {
            _ if grid.class(row, *column) != Class::Word => {}
            (Some((name, value)), next) if next.is_none_or(|(_, next)| split_pair(next).is_some()) => {
                add(name, value, None, false)
            }
            (_, Some((value_column, value))) => {
                let unit = after
                    .get(1)
                    .filter(|(next, _)| *next == value_column + 1)
                    .and_then(|(_, cell)| unit_in(cell));
                rest = &after[1 + usize::from(unit.is_some())..];
                add(name, value, unit.flatten(), grid.class(row, *value_column) == Class::Exact);
            }
            (_, None) => add(name, "", None, false),
        }
    }
}

/// Adds the columns that the user has asked for. `siblings` are all the tables in the grid.
pub fn add(
    mut table: Table,
    grid: &Grid,
    block: &Block,
    siblings: &[Block],
    decimal: Option<Mark>,
    options: &Options,
    account: &mut Account,
) -> Result<Table> {
    let mut above = vec![true; block.names.unwrap_or(block.top())];
    for other in siblings.iter().filter(|other| !other.is_preamble) {
        let rows = other.rows.iter().map(|&row| row as usize).chain(other.names).chain(other.units);
        rows.take_while(|_| other.top() < block.top())
            .for_each(|row| above.get_mut(row).into_iter().for_each(|is_free| *is_free = false));
    }
    // Of two pairs with one name, the nearer to the table counts.
    let mut pairs = IndexMap::new();
    (above.len().saturating_sub(2000)..above.len())
        .filter(|&row| above[row])
        .for_each(|row| pairs_in(grid, row, &mut pairs));
    let filled = || pairs.iter().filter(|(_, pair)| !pair.value.is_empty()).map(|(name, _)| name.as_str());
    let wanted: Vec<(&str, &str)> = match &options.preamble {
        Some(Preamble::All(true)) => filled().map(|name| (name, name)).collect(),
        Some(Preamble::Some(names)) => names.iter().map(|name| (&**name, &**name)).collect(),
        Some(Preamble::Renamed(names)) => names.iter().map(|(new, name)| (new.as_str(), &**name)).collect(),
        _ => {
            if filled().next().is_some() {
                account.how(format!("`preamble` can take these as columns: {}", names::list(filled())));
            }
            return Ok(table);
        }
    };
    crate::limits::table_size(table.rows(), table.columns().count() + wanted.len())?;
    let find = |name: &str| names::position(&units::split_heading(name).0, pairs.keys().map(String::as_str));
    for &(new, name) in &wanted {
        let new = table.layout().free_name(&units::split_heading(new).0);
        let empty = || Arc::new(NullArray::new(table.rows())) as ArrayRef;
        let Some(pair) = find(name).map(|i| &pairs[i]) else {
            let missing = format!("there is no `{name}` above the table");
            // One log of many may lack a line. A slip in the setting, or the wrong kind of file, is an error.
            let mut unused = filled().filter(|known| wanted.iter().all(|(_, name)| name != known));
            if names::closest(name, &mut unused).is_some()
                || wanted.iter().all(|(_, name)| find(name).is_none())
            {
                return Err(Error::new(missing)
                    .help("nothing is above it: does the file end before its readings?")
                    .suggest(name, filled()));
            }
            account.warn(format!("{missing}, so `{new}` is left empty"));
            table = table.clone().with(new.as_str(), empty());
            continue;
        };
        let place = format!("{} (`{name}`)", grid.rows_called(&[pair.row]));
        let (mut array, mut unit) =
            constant(pair, table.rows(), decimal, options.dates).map_err(|error| error.context(&place))?;
        // Left as text, a slip in one log would make text of the column in all.
        let own = pair.unit.clone().or(Unit::parse(number::split_suffix(&pair.value).1)
            .filter(|_| pair.value.starts_with(|c: char| c.is_ascii_digit())));
        if array.data_type().is_string() && (own.is_some() || options.units.contains_key(new.as_str())) {
            account.warn(format!("{place}: `{}` is not a number, and is left empty", pair.value));
            (array, unit) = (empty(), own);
        }
        table = table.with(Column { unit, ..new.as_str().into() }, array);
    }
    Ok(table)
}

fn constant(
    pair: &Pair,
    rows: usize,
    decimal: Option<Mark>,
    order: Option<Order>,
) -> Result<(ArrayRef, Option<Unit>)> {
    let value = pair.value.as_str();
    if matches!(Class::of(value), Class::Empty | Class::Missing) {
        return Ok((Arc::new(NullArray::new(rows)), pair.unit.clone()));
    }
    let (bare, suffix) = number::split_suffix(value);
    let unit = if suffix.is_empty() { Some(pair.unit.clone()) } else { Unit::parse(suffix).map(Some) };
    if let Some((spelled, unit)) =
        number::read(bare).zip(unit).filter(|(_, unit)| unit.is_some() || !spelling::is_padded_number(bare))
    {
        let number = match (spelled, decimal.filter(|_| !pair.is_exact)) {
            (Spelled::Either(..), Some(decimal)) => spelled.value(decimal),
            (Spelled::Either(_, Mark::Comma), None) => {
                return Err(Error::new(format!("`{bare}` may have a decimal mark or a thousands separator"))
                    .help("set `decimal`"));
            }
            (Spelled::Whole(number) | Spelled::Sure(number, _) | Spelled::Either(number, _), _) => {
                Some(number)
            }
        };
        return Ok((vec![number.unwrap_or(f64::NAN); rows].into_array(), unit));
    }
    // One cell cannot settle which of day and month comes first, and every file must give the same kind of column.
    let dated = date::read(value).filter(|date| {
        order.is_some()
            || (date.day_first == date.month_first
                && !value.bytes().take(3).any(|byte| b"/-".contains(&byte)))
    });
    Ok(match dated.and_then(|date| date.value(order.unwrap_or(Order::DayFirst))) {
        Some(date) => (columns::date_array(&vec![Some(date); rows]), None),
        None => (vec![value; rows].into_array(), None),
    })
}
