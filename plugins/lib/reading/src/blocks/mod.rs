//! Finds the tables in a grid, which are called blocks.
//!
//! The grid is cut into sections, each from one header to the next. A section is either a table, several side
//! by side, or a preamble: the names and values, such as `Width, 150, mm`, that a machine writes above its
//! readings.
//!
//! The thresholds here and in the modules below were chosen by trial. Where they mislead, the settings
//! `header`, `block`, `range` and `footer` overrule them.

mod beside;
mod block;
mod body;
mod footer;
mod headers;
mod notes;
mod records;
mod wide_headings;

use std::ops::Range;

use pozzolan_sdk::spelling::TEXT_MARK;
use pozzolan_sdk::{Error, Result, at};

pub use self::block::Block;
pub use self::footer::may_start_remark;
pub use self::records::join_segments;
use crate::Options;
use crate::cell::CellKind;
use crate::grid::Grid;
use crate::units_row::speaks_of_unit;

/// So many rows of a section are looked at to judge its shape. More would only take longer.
const SAMPLED_ROWS: usize = 1000;
/// A section is a list of pairs if this share of its rows are. A lower one takes more tables of two columns
/// for preambles.
const PERCENT_OF_PAIRS: usize = 70;
/// A section with this many rows is a table, even if they all look like pairs.
const TOO_LONG_FOR_PREAMBLE: usize = 500;
/// A preamble with more rows than this may be a table after all, so the setting `block` can still reach it.
const LONGEST_HIDDEN_PREAMBLE: usize = 40;

/// The rows from one header to the next.
struct Section {
    /// The first of the rows, unless the section has no names.
    names_row: Option<usize>,
    rows: Range<usize>,
}

/// The tables in a grid, from top to bottom and from left to right.
pub fn find(grid: &Grid, options: &Options) -> Result<Vec<Block>> {
    if grid.row_count() == 0 {
        return Ok(Vec::new());
    }
    let sections = match options.header {
        None if is_plain(grid) => return Ok(vec![Block { number: 1, ..body::plain_block(grid) }]),
        None => guess_sections(grid),
        Some(line) => vec![section_from_line(grid, line)?],
    };
    records::check_count(sections.len())?;

    let mut blocks = Vec::new();
    // A table may take rows above its names for headings, but none of the table before it.
    let mut first_free_row = 0;
    for (i, section) in sections.iter().enumerate() {
        let is_preamble = is_preamble(grid, section, &sections[i + 1..]);
        let found = body::blocks_in(grid, section.rows.clone(), section.names_row, first_free_row, options);
        let last_row = found.iter().filter_map(|block| block.rows.last()).max();
        if !is_preamble && let Some(&last_row) = last_row {
            first_free_row = last_row as usize + 1;
        }
        blocks.extend(found.into_iter().map(|block| Block { is_preamble, ..block }));
    }
    // The user counts only the real tables.
    if blocks.iter().any(|block| !block.is_preamble) {
        blocks.retain(|block| !block.is_preamble || block.rows.len() > LONGEST_HIDDEN_PREAMBLE);
    }
    for (block, number) in blocks.iter_mut().zip(1..) {
        block.number = number;
    }
    if options.block.is_none() {
        blocks = records::join_tables(grid, blocks);
    }
    for block in &mut blocks {
        records::tell_apart(grid, block, "specimen");
    }
    Ok(blocks)
}

/// Whether a grid's first row has the names, and all its other cells mean what they say. Pozzolan's own CSV
/// has a mark wherever a cell could mislead.
pub fn is_plain(grid: &Grid) -> bool {
    grid.is_plain || (grid.row_count() > 0 && grid.filled(0).any(|(_, cell)| cell.ends_with(TEXT_MARK)))
}

/// The one section whose names are in the line that the user gave. Line 0 means that there are no names.
fn section_from_line(grid: &Grid, line: u32) -> Result<Section> {
    if line == 0 {
        return Ok(Section { names_row: None, rows: 0..grid.row_count() });
    }
    let Some(row) = (0..grid.row_count()).find(|&row| grid.line(row) == line) else {
        let error = Error::new(format!("there is nothing in line {line}, to take the names from"));
        return Err(error.at(at!("header")));
    };
    Ok(Section { names_row: Some(row), rows: row..grid.row_count() })
}

fn guess_sections(grid: &Grid) -> Vec<Section> {
    let headers = headers::find(grid);
    let start_of = |i: usize| headers.get(i).copied().unwrap_or(grid.row_count());
    let mut sections = Vec::new();

    // Before the first header, or in a file with none, a table may have numbers or nothing for names.
    let leading = first_wide_row(grid, 0..start_of(0))..start_of(0);
    if headers.is_empty() || is_table_without_header(grid, leading.clone()) {
        let has_names = grid.count(leading.start, CellKind::is_word) > 0;
        let names_row = if has_names { Some(leading.start) } else { None };
        sections.push(Section { names_row, rows: leading });
    }
    for (i, &row) in headers.iter().enumerate() {
        sections.push(Section { names_row: Some(row), rows: row..start_of(i + 1) });
    }
    sections
}

/// Whether some rows are more than a title or a preamble: at least four, of which three have values.
fn is_table_without_header(grid: &Grid, rows: Range<usize>) -> bool {
    rows.len() >= 4 && !are_pairs(grid, rows.clone()) && rows.filter(|&row| grid.has_values(row)).count() >= 3
}

/// The first row that is as wide as most are, which passes over titles.
fn first_wide_row(grid: &Grid, rows: Range<usize>) -> usize {
    let mut widths: Vec<usize> = rows.clone().take(SAMPLED_ROWS).map(|row| grid.extent(row)).collect();
    widths.sort_unstable();
    let median_width = widths.get(widths.len() / 2).copied().unwrap_or(0);
    let is_merged_title =
        |row: usize| grid.count(row, CellKind::is_filled) > 1 && grid.is_title(row) && !grid.has_values(row);
    rows.clone().find(|&row| grid.extent(row) >= median_width && !is_merged_title(row)).unwrap_or(rows.start)
}

/// Whether a section is a list of pairs that belongs to one of the `later` sections.
fn is_preamble(grid: &Grid, section: &Section, later: &[Section]) -> bool {
    // A header that comes again belongs to one of several tables of the same kind.
    let repeats_header = |other: &Section| match (section.names_row, other.names_row) {
        (Some(first), Some(second)) => grid.are_same_rows(first, second),
        _ => false,
    };
    if section.rows.len() >= TOO_LONG_FOR_PREAMBLE {
        return false;
    }
    if is_form(grid, section.rows.clone()) && later.iter().any(|other| !is_form(grid, other.rows.clone())) {
        return true;
    }
    are_pairs(grid, section.rows.clone())
        && later.iter().any(|other| outweighs_pairs(grid, other, section))
        && !later.iter().any(repeats_header)
}

/// Whether most rows have a label with a colon, as those of a form do, wherever on the page it stands.
fn is_form(grid: &Grid, rows: Range<usize>) -> bool {
    let sample = rows.take(TOO_LONG_FOR_PREAMBLE);
    let has_label = |&row: &usize| grid.filled(row).any(|(_, cell)| cell.ends_with(':'));
    2 * sample.clone().filter(has_label).count() > sample.len()
}

/// Whether a section is more likely the file's table than the `pairs` above it. A shorter one is so only if
/// the pairs are of different things, and it is not a much shorter list of pairs itself.
fn outweighs_pairs(grid: &Grid, section: &Section, pairs: &Section) -> bool {
    if section.rows.len() >= pairs.rows.len() {
        return true;
    }
    are_of_different_things(grid, pairs.rows.clone())
        && (!are_pairs(grid, section.rows.clone()) || 4 * section.rows.len() > pairs.rows.len())
}

/// Whether most rows are like `Width,150,mm`: a name, a value, and perhaps a unit.
fn are_pairs(grid: &Grid, rows: Range<usize>) -> bool {
    let sample = rows.take(SAMPLED_ROWS);
    let sampled = sample.len();
    100 * sample.filter(|&row| is_pair(grid, row)).count() >= PERCENT_OF_PAIRS * sampled
}

/// A form may have several pairs in one row, with empty cells between them.
fn is_pair(grid: &Grid, row: usize) -> bool {
    const MOST_CELLS: usize = 12;
    let cells: Vec<(usize, &str)> = grid.filled(row).take(MOST_CELLS + 1).collect();
    let make_pair = |cells: &[(usize, &str)]| match *cells {
        [(column, _)] | [(column, _), _] => grid.kind(row, column).is_word(),
        [(column, _), _, (_, unit)] => grid.kind(row, column).is_word() && speaks_of_unit(unit),
        _ => false,
    };
    let mut runs = cells.chunk_by(|(left, _), (right, _)| left + 1 == *right);
    make_pair(&cells) || (cells.len() <= MOST_CELLS && runs.all(make_pair))
}

/// Whether at least a quarter of some pairs look like a machine's settings. Pairs of one kind, such as `A,30`
/// and `B,35`, are a table of two columns. The first row is not counted, since it may be that table's header.
fn are_of_different_things(grid: &Grid, rows: Range<usize>) -> bool {
    4 * rows.clone().skip(1).filter(|&row| looks_like_setting(grid, row)).count() >= rows.len()
}

fn looks_like_setting(grid: &Grid, row: usize) -> bool {
    let mut cells = grid.filled(row);
    let name_is_marked = cells.next().is_some_and(|(_, name)| name.ends_with([':', ']', ')']));
    let value_is_word = cells.next().is_some_and(|(column, _)| grid.kind(row, column).is_word());
    name_is_marked || value_is_word || cells.next().is_some_and(|(_, unit)| speaks_of_unit(unit))
}
