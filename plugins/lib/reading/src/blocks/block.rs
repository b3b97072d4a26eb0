//! Describes one table within a grid: which rows are its names, its units and its data, and which are passed
//! over.

use std::ops::Range;

use pozzolan_sdk::Error;

use crate::cell::CellKind;
use crate::grid::Grid;
use crate::{Account, Options};

/// One table in a grid. All its rows and columns are positions in that grid.
#[derive(Clone, Default)]
pub struct Block {
    /// Its number for the setting `block`.
    pub number: usize,
    pub columns: Range<usize>,
    /// The rows above the names that may name groups of columns, from the top.
    pub group_rows: Vec<usize>,
    pub names_row: Option<usize>,
    pub units_row: Option<usize>,
    /// The rows of data. There may be millions, so each takes only 32 bits.
    pub rows: Vec<u32>,
    /// The rows among and after those that are no data.
    pub skipped: Vec<SkippedRows>,
    /// What the user must be warned of if this table is the one that is read.
    pub warnings: Vec<String>,
    /// What keeps this table from being read. It is no error while another table is chosen.
    pub error: Option<Error>,
    /// Whether it is rather a list of names and values that stands above a table.
    pub is_preamble: bool,
    /// Whether none of its columns holds numbers.
    pub lacks_numbers: bool,
    /// The places at which its names stand again, from the top.
    pub repeats: Vec<Repeat>,
    /// The name of the column that counts its records, if it has several.
    pub record_column: Option<&'static str>,
}

/// The names of a table once more, with further rows below them.
#[derive(Clone, Copy)]
pub struct Repeat {
    pub names_row: usize,
    /// Whether those rows are another record, such as the next specimen's.
    pub starts_record: bool,
}

#[derive(Clone)]
pub struct SkippedRows {
    reason: &'static str,
    rows: Vec<usize>,
}

impl Block {
    /// A table whose rows a format's rules have settled.
    pub fn by_rule(grid: &Grid, names_row: usize, units_row: Option<usize>, rows: Range<usize>) -> Self {
        let mut block = Self {
            columns: 0..grid.extent(names_row),
            names_row: Some(names_row),
            units_row,
            rows: (rows.start as u32..rows.end as u32).collect(),
            ..Self::default()
        };
        check_row_lengths(grid, &mut block);
        block
    }

    /// Its first row, of any kind.
    pub fn top(&self) -> usize {
        let first_of_data = self.rows.first().map(|&row| row as usize);
        self.header_rows().next().or(first_of_data).unwrap_or(0)
    }

    /// The rows that name its columns, from the top.
    pub fn header_rows(&self) -> impl Iterator<Item = usize> {
        self.group_rows.iter().copied().chain(self.names_row)
    }

    pub fn data_rows(&self) -> impl Iterator<Item = usize> {
        self.rows.iter().map(|&row| row as usize)
    }

    /// The block for which this is greatest is read by default: the longest that has numbers and is no
    /// preamble.
    pub fn priority(&self) -> (bool, bool, usize) {
        (!self.is_preamble, !self.lacks_numbers, self.rows.len())
    }

    /// How many of its rows of data stand above a row of the grid.
    pub fn rows_above(&self, row: usize) -> usize {
        self.rows.partition_point(|&data| (data as usize) < row)
    }

    /// The rows of the grid that are passed over among and round its data.
    pub fn skipped_rows(&self) -> impl Iterator<Item = usize> {
        self.skipped.iter().flat_map(|skipped| skipped.rows.iter().copied())
    }

    /// Takes a lower row for the names. The one that had them then names groups of columns.
    pub fn move_names_down_to(&mut self, row: usize) {
        if let Some(upper) = self.names_row.replace(row) {
            self.group_rows.push(upper);
        }
    }

    /// Records why some rows, if there are any, are not among the data.
    pub fn note_skipped(&mut self, reason: &'static str, rows: &[u32]) {
        if !rows.is_empty() {
            self.skipped.push(SkippedRows { reason, rows: rows.iter().map(|&row| row as usize).collect() });
        }
    }

    /// Tells the user where the table lies, and which rows were passed over.
    pub fn describe(&self, grid: &Grid, options: &Options, account: &mut Account) {
        if let Some(sheet) = &grid.sheet {
            account.step(format!("the sheet `{sheet}` of a workbook"));
        }
        if grid.is_transposed() {
            account.note(
                "the table is transposed: each row of the file is a column (`transpose: false` keeps it)",
            );
        }
        self.describe_header(grid, account);
        if let (Some(&first), Some(&last)) = (self.rows.first(), self.rows.last()) {
            let end = grid.row_called(last as usize);
            account.step(format!("data from {} to {end}", grid.row_called(first as usize)));
        }
        let above: Vec<usize> = (0..self.top()).collect();
        if !above.is_empty() && options.preamble.is_none() {
            account.note(format!("passed over {}, above the table", grid.rows_called(&above)));
        }
        for SkippedRows { reason, rows } in &self.skipped {
            account.note(format!("passed over {}: {reason}", grid.rows_called(rows)));
        }
        self.describe_records(account);
        for warning in &self.warnings {
            account.warn(warning);
        }
    }

    fn describe_records(&self, account: &mut Account) {
        let records = 1 + self.repeats.iter().filter(|repeat| repeat.starts_record).count();
        if let Some(column) = self.record_column {
            account.note(format!(
                "it has {records} records under the same names, which the column `{column}` counts"
            ));
        } else if !self.repeats.is_empty() {
            account.step(format!("one record in {} blocks", 1 + self.repeats.len()));
        }
    }

    fn describe_header(&self, grid: &Grid, account: &mut Account) {
        if let (Some(row), Some(_)) = (self.names_row, grid.separator) {
            account.longest_name =
                grid.filled(row).map(|(_, name)| name).max_by_key(|name| name.len()).map(String::from);
        }
        match self.names_row {
            Some(row) => account.step(format!("names in {}", grid.row_called(row))),
            None => account
                .warn("there is no header, so the columns are numbered (`header: 1` takes the first line)"),
        }
        if !self.group_rows.is_empty() {
            account.step(format!("names of groups of columns in {}", grid.rows_called(&self.group_rows)));
        }
        if let Some(row) = self.units_row {
            account.step(format!("units in {}", grid.row_called(row)));
        }
    }
}

/// In a text file, a row with more cells than the header is an error. One with fewer is filled up, with a
/// warning.
pub fn check_row_lengths(grid: &Grid, block: &mut Block) {
    let (Some(names_row), Some(_)) = (block.names_row, grid.separator) else { return };
    let header_length = grid.kinds(names_row).len();

    // Cells further right, beyond an empty column, are a note or another table.
    let overflow = header_length..block.columns.end.max(header_length + 1);
    let overflows = |&row: &usize| overflow.clone().any(|column| grid.kind(row, column) != CellKind::Empty);
    let long_row = block.data_rows().find(overflows);
    if let Some(row) = long_row {
        let error = Error::new(format!(
            "{} has {} cells, but the header in {} has {header_length}",
            grid.row_called(row),
            grid.extent(row),
            grid.row_called(names_row)
        ));
        block.error = Some(error.help(
            "look for a separator or a decimal comma in a cell without quotes, or set `header` or `range`",
        ));
    }

    let due_length = grid.extent(names_row).min(block.columns.end);
    let short_rows: Vec<usize> =
        block.data_rows().filter(|&row| grid.kinds(row).len() < due_length).collect();
    if !short_rows.is_empty() {
        let lines = grid.rows_called(&short_rows);
        block.warnings.push(format!("too few cells in {lines}: the last columns are left empty"));
    }
    block.columns.end = block.columns.end.min(header_length.max(block.columns.start));
}
