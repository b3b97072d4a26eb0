//! The names and units of a table's columns, from its one or more rows of headings.

use std::collections::{HashMap, HashSet};

use pozzolan_sdk::spelling::{self, TEXT_MARK};
use pozzolan_sdk::{Result, Unit, units};
use unicode_normalization::UnicodeNormalization;

use crate::Account;
use crate::blocks::{Block, unbracketed, unit_in};
use crate::grid::{Class, Grid};

#[derive(Clone)]
pub struct Heading {
    /// Its column in the grid.
    pub column: usize,
    pub name: String,
    pub unit: Option<Unit>,
    /// Whether it says that its numbers have no unit, as `[-]` does.
    pub is_ratio: bool,
    /// Whether its cells are text exactly as they stand.
    pub is_verbatim: bool,
}

impl Heading {
    /// Whether its numbers are plain ratios, unless their cells have a unit.
    pub fn is_plain_ratio(&self) -> bool {
        self.is_ratio && self.unit.is_none() && !self.is_label()
    }

    /// Whether its name is that of a label, in which numbers and words may mix.
    pub fn is_label(&self) -> bool {
        const WORDS: &str = "id no nr number name label specimen sample mix batch beam cube probe ref reference code series \
                             type class grade note notes comment comments remark remarks";
        let name = self.name.to_lowercase();
        let last = name.split(|c: char| !c.is_alphabetic()).rfind(|word| !word.is_empty());
        self.unit.is_none() && last.is_some_and(|last| WORDS.split_whitespace().any(|word| word == last))
    }
}

/// A heading's name and unit. `[-]` counts as none here, since it also stands over labels and text.
pub fn name_and_unit(heading: &str) -> (String, Option<Unit>) {
    let (name, unit) = units::split_heading(heading);
    (name, unit.and_then(Unit::shown))
}

/// A heading on one line, with its accents in the form in which they are typed.
pub fn tidy(cell: &str) -> String {
    spelling::unguarded(cell).split_whitespace().collect::<Vec<_>>().join(" ").nfc().collect()
}

/// For each column, the name of the group that it lies in. Merged cells say how far a group goes. Without them it
/// runs on to the right, until the next begins or names such as `7 d` and `28 d` give way to a word.
fn groups(grid: &Grid, block: &Block) -> Vec<String> {
    let mut groups = vec![String::new(); block.columns.len()];
    let is_numbered = |column: usize| {
        block.names.is_some_and(|names| grid.cell(names, column).starts_with(|c: char| c.is_ascii_digit()))
    };
    for &row in &block.groups {
        let has_merges = grid.filled(row).any(|(c, _)| grid.entry(row, c) == grid.entry(row, c + 1));
        let mut current = String::new();
        for (group, column) in groups.iter_mut().zip(block.columns.clone()) {
            let sums_up = block
                .names
                .is_some_and(|names| spelling::names_statistic(grid.cell(names, column)).is_some());
            let ends =
                has_merges || (column > 0 && is_numbered(column - 1) && !is_numbered(column) && !sums_up);
            if grid.class(row, column) != Class::Empty || ends {
                current = tidy(grid.cell(row, column));
            }
            if !group.ends_with(&current) {
                *group = format!("{group} {current}").trim().into();
            }
        }
    }
    groups
}

pub fn headings(grid: &Grid, block: &Block, account: &mut Account) -> Result<Vec<Heading>> {
    block.fault.clone().map_or(Ok(()), Err)?;
    let cell = |row: Option<usize>, column: usize| row.map_or("", |row| grid.cell(row, column));
    let is_used = |column: &usize| {
        let has_data = || {
            block
                .rows
                .iter()
                .any(|&row| !matches!(grid.class(row as usize, *column), Class::Empty | Class::Missing))
        };
        !matches!(cell(block.names, *column), "" | "-")
            || !cell(block.groups.last().copied(), *column).is_empty()
            || has_data()
    };
    let (groups, upper) = (groups(grid, block), block.groups.last().copied());
    let columns: Vec<usize> = block.columns.clone().filter(is_used).collect();
    let own: Vec<String> = columns.iter().map(|&column| tidy(uncommented(grid, block, column))).collect();
    let mut uses: HashMap<&str, usize> = HashMap::new();
    own.iter().for_each(|name| *uses.entry(name).or_default() += 1);
    // The lower row only subdivides the upper where that names some columns alone, or where names wrap onto it.
    let stands_alone = |(&column, name): (&usize, &String)| {
        !cell(upper, column).is_empty() && (name.is_empty() || *name == tidy(cell(upper, column)))
    };
    let wraps = |(&column, name): (&usize, &String)| {
        cell(upper, column).starts_with(char::is_uppercase) && !name.starts_with(char::is_uppercase)
    };
    let is_distinct =
        columns.iter().map(|&column| cell(upper, column)).collect::<HashSet<_>>().len() == columns.len();
    let joins_all = columns.iter().zip(&own).any(stands_alone)
        || (columns.len() > 2 && is_distinct && columns.iter().zip(&own).all(wraps));

    let mut headings = Vec::new();
    for (&column, own) in columns.iter().zip(&own) {
        let (own, is_verbatim) =
            own.strip_suffix(TEXT_MARK).map_or((own.as_str(), false), |name| (name, true));
        let ((mut name, mut unit), (group, group_unit)) =
            (name_and_unit(own), name_and_unit(&groups[column - block.columns.start]));
        let needs_group = joins_all
            || uses.get(own).is_some_and(|uses| *uses > 1)
            || !name.starts_with(|c: char| !c.is_ascii_digit());
        if needs_group && name != group {
            name = format!("{group} {name}").trim().into();
        }
        // `Load (min)` beside `Load (max)` is not in minutes.
        if own.to_lowercase().ends_with("(min)")
            && uses.keys().any(|other| other.to_lowercase() == own.to_lowercase().replace("(min)", "(max)"))
        {
            (name, unit) = (own.into(), None);
        }
        match (cell(block.units, column), unit_in(cell(block.units, column))) {
            (_, Some(given)) => unit = given.or(unit),
            (same, None) if tidy(same) == own => {}
            (other, None) => name = format!("{name} ({})", tidy(&unbracketed(other))),
        }
        if name.is_empty() {
            name = format!("column{}", column - block.columns.start + 1);
        }
        if let Some(given) = group_unit.as_ref().filter(|_| unit.is_none() && cell(upper, column).is_empty())
        {
            account.note(format!("`{name}` is taken as {given}, from the heading `{group}` to its left"));
        }
        let below = cell(block.units, column);
        let is_ratio = units::split_heading(own).1 == Some(Unit::ONE)
            || (!below.is_empty() && unit_in(below) == Some(None));
        headings.push(Heading { column, name, unit: unit.or(group_unit), is_ratio, is_verbatim });
    }
    tell_apart(&mut headings, account);
    Ok(headings)
}

/// A name without the `#` or `%` that makes its line a comment for other programs.
fn uncommented<'a>(grid: &'a Grid, block: &Block, column: usize) -> &'a str {
    let Some(row) = block.names else { return "" };
    let cell = grid.cell(row, column);
    let is_mark = |mark: char| {
        column == 0
            && grid.separator.is_some()
            && grid.filled(row).skip(1).all(|(_, other)| !other.starts_with(mark))
    };
    match (cell.strip_prefix('#'), cell.strip_prefix('%')) {
        (Some(rest), _) if is_mark('#') && !rest.is_empty() && !rest.trim_start().starts_with("of ") => rest,
        (_, Some(rest)) if is_mark('%') && rest.starts_with(char::is_alphabetic) => rest,
        _ => cell,
    }
}

fn tell_apart(headings: &mut [Heading], account: &mut Account) {
    let (mut taken, mut seen): (HashSet<String>, _) =
        (headings.iter().map(|heading| heading.name.clone()).collect(), HashMap::new());
    for heading in headings {
        let times = seen.entry(heading.name.clone()).or_insert(0);
        *times += 1;
        if *times > 1 {
            let name = (*times..)
                .map(|n| format!("{}_{n}", heading.name))
                .find(|name| taken.insert(name.clone()))
                .unwrap_or_default();
            account.warn(format!("several columns are named `{}`, so a later one is `{name}`", heading.name));
            heading.name = name;
        }
    }
}
