//! Tells apart tables that stand side by side, and leaves out the notes beside a table.
//!
//! An empty column may part two tables, or only be a gap within one. It parts them if what lies beyond it has
//! several names and ends in another row.

use std::ops::Range;

use super::block::Block;
use crate::grid::Grid;

/// What one column of the grid holds within a block.
#[derive(Clone, Copy, Default)]
struct ColumnUse {
    has_name: bool,
    /// The last row of data with anything in this column.
    last_row: Option<u32>,
}

/// Splits a block at its empty columns, where what lies beyond is another table or has no names.
pub fn split_side_by_side(grid: &Grid, mut block: Block) -> Vec<Block> {
    let uses = column_uses(grid, &block);
    let last_row =
        |columns: &Range<usize>| uses[columns.clone()].iter().filter_map(|used| used.last_row).max();
    let mut tables: Vec<Range<usize>> = Vec::new();
    let mut warnings = Vec::new();
    for run in runs_of_used_columns(&uses) {
        let names = uses[run.clone()].iter().filter(|used| used.has_name).count();
        if names == 0 && block.names_row.is_some() {
            warnings.push(warning_for_unnamed(grid, &block, run));
            continue;
        }
        match tables.last_mut() {
            Some(table) if names < 2 || last_row(&run) == last_row(table) => table.end = run.end,
            _ => tables.push(run),
        }
    }

    let is_unsplit = tables.len() == 1 && warnings.is_empty();
    let all_rows = std::mem::take(&mut block.rows);
    let mut blocks = Vec::new();
    for columns in tables {
        let mut rows = all_rows.clone();
        if !is_unsplit {
            rows.retain(|&row| columns.clone().any(|column| grid.kind(row as usize, column).is_filled()));
        }
        blocks.push(Block { rows, columns, warnings: warnings.clone(), ..block.clone() });
    }
    blocks
}

/// Covers every column that the header or any row of data reaches.
fn column_uses(grid: &Grid, block: &Block) -> Vec<ColumnUse> {
    let mut uses = vec![ColumnUse::default(); block.columns.end];
    for (column, used) in uses.iter_mut().enumerate() {
        used.has_name = block.header_rows().any(|row| grid.kind(row, column).is_filled());
    }
    for &row in &block.rows {
        let kinds = grid.kinds(row as usize);
        uses.resize(uses.len().max(kinds.len()), ColumnUse::default());
        for (used, kind) in uses.iter_mut().zip(kinds) {
            if kind.is_filled() {
                used.last_row = Some(row);
            }
        }
    }
    uses
}

/// The ranges of columns between those that are wholly empty.
fn runs_of_used_columns(uses: &[ColumnUse]) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (column, used) in uses.iter().enumerate() {
        if !used.has_name && used.last_row.is_none() {
            continue;
        }
        match runs.last_mut() {
            Some(run) if run.end == column => run.end += 1,
            _ => runs.push(column..column + 1),
        }
    }
    runs
}

fn warning_for_unnamed(grid: &Grid, block: &Block, columns: Range<usize>) -> String {
    let first = grid.column_called(columns.start);
    let last = grid.column_called(columns.end - 1);
    let which = if first == last { format!("column {first}") } else { format!("columns {first} to {last}") };
    let has_values =
        block.data_rows().any(|row| columns.clone().any(|column| grid.kind(row, column).is_value()));
    let remedy = if has_values { "; `range` reads them" } else { "" };
    format!("passed over {which}, beside the table and without names{remedy}")
}
