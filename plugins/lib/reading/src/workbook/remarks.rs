//! Tells the user of the rows and cells of a sheet that are not read as they look, or may not be meant to
//! count.

use pozzolan_sdk::{Result, names};

use super::details::Position;
use crate::grid::Grid;
use crate::{Account, Options};

/// A message lists at most this many cells, or runs of rows.
const MOST_LISTED: usize = 8;

/// Each list is in rising order, and counts from 0.
#[derive(Default)]
pub struct Remarks {
    pub unsaved_formulas: Vec<Position>,
    pub hidden_rows: Vec<u32>,
    pub struck_out_rows: Vec<u32>,
    /// These are in rows that are not struck out as a whole.
    pub struck_out_cells: Vec<Position>,
    pub scaled_cells: Vec<Position>,
}

impl Remarks {
    /// Puts into words all that lies within the setting `range`.
    pub fn told(mut self, grid: &Grid, options: &Options) -> Result<Account> {
        if let Some(range) = options.cell_range()? {
            let has_row = |row: &u32| range.lines.contains(&row.saturating_add(1));
            for rows in [&mut self.hidden_rows, &mut self.struck_out_rows] {
                rows.retain(has_row);
            }
            for cells in [&mut self.unsaved_formulas, &mut self.struck_out_cells, &mut self.scaled_cells] {
                cells.retain(|(row, column)| has_row(row) && range.columns.contains(&(*column as usize)));
            }
        }
        let mut account = Account::default();
        self.tell_of_values(grid, &mut account);
        self.tell_of_marks(grid, options, &mut account);
        for notice in &mut account.notices {
            notice.text =
                format!("in sheet `{}`, {}", grid.sheet.as_deref().unwrap_or_default(), notice.text);
        }
        Ok(account)
    }

    fn tell_of_values(&self, grid: &Grid, account: &mut Account) {
        if let Some(&first) = self.unsaved_formulas.first() {
            let first = cell_called(grid, first);
            let finding = match self.unsaved_formulas.len() {
                1 => format!("the formula in {first} has no saved value, and is read as empty"),
                count => {
                    format!("{count} formulas have no saved value, and are read as empty (first in {first})")
                }
            };
            // Unless it is told to recalculate, LibreOffice saves a script's zeros as if they were results.
            account.warn(format!(
                "{finding}: to mend that, open the file in Excel and save it (in LibreOffice, press \
                 Ctrl+Shift+F9 before saving)"
            ));
        }
        if let Some(&first) = self.scaled_cells.first() {
            let cells = names::count(self.scaled_cells.len(), "cell");
            account.note(format!(
                "the number format of {cells} (first in {}) divides by 1000 or more: what is shown is read, \
                 and not what is stored",
                cell_called(grid, first)
            ));
        }
    }

    /// Tells of what is hidden or struck out, whether it is read or dropped.
    fn tell_of_marks(&self, grid: &Grid, options: &Options, account: &mut Account) {
        if !self.hidden_rows.is_empty() {
            let rows = rows_called(&self.hidden_rows);
            if options.drop_hidden {
                account.note(format!("what is hidden is left out: {rows}"));
            } else {
                account
                    .note(format!("what is hidden is read too ({rows}): `drop_hidden: true` leaves it out"));
            }
        }
        let mut struck_out = Vec::new();
        if !self.struck_out_rows.is_empty() {
            struck_out.push(rows_called(&self.struck_out_rows));
        }
        if !self.struck_out_cells.is_empty() {
            struck_out.push(cells_called(grid, &self.struck_out_cells));
        }
        if struck_out.is_empty() {
            return;
        }
        let places = struck_out.join("; ");
        if options.drop_struck_out {
            account.note(format!("what is struck out is left out: {places}"));
        } else {
            account.warn(format!(
                "what is struck out is read too ({places}): `drop_struck_out: true` leaves it out"
            ));
        }
    }
}

/// Names rows as in `row 3`, or `rows 3, 5 to 9 and 12`.
fn rows_called(rows: &[u32]) -> String {
    let mut parts = Vec::new();
    let mut unlisted = rows.len();
    for run in rows.chunk_by(|row, next| next - row == 1).take(MOST_LISTED) {
        let first = u64::from(run[0]) + 1;
        let last = first + run.len() as u64 - 1;
        parts.push(if first == last { first.to_string() } else { format!("{first} to {last}") });
        unlisted -= run.len();
    }
    listed("row", rows.len(), parts, unlisted)
}

fn cells_called(grid: &Grid, cells: &[Position]) -> String {
    let parts = cells.iter().take(MOST_LISTED).map(|&cell| cell_called(grid, cell)).collect();
    listed("cell", cells.len(), parts, cells.len().saturating_sub(MOST_LISTED))
}

fn listed(noun: &str, count: usize, mut parts: Vec<String>, unlisted: usize) -> String {
    if unlisted > 0 {
        parts.push(format!("{unlisted} more"));
    }
    let ending = if count == 1 { "" } else { "s" };
    format!("{noun}{ending} {}", names::joined(parts))
}

/// Names a cell as in `D2`.
fn cell_called(grid: &Grid, (row, column): Position) -> String {
    format!("{}{}", grid.column_called(column as usize), u64::from(row) + 1)
}
