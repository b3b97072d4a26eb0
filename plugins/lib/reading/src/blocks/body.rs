//! Sorts the rows from one header to the next into further headings, units and data.

use std::ops::Range;

use super::beside::split_side_by_side;
use super::block::{Block, check_row_lengths};
use super::footer::RowClassifier;
use super::wide_headings::{names_parts_of_heading, subdivides_names};
use super::{notes, records};
use crate::Options;
use crate::grid::Grid;
use crate::units_row::{UnitCell, is_units_row};

// These three were chosen by trial.
/// The most rows above the names that may name groups of columns. More would draw titles into the names.
const MOST_GROUP_ROWS: usize = 3;
/// The most rows of remarks and further names between the names and the data. More would swallow rows of data
/// that have words for their numbers.
const MOST_SUBHEADERS: usize = 4;
/// So many rows with values decide which columns hold numbers. More would only take longer.
const SAMPLED_ROWS: usize = 200;

/// The one table of a grid whose first row has the names, and all others data.
pub fn plain_block(grid: &Grid) -> Block {
    let mut block = Block {
        columns: 0..grid.extent(0),
        names_row: Some(0),
        rows: (1..grid.row_count() as u32).collect(),
        ..Block::default()
    };
    check_row_lengths(grid, &mut block);
    block
}

/// The tables in some rows, of which the first is the `names_row` if there is one. The rows above
/// `first_free_row` belong to another table.
pub fn blocks_in(
    grid: &Grid,
    rows: Range<usize>,
    names_row: Option<usize>,
    first_free_row: usize,
    options: &Options,
) -> Vec<Block> {
    let mut whole = Block { names_row, ..Block::default() };
    let mut data = rows.start + usize::from(names_row.is_some())..rows.end;
    let is_numeric = numeric_columns(grid, data.clone());
    if let Some(names_row) = names_row {
        whole.group_rows = group_rows(grid, names_row, first_free_row);
        data.start = take_subheaders(grid, &mut whole, data.clone(), &is_numeric, options);
    }
    whole.rows = (data.start as u32..data.end as u32).collect();
    whole.lacks_numbers = !has_column_of_numbers(grid, data.clone());
    records::find_repeats(grid, &mut whole, data.end);
    let width = whole.header_rows().map(|row| grid.extent(row)).max();
    whole.columns = 0..width.unwrap_or(is_numeric.len());

    let mut blocks = split_side_by_side(grid, whole);
    for block in &mut blocks {
        RowClassifier::new(grid, block, &is_numeric).keep_only_data(block, options.footer);
        check_row_lengths(grid, block);
    }
    blocks
}

/// For each column, whether it holds numbers. A value counts twice as much as a word, since a column of
/// numbers may have words for failed tests more often than a column of labels has numbers.
fn numeric_columns(grid: &Grid, rows: Range<usize>) -> Vec<bool> {
    let mut balances: Vec<i32> = Vec::new();
    for row in rows.filter(|&row| grid.has_values(row)).take(SAMPLED_ROWS) {
        balances.resize(balances.len().max(grid.extent(row)), 0);
        for (balance, kind) in balances.iter_mut().zip(grid.kinds(row)) {
            *balance += 2 * i32::from(kind.is_value()) - i32::from(kind.is_word());
        }
    }
    balances.into_iter().map(|balance| balance > 0).collect()
}

/// Whether some column has a value in most of the rows.
fn has_column_of_numbers(grid: &Grid, rows: Range<usize>) -> bool {
    let sample = rows.take(SAMPLED_ROWS);
    let width = sample.clone().map(|row| grid.extent(row)).max().unwrap_or(0);
    let values_in = |column: usize| sample.clone().filter(|&row| grid.kind(row, column).is_value()).count();
    (0..width).any(|column| 2 * values_in(column) > sample.len())
}

/// The rows directly above the names that may name groups of columns, from the top.
fn group_rows(grid: &Grid, names_row: usize, first_free_row: usize) -> Vec<usize> {
    let highest = first_free_row.max(names_row.saturating_sub(MOST_GROUP_ROWS));
    let mut top = names_row;
    while top > highest && !grid.is_after_gap(top) && may_name_groups(grid, top - 1, names_row) {
        top -= 1;
    }
    (top..names_row).collect()
}

/// A row that says one thing is the table's title, unless it starts further right than the names.
fn may_name_groups(grid: &Grid, row: usize, names_row: usize) -> bool {
    let is_indented = grid.first_filled_column(row) > grid.first_filled_column(names_row);
    !grid.has_values(row) && (!grid.is_title(row) || is_indented)
}

/// Takes the rows between the names and the data: units, further names and remarks. Returns the first row of
/// data.
fn take_subheaders(
    grid: &Grid,
    block: &mut Block,
    rows: Range<usize>,
    is_numeric: &[bool],
    options: &Options,
) -> usize {
    let mut notes = Vec::new();
    let mut first_of_data = rows.end;
    let has_many_notes = block.names_row.is_some_and(|names_row| notes::lie_below(grid, names_row));
    for row in rows.clone() {
        let Some(names_row) = block.names_row else { return row };
        let subheader = Subheader::new(grid, row, is_numeric);
        let is_first = row == rows.start;
        let has_units = block.units_row.is_none()
            && options.units_row.unwrap_or_else(|| subheader.seems_to_give_units(is_first));
        let is_note = || {
            !subheader.may_be_data(names_row) && (has_many_notes || block.units_row.is_some())
                || notes::is_note(grid, row, names_row)
        };
        if has_units && options.units_row.is_none() && names_parts_of_heading(grid, names_row, row) {
            block.move_names_down_to(row);
        } else if has_units {
            block.units_row = Some(row);
        } else if notes.is_empty() && row + 1 < rows.end && subdivides_names(grid, names_row, row) {
            block.move_names_down_to(row);
        } else if subheader.word_columns == [0]
            && grid.extent(names_row) > 1
            && !subheader.may_be_data(names_row)
            && row < rows.start + MOST_SUBHEADERS
        {
            block.note_skipped("a remark", &[row as u32]);
        } else if subheader.word_columns.len() > 1 && is_note() {
            notes.push(row as u32);
        } else if row < rows.start + MOST_SUBHEADERS
            && subheader.word_columns.len() > 1
            && !subheader.may_be_data(names_row)
        {
            block.move_names_down_to(row);
        } else {
            first_of_data = row;
            break;
        }
    }
    block.note_skipped("notes on the columns", &notes);
    first_of_data
}

/// A row just below the names, which may still be part of the header.
struct Subheader<'a> {
    grid: &'a Grid,
    row: usize,
    is_numeric: &'a [bool],
    /// The columns in which it has words.
    word_columns: Vec<usize>,
}

impl<'a> Subheader<'a> {
    fn new(grid: &'a Grid, row: usize, is_numeric: &'a [bool]) -> Self {
        let word_columns = (0..grid.extent(row)).filter(|&column| grid.kind(row, column).is_word()).collect();
        Self { grid, row, is_numeric, word_columns }
    }

    fn has_word_above_numbers(&self) -> bool {
        self.word_columns.iter().any(|&column| self.is_numeric.get(column) == Some(&true))
    }

    /// Directly below the names, a row of nothing but dashes counts too: it says that there are no units.
    fn seems_to_give_units(&self, is_first: bool) -> bool {
        let Self { grid, row, .. } = *self;
        if is_first && grid.filled(row).all(|(_, cell)| UnitCell::parse(cell) == UnitCell::NoUnit) {
            return true;
        }
        // Among labels, `m` or `N` is a unit only in brackets.
        let is_bracketed = |&column: &usize| grid.cell(row, column).starts_with(['[', '(']);
        is_units_row(grid, row)
            && (self.has_word_above_numbers() || self.word_columns.iter().all(is_bracketed))
    }

    /// A row is no data only if it has words above numbers, and no values or labels as the data has.
    fn may_be_data(&self, names_row: usize) -> bool {
        let Self { grid, row, .. } = *self;
        // A name that is merged down over this row is repeated in it, and is no label.
        let is_label = |&column: &usize| {
            self.is_numeric.get(column) == Some(&false)
                && grid.cell(row, column) != grid.cell(names_row, column)
        };
        grid.has_values(row) || !self.has_word_above_numbers() || self.word_columns.iter().any(is_label)
    }
}
