//! A machine writes the names of its columns again when it empties a buffer, and again for each specimen.
//! This file tells one record in several blocks from several records in one file.
//!
//! It goes by the columns that only ever rise, such as the time or a count. In one record they go on from
//! block to block. In the next record they start again.

use pozzolan_sdk::Result;

use super::block::{Block, Repeat};
use crate::grid::Grid;
use crate::number::{self, SpelledNumber};
use crate::{date, limits};

/// So many rows, from all over a block, show whether a column rises.
const SAMPLED_ROWS: usize = 40;
/// A block with fewer rows may be a table of results, whose columns can rise by chance.
const FEWEST_READINGS: usize = 15;
/// At most so many lines above the names belong to them.
const LONGEST_LEAD_IN: usize = 100;
/// A file has at most so many tables with different names. `docs/reading.md` lists this limit.
pub const MOST_TABLES: usize = 10_000;

/// How the rows below a repeated header stand to those above it.
#[derive(Clone, Copy, PartialEq)]
enum Sequel {
    GoesOn,
    StartsAgain,
    Unrelated,
}

/// Notes where a block's names stand again, and takes the *lead-in* out of its data: the lines above those
/// names that belong to them, such as a title or a specimen's size. `end` is the row after the block.
pub fn find_repeats(grid: &Grid, block: &mut Block, end: usize) {
    let Some(names_row) = block.names_row else { return };
    let repeats_names =
        |row: usize| grid.kinds(row) == grid.kinds(names_row) && grid.are_same_rows(names_row, row);
    let next_table = Some(end).filter(|&row| row < grid.row_count());
    let mut lead_ins: Vec<u32> = Vec::new();
    let mut floor = block.rows.first().map_or(end, |&row| row as usize);
    for row in block.data_rows().chain(next_table).filter(|&row| repeats_names(row)).collect::<Vec<_>>() {
        let top = top_of_lead_in(grid, row, names_row, floor);
        lead_ins.extend(top as u32..row as u32);
        if row < end {
            let starts_record = (top..row).any(|above| grid.has_values(above));
            block.repeats.push(Repeat { names_row: row, starts_record });
        }
        floor = row;
    }
    // The lines above the next table that have no values are a footer or its title, and are dealt with as
    // such.
    if block.repeats.is_empty() && lead_ins.iter().all(|&row| !grid.has_values(row as usize)) {
        return;
    }
    block.rows.retain(|row| lead_ins.binary_search(row).is_err());
    block.note_skipped("they stand above the names again", &lead_ins);
}

/// The first row of the lead-in above a repeated header. It lies below the `floor`.
fn top_of_lead_in(grid: &Grid, header: usize, first_header: usize, floor: usize) -> usize {
    let highest = (floor + 1).max(header.saturating_sub(LONGEST_LEAD_IN));
    let is_like_first = |row: usize| {
        first_header.checked_sub(header - row).is_some_and(|twin| grid.kinds(twin) == grid.kinds(row))
    };
    let mut top = header;
    while top > highest && (is_like_first(top - 1) || grid.is_title(top - 1) && !grid.has_values(top - 1)) {
        top -= 1;
    }
    // A line that looks like a reading is one, unless it is set apart or its first number falls back.
    let looks_like_reading = |row: usize| grid.has_values(row) && grid.kinds(row) == grid.kinds(row - 1);
    let falls_back = |row: usize| value(grid, row, 0) < value(grid, row - 1, 0);
    while top < header && looks_like_reading(top) && !grid.is_after_gap(top) && !falls_back(top) {
        top += 1;
    }
    top
}

/// Joins each table to the last one with the same header, if both are readings of one record or of a series.
pub fn join_tables(grid: &Grid, blocks: Vec<Block>) -> Vec<Block> {
    let mut joined: Vec<Block> = Vec::new();
    for block in blocks {
        let earlier = joined.iter_mut().rfind(|earlier| !earlier.is_preamble);
        match earlier.filter(|earlier| belongs_to(grid, &block, earlier)) {
            Some(earlier) => append(earlier, block),
            None => joined.push(block),
        }
    }
    joined
}

fn belongs_to(grid: &Grid, block: &Block, earlier: &Block) -> bool {
    if !have_same_header(grid, earlier, block) {
        return false;
    }
    let last_start = earlier.repeats.last().map_or(0, |repeat| earlier.rows_above(repeat.names_row));
    let above = &earlier.rows[last_start..];
    match sequel(grid, block, above, &block.rows) {
        Sequel::GoesOn => true,
        Sequel::StartsAgain => {
            above.len().max(block.rows.len()) >= FEWEST_READINGS && !has_labels(grid, block)
        }
        Sequel::Unrelated => false,
    }
}

/// Joins all the segments of a format that have the same header, and numbers the tables that this leaves.
pub fn join_segments(grid: &Grid, segments: Vec<Block>) -> Result<Vec<Block>> {
    let mut joined: Vec<Block> = Vec::new();
    for segment in segments {
        match joined.iter_mut().rfind(|earlier| have_same_header(grid, earlier, &segment)) {
            Some(earlier) => append(earlier, segment),
            None => joined.push(Block { number: joined.len() + 1, ..segment }),
        }
        check_count(joined.len())?;
    }
    for block in &mut joined {
        tell_apart(grid, block, "segment");
    }
    Ok(joined)
}

pub fn check_count(tables: usize) -> Result<()> {
    if tables > MOST_TABLES {
        return Err(limits::past(format!("{MOST_TABLES} tables in one file")));
    }
    Ok(())
}

fn have_same_header(grid: &Grid, first: &Block, second: &Block) -> bool {
    let header = |block: &Block| Vec::from_iter(block.header_rows().chain(block.units_row));
    let are_same = |(upper, lower): (usize, usize)| grid.are_same_rows(upper, lower);
    first.names_row.zip(second.names_row).is_some_and(are_same)
        && first.columns.start == second.columns.start
        && header(first).len() == header(second).len()
        && header(first).into_iter().zip(header(second)).all(are_same)
}

fn has_labels(grid: &Grid, block: &Block) -> bool {
    block.data_rows().next().is_some_and(|row| !grid.starts_with_value(row))
}

fn append(block: &mut Block, mut later: Block) {
    block.repeats.extend(later.names_row.map(|names_row| Repeat { names_row, starts_record: false }));
    block.repeats.append(&mut later.repeats);
    block.columns.end = block.columns.end.max(later.columns.end);
    block.rows.append(&mut later.rows);
    block.skipped.append(&mut later.skipped);
    block.warnings.append(&mut later.warnings);
    block.error = block.error.take().or(later.error);
}

/// Settles which of a block's repeats start another record. If any does, the records are counted in a column
/// of that name.
pub fn tell_apart(grid: &Grid, block: &mut Block, column: &'static str) {
    let mut bounds = vec![0];
    bounds.extend(block.repeats.iter().map(|repeat| block.rows_above(repeat.names_row)));
    bounds.push(block.rows.len());
    let mut start_of_record = 0;
    for (i, bounds) in bounds.windows(3).enumerate() {
        let above = &block.rows[start_of_record..bounds[1]];
        let below = &block.rows[bounds[1]..bounds[2]];
        let starts_record = match sequel(grid, block, above, below) {
            _ if above.is_empty() || below.is_empty() => false,
            Sequel::GoesOn => false,
            Sequel::StartsAgain => true,
            Sequel::Unrelated => block.repeats[i].starts_record,
        };
        block.repeats[i].starts_record = starts_record;
        if starts_record {
            start_of_record = bounds[1];
            block.record_column = Some(column);
        }
    }
}

fn sequel(grid: &Grid, block: &Block, above: &[u32], below: &[u32]) -> Sequel {
    let mut sequels = block.columns.clone().map(|column| sequel_in(grid, column, above, below));
    if sequels.clone().any(|sequel| sequel == Some(Sequel::StartsAgain)) {
        return Sequel::StartsAgain;
    }
    if sequels.any(|sequel| sequel == Some(Sequel::GoesOn)) { Sequel::GoesOn } else { Sequel::Unrelated }
}

/// What one column says of the rows below. One that does not rise in the rows above says nothing.
fn sequel_in(grid: &Grid, column: usize, above: &[u32], below: &[u32]) -> Option<Sequel> {
    let at = |row: &u32| value(grid, *row as usize, column);
    let sampled = above.iter().step_by(above.len().div_ceil(SAMPLED_ROWS).max(1));
    let values: Vec<f64> = sampled.chain(above.last()).map(at).collect::<Option<_>>()?;
    let (&first, &last) = values.first().zip(values.last())?;
    if !values.is_sorted() || last <= first {
        return None;
    }
    // In a few rows, only even steps are the sign of a clock or a count.
    let step = (last - first) / (above.len() - 1) as f64;
    let is_step = |from: f64, to: f64| (to - from - step).abs() < step / 100.0;
    let is_long = above.len() >= FEWEST_READINGS;
    if !is_long && !values[..above.len()].windows(2).all(|pair| is_step(pair[0], pair[1])) {
        return None;
    }
    let next = at(below.first()?)?;
    if next == first || is_long && next < first.midpoint(last) {
        return Some(Sequel::StartsAgain);
    }
    let goes_on = if is_long { next >= last } else { above.len() > 2 && is_step(last, next) };
    if goes_on { Some(Sequel::GoesOn) } else { None }
}

/// A cell's number, or its date in seconds. Only their order matters here, so any mark is the decimal one.
fn value(grid: &Grid, row: usize, column: usize) -> Option<f64> {
    let cell = grid.cell(row, column);
    match number::parse(cell) {
        Some(
            SpelledNumber::Whole(value) | SpelledNumber::Sure(value, _) | SpelledNumber::Ambiguous(value, _),
        ) => Some(value),
        None => {
            let date = date::parse(cell)?;
            Some(date.day_first.or(date.month_first)?.and_utc().timestamp_millis() as f64 / 1000.0)
        }
    }
}
