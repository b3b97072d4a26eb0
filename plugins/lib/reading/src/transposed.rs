//! Tables that lie on their side, with a quantity in each row and a specimen in each column.

use pozzolan_sdk::spelling::TEXT_MARK;
use pozzolan_sdk::{Result, Unit};

use crate::grid::{Class, Grid};
use crate::header::name_and_unit;
use crate::limits;

/// The rows from the first wide one on, without the notes below them, and their first column.
fn wide_rows(grid: &Grid) -> (Vec<usize>, usize) {
    let filled =
        |row: usize| if grid.is_title(row) { 1 } else { grid.count(row, |class| class != Class::Empty) };
    let widest = (0..grid.len()).map(filled).max().unwrap_or(0);
    let is_wide = |row: &usize| 2 * filled(*row) > widest;
    let (first, last) = ((0..grid.len()).find(is_wide), (0..grid.len()).rfind(|&row| filled(row) > 1));
    let rows: Vec<usize> = first.zip(last).into_iter().flat_map(|(first, last)| first..=last).collect();
    let left = rows.iter().filter_map(|&row| grid.filled(row).next()).map(|(column, _)| column).min();
    (rows, left.unwrap_or(0))
}

/// Whether the first column holds the names, which shows in their units, or in rows that are long runs of numbers.
/// Without either, a table on its side cannot be told from one with a row for each specimen.
pub fn seems_so(grid: &Grid) -> bool {
    if grid.is_plain || grid.len() > limits::COLUMNS {
        return false;
    }
    let (rows, left) = wide_rows(grid);
    let Some((&top, below)) = rows.split_first().filter(|(_, below)| !below.is_empty()) else { return false };
    let has_unit = |cell: &str| name_and_unit(cell).1.is_some();
    let is_named = |row: &usize| grid.class(*row, left) == Class::Word;
    let heads_columns =
        grid.filled(top).any(|(column, cell)| (column > left && has_unit(cell)) || cell.ends_with(TEXT_MARK));
    if heads_columns || !below.iter().all(is_named) {
        return false;
    }
    let units: Vec<Unit> = rows.iter().filter_map(|&row| name_and_unit(grid.cell(row, left)).1).collect();
    // `M1 (N)` and `M2 (N)` are labels.
    let is_one_letter = units.iter().all(|unit| *unit == units[0] && unit.to_string().len() == 1);
    let with_units = if is_one_letter { 0 } else { units.len() };
    let is_long_run = |row: &usize| grid.count(*row, Class::is_value) >= (3 * rows.len()).max(12);
    (with_units >= 2 && 2 * with_units >= below.len()) || rows.iter().all(is_long_run)
}

pub fn turn(mut grid: Grid) -> Result<Grid> {
    let (rows, _) = wide_rows(&grid);
    let width = rows.iter().map(|&row| grid.extent(row)).max().unwrap_or(0);
    limits::table_size(width, rows.len())?;
    let mut turned = grid.successor();
    (turned.column_lines, turned.separator) = (rows.iter().map(|&row| grid.line(row)).collect(), None);
    for column in 0..width {
        for &row in &rows {
            let (span, class) = grid.entry(row, column);
            turned.push(span, class);
        }
        turned.end_row(column as u32 + 1)?;
    }
    Ok(turned)
}
