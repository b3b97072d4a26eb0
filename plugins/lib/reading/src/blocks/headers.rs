//! Finds the rows of a grid that name the columns of a table.
//!
//! A header has words where the rows below it have values. So may a title, a row of units, or a row of data
//! in which `broken` stands for a strength. So all such rows are first taken as candidates. Among those above
//! the same values one is chosen, and it is then judged against the table before it.

use pozzolan_sdk::spelling::names_statistic;

use super::notes;
use super::wide_headings::subdivides_names;
use crate::cell::CellKind;
use crate::grid::Grid;
use crate::units_row::{ends_in_unit, is_units_row};

/// The most rows from a header to its first value. It was chosen by trial: a larger one allows more rows of
/// units and remarks between them, and makes candidates of more titles.
const DEEPEST_HEADER: usize = 6;

/// A row that may be a header.
#[derive(Clone, Copy)]
struct Candidate {
    row: usize,
    /// The first row below it that has values.
    values_row: usize,
    /// The number of columns in which it has a word above a value, or 1 if that is always the same word.
    contrast: usize,
}

/// The rows that each start a table, from the top.
pub fn find(grid: &Grid) -> Vec<usize> {
    let candidates: Vec<Candidate> = (0..grid.row_count()).filter_map(|row| candidate(grid, row)).collect();
    let mut headers: Vec<usize> = Vec::new();
    for above_same_values in candidates.chunk_by(|upper, lower| upper.values_row == lower.values_row) {
        let chosen = choose_names_row(grid, above_same_values);
        let previous = headers.last().copied();
        if previous.is_none_or(|previous| previous < chosen.row) && starts_table(grid, chosen, previous) {
            headers.push(chosen.row);
        }
    }
    let mut all = headers.clone();
    for (i, &header) in headers.iter().enumerate() {
        let end = headers.get(i + 1).copied().unwrap_or(grid.row_count());
        all.extend(headers_of_numbers(grid, header, end));
    }
    all.sort_unstable();
    all
}

/// The rows from a header to the `end` that start a table whose names are numbers, such as dosages or ages.
fn headers_of_numbers(grid: &Grid, header: usize, end: usize) -> Vec<usize> {
    let left = grid.first_filled_column(header).unwrap_or(0);
    let mut found = Vec::new();
    let mut width = grid.extent(header);
    let mut has_data = false;
    let mut is_after_gap = false;
    for row in header + 1..end.saturating_sub(1) {
        is_after_gap |= grid.is_after_gap(row);
        if !grid.has_values(row) {
            continue;
        }
        if has_data && is_after_gap && names_by_numbers(grid, row, left, width) {
            found.push(row);
            width = 0;
        }
        width = width.max(grid.extent(row));
        has_data = true;
        is_after_gap = false;
    }
    found
}

/// Whether a row after an empty line names other columns than those of the table above, which has that
/// `width`.
fn names_by_numbers(grid: &Grid, row: usize, left: usize, width: usize) -> bool {
    let names = grid.filled(row).filter(|(column, _)| *column > left);
    let are_numbers =
        names.clone().count() > 1 && names.clone().all(|(column, _)| grid.kind(row, column).is_value());
    let has_labelled_row_below = grid.kind(row + 1, left).is_word()
        && grid.extent(row + 1) == grid.extent(row)
        && !grid.is_after_gap(row + 1);
    // A table of means may follow the data, and is its footer.
    let is_statistic = [row, row + 1].iter().any(|&row| names_statistic(grid.cell(row, left)).is_some());
    let has_empty_corner = !grid.kind(row, left).is_filled();
    let has_units_at_left = ends_in_unit(grid.cell(row + 1, left));
    let signs = [has_empty_corner, has_units_at_left, grid.extent(row) != width, grid.extent(row) > width];
    are_numbers
        && has_labelled_row_below
        && !is_statistic
        && signs.into_iter().filter(|sign| *sign).count() >= 2
}

fn candidate(grid: &Grid, row: usize) -> Option<Candidate> {
    let words = grid.count(row, CellKind::is_word);
    if words == 0 {
        return None;
    }
    let is_subheader = |below: usize| {
        below == row + 1
            && below + 1 < grid.row_count()
            && !grid.has_values(row)
            && subdivides_names(grid, row, below)
    };
    let mut rows_below = row + 1..grid.row_count().min(row + 1 + DEEPEST_HEADER);
    let values_row = rows_below.find(|&below| grid.has_values(below) && !is_subheader(below))?;
    let contrast = words_above_values(grid, row, values_row);
    let names_half_the_values = 2 * contrast >= grid.count(values_row, CellKind::is_value);
    if !names_half_the_values || grid.count(row, CellKind::is_value) > words {
        return None;
    }
    // A row of totals may have numbers where the data has words.
    let first_label = grid.filled(values_row).next().map(|(_, label)| label);
    if grid.has_values(row) && first_label.and_then(names_statistic).is_some() {
        return None;
    }
    // A row that says one thing can name only a single column, unless it gives all of them the same unit.
    let is_title = filled_count(grid, values_row) > 1 && grid.is_title(row) && !is_units_row(grid, row);
    if is_title && (row + 1 < values_row || notes::names_above(grid, values_row).is_none()) {
        return None;
    }
    // One word in every column of numbers, such as `broken`, says no more than it would in one.
    let mut above_values = grid.filled(row).filter(|(column, _)| grid.kind(values_row, *column).is_value());
    let is_one_word = above_values.next().is_some_and(|(_, word)| above_values.all(|(_, cell)| cell == word));
    Some(Candidate { row, values_row, contrast: if is_one_word { 1 } else { contrast } })
}

fn words_above_values(grid: &Grid, upper_row: usize, lower_row: usize) -> usize {
    let pairs = grid.kinds(upper_row).iter().zip(grid.kinds(lower_row));
    pairs.filter(|(upper, lower)| upper.is_word() && lower.is_value()).count()
}

fn filled_count(grid: &Grid, row: usize) -> usize {
    grid.count(row, CellKind::is_filled)
}

fn has_heading_with_unit(grid: &Grid, row: usize) -> bool {
    grid.filled(row).any(|(_, cell)| ends_in_unit(cell))
}

/// Chooses among the candidates above one run of values. The lowest has the names, unless it has units or
/// data.
fn choose_names_row(grid: &Grid, candidates: &[Candidate]) -> Candidate {
    let mut chosen = candidates[candidates.len() - 1];
    if let Some(row) = notes::names_above(grid, chosen.values_row) {
        return Candidate { row, contrast: words_above_values(grid, row, chosen.values_row), ..chosen };
    }
    if is_units_row(grid, chosen.row) {
        return Candidate { row: chosen.row - 1, ..chosen };
    }
    for upper in candidates.iter().rev().skip(1) {
        // The lower row may be the first of the data, with a word in the only column of numbers.
        let may_be_data = chosen.contrast == 1
            && (filled_count(grid, chosen.values_row) > 1 || has_heading_with_unit(grid, upper.row));
        let upper_could_name_it = filled_count(grid, upper.row) >= filled_count(grid, chosen.row)
            && grid.extent(upper.row) == grid.extent(chosen.row)
            && !grid.is_after_gap(chosen.row);
        if may_be_data && upper_could_name_it {
            chosen = *upper;
        }
    }
    chosen
}

/// Whether a candidate starts a new table, and is not a row of the one under the `previous` header.
fn starts_table(grid: &Grid, candidate: Candidate, previous: Option<usize>) -> bool {
    let row = candidate.row;
    if previous.is_some_and(|header| is_first_row_of_data(grid, row, header)) {
        return false;
    }
    let Some(values_above) = (0..row).rfind(|&above| grid.has_values(above)) else { return true };
    let has_gap = (values_above + 1..=row).any(|below| grid.is_after_gap(below));
    let rows_between = values_above + 1..row;

    if let Some(header) = previous {
        // A logger that has paused repeats its header. Only a gap or a title, and no comment, makes a new
        // table.
        if grid.are_same_rows(header, row) {
            let is_true_title = |row: usize| grid.is_title(row) && !grid.cell(row, 0).starts_with('#');
            return has_gap || rows_between.into_iter().any(is_true_title);
        }
        // This is a row amid the data, after which a column of labels goes on in numbers.
        let is_amid_data = grid.has_values(row) && !has_gap && rows_between.is_empty();
        if is_amid_data && !grid.has_values(header) && grid.extent(row) <= grid.extent(header) {
            return false;
        }
    }

    let width_above = grid.extent(previous.unwrap_or(values_above)).max(grid.extent(values_above));
    let words_turn_into_values = 2 * words_above_values(grid, values_above, candidate.values_row)
        >= grid.count(candidate.values_row, CellKind::is_value);
    let columns_change = grid.extent(row) > width_above || words_turn_into_values;
    let has_units = is_units_row(grid, row + 1) || has_heading_with_unit(grid, row);
    if columns_change || has_units {
        return true;
    }
    // Weaker signs are enough for the first header. A later one also needs a gap above it.
    let stands_out = candidate.contrast > 1 || grid.extent(row) < grid.extent(values_above);
    match previous {
        None => has_gap || stands_out,
        Some(_) => has_gap && (stands_out || !rows_between.is_empty()),
    }
}

/// Whether a row is the first of the data below a header, and only has a word where a number is due.
fn is_first_row_of_data(grid: &Grid, row: usize, header: usize) -> bool {
    grid.has_values(row)
        && filled_count(grid, header) + 1 >= filled_count(grid, row)
        && (header + 1..row).all(|between| !grid.is_after_gap(between) && !grid.has_values(between))
        && !grid.is_after_gap(row)
}
