//! Reads the data files of MTS 793 (MultiPurpose TestWare and Basic TestWare).
//!
//! The first line has fields between bars, of which the sixth is the decimal mark. Each time that the machine
//! empties a buffer, it writes a title, the names, the units and that buffer's readings. Several kinds of
//! acquisition may take turns in one file, and what the operator has typed stands between them.

use super::format::{Format, Spelling, decimal_mark};
use crate::blocks::Block;
use crate::grid::Grid;
use crate::units_row::speaks_of_unit;

pub const FORMAT: Format = Format { name: "an MTS 793 data file", signature: "MTS793|", spelling, blocks };

const FIELD_OF_DECIMAL_MARK: usize = 5;

fn spelling(opening: &[&str]) -> Spelling {
    let decimal = opening[0].split('|').nth(FIELD_OF_DECIMAL_MARK).and_then(decimal_mark);
    Spelling { separator: Some(b'\t'), decimal }
}

fn blocks(grid: &mut Grid) -> Vec<Block> {
    let grid = &*grid;
    let count = grid.row_count();
    // The words of a mistyped reading must not end its block, or they would be lost without a word.
    let starts_paragraph = |row: usize| grid.is_after_gap(row) && !grid.starts_with_value(row);
    let mut blocks = Vec::new();
    let mut row = 2;
    while row < count {
        if !grid.starts_with_value(row) || grid.has_values(row - 1) {
            row += 1;
            continue;
        }
        let has_units = row > 2
            && !grid.has_values(row - 2)
            && !grid.is_after_gap(row - 1)
            && (grid.filled(row - 1).any(|(_, cell)| speaks_of_unit(cell)) || !grid.is_title(row - 2));
        let (names_row, units_row) = if has_units { (row - 2, Some(row - 1)) } else { (row - 1, None) };
        let title = grid.cell(names_row - 1, 0);
        let ends_block =
            |&later: &usize| starts_paragraph(later) || (!title.is_empty() && grid.cell(later, 0) == title);
        let end = (row + 1..count).find(ends_block).unwrap_or(count);
        blocks.push(Block::by_rule(grid, names_row, units_row, row..end));
        row = end;
    }
    blocks
}
