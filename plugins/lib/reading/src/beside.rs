//! Tells tables apart that stand side by side.

use std::ops::Range;

use crate::blocks::Block;
use crate::grid::{Class, Grid};

/// Splits a block at its empty columns, where what lies beyond is another table or has no names.
pub fn side_by_side(grid: &Grid, block: Block) -> Vec<Block> {
    let heads = || block.groups.iter().chain(&block.names).copied();
    // For each column: whether it has a name, and its last row with anything in it.
    let mut columns: Vec<(bool, Option<u32>)> = (0..block.columns.end)
        .map(|c| (heads().any(|row| grid.class(row, c) != Class::Empty), None))
        .collect();
    for &row in &block.rows {
        let classes = grid.classes(row as usize);
        columns.resize(columns.len().max(classes.len()), (false, None));
        columns
            .iter_mut()
            .zip(classes)
            .filter(|(_, class)| **class != Class::Empty)
            .for_each(|(column, _)| column.1 = Some(row));
    }
    let mut runs: Vec<Range<usize>> = Vec::new();
    for column in (0..columns.len()).filter(|&column| columns[column] != (false, None)) {
        match runs.last_mut().filter(|run| run.end == column) {
            Some(run) => run.end += 1,
            None => runs.push(column..column + 1),
        }
    }
    let last_row = |run: &Range<usize>| columns[run.clone()].iter().filter_map(|column| column.1).max();
    let (mut tables, mut doubts) = (Vec::<Range<usize>>::new(), Vec::new());
    for run in runs {
        let named = columns[run.clone()].iter().filter(|column| column.0).count();
        let is_numeric = |row: &u32| run.clone().any(|column| grid.class(*row as usize, column).is_value());
        match tables.last_mut() {
            _ if named == 0 && block.names.is_some() => {
                let (from, to) = (grid.column_called(run.start), grid.column_called(run.end - 1));
                let which =
                    if from == to { format!("column {from}") } else { format!("columns {from} to {to}") };
                doubts.push((
                    block.rows.iter().any(is_numeric),
                    format!("passed over {which}, beside the table and without names"),
                ));
            }
            Some(table) if named < 2 || last_row(&run) == last_row(table) => table.end = run.end,
            _ => tables.push(run),
        }
    }
    let doubts: Vec<String> = doubts
        .into_iter()
        .map(|(numeric, text)| if numeric { format!("{text}; `range` reads them") } else { text })
        .collect();
    let is_whole = tables.len() == 1 && doubts.is_empty();
    let table = |columns: Range<usize>| {
        let is_own = |row: &u32| {
            is_whole || columns.clone().any(|column| grid.class(*row as usize, column) != Class::Empty)
        };
        Block {
            rows: block.rows.iter().copied().filter(is_own).collect(),
            columns,
            doubts: doubts.clone(),
            ..Block { rows: Vec::new(), ..block.clone() }
        }
    };
    tables.into_iter().map(table).collect()
}
