//! Gathers the cells of one sheet of a workbook, fills its merged ranges, and lays them out as a grid.

use std::ops::Range;

use calamine::{Data, Dimensions, ExcelDateTime};
use pozzolan_sdk::{Result, bail};

use super::number_format::{self, CellFormats, NumberFormat};
use crate::cell::{CellKind, trim};
use crate::grid::Grid;
use crate::limits;

const SECONDS_PER_DAY: f64 = 86_400.0;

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
}

impl FilledCell {
    fn position(&self) -> (u32, u32) {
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
    pub fn new(earlier_sheets: WorkbookSize) -> Self {
        Self { grid: Grid::default(), cells: Vec::new(), earlier_sheets }
    }

    pub fn add_range(&mut self, range: &calamine::Range<Data>, formats: &CellFormats) -> Result<()> {
        let (top, left) = range.start().unwrap_or_default();
        for (row, column, value) in range.used_cells() {
            let position = (top + row as u32, left + column as u32);
            self.add_cell(position, value, formats.get(&position).copied())?;
        }
        Ok(())
    }

    pub fn add_cell(
        &mut self,
        (row, column): (u32, u32),
        value: &Data,
        format: Option<NumberFormat>,
    ) -> Result<()> {
        let (text, kind) = match value {
            Data::Empty => return Ok(()),
            Data::Int(number) => number_format::spell(*number as f64, format),
            Data::Float(number) => number_format::spell(*number, format),
            Data::DateTime(time) => (spell_time(time), CellKind::Value),
            other => {
                let text = other.to_string();
                let kind = CellKind::of(trim(&text));
                (text, kind)
            }
        };
        if kind.is_filled() {
            let span = self.grid.store(&text);
            self.cells.push(FilledCell { row, column, span: span.start as u32..span.end as u32, kind });
        }
        self.check_size(self.cells.len())
    }

    /// Repeats each merged cell's value over the cells that it covers. A merged range may span whole columns,
    /// so it is filled only within the rows and columns that the sheet uses anyway.
    pub fn fill_merged(&mut self, merged_ranges: &[Dimensions]) -> Result<()> {
        self.cells.sort_by_key(FilledCell::position);
        let original_count = self.cells.len();
        let last_column = self.cells.iter().map(|cell| cell.column).max().unwrap_or(0);
        let mut used_rows: Vec<u32> = self.cells.iter().map(|cell| cell.row).collect();
        used_rows.dedup();
        for range in merged_ranges {
            let originals = &self.cells[..original_count];
            let Ok(i) = originals.binary_search_by_key(&range.start, FilledCell::position) else { continue };
            let top_left = originals[i].clone();
            let (bottom, right) = range.end;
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

    pub fn finish(mut self) -> Result<Grid> {
        let mut cells = std::mem::take(&mut self.cells);
        // The sort is stable, so a value that a cell has itself wins over one from a merged range.
        cells.sort_by_key(FilledCell::position);
        cells.dedup_by_key(|cell| cell.position());
        let mut next_row = 0;
        for row_cells in cells.chunk_by(|left, right| left.row == right.row) {
            let row = row_cells[0].row;
            if row > next_row {
                // An empty row tells the grid of the gap.
                self.grid.end_row(row)?;
            }
            self.push_row(row_cells)?;
            next_row = row.saturating_add(1);
        }
        Ok(self.grid)
    }

    /// Adds the cells of one row to the grid, with empty ones between them.
    fn push_row(&mut self, cells: &[FilledCell]) -> Result<()> {
        let line = cells[0].row.saturating_add(1);
        let mut next_column = 0;
        for cell in cells {
            if cell.column as usize >= limits::COLUMNS {
                bail!("row {line}: {}", limits::too_many_columns());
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

/// Spells a date as ISO 8601 has it, and a duration or a bare time of day as `hh:mm:ss`.
fn spell_time(time: &ExcelDateTime) -> String {
    let days = time.as_f64();
    if time.is_duration() || days < 1.0 {
        let seconds = (days * SECONDS_PER_DAY).round() as i64;
        return format!("{:02}:{:02}:{:02}", seconds / 3600, (seconds / 60 % 60).abs(), (seconds % 60).abs());
    }
    match time.to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, 0) => format!("{year:04}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, millisecond) => {
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{millisecond:03}")
        }
    }
}
