//! Reads LabVIEW measurement files (`.lvm`).
//!
//! A header of pairs, such as `X_Columns One`, is followed by one or more *segments*. Each may have a header
//! of its own, with a cell for each channel, and then has a line of names and its readings. Both kinds of
//! header end in `***End_of_Header***`.
//!
//! The times stand in the first column, in one before each channel, or nowhere. They then follow from `X0`
//! and `Delta_X`. The last column is for a comment, which most lines lack.

use std::collections::HashMap;
use std::ops::Range;

use super::format::{Format, Spelling, decimal_mark, plain_number, spell_time};
use crate::blocks::Block;
use crate::cell::CellKind;
use crate::grid::Grid;
use crate::units_row::name_and_unit;

pub const FORMAT: Format =
    Format { name: "a LabVIEW measurement file", signature: "LabVIEW Measurement", spelling, blocks };

const TIME: &str = "X_Value";
const COMMENT: &str = "Comment";
/// A segment's header starts with one of these, and holds no reading until its end.
const FIRST_KEYS: [&str; 9] = [
    "Channels",
    "Notes",
    "Test_Name",
    "Test_Numbers",
    "Test_Series",
    "UUT_Name",
    "UUT_M/N",
    "UUT_S/N",
    "LabVIEW Measurement",
];

/// For each key of a segment's header, its row.
type SegmentHeader = HashMap<String, usize>;

fn spelling(opening: &[&str]) -> Spelling {
    let stated = |key: &str| opening.iter().find_map(|line| line.strip_prefix(key));
    // The separator follows the name of the format, and each key.
    let separator = stated("Writer_Version").and_then(|rest| rest.bytes().next());
    let mark = stated("Decimal_Separator").and_then(|rest| rest.get(1..2));
    Spelling {
        separator: separator.filter(|byte| b"\t,;".contains(byte)),
        decimal: mark.and_then(decimal_mark),
    }
}

fn blocks(grid: &mut Grid) -> Vec<Block> {
    let count = grid.row_count();
    let mut blocks = Vec::new();
    let mut header = SegmentHeader::new();
    let mut row = 0;
    while row < count {
        if grid.cell(row, 0) != TIME {
            header.insert(grid.cell(row, 0).into(), row);
            row += 1;
            continue;
        }
        let ends_segment = |&later: &usize| {
            grid.kind(later, 0).is_word()
                && (grid.cell(later, 0) == TIME || FIRST_KEYS.contains(&grid.cell(later, 0)))
        };
        let end = (row + 1..count).find(ends_segment).unwrap_or(count);
        blocks.push(segment(grid, row, end, &header));
        row = end;
    }
    blocks
}

/// The segment that has its names in one row, and its readings in the rows from there to the `end`.
fn segment(grid: &mut Grid, names_row: usize, end: usize, header: &SegmentHeader) -> Block {
    let rows = readings(grid, names_row + 1..end);
    let mut width = grid.extent(names_row);
    if grid.cell(names_row, width - 1) == COMMENT && rows.iter().all(|&row| grid.extent(row as usize) < width)
    {
        width -= 1;
    }
    if rows.iter().all(|&row| !grid.kind(row as usize, 0).is_filled()) {
        fill_in_times(grid, &rows, header);
    }
    name_columns(grid, names_row, width, header);
    Block { columns: 0..width, names_row: Some(names_row), rows, ..Block::default() }
}

/// The rows of a segment without its special blocks, in which a program may keep whatever it likes.
fn readings(grid: &Grid, rows: Range<usize>) -> Vec<u32> {
    let mut is_special = false;
    let mut readings = Vec::new();
    for row in rows {
        match grid.cell(row, 0) {
            "***Start_Special***" => is_special = true,
            "***End_Special***" => is_special = false,
            _ if is_special => {}
            _ => readings.push(row as u32),
        }
    }
    readings
}

/// What a segment's header says under a key, for the channel in that column.
fn stated<'a>(grid: &'a Grid, header: &SegmentHeader, key: &str, column: usize) -> &'a str {
    header.get(key).map_or("", |&row| grid.cell(row, column))
}

/// The times are those of the first channel, so they are left out where another has a different interval.
fn fill_in_times(grid: &mut Grid, rows: &[u32], header: &SegmentHeader) {
    let number = |key: &str, column: usize| plain_number(stated(grid, header, key, column));
    let (Some(start), Some(interval)) = (number("X0", 1), number("Delta_X", 1)) else { return };
    let mut intervals = (2..).map_while(|column| number("Delta_X", column));
    if intervals.any(|other| other != interval) {
        grid.remarks.warn("its channels have different intervals, so a row is no one time, and has none");
        return;
    }
    for (i, &row) in rows.iter().enumerate() {
        grid.replace(row as usize, 0, &spell_time(start + i as f64 * interval), CellKind::Exact);
    }
}

/// Writes each column's unit after its name. A further column of times is named after its channel.
fn name_columns(grid: &mut Grid, names_row: usize, width: usize, header: &SegmentHeader) {
    for column in 0..width {
        let mut name = unescaped(grid.cell(names_row, column));
        let mut unit = stated(grid, header, "Y_Unit_Label", column);
        if name == TIME {
            let channel = column + 1;
            unit = stated(grid, header, "X_Unit_Label", channel);
            if unit.is_empty() && matches!(stated(grid, header, "X_Dimension", channel), "" | "Time") {
                unit = "s";
            }
            if column > 0 {
                name = format!("{TIME} {}", unescaped(grid.cell(names_row, channel)));
            }
        }
        let heading =
            if unit.is_empty() { name } else { format!("{} [{}]", name_and_unit(&name).0, unescaped(unit)) };
        grid.replace(names_row, column, &heading, CellKind::Word);
    }
}

/// A separator within a text is written as a backslash and its code, as in `\2C`.
fn unescaped(text: &str) -> String {
    text.replace("\\2C", ",").replace("\\09", " ").replace("\\0A", " ").replace("\\0D", " ")
}
