//! Tells the names of a table from the notes on its columns, which may stand between those and the first
//! number.
//!
//! Of several rows of words, the lowest usually has the names, and those above it name groups of columns. It
//! is the other way round where the upper row names each column by itself, and the lower ones have units or
//! read as notes.

use crate::grid::Grid;
use crate::units_row::{ends_in_unit, is_plainly_unit, is_units_row};

/// No header is searched for more lines of notes than this.
const MOST_NOTES: usize = 200;
/// Names take no more rows than this, with their groups and their units.
const MOST_ROWS_OF_NAMES: usize = 4;
/// Cells with so many words on average are phrases, and no names.
const WORDS_IN_PHRASE: usize = 3;

/// The row with the names, if notes stand between it and the first row that has values.
pub fn names_above(grid: &Grid, values_row: usize) -> Option<usize> {
    // An empty line may part the notes from the readings.
    let mut top = values_row.checked_sub(1).filter(|&row| !grid.has_values(row))?;
    while top > 0 && values_row - top < MOST_NOTES && !grid.is_after_gap(top) && !grid.has_values(top - 1) {
        top -= 1;
    }
    (top..values_row).find(|&row| names_each_column(grid, row, values_row) && lie_below(grid, row))
}

/// Whether the rows from the names down to the first value are units and notes, and not further names.
pub fn lie_below(grid: &Grid, names_row: usize) -> bool {
    let end = grid.row_count().min(names_row + MOST_NOTES);
    let Some(values_row) = (names_row + 1..end).find(|&row| grid.has_values(row)) else { return false };
    let below = names_row + 1..values_row;
    let gives_units = |row: usize| {
        let units = grid.filled(row).filter(|(_, cell)| is_plainly_unit(cell)).count();
        is_units_row(grid, row) && 2 * units >= grid.filled(row).count()
    };
    let wide_rows = below.clone().filter(|&row| grid.filled(row).count() > 1).count();
    let notes = below.clone().filter(|&row| is_note(grid, row, names_row)).count();
    let ends_in_names =
        below.clone().last().is_some_and(|row| grid.filled(row).any(|(_, cell)| ends_in_unit(cell)));
    !ends_in_names
        && names_each_column(grid, names_row, values_row)
        && (below.len() > 1 && gives_units(below.start)
            || notes > 0 && 2 * notes >= wide_rows
            || wide_rows >= MOST_ROWS_OF_NAMES && notes > 0)
}

/// Whether a row has a name over each value, and no heading that spans several columns.
fn names_each_column(grid: &Grid, row: usize, values_row: usize) -> bool {
    let is_named = |column: usize| {
        grid.kind(row, column).is_word() && grid.cell(row, column) != grid.cell(row, column + 1)
    };
    grid.extent(row) > 1 && grid.filled(values_row).all(|(column, _)| is_named(column))
}

/// Whether a row says something of the columns that are named above it, as `dt = 5 ms` or `measured along the
/// load` do.
pub fn is_note(grid: &Grid, row: usize, names_row: usize) -> bool {
    let cells: Vec<&str> = grid.filled(row).map(|(_, cell)| cell).collect();
    let is_below_names = grid.filled(row).all(|(column, _)| grid.kind(names_row, column).is_filled());
    if cells.len() < 2
        || grid.has_values(row)
        || !is_below_names
        || cells.iter().any(|cell| ends_in_unit(cell))
    {
        return false;
    }
    let words_in =
        |row: usize| -> usize { grid.filled(row).map(|(_, cell)| cell.split_whitespace().count()).sum() };
    let are_phrases = words_in(row) >= WORDS_IN_PHRASE * cells.len() && words_in(row) > words_in(names_row);
    let are_settings = cells.iter().all(|cell| cell.contains('=') || cell.contains(": "));
    // A row of data may say `broken` in every column, but then it has a label or a single word.
    let says_one_thing = grid.is_title(row) && cells[0].contains(' ');
    are_phrases || are_settings || says_one_thing
}
