//! A heading may span several columns, and have the names of its parts in the row below. This file knows that
//! row where it could be taken for units or for data.

use crate::cell::has_only_digits;
use crate::grid::Grid;
use crate::units_row::{is_plainly_unit, speaks_of_unit};

/// Whether a heading goes on over a column: its cell is empty there, or is merged with the one to the left.
fn continues_heading(grid: &Grid, names_row: usize, column: usize) -> bool {
    let name = grid.cell(names_row, column);
    column > 1 && (name.is_empty() || name == grid.cell(names_row, column - 1))
}

/// Whether a row that has units under some names has further names, such as `28 d`, under a wide heading.
pub fn names_parts_of_heading(grid: &Grid, names_row: usize, row: usize) -> bool {
    grid.filled(row).any(|(column, cell)| {
        continues_heading(grid, names_row, column) && !speaks_of_unit(cell) && !cell.starts_with(['[', '('])
    })
}

/// Whether a row has whole numbers for names, such as ages, under a heading that spans several columns.
pub fn subdivides_names(grid: &Grid, names_row: usize, row: usize) -> bool {
    let repeats_name = |column: usize| grid.cell(row, column) == grid.cell(names_row, column);
    let continues_heading = |column: usize| continues_heading(grid, names_row, column);
    let fits = |(column, cell): (usize, &str)| {
        let is_under_wide_heading = continues_heading(column) || continues_heading(column + 1);
        let is_part = has_only_digits(cell) || grid.kind(row, column).is_word();
        repeats_name(column) || is_plainly_unit(cell) || (is_part && is_under_wide_heading)
    };
    // The first column has the rows' labels, so a row of data would have one there.
    let Some(left) = grid.first_filled_column(names_row) else { return false };
    let lacks_label = !grid.kind(row, left).is_filled() || repeats_name(left);
    lacks_label
        && grid.kind(row + 1, left).is_filled()
        && grid.filled(row).all(fits)
        && grid.filled(row).any(|(column, cell)| has_only_digits(cell) && continues_heading(column))
}
