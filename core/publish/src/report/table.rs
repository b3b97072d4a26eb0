//! A table in the report.

use maud::{Markup, html};
use pozzolan_sdk::{Column, ColumnKind, names};
use pozzolan_store::wording::shortened;

use crate::grid::Grid;

/// For all tables together.
pub const MOST_BYTES: usize = 1_500_000;
/// About what a cell takes beside its text.
pub const CELL_BYTES: usize = 16;
const LONGEST_CELL: usize = 400;
/// The style sheet prints no more.
const PRINTED_ROWS: usize = 30;

fn heading(column: &Column) -> Markup {
    html! {
        @for word in column.name.split_inclusive(['_', '.']) { (word) wbr; }
        @if let Some(unit) = column.shown_unit() { " " span.unit { (unit.to_string()) } }
    }
}

/// As many of the grid's rows as fit in about that many bytes. The whole table has `all`.
pub fn rows(grid: &Grid, all: usize, mut bytes: usize) -> Markup {
    let (is_number, mut rows) = (|column: &Column| column.kind == ColumnKind::Number, Vec::new());
    for row in &grid.rows {
        // Most cells are numbers, so it is the others that are marked.
        let cell = |(column, cell): (&Column, &String)| html! { @if is_number(column) { td { (cell) } } @else { td.text { (shortened(cell, LONGEST_CELL)) } } };
        rows.push(html! { tr { @for own in grid.columns.iter().zip(row) { (cell(own)) } } });
        let Some(left) = bytes.checked_sub(rows[rows.len() - 1].0.len()) else { break };
        bytes = left;
    }
    // On paper nothing scrolls, so a few long rows are printed as columns.
    let is_turned = grid.columns.len() > 16 && all <= 12 && rows.len() == all;
    html! {
        @if is_turned { div.print { (columns(grid)) } }
        div.scroll.rows.screen[is_turned] tabindex="0" style={ "--columns:" (grid.columns.len()) } {
            table {
                thead { tr { @for column in &grid.columns { th.text[!is_number(column)] { (heading(column)) } } } }
                tbody { @for row in &rows { (row) } }
            }
        }
        @if all > rows.len() {
            p.quiet.screen[rows.len() > PRINTED_ROWS] { "The first " (rows.len()) " of " (names::count(all, "row")) ". Sorting covers only these." }
        }
        @if rows.len() > PRINTED_ROWS { p.quiet.print { (PRINTED_ROWS) " of " (names::count(all, "row")) "." } }
    }
}

/// A few long rows, side by side.
pub fn columns(grid: &Grid) -> Markup {
    html! {
        div.scroll { table.turned {
            tr { th {} @for row in 1..=grid.rows.len() { th.number { "row " (row) } } }
            @for (i, column) in grid.columns.iter().enumerate() {
                tr { th { (heading(column)) } @for row in &grid.rows { td { (shortened(&row[i], LONGEST_CELL)) } } }
            }
        } }
    }
}

/// The one row of a table, as a card for each column.
pub fn card(grid: &Grid) -> Markup {
    html! {
        dl.cards {
            @for (column, cell) in grid.columns.iter().zip(grid.rows.iter().flatten()) {
                div { dt { (heading(column)) } dd { (shortened(cell, LONGEST_CELL)) } }
            }
        }
    }
}
