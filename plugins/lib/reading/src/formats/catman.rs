//! Reads the ASCII export of HBM catman.
//!
//! Its first lines give the date, the separator as a character's code, and the number of readings. The names
//! and the units follow, then dozens of lines of notes on each channel, an empty line, and the readings.

use std::ops::Range;

use super::format::{Format, Spelling, plain_number, spell_time};
use crate::blocks::Block;
use crate::cell::CellKind;
use crate::grid::Grid;

pub const FORMAT: Format =
    Format { name: "catman's ASCII export", signature: "HBM_CATMAN_DATAFILE", spelling, blocks };

/// The lines above the names start with these, apart from the date and the time.
const KEYS: [&str; 3] = ["CHANNELS:", "SEPARATOR:", "MAXLINES:"];
/// No header has more lines of notes than this.
const MOST_NOTES: usize = 200;

fn spelling(opening: &[&str]) -> Spelling {
    let code = opening.iter().find_map(|line| line.strip_prefix("SEPARATOR:"));
    let separator = code.and_then(|code| code.trim_matches(|sign: char| !sign.is_ascii_digit()).parse().ok());
    Spelling { separator: separator.filter(|byte| b"\t;,| ".contains(byte)), decimal: None }
}

fn blocks(grid: &mut Grid) -> Vec<Block> {
    let count = grid.row_count();
    let has_key = |&row: &usize| KEYS.iter().any(|key| grid.cell(row, 0).starts_with(key));
    let Some(last_key) = (0..count.min(MOST_NOTES)).rfind(has_key) else { return Vec::new() };
    let names_row = last_key + 1;
    if names_row >= count {
        return Vec::new();
    }
    // Where no channel has a unit, that line is empty and not in the grid.
    let units_row = Some(names_row + 1)
        .filter(|&row| row < count && !grid.is_after_gap(row) && !grid.starts_with_value(row));
    let notes_start = units_row.unwrap_or(names_row) + 1;
    let first_reading =
        first_reading(grid, notes_start..count.min(notes_start + MOST_NOTES)).unwrap_or(count);

    if let Some(units_row) = units_row {
        for column in 0..grid.extent(units_row) {
            if grid.cell(units_row, column) == "s" {
                restore_times(grid, column, notes_start..first_reading, first_reading..count);
            }
        }
    }
    vec![Block::by_rule(grid, names_row, units_row, first_reading..count)]
}

/// A note may be a number too, such as a channel's serial number, so the readings start after the empty line.
/// Without one, they start after the last line that has a word.
fn first_reading(grid: &Grid, rows: Range<usize>) -> Option<usize> {
    let is_reading = |row: usize| grid.count(row, CellKind::is_word) == 0;
    let last_of_words = rows.clone().rfind(|&row| !grid.has_values(row) && !is_reading(row));
    let mut after_words = last_of_words.map_or(rows.start, |row| row + 1)..rows.end;
    let after_gap = after_words.clone().find(|&row| grid.is_after_gap(row) && is_reading(row));
    after_gap.or_else(|| after_words.find(|&row| is_reading(row)))
}

/// catman may round its times so far that several readings have the same one. Where they agree with the
/// interval in the notes but for that rounding, the true times take their place.
fn restore_times(grid: &mut Grid, column: usize, notes: Range<usize>, readings: Range<usize>) {
    let Some(interval) = notes.into_iter().find_map(|row| interval_in_seconds(grid.cell(row, column))) else {
        return;
    };
    let written: Vec<f64> = readings.clone().map_while(|row| plain_number(grid.cell(row, column))).collect();
    if !written.windows(2).any(|pair| pair[0] == pair[1]) {
        return;
    }
    let steps = written.windows(2).map(|pair| pair[1] - pair[0]).filter(|step| *step > 0.0);
    let resolution = steps.fold(f64::NAN, f64::min);
    let true_time = |i: usize| written[0] + i as f64 * interval;
    if !(0..written.len()).all(|i| (written[i] - true_time(i)).abs() <= resolution) {
        return;
    }
    for i in 0..written.len() {
        grid.replace(readings.start + i, column, &spell_time(true_time(i)), CellKind::Exact);
    }
    let interval = spell_time(interval);
    grid.remarks.note(format!("its times were rounded, and are restored from its interval of {interval} s"));
}

/// Reads a note such as `dt =5 ms`.
fn interval_in_seconds(note: &str) -> Option<f64> {
    let milliseconds = note.strip_prefix("dt")?.trim_start().strip_prefix('=')?.strip_suffix("ms")?;
    Some(plain_number(milliseconds)? / 1000.0)
}
