//! Shows a table in the report: as rows, turned on its side, or as cards.

use maud::{Markup, html};
use pozzolan_sdk::{Column, ColumnKind, names};
use pozzolan_store::wording::shortened;

use crate::grid::Grid;

/// All tables together take about this many bytes at most, so that the report can still be sent by mail.
pub const MOST_BYTES: usize = 1_500_000;
/// A cell takes about this many bytes beside its text.
pub const CELL_BYTES: usize = 16;
/// The text of a cell is cut to this many characters.
const LONGEST_CELL: usize = 400;
/// The style sheet prints only this many rows of a table.
const PRINTED_ROWS: usize = 30;
// On paper nothing scrolls, so a table with more columns than this, and few rows, is printed on its side.
// Both numbers were chosen by trial. With larger ones, the cells get too narrow to read.
const MOST_PRINTED_COLUMNS: usize = 16;
const MOST_TURNED_ROWS: usize = 12;

/// Shows as many of the grid's rows as fit in about `bytes`. The whole table has `all_rows`.
pub fn rows(grid: &Grid, all_rows: usize, bytes: usize) -> Markup {
    let rows = rows_within(grid, bytes);
    let is_cut_in_print = rows.len() > PRINTED_ROWS;
    let is_turned_in_print =
        grid.columns.len() > MOST_PRINTED_COLUMNS && all_rows <= MOST_TURNED_ROWS && rows.len() == all_rows;
    html! {
        @if is_turned_in_print { div.print { (turned(grid)) } }
        div.scroll.rows.screen[is_turned_in_print] tabindex="0" style={ "--columns:" (grid.columns.len()) } {
            table {
                thead { tr {
                    @for column in &grid.columns {
                        th.text[column.kind != ColumnKind::Number] { (heading(column)) }
                    }
                } }
                tbody { @for row in &rows { (row) } }
            }
        }
        @if all_rows > rows.len() {
            p.quiet.screen[is_cut_in_print] {
                "The first " (rows.len()) " of " (names::count(all_rows, "row"))
                ". Sorting covers only these."
            }
        }
        @if is_cut_in_print { p.quiet.print { (PRINTED_ROWS) " of " (names::count(all_rows, "row")) "." } }
    }
}

/// The row that passes the limit is kept, so that there is always at least one.
fn rows_within(grid: &Grid, bytes: usize) -> Vec<Markup> {
    let mut rows = Vec::new();
    let mut used = 0;
    for cells in &grid.rows {
        let row = row(&grid.columns, cells);
        used += row.0.len();
        rows.push(row);
        if used > bytes {
            break;
        }
    }
    rows
}

/// Most cells are numbers, so it saves bytes to give a class only to the others.
fn row(columns: &[Column], cells: &[String]) -> Markup {
    html! {
        tr {
            @for (column, cell) in columns.iter().zip(cells) {
                @if column.kind == ColumnKind::Number {
                    td { (cell) }
                } @else {
                    td.text { (shortened(cell, LONGEST_CELL)) }
                }
            }
        }
    }
}

/// Shows a few long rows side by side, as columns.
pub fn turned(grid: &Grid) -> Markup {
    html! {
        div.scroll { table.turned {
            tr { th {} @for row in 1..=grid.rows.len() { th.number { "row " (row) } } }
            @for (i, column) in grid.columns.iter().enumerate() {
                tr {
                    th { (heading(column)) }
                    @for row in &grid.rows { td { (shortened(&row[i], LONGEST_CELL)) } }
                }
            }
        } }
    }
}

/// Shows the one row of a table as a card for each column.
pub fn cards(grid: &Grid) -> Markup {
    html! {
        dl.cards {
            @for (column, cell) in grid.columns.iter().zip(grid.rows.iter().flatten()) {
                div { dt { (heading(column)) } dd { (shortened(cell, LONGEST_CELL)) } }
            }
        }
    }
}

/// A long name may break after each `_` or `.`, so that its column can stay narrow.
fn heading(column: &Column) -> Markup {
    html! {
        @for word in column.name.split_inclusive(['_', '.']) { (word) wbr; }
        (column.caveat())
        @if let Some(unit) = column.shown_unit() { " " span.unit { (unit.to_string()) } }
    }
}
