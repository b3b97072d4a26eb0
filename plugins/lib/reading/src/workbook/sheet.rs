//! Gathers the cells of one sheet of a workbook, fills its merged ranges, takes out those that are not to be
//! read, and lays the others out as a grid.

use std::ops::Range;

use calamine::{Data, Dimensions};
use pozzolan_sdk::{Result, bail};

use super::details::{CellStyle, Position, SheetDetails};
use super::remarks::Remarks;
use super::time;
use crate::cell::{CellKind, trim};
use crate::grid::Grid;
use crate::{Options, limits};

/// How much of a workbook has been read, for the limits, which count all sheets together.
#[derive(Clone, Copy, Default)]
pub struct WorkbookSize {
    pub bytes: usize,
    pub cells: usize,
}

/// A cell that has a value. Its row and column count from 0.
#[derive(Clone)]
struct FilledCell {
    row: u32,
    column: u32,
    /// Where its text is in that of the grid.
    span: Range<u32>,
    kind: CellKind,
    is_struck_out: bool,
    /// Whether its format has divided it by a power of 1000.
    is_scaled: bool,
    /// Whether it is merged with cells of other rows, as the name of a mix is beside its cubes.
    is_shared: bool,
}

impl FilledCell {
    fn position(&self) -> Position {
        (self.row, self.column)
    }
}

/// A sheet while its cells are gathered, in any order.
pub struct SheetBuilder {
    /// Until the end, this holds only the cells' text.
    grid: Grid,
    cells: Vec<FilledCell>,
    earlier_sheets: WorkbookSize,
}

impl SheetBuilder {
    pub fn new(name: &str, earlier_sheets: WorkbookSize) -> Self {
        let mut grid = Grid::default();
        grid.sheet = Some(name.to_string());
        Self { grid, cells: Vec::new(), earlier_sheets }
    }

    pub fn add_range<'a>(
        &mut self,
        range: &calamine::Range<Data>,
        style_at: impl Fn(Position) -> Option<&'a CellStyle>,
    ) -> Result<()> {
        let (top, left) = range.start().unwrap_or_default();
        for (row, column, value) in range.used_cells() {
            let position = (top + row as u32, left + column as u32);
            self.add_cell(position, value, style_at(position).unwrap_or(CellStyle::PLAIN))?;
        }
        Ok(())
    }

    pub fn add_cell(&mut self, (row, column): Position, value: &Data, style: &CellStyle) -> Result<()> {
        let (text, kind) = match value {
            Data::Empty => return Ok(()),
            Data::Int(number) => style.format.spell(*number as f64),
            Data::Float(number) => style.format.spell(*number),
            Data::DateTime(time) => (time::spell(time, &style.format), CellKind::Value),
            Data::DurationIso(text) if let Some(spelt) = time::spell_iso_duration(text) => {
                (spelt, CellKind::Value)
            }
            other => {
                let text = other.to_string();
                let kind = CellKind::of(trim(&text));
                (text, kind)
            }
        };
        if kind.is_filled() {
            let span = self.grid.store(&text);
            self.cells.push(FilledCell {
                row,
                column,
                span: span.start as u32..span.end as u32,
                kind,
                is_struck_out: style.is_struck_out,
                is_scaled: kind == CellKind::Exact && style.format.scales(),
                is_shared: false,
            });
        }
        self.check_size(self.cells.len())
    }

    pub fn finish(mut self, details: &SheetDetails, options: &Options) -> Result<Grid> {
        self.cells.retain(|cell| details.unsaved_formulas.binary_search(&cell.position()).is_err());
        if options.fill_merged.unwrap_or(true) {
            self.fill_merged(&details.merged_ranges)?;
        }
        let mut cells = std::mem::take(&mut self.cells);
        // The sort is stable, so a value that a cell has itself wins over one from a merged range.
        cells.sort_by_key(FilledCell::position);
        cells.dedup_by_key(|cell| cell.position());

        let mut remarks =
            Remarks { unsaved_formulas: details.unsaved_formulas.clone(), ..Remarks::default() };
        let mut next_row = 0;
        for row_cells in cells.chunk_by(|left, right| left.row == right.row) {
            let row = row_cells[0].row;
            if row > next_row {
                // An empty row tells the grid of the gap. A row that is dropped leaves none.
                self.grid.end_row(row)?;
            }
            self.add_row(row_cells, details.is_hidden(row), options, &mut remarks)?;
            next_row = row.saturating_add(1);
        }
        self.grid.remarks = remarks.told(&self.grid, options)?;
        Ok(self.grid)
    }

    /// Repeats each merged cell's value over the cells that it covers. A merged range may span whole columns,
    /// so it is filled only within the rows and columns that the sheet uses anyway.
    fn fill_merged(&mut self, merged_ranges: &[Dimensions]) -> Result<()> {
        self.cells.sort_by_key(FilledCell::position);
        let original_count = self.cells.len();
        let last_column = self.cells.iter().map(|cell| cell.column).max().unwrap_or(0);
        let mut used_rows: Vec<u32> = self.cells.iter().map(|cell| cell.row).collect();
        used_rows.dedup();
        for range in merged_ranges {
            let originals = &mut self.cells[..original_count];
            let Ok(i) = originals.binary_search_by_key(&range.start, FilledCell::position) else { continue };
            let (bottom, right) = range.end;
            originals[i].is_shared = bottom > originals[i].row;
            let top_left = originals[i].clone();
            let from_top = &used_rows[used_rows.partition_point(|&row| row < top_left.row)..];
            for &row in from_top.iter().take_while(|&&row| row <= bottom) {
                for column in top_left.column..=right.min(last_column) {
                    self.cells.push(FilledCell { row, column, ..top_left.clone() });
                }
                self.check_size(self.cells.len())?;
            }
        }
        Ok(())
    }

    /// Adds one row to the grid, unless the settings drop it, and notes what is special about it.
    fn add_row(
        &mut self,
        cells: &[FilledCell],
        is_hidden: bool,
        options: &Options,
        remarks: &mut Remarks,
    ) -> Result<()> {
        let row = cells[0].row;
        if is_hidden {
            remarks.hidden_rows.push(row);
            if options.drop_hidden {
                return Ok(());
            }
        }
        let is_row_struck_out = is_struck_out(cells);
        if is_row_struck_out {
            remarks.struck_out_rows.push(row);
            if options.drop_struck_out {
                return Ok(());
            }
        }

        let line = row.saturating_add(1);
        let mut next_column = 0;
        for cell in cells {
            if cell.column as usize >= limits::COLUMNS {
                bail!("row {line}: {}", limits::too_many_columns());
            }
            if cell.is_struck_out && !is_row_struck_out {
                remarks.struck_out_cells.push(cell.position());
                if options.drop_struck_out {
                    continue;
                }
            }
            if cell.is_scaled {
                remarks.scaled_cells.push(cell.position());
            }
            for _ in next_column..cell.column {
                self.grid.push(0..0, CellKind::Empty);
            }
            self.grid.push(cell.span.start as usize..cell.span.end as usize, cell.kind);
            next_column = cell.column + 1;
        }
        self.grid.end_row(line)?;
        self.check_size(self.grid.cell_count())
    }

    /// Checks the size of the workbook so far, where this sheet has so many `cells`.
    fn check_size(&self, cells: usize) -> Result<()> {
        let bytes = self.earlier_sheets.bytes + self.grid.text.len();
        limits::check_workbook_size(bytes as u64, self.earlier_sheets.cells.saturating_add(cells))
    }
}

/// Whether a whole row is struck out. A cell that it shares with other rows need not be.
fn is_struck_out(row: &[FilledCell]) -> bool {
    row.iter().any(|cell| cell.is_struck_out) && row.iter().all(|cell| cell.is_struck_out || cell.is_shared)
}
