//! Reads each column of a table as numbers, dates, flags or text. What one cell leaves open, the rest of its column
//! settles, then the other columns, and failing those it is reported.

use std::borrow::Cow;
use std::sync::Arc;

use chrono::{NaiveDateTime, NaiveTime};
use pozzolan_sdk::arrow_array::{ArrayRef, Date32Array, NullArray, StringArray, TimestampMicrosecondArray};
use pozzolan_sdk::{Column, Error, Host, IntoArray, Result, Table, Unit, names, spelling};
use unicode_normalization::UnicodeNormalization;

use crate::blocks::Block;
use crate::draft::{Cells, Draft, Numbers, draft};
use crate::grid::{self, Class, Grid};
use crate::header::Heading;
use crate::options::{Mark, Order};
use crate::{Account, Options, date};

/// The one value that all of `votes` have.
fn unanimous<T: PartialEq>(mut votes: impl Iterator<Item = T>) -> Option<T> {
    votes.next().filter(|first| votes.all(|vote| vote == *first))
}

/// Returns the table, and the decimal mark of the file where that is known.
pub fn read(
    grid: &Grid,
    block: &Block,
    headings: &[Heading],
    options: &Options,
    account: &mut Account,
    host: Host,
) -> Result<(Table, Option<Mark>)> {
    let mut all: Vec<Cells> =
        headings.iter().map(|heading| Cells { grid, rows: &block.rows, heading, given: None }).collect();
    for (name, given) in &options.types {
        match names::position(name, headings.iter().map(|heading| heading.name.as_str())) {
            Some(i) => all[i].given = Some(*given),
            None => account.warn(format!("`types`: the table has no column `{name}`")),
        }
    }
    // Threads are not worth starting for a small file.
    let drafts =
        if block.rows.len() > 20_000 { host } else { Host::NONE }.map(all.len(), |i| Ok(draft(all[i])))?;
    let marks = drafts.iter().filter_map(|draft| match draft {
        Draft::Numbers(numbers) if numbers.read > 2 * numbers.strays.len() => numbers.evidence(),
        _ => None,
    });
    let dates =
        drafts.iter().flat_map(|draft| if let Draft::Dates(dates) = draft { dates.as_slice() } else { &[] });
    let (decimal, order) =
        (options.decimal.or(unanimous(marks)), unanimous(dates.flatten().filter_map(|date| date.evidence())));
    if decimal == Some(Mark::Comma) {
        account.how("decimal commas");
    }
    let mut settler = Settler { options, decimal, order, account };
    let (mut columns, mut errors) = (Vec::new(), Vec::new());
    for (cells, draft) in all.into_iter().zip(drafts) {
        match settler.column(cells, draft) {
            Ok((array, unit)) => columns.push((Column { unit, ..cells.heading.name.as_str().into() }, array)),
            Err(error) => errors.push(error),
        }
    }
    Error::all(errors.into_iter().take(5))?;
    Ok((Table::from_columns(block.rows.len(), columns), decimal))
}

struct Settler<'a> {
    options: &'a Options,
    /// What the file as a whole says.
    decimal: Option<Mark>,
    order: Option<Order>,
    account: &'a mut Account,
}

impl Settler<'_> {
    fn column(&mut self, cells: Cells, draft: Draft) -> Result<(ArrayRef, Option<Unit>)> {
        let unit = cells.heading.unit.clone();
        if matches!(draft, Draft::Numbers(_) | Draft::Empty) {
            let is_failure = |(class, cell): (Class, &str)| {
                class == Class::Void && (grid::is_error(cell) || cell.to_lowercase().contains("inf"))
            };
            if let Some(first) = cells.iter().position(is_failure) {
                self.account.warn(format!(
                    "{} is no usable number, and any such cell is left empty",
                    cells.quote(first)
                ));
            }
        }
        let typed = match draft {
            Draft::Empty => Some((Arc::new(NullArray::new(cells.rows.len())) as ArrayRef, None)),
            Draft::Text => None,
            Draft::Flags => {
                let flag = |(class, cell): (Class, &str)| {
                    (class == Class::Word).then(|| cell.eq_ignore_ascii_case("true"))
                };
                Some((cells.iter().map(flag).collect::<Vec<_>>().into_array(), None))
            }
            Draft::Dates(dates) => self.dates(cells, &dates)?.map(|array| (array, None)),
            Draft::Numbers(numbers) => {
                let ratio = Some(Unit::ONE).filter(|_| cells.heading.is_plain_ratio());
                self.numbers(cells, numbers)?.map(|(array, suffix)| (array, suffix.or(ratio)))
            }
        };
        Ok(typed.map_or_else(|| (texts(cells), unit.clone()), |(array, own)| (array, own.or(unit.clone()))))
    }

    /// `None` makes the column text.
    fn numbers(&mut self, cells: Cells, mut numbers: Numbers) -> Result<Option<(ArrayRef, Option<Unit>)>> {
        let is_free = cells.given.is_none() && cells.heading.unit.is_none();
        if is_free
            && ((numbers.has_identifiers && numbers.sure == [0, 0]) || numbers.read < numbers.strays.len())
        {
            return Ok(None);
        }
        if is_free && cells.heading.is_label() && numbers.rewrites(cells) {
            return Ok(None);
        }
        // Where commas separate the cells, nobody groups thousands with points.
        let by_separator =
            Some(Mark::Point).filter(|_| cells.grid.separator == Some(b',') && !numbers.has(Mark::Comma));
        let settled = self.options.decimal.or(numbers.evidence()).or(by_separator);
        let doubtful = match (settled.or(self.decimal), numbers.either) {
            (None, [_, Some(comma)]) => Some(comma),
            (None, [Some(point), _])
                if cells.grid.separator == Some(b';')
                    || (cells.grid.separator.is_some() && numbers.has_hundreds) =>
            {
                Some(point)
            }
            _ => None,
        };
        if let Some(i) = doubtful {
            return Err(Error::new(format!(
                "{} may have a decimal mark or a thousands separator",
                cells.quote(i)
            ))
            .help("set `decimal: comma` or `decimal: point`"));
        }
        let decimal = settled.or(self.decimal).unwrap_or(Mark::Point);
        let other = if decimal == Mark::Point { Mark::Comma } else { Mark::Point };
        if let Some(i) = numbers.either[other as usize].filter(|_| settled.is_none()) {
            self.account.warn(format!(
                "{} is taken as thousands, since the other columns have the other decimal mark",
                cells.quote(i)
            ));
        }
        if numbers.has(other) {
            numbers = Numbers::scan(cells, numbers.suffix, Some(decimal));
        }
        let like = numbers
            .suffix
            .as_ref()
            .map_or(String::new(), |(suffix, _)| format!(" in `{suffix}` as the others are"));
        let is_typed = self.tolerates(cells, numbers.read, &numbers.strays, ("number", &like))?;
        Ok(is_typed.then(|| (numbers.values.into_array(), numbers.suffix.map(|(_, unit)| unit))))
    }

    fn dates(&mut self, cells: Cells, dates: &[Option<date::Spelled>]) -> Result<Option<ArrayRef>> {
        let votes =
            |order: Order| dates.iter().flatten().filter(|date| date.evidence() == Some(order)).count();
        let own = match (votes(Order::DayFirst), votes(Order::MonthFirst)) {
            (0, 0) => None,
            (days, months) => Some(if days >= months { Order::DayFirst } else { Order::MonthFirst }),
        };
        let order = self.options.dates.or(own).or(self.order);
        if let Some(i) = dates.iter().position(|date| date.is_some_and(date::Spelled::is_ambiguous)) {
            let Some(order) = order else {
                return Err(Error::new(format!("{} may have the day or the month first", cells.quote(i)))
                    .help("set `dates: day_first` or `dates: month_first`"));
            };
            let first = if order == Order::DayFirst { "day" } else { "month" };
            self.account.how(format!("dates in `{}` with the {first} first", cells.heading.name));
        }
        let dates: Vec<_> =
            dates.iter().map(|date| (*date)?.value(order.unwrap_or(Order::DayFirst))).collect();
        let strays: Vec<usize> = cells.present().map(|(i, _)| i).filter(|&i| dates[i].is_none()).collect();
        Ok(self
            .tolerates(cells, dates.iter().flatten().count(), &strays, ("date", ""))?
            .then(|| date_array(&dates)))
    }

    /// Whether a column keeps its type although the `strays` are no `kind`. A few are taken for slips, and reported.
    fn tolerates(
        &mut self,
        cells: Cells,
        read: usize,
        strays: &[usize],
        (kind, like): (&str, &str),
    ) -> Result<bool> {
        let Some(&first) = strays.first() else { return Ok(true) };
        let others = if strays.len() > 1 {
            format!(", like {} there", names::count(strays.len() - 1, "more cell"))
        } else {
            String::new()
        };
        let (found, name) =
            (format!("{} is not a {kind}{like}{others}", cells.quote(first)), &cells.heading.name);
        let are_slips = strays.len() <= (read / 20).max(2)
            && (read > strays.len() || (read > 0 && cells.heading.unit.is_some()));
        match cells.given {
            Some(_) => self.account.warn(format!("{found}, and is left empty")),
            None if cells.heading.is_label() || read == 0 => {}
            None if are_slips => {
                let help = format!(
                    "mend the cell, or set `types: {{ {name}: {kind} }}` to leave it empty, or `{{ {name}: text }}`"
                );
                return Err(Error::new(found).help(help));
            }
            None => self.account.warn(format!("{found}, so the column is text")),
        }
        Ok(cells.given.is_some())
    }
}

/// Plain dates, unless any has a time of day.
pub fn date_array(dates: &[Option<NaiveDateTime>]) -> ArrayRef {
    if dates.iter().flatten().all(|date| date.time() == NaiveTime::MIN) {
        return Arc::new(
            dates
                .iter()
                .map(|date| date.map(|d| d.and_utc().timestamp().div_euclid(86_400) as i32))
                .collect::<Date32Array>(),
        );
    }
    Arc::new(
        dates
            .iter()
            .map(|date| date.map(|d| d.and_utc().timestamp_micros()))
            .collect::<TimestampMicrosecondArray>(),
    )
}

fn texts(cells: Cells) -> ArrayRef {
    let text = |(&row, (class, cell)): (&u32, (Class, &'_ str))| -> Option<Cow<str>> {
        if cells.heading.is_verbatim {
            return Some(spelling::unguarded(cells.grid.raw(row as usize, cells.heading.column)).into())
                .filter(|raw: &Cow<str>| !raw.is_empty());
        }
        let cell = Some(spelling::unguarded(cells.grid.cell(row as usize, cells.heading.column)))
            .filter(|_| !cell.is_empty() && class != Class::Missing)?;
        Some(if cell.is_ascii() { cell.into() } else { cell.nfc().collect::<String>().into() })
    };
    Arc::new(cells.rows.iter().zip(cells.iter()).map(text).collect::<StringArray>())
}
