//! Reads the TOA5 files of Campbell Scientific's loggers.
//!
//! Four lines head the readings: the logger and its program, the names, the units, and how each value was
//! processed, such as `Avg`.

use super::format::{Format, Spelling};
use crate::blocks::Block;
use crate::cell::CellKind;
use crate::grid::Grid;
use crate::number::DecimalMark;

pub const FORMAT: Format = Format { name: "a Campbell TOA5 file", signature: "TOA5", spelling, blocks };

/// These stand for units under the timestamp and the record's number.
const NO_UNITS: [&str; 2] = ["TS", "RN"];

fn spelling(opening: &[&str]) -> Spelling {
    let after_signature = opening[0].trim_start_matches(['\u{feff}', '"']).trim_start_matches("TOA5");
    let separator = after_signature.bytes().find(|byte| *byte != b'"').filter(|byte| b",;\t".contains(byte));
    Spelling { separator, decimal: separator.filter(|byte| *byte == b',').map(|_| DecimalMark::Point) }
}

/// Files that were joined end to end have their four lines again.
fn blocks(grid: &mut Grid) -> Vec<Block> {
    let tops: Vec<usize> =
        (0..grid.row_count()).filter(|&row| grid.cell(row, 0) == FORMAT.signature).collect();
    let mut blocks = Vec::new();
    for (i, &top) in tops.iter().enumerate() {
        let end = tops.get(i + 1).copied().unwrap_or(grid.row_count());
        // A line with nothing in it is not in the grid, so the header ends where the values start.
        let mut header = (top + 1..end).take(3).take_while(|&row| !grid.has_values(row));
        let Some(names_row) = header.next() else { continue };
        let below: Vec<usize> = header.collect();
        let units_row = below.first().copied().filter(|&row| below.len() > 1 || !grid.is_after_gap(row));
        let last_of_header = below.last().copied().unwrap_or(names_row);
        if let Some(row) = units_row {
            for column in 0..grid.extent(row) {
                if NO_UNITS.contains(&grid.cell(row, column)) {
                    grid.replace(row, column, "", CellKind::Empty);
                }
            }
        }
        blocks.push(Block::by_rule(grid, names_row, units_row, last_of_header + 1..end));
    }
    blocks
}
