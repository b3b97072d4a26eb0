//! Gives each column of a table its name and its unit, from the one or more rows of its header.
//!
//! A header may have three layers: headings for groups of columns, such as `Strength [MPa]`, the columns'
//! names, such as `7 d` and `28 d`, and a row of units. A group's heading joins a name only where that is
//! needed.

use std::collections::{HashMap, HashSet};

use pozzolan_sdk::spelling::{self, TEXT_MARK};
use pozzolan_sdk::{Result, Unit, units};
use unicode_normalization::UnicodeNormalization;

use crate::Account;
use crate::blocks::Block;
use crate::cell::{CellKind, starts_with_digit};
use crate::grid::Grid;
use crate::units_row::{UnitCell, name_and_unit, unbracketed};

/// A column whose name ends in one of these words holds labels.
const LABEL_WORDS: &str = "id no nr number name label specimen sample mix batch beam cube probe ref \
                           reference code series type class grade note notes comment comments remark \
                           remarks";

/// What the header says of one column.
#[derive(Clone)]
pub struct Heading {
    /// Its column in the grid.
    pub column: usize,
    pub name: String,
    pub unit: Option<Unit>,
    /// Whether it says that there is no unit, as `[-]` does.
    denies_unit: bool,
    /// Whether its cells are text exactly as they stand, as Pozzolan's own CSV files mark them.
    pub is_verbatim: bool,
}

impl Heading {
    /// The unit of the column if it holds numbers, and its cells have no unit. `[-]` then means a plain
    /// ratio.
    pub fn unit_of_numbers(&self) -> Option<Unit> {
        if self.denies_unit && self.unit.is_none() && !self.is_label() {
            return Some(Unit::ONE);
        }
        self.unit.clone()
    }

    /// Whether its name is that of a label, in which numbers and words may mix.
    pub fn is_label(&self) -> bool {
        let name = self.name.to_lowercase();
        let mut words = name.split(|character: char| !character.is_alphabetic());
        let Some(last_word) = words.rfind(|word| !word.is_empty()) else { return false };
        self.unit.is_none() && LABEL_WORDS.split_whitespace().any(|word| word == last_word)
    }
}

/// Puts a heading on one line, with its accents in the form in which they are typed.
pub fn tidy(cell: &str) -> String {
    spelling::unguarded(cell).split_whitespace().collect::<Vec<_>>().join(" ").nfc().collect()
}

/// The headings of the columns of a block, without those that have neither a name nor data. It fails if the
/// block has an error.
pub fn read(grid: &Grid, block: &Block, account: &mut Account) -> Result<Vec<Heading>> {
    if let Some(error) = &block.error {
        return Err(error.clone());
    }
    let cells = header_cells(grid, block);
    let always_join_groups = groups_are_part_of_names(&cells);
    let mut name_counts: HashMap<&str, usize> = HashMap::new();
    for column in &cells {
        *name_counts.entry(&column.name).or_default() += 1;
    }
    let mut headings = Vec::new();
    for column in &cells {
        let mut heading = column.heading(always_join_groups, &name_counts);
        if heading.name.is_empty() {
            heading.name = format!("column{}", column.column - block.columns.start + 1);
        }
        column.inherit_unit_of_group(&mut heading, account);
        headings.push(heading);
    }
    make_names_distinct(&mut headings, account);
    Ok(headings)
}

/// The texts that stand above one column. Each is empty where there is none.
struct HeaderCells<'a> {
    column: usize,
    /// The headings of the groups that the column lies in, joined. They may stand further left.
    group: String,
    /// The cell directly above its name.
    above: &'a str,
    /// The cell in the row of names, tidied.
    name: String,
    /// The cell in the row of units.
    below: &'a str,
}

fn header_cells<'a>(grid: &'a Grid, block: &Block) -> Vec<HeaderCells<'a>> {
    let mut all = Vec::new();
    for (column, group) in block.columns.clone().zip(group_headings(grid, block)) {
        let cell_in = |row: Option<usize>| row.map_or("", |row| grid.cell(row, column));
        let above = cell_in(block.group_rows.last().copied());
        let is_named = !matches!(cell_in(block.names_row), "" | "-") || !above.is_empty();
        let has_data = |row: usize| !matches!(grid.kind(row, column), CellKind::Empty | CellKind::Missing);
        if is_named || block.data_rows().any(has_data) {
            let name = block.names_row.map_or("", |row| without_comment_mark(grid, row, column));
            all.push(HeaderCells { column, group, above, name: tidy(name), below: cell_in(block.units_row) });
        }
    }
    all
}

/// For each column, the headings of the groups that it lies in. Merged cells say how far a group goes.
/// Without them it runs on to the right, until the next begins or names such as `7 d` and `28 d` give way to
/// a word.
fn group_headings(grid: &Grid, block: &Block) -> Vec<String> {
    let name_of = |column: usize| block.names_row.map_or("", |row| grid.cell(row, column));
    let ends_numbered_names = |column: usize| {
        column > 0
            && starts_with_digit(name_of(column - 1))
            && !starts_with_digit(name_of(column))
            && spelling::names_statistic(name_of(column)).is_none()
    };
    let mut groups = vec![String::new(); block.columns.len()];
    for &row in &block.group_rows {
        // The cells of a merged range share one span of the text.
        let has_merged_cells =
            grid.filled(row).any(|(column, _)| grid.entry(row, column) == grid.entry(row, column + 1));
        let mut current = String::new();
        for (group, column) in groups.iter_mut().zip(block.columns.clone()) {
            if has_merged_cells || grid.kind(row, column).is_filled() || ends_numbered_names(column) {
                current = tidy(grid.cell(row, column));
            }
            // A heading that is merged down over two rows is said only once.
            if !group.ends_with(&current) {
                *group = format!("{group} {current}").trim().into();
            }
        }
    }
    groups
}

/// A name without the `#` or `%` that makes its line a comment for other programs. In `# of cubes` and
/// `% fines`, and where other names have it too, the mark is part of the name.
fn without_comment_mark(grid: &Grid, row: usize, column: usize) -> &str {
    let cell = grid.cell(row, column);
    if column > 0 || grid.separator.is_none() {
        return cell;
    }
    let is_only_here = |mark: char| grid.filled(row).skip(1).all(|(_, other)| !other.starts_with(mark));
    if let Some(rest) = cell.strip_prefix('#')
        && !rest.is_empty()
        && !rest.trim_start().starts_with("of ")
        && is_only_here('#')
    {
        return rest;
    }
    if let Some(rest) = cell.strip_prefix('%')
        && rest.starts_with(char::is_alphabetic)
        && is_only_here('%')
    {
        return rest;
    }
    cell
}

/// Whether the row of names only continues the row above it. That is so where the upper row alone names some
/// column, or where each name wraps onto the lower row, as `Water` above `content` does.
fn groups_are_part_of_names(columns: &[HeaderCells]) -> bool {
    let is_named_above = |cells: &HeaderCells| {
        !cells.above.is_empty() && (cells.name.is_empty() || cells.name == tidy(cells.above))
    };
    let wraps = |cells: &HeaderCells| {
        cells.above.starts_with(char::is_uppercase) && !cells.name.starts_with(char::is_uppercase)
    };
    let distinct_above: HashSet<&str> = columns.iter().map(|cells| cells.above).collect();
    let all_wrap = columns.len() > 2 && distinct_above.len() == columns.len() && columns.iter().all(wraps);
    all_wrap || columns.iter().any(is_named_above)
}

impl HeaderCells<'_> {
    /// The column's heading, as yet without its group's unit. `name_counts` says how many columns have each
    /// name.
    fn heading(&self, always_join_group: bool, name_counts: &HashMap<&str, usize>) -> Heading {
        let is_verbatim = self.name.ends_with(TEXT_MARK);
        let written = self.name.strip_suffix(TEXT_MARK).unwrap_or(&self.name);
        let (mut name, mut unit) = name_and_unit(written);

        let (group, _) = name_and_unit(&self.group);
        let is_repeated = name_counts.get(written).is_some_and(|count| *count > 1);
        let needs_group = always_join_group || is_repeated || name.is_empty() || starts_with_digit(&name);
        if needs_group && name != group {
            name = format!("{group} {name}").trim().into();
        }
        if is_minimum_beside_maximum(written, name_counts) {
            name = written.into();
            unit = None;
        }

        let mut denies_unit = units::split_heading(written).1 == Some(Unit::ONE);
        match UnitCell::parse(self.below) {
            UnitCell::Known(given) => unit = Some(given),
            UnitCell::NoUnit => denies_unit |= !self.below.is_empty(),
            // The name is merged down over the row of units.
            UnitCell::Unknown if tidy(self.below) == written => {}
            UnitCell::Unknown => name = format!("{name} ({})", tidy(&unbracketed(self.below))),
        }
        Heading { column: self.column, name, unit, denies_unit, is_verbatim }
    }

    /// Gives a column without a unit that of its group. Where the group's reach was guessed, the user is
    /// told.
    fn inherit_unit_of_group(&self, heading: &mut Heading, account: &mut Account) {
        if heading.unit.is_none()
            && let (group, Some(unit)) = name_and_unit(&self.group)
        {
            if self.above.is_empty() {
                let name = &heading.name;
                account.note(format!("`{name}` is taken as {unit}, from the heading `{group}` to its left"));
            }
            heading.unit = Some(unit);
        }
    }
}

/// `Load (min)` beside `Load (max)` is not in minutes.
fn is_minimum_beside_maximum(name: &str, name_counts: &HashMap<&str, usize>) -> bool {
    let name = name.to_lowercase();
    let maximum = name.replace("(min)", "(max)");
    name.ends_with("(min)") && name_counts.keys().any(|other| other.to_lowercase() == maximum)
}

/// Numbers the later columns of one name, as in `load_2`, with a warning.
fn make_names_distinct(headings: &mut [Heading], account: &mut Account) {
    let mut taken: HashSet<String> = headings.iter().map(|heading| heading.name.clone()).collect();
    let mut occurrences: HashMap<String, usize> = HashMap::new();
    for Heading { name, .. } in headings {
        let occurrence = occurrences.entry(name.clone()).or_default();
        *occurrence += 1;
        if *occurrence == 1 {
            continue;
        }
        let mut number = *occurrence;
        while !taken.insert(format!("{name}_{number}")) {
            number += 1;
        }
        let numbered = format!("{name}_{number}");
        account.warn(format!("several columns are named `{name}`, so a later one is `{numbered}`"));
        *name = numbered;
    }
}
