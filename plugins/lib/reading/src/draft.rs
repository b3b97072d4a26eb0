//! One pass over a column, which finds what it most likely holds and what its cells leave open.

use pozzolan_sdk::{Unit, spelling};

use crate::date;
use crate::grid::{self, Class, Grid};
use crate::header::Heading;
use crate::number::{self, Spelled};
use crate::options::{Mark, Type};

/// The cells of one column.
#[derive(Clone, Copy)]
pub struct Cells<'a> {
    pub grid: &'a Grid,
    pub rows: &'a [u32],
    pub heading: &'a Heading,
    /// What the user says that it holds.
    pub given: Option<Type>,
}

impl<'a> Cells<'a> {
    pub fn iter(self) -> impl Iterator<Item = (Class, &'a str)> + Clone {
        self.rows.iter().map(move |&row| {
            let (span, class) = self.grid.entry(row as usize, self.heading.column);
            (class, grid::trim(&self.grid.text[span]))
        })
    }

    /// The cells that are neither empty nor say so, with their positions.
    pub fn present(self) -> impl Iterator<Item = (usize, &'a str)> + Clone {
        let present = self
            .iter()
            .enumerate()
            .filter(|(_, (class, _))| !matches!(class, Class::Empty | Class::Missing | Class::Void));
        present.map(|(i, (_, cell))| (i, cell))
    }

    /// ``line 5, column 2 (`load`): `abc` ``
    pub fn quote(self, i: usize) -> String {
        let (row, column) = (self.rows[i] as usize, self.heading.column);
        let cell: String = self.grid.cell(row, column).chars().take(40).collect();
        format!("{} (`{}`): `{cell}`", self.grid.place(row, column), self.heading.name)
    }
}

/// A column after one pass, before the other columns have had their say.
pub enum Draft {
    Empty,
    Text,
    Flags,
    Dates(Vec<Option<date::Spelled>>),
    Numbers(Numbers),
}

#[derive(Default)]
pub struct Numbers {
    pub values: Vec<f64>,
    /// The unit that its cells end in.
    pub suffix: Option<(String, Unit)>,
    /// By mark: how many cells are sure of it, and the first that has it but could mean either.
    pub sure: [usize; 2],
    pub either: [Option<usize>; 2],
    /// Whether a number of three digits stands without any mark.
    pub has_hundreds: bool,
    pub has_identifiers: bool,
    pub read: usize,
    pub strays: Vec<usize>,
}

impl Numbers {
    /// With no `decimal`, each cell's own mark is taken for the decimal one.
    pub fn scan(cells: Cells, suffix: Option<(String, Unit)>, decimal: Option<Mark>) -> Self {
        let mut numbers = Self { values: Vec::with_capacity(cells.rows.len()), ..Self::default() };
        for (i, (class, cell)) in cells.iter().enumerate() {
            let bare =
                suffix.as_ref().and_then(|(suffix, _)| cell.strip_suffix(suffix.as_str())).map(str::trim_end);
            let is_due = suffix.is_none()
                || bare.is_some()
                || cell == "0"
                || suffix.as_ref().map(|s| &s.1) == cells.heading.unit.as_ref();
            let value = match class {
                Class::Empty | Class::Missing | Class::Void => Some(f64::NAN),
                Class::Exact if cell.len() <= 15 || cell.contains(['.', 'e', '%']) || cell.ends_with('0') => {
                    exact(cell, suffix.as_ref().map(|(_, unit)| unit), cells.heading.unit.as_ref())
                }
                _ if !is_due => None,
                _ => {
                    let cell = bare.unwrap_or(cell);
                    number::read(cell).and_then(|spelled| numbers.note(i, cell, spelled, decimal))
                }
            };
            numbers.read += usize::from(value.is_some_and(|value| !value.is_nan()));
            if value.is_none() {
                numbers.strays.push(i);
            }
            numbers.values.push(value.unwrap_or(f64::NAN));
        }
        Self { suffix, ..numbers }
    }

    #[inline]
    fn note(&mut self, i: usize, cell: &str, spelled: Spelled, decimal: Option<Mark>) -> Option<f64> {
        let own = match spelled {
            Spelled::Whole(value) => {
                self.has_hundreds |= value.abs() >= 100.0;
                // More digits than a double holds make a serial number.
                self.has_identifiers |= spelling::is_padded_number(cell)
                    || (value.abs() >= 1e15 && value.to_string() != cell && !cell.contains(['e', 'E']));
                return Some(value);
            }
            Spelled::Sure(_, mark) => {
                self.sure[mark as usize] += 1;
                mark
            }
            Spelled::Either(_, mark) => {
                self.either[mark as usize].get_or_insert(i);
                mark
            }
        };
        spelled.value(decimal.unwrap_or(own))
    }

    pub fn evidence(&self) -> Option<Mark> {
        match self.sure {
            [0, 0] => None,
            [points, commas] => Some(if points >= commas { Mark::Point } else { Mark::Comma }),
        }
    }

    /// Whether labels would be lost as numbers: `1E2`, or `1.10` beside `1.1`.
    pub fn rewrites(&self, cells: Cells) -> bool {
        let mut spellings = std::collections::HashMap::new();
        cells.present().filter(|(i, _)| !self.values[*i].is_nan()).any(|(i, cell)| {
            cell.contains(['e', 'E'])
                || (cell.contains(['.', ','])
                    && *spellings.entry(self.values[i].to_bits()).or_insert(cell) != cell)
        })
    }

    pub fn has(&self, mark: Mark) -> bool {
        self.sure[mark as usize] > 0 || self.either[mark as usize].is_some()
    }
}

/// A workbook's number, in a column where other cells end in `suffix`. Among percentages, one that is not formatted
/// as such is a fraction, unless the heading says `%`. What its size makes doubtful is refused.
fn exact(cell: &str, suffix: Option<&Unit>, heading: Option<&Unit>) -> Option<f64> {
    let is_percent = |unit: Option<&Unit>| unit.is_some_and(|unit| unit.to_string() == "%");
    if let Some(shown) = cell.strip_suffix('%') {
        return if is_percent(suffix.or(heading)) {
            shown.parse().ok()
        } else {
            format!("{shown}e-2").parse().ok()
        };
    }
    let value: f64 = cell.parse().ok()?;
    match (is_percent(suffix), heading) {
        (true, None) => format!("{cell}e2").parse().ok().filter(|_| value.abs() <= 1.0),
        (true, Some(_)) => Some(value).filter(|value| *value == 0.0 || value.abs() >= 1.0),
        (false, _) => Some(value).filter(|value| suffix.is_none() || suffix == heading || *value == 0.0),
    }
}

pub fn draft(cells: Cells) -> Draft {
    let sample: Vec<&str> = cells.present().map(|(_, cell)| cell).take(50).collect();
    let share = |test: &dyn Fn(&str) -> bool| {
        sample.iter().filter(|cell| test(cell)).count() as f64 / sample.len() as f64
    };
    let is_flag = |cell: &str| cell.eq_ignore_ascii_case("true") || cell.eq_ignore_ascii_case("false");
    let is_label = |(class, cell): (Class, &str)| {
        class == Class::Void && cell.starts_with(char::is_alphabetic) && cells.heading.unit.is_none()
    };
    let dates = || Draft::Dates(cells.iter().map(|(_, cell)| date::read(cell)).collect());
    match cells.given {
        _ if cells.heading.is_verbatim => Draft::Text,
        Some(Type::Text) => Draft::Text,
        Some(Type::Date) => dates(),
        None if sample.is_empty()
            && cells.iter().any(is_label)
            && cells.iter().any(|(_, cell)| cell != "NA") =>
        {
            Draft::Text
        }
        None if sample.is_empty() => Draft::Empty,
        None if cells.present().all(|(_, cell)| is_flag(cell)) => Draft::Flags,
        None if share(&|cell| date::read(cell).is_some()) > 0.5 => dates(),
        _ => {
            let suffix = sample
                .iter()
                .map(|cell| number::split_suffix(cell))
                .find(|(n, s)| !s.is_empty() && number::read(n).is_some());
            let suffix = suffix.and_then(|(_, suffix)| Some((suffix.to_string(), Unit::parse(suffix)?)));
            let is_usual = |(suffix, unit): &(String, Unit)| match &cells.heading.unit {
                Some(own) => own == unit,
                None => share(&|cell| cell.ends_with(suffix.as_str())) > 0.5,
            };
            let suffix = suffix.filter(is_usual);
            let words = cells.iter().filter(|(class, _)| *class == Class::Word).count();
            if words == cells.present().count() && suffix.is_none() && cells.given.is_none() {
                return Draft::Text;
            }
            Draft::Numbers(Numbers::scan(cells, suffix, None))
        }
    }
}
