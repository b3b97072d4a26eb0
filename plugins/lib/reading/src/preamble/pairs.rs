//! Finds the name-value pairs in one line above a table.
//!
//! Machines write them in two ways: as prose, as in `Width: 150 mm`, or in cells, as in `Width;150;mm`. A
//! line may hold several pairs in cells.

use pozzolan_sdk::Unit;

use crate::cell::{CellKind, ends_with_digit, starts_with_digit};
use crate::grid::Grid;
use crate::headings::tidy;
use crate::text::separator::SPACE;
use crate::units_row::{UnitCell, name_and_unit, speaks_of_unit};

/// A name with its value, as yet unparsed.
pub struct Pair {
    /// It is empty if the line gave only punctuation for a name.
    pub name: String,
    pub value: String,
    /// The unit after the name, or in a cell after the value.
    pub unit: Option<Unit>,
    /// Whether a workbook holds the value as a number, so that its spelling is not in doubt.
    pub is_exact: bool,
    pub row: usize,
}

impl Pair {
    fn new(label: &str, value: &str, row: usize) -> Self {
        let bare_label = label.trim_start_matches(['#', '%', '*', '/']).trim_end_matches([':', '=', ' ']);
        let (name, unit) = name_and_unit(&tidy(bare_label));
        Self { name, value: value.into(), unit, is_exact: false, row }
    }
}

/// The pairs in a row, from left to right.
pub fn pairs_in(grid: &Grid, row: usize) -> Vec<Pair> {
    let cells: Vec<(usize, &str)> = grid.filled(row).collect();
    match pair_in_prose(grid, row, &cells) {
        Some(pair) => vec![pair],
        None => pairs_in_cells(grid, row, &cells),
    }
}

/// The pair in a line of prose, which the file's separator may have cut up, as a comma does
/// `Width: 150,5 mm`.
fn pair_in_prose(grid: &Grid, row: usize, cells: &[(usize, &str)]) -> Option<Pair> {
    let texts: Vec<&str> = cells.iter().map(|(_, cell)| *cell).collect();
    let is_split_at_spaces = grid.separator == Some(SPACE);
    let line = match texts[..] {
        _ if is_split_at_spaces => texts.join(" "),
        [only] => only.to_string(),
        [first, second, ..] if grid.separator == Some(b',') && is_cut_number(first, second) => {
            texts.join(",")
        }
        _ => return None,
    };
    let (label, value) = split_pair(&line)?;
    // A name may have spaces in it, but no other separator.
    if is_split_at_spaces || label.len() < texts[0].len() { Some(Pair::new(label, value, row)) } else { None }
}

fn is_cut_number(before_comma: &str, after_comma: &str) -> bool {
    ends_with_digit(before_comma) && starts_with_digit(after_comma)
}

/// The pairs in a row whose filled `cells` each hold a name, a value, a unit or a whole pair.
fn pairs_in_cells(grid: &Grid, row: usize, cells: &[(usize, &str)]) -> Vec<Pair> {
    let mut pairs = Vec::new();
    let mut cells = cells.iter().copied().peekable();
    while let Some((column, label)) = cells.next() {
        if !grid.kind(row, column).is_word() {
            continue;
        }
        // A value stands directly beside its name, unless a colon shows that one is still to come.
        let neighbour =
            cells.peek().copied().filter(|(next, _)| *next == column + 1 || label.ends_with([':', '=']));
        if let Some((label, value)) = split_pair(label)
            && neighbour.is_none_or(|(_, cell)| split_pair(cell).is_some())
        {
            pairs.push(Pair::new(label, value, row));
            continue;
        }
        let Some((value_column, value)) = neighbour else {
            pairs.push(Pair::new(label, "", row));
            continue;
        };
        cells.next();
        let mut pair = Pair::new(label, value, row);
        pair.is_exact = grid.kind(row, value_column) == CellKind::Exact;
        if let Some((_, unit)) =
            cells.next_if(|(next, cell)| *next == value_column + 1 && speaks_of_unit(cell))
        {
            pair.unit = UnitCell::parse(unit).unit().or(pair.unit);
        }
        pairs.push(pair);
    }
    pairs
}

/// Splits `name: value` or `name = value`. A time such as `08:14` is no pair, since its name has no letter.
fn split_pair(text: &str) -> Option<(&str, &str)> {
    let (label, value) = text.split_once(['=', ':'])?;
    let value = value.trim();
    if label.contains(char::is_alphabetic) && !value.is_empty() { Some((label, value)) } else { None }
}
