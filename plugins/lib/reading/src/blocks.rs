//! Finds the tables in a grid. A header is a row that has words where the rows below it have numbers.

use std::ops::Range;

use pozzolan_sdk::spelling::{TEXT_MARK, names_statistic};
use pozzolan_sdk::{Error, Result, Unit, at, units};

use crate::grid::{Class, Grid};
use crate::header::name_and_unit;
use crate::{Options, body};

/// The most rows from a header to its first number.
const DEEPEST_HEADER: usize = 6;
/// More headers than this are not a lab's tables.
const MOST_BLOCKS: usize = 10_000;

/// One table in a grid.
#[derive(Clone, Default)]
pub struct Block {
    pub columns: Range<usize>,
    /// The rows above the names that may name groups of columns, from the top.
    pub groups: Vec<usize>,
    pub names: Option<usize>,
    pub units: Option<usize>,
    pub rows: Vec<u32>,
    /// The rows among and after its own that are no data, by the reason.
    pub skipped: Vec<(&'static str, Vec<usize>)>,
    /// What the user must be warned of if this table is read, and what keeps it from being read.
    pub doubts: Vec<String>,
    pub fault: Option<Error>,
    /// Whether it is rather a list of names and values that stands above a table.
    pub is_preamble: bool,
}

impl Block {
    /// Its first row, of any kind.
    pub fn top(&self) -> usize {
        self.groups
            .first()
            .copied()
            .or(self.names)
            .or(self.rows.first().map(|&row| row as usize))
            .unwrap_or(0)
    }

    /// The greatest is read by default.
    pub fn weight(&self) -> (bool, usize) {
        (!self.is_preamble, self.rows.len())
    }
}

/// A cell of a units row without the brackets round it.
pub fn unbracketed(cell: &str) -> String {
    let cell = units::with_plain_brackets(cell);
    let inside = cell.strip_prefix(['[', '(']).map(|rest| rest.trim_end_matches([']', ')']));
    inside.unwrap_or(&cell).trim().to_string()
}

/// The unit in a cell of a units row. `Some(None)` is a cell that says that there is none.
pub fn unit_in(cell: &str) -> Option<Option<Unit>> {
    let inside = unbracketed(cell);
    if matches!(inside.as_str(), "-" | "–" | "") || cell == "[1]" {
        Some(None)
    } else {
        Unit::parse(&inside).map(Some)
    }
}

pub fn is_units_row(grid: &Grid, row: usize) -> bool {
    let cells = || grid.filled(row).map(|(_, cell)| cell);
    let is_bracketed =
        |cell: &str| cell.starts_with(['[', '(', '（', '［']) && cell.ends_with([']', ')', '）', '］']);
    let units = cells().filter(|cell| matches!(unit_in(cell), Some(Some(_))) || is_bracketed(cell)).count();
    let words = grid.count(row, |class| class == Class::Word);
    let named_above = grid
        .filled(row)
        .filter(|(column, _)| row > 0 && grid.class(row - 1, *column) != Class::Empty)
        .count();
    // Names such as `b`, `d` and `L` look like units too, but no row of names stands above them.
    let is_below_names =
        2 * named_above > cells().count() && (cells().count() == 1 || !grid.is_title(row - 1));
    let is_sure = || !grid.has_values(row - 1) || cells().any(|cell| cell.len() > 1);
    !grid.has_values(row)
        && units > 0
        && 3 * units >= words
        && is_below_names
        && !grid.is_after_gap(row)
        && is_sure()
}

/// A row that may be a header, and the first row with values below it.
#[derive(Clone, Copy)]
struct Candidate {
    row: usize,
    first: usize,
    /// The number of columns in which it has a word above a value, or 1 if that is always the same word.
    contrast: usize,
}

fn contrast(grid: &Grid, above: usize, below: usize) -> usize {
    grid.classes(above)
        .iter()
        .zip(grid.classes(below))
        .filter(|(a, b)| **a == Class::Word && b.is_value())
        .count()
}

fn filled(grid: &Grid, row: usize) -> usize {
    grid.count(row, |class| class != Class::Empty)
}

fn candidate(grid: &Grid, row: usize) -> Option<Candidate> {
    let words = Some(grid.count(row, |class| class == Class::Word)).filter(|words| *words > 0)?;
    let first = (row + 1..grid.len().min(row + 1 + DEEPEST_HEADER)).find(|&below| grid.has_values(below))?;
    let contrast = Some(contrast(grid, row, first)).filter(|contrast| *contrast > 0)?;
    // A row of totals may have numbers where the data has words.
    if grid.has_values(row)
        && grid.filled(first).next().is_some_and(|(_, label)| names_statistic(label).is_some())
    {
        return None;
    }
    let is_wide = filled(grid, first) == 1 || (!grid.is_title(row) || is_units_row(grid, row));
    // One word in every column of numbers, such as `broken`, says no more than it would in one.
    let mut above_values = grid.filled(row).filter(|(column, _)| grid.class(first, *column).is_value());
    let is_one_word = above_values.next().is_some_and(|(_, word)| above_values.all(|(_, cell)| cell == word));
    (2 * contrast >= grid.count(first, Class::is_value)
        && grid.count(row, Class::is_value) <= words
        && is_wide)
        .then_some(Candidate { row, first, contrast: if is_one_word { 1 } else { contrast } })
}

fn same_cells(grid: &Grid, a: usize, b: usize) -> bool {
    grid.filled(a).eq(grid.filled(b))
}

/// Of the candidates above one run of values, the row with the names.
fn names_among(grid: &Grid, stack: &[Candidate]) -> Candidate {
    let mut chosen = stack[stack.len() - 1];
    if is_units_row(grid, chosen.row) {
        return Candidate { row: chosen.row - 1, ..chosen };
    }
    for above in stack.iter().rev().skip(1) {
        // The lower row may be the first of the data, with a word in the only column of numbers.
        let has_unit = grid.filled(above.row).any(|(_, cell)| name_and_unit(cell).1.is_some());
        let is_data = chosen.contrast == 1 && (filled(grid, chosen.first) > 1 || has_unit);
        if is_data
            && filled(grid, above.row) >= filled(grid, chosen.row)
            && !grid.is_after_gap(chosen.row)
            && grid.extent(above.row) == grid.extent(chosen.row)
        {
            chosen = *above;
        }
    }
    chosen
}

/// Whether a candidate starts a new table, and is not a row of the one above with words for its numbers.
fn starts_table(grid: &Grid, new: Candidate, header: Option<usize>) -> bool {
    // The first row of the data, with a word where a number is due.
    let follows = |header: usize| {
        (header + 1..=new.row).all(|row| !grid.is_after_gap(row) && (row == new.row || !grid.has_values(row)))
    };
    if grid.has_values(new.row)
        && header.is_some_and(|header| follows(header) && filled(grid, header) + 1 >= filled(grid, new.row))
    {
        return false;
    }
    let Some(before) = (0..new.row).rfind(|&row| grid.has_values(row)) else { return true };
    let has_gap = (before + 1..=new.row).any(|row| grid.is_after_gap(row));
    if header.is_some_and(|header| same_cells(grid, header, new.row)) {
        return has_gap
            || (before + 1..new.row).any(|row| grid.is_title(row) && !grid.cell(row, 0).starts_with('#'));
    }
    // A row amid the data, after which a column of labels goes on in numbers.
    let is_like = |header: usize| !grid.has_values(header) && grid.extent(new.row) <= grid.extent(header);
    if grid.has_values(new.row) && !has_gap && before + 1 == new.row && header.is_some_and(is_like) {
        return false;
    }
    let columns_change = grid.extent(new.row)
        > grid.extent(header.unwrap_or(before)).max(grid.extent(before))
        || 2 * contrast(grid, before, new.first) >= grid.count(new.first, Class::is_value);
    let is_narrower = grid.extent(new.row) < grid.extent(before);
    let has_units = is_units_row(grid, new.row + 1)
        || grid.filled(new.row).any(|(_, cell)| name_and_unit(cell).1.is_some());
    let is_alone = header.is_none() && (has_gap || new.contrast > 1 || is_narrower);
    columns_change
        || has_units
        || is_alone
        || (has_gap && (new.contrast > 1 || is_narrower || new.row > before + 1))
}

fn headers(grid: &Grid) -> Vec<usize> {
    let candidates: Vec<Candidate> = (0..grid.len()).filter_map(|row| candidate(grid, row)).collect();
    let mut headers: Vec<usize> = Vec::new();
    for new in candidates.chunk_by(|a, b| a.first == b.first).map(|stack| names_among(grid, stack)) {
        if headers.last().is_none_or(|last| *last < new.row)
            && starts_table(grid, new, headers.last().copied())
        {
            headers.push(new.row);
        }
    }
    headers
}

/// For a table with no words above numbers: its first row that is about as wide as most are.
fn first_wide_row(grid: &Grid, rows: Range<usize>) -> usize {
    let width = |row: usize| {
        if grid.is_title(row) && grid.filled(row).all(|(c, _)| c == 0) { 1 } else { grid.extent(row) }
    };
    let mut widths: Vec<usize> = rows.clone().take(1000).map(width).collect();
    widths.sort_unstable();
    let usual = widths.get(widths.len() / 2).copied().unwrap_or(0);
    let is_merged_title = |row: usize| filled(grid, row) > 1 && grid.is_title(row) && !grid.has_values(row);
    rows.clone().find(|&row| width(row) >= usual && !is_merged_title(row)).unwrap_or(rows.start)
}

/// Whether rows are like `Width,150,mm`: a name, a value, and perhaps a unit.
fn are_pairs(grid: &Grid, rows: Range<usize>) -> bool {
    let is_pair = |row: usize| {
        let cells: Vec<(usize, &str)> = grid.filled(row).take(4).collect();
        grid.class(row, cells[0].0) == Class::Word
            && (cells.len() <= 2 || (cells.len() == 3 && unit_in(cells[2].1).is_some()))
    };
    10 * rows.clone().take(1000).filter(|&row| is_pair(row)).count() >= 7 * rows.len().min(1000)
}

/// Whether pairs are of different things. Those of one kind, such as `A,30` and `B,35`, are a table of two columns.
fn is_motley(grid: &Grid, rows: Range<usize>) -> bool {
    let is_odd = |row: usize| {
        let mut cells = grid.filled(row);
        let names_a_setting = cells.next().is_some_and(|(_, name)| name.ends_with([':', ']', ')']));
        let has_word = cells.next().is_some_and(|(column, _)| grid.class(row, column) == Class::Word);
        names_a_setting || has_word || cells.next().is_some_and(|(_, unit)| unit_in(unit).is_some())
    };
    4 * rows.clone().skip(1).filter(|&row| is_odd(row)).count() >= rows.len()
}

pub fn find(grid: &Grid, options: &Options) -> Result<Vec<Block>> {
    if grid.len() == 0 {
        return Ok(Vec::new());
    }
    // Pozzolan's own CSV has this mark wherever a cell could mislead.
    let is_plain = grid.is_plain || grid.filled(0).any(|(_, cell)| cell.ends_with(TEXT_MARK));
    let starts: Vec<(Option<usize>, usize)> = match options.header {
        None if is_plain => return Ok(vec![body::plain(grid)]),
        Some(0) => vec![(None, 0)],
        Some(line) => {
            let missing = Error::new(format!("there is nothing in line {line}, to take the names from"))
                .at(at!("header"));
            let row = (0..grid.len()).find(|&row| grid.line(row) == line).ok_or(missing)?;
            vec![(Some(row), row)]
        }
        None => {
            let headers = headers(grid);
            // Before the first such header, or in a file with none, a table may have numbers or nothing for names.
            let before = 0..headers.first().copied().unwrap_or(grid.len());
            let first = first_wide_row(grid, before.clone());
            let has_own = headers.is_empty()
                || (before.end > first + 3
                    && !are_pairs(grid, first..before.end)
                    && (first..before.end).filter(|&r| grid.has_values(r)).count() > 2);
            let has_names = grid.count(first, |class| class == Class::Word) > 0;
            let own = has_own.then_some((has_names.then_some(first), first));
            own.into_iter().chain(headers.into_iter().map(|row| (Some(row), row))).collect()
        }
    };
    if starts.len() > MOST_BLOCKS {
        return Err(crate::limits::refusal(format!("{MOST_BLOCKS} tables in one file")));
    }
    let ends = starts.iter().skip(1).map(|(_, start)| *start).chain([grid.len()]);
    let spans: Vec<(Option<usize>, Range<usize>)> =
        starts.iter().zip(ends).map(|((names, start), end)| (*names, *start..end)).collect();
    let (mut blocks, mut floor) = (Vec::new(), 0);
    for (i, (names, rows)) in spans.iter().cloned().enumerate() {
        let is_overshadowed = |(_, later): &(_, Range<usize>)| {
            later.len() >= rows.len()
                || (is_motley(grid, rows.clone())
                    && (!are_pairs(grid, later.clone()) || 4 * later.len() > rows.len()))
        };
        let is_preamble = rows.len() < 500
            && are_pairs(grid, rows.clone())
            && spans[i + 1..].iter().any(is_overshadowed)
            && spans[i + 1..]
                .iter()
                .all(|(later, _)| names.zip(*later).is_none_or(|(a, b)| !same_cells(grid, a, b)));
        let found = body::gather(grid, names, floor, rows, options);
        floor = found
            .iter()
            .filter(|_| !is_preamble)
            .filter_map(|block| block.rows.last())
            .max()
            .map_or(floor, |last| *last as usize + 1);
        blocks.extend(found.into_iter().map(|block| Block { is_preamble, ..block }));
    }
    // The user counts only the real ones.
    if blocks.iter().any(|block| !block.is_preamble) {
        blocks.retain(|block| !block.is_preamble || block.rows.len() > 40);
    }
    Ok(blocks)
}
