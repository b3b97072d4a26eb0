//! The sizes past which a file is refused, before it can exhaust the memory.

use pozzolan_sdk::{Error, Result};

const FILE_BYTES: u64 = 2_000_000_000;
pub const COLUMNS: usize = 5000;
pub const CELLS: usize = 200_000_000;
const PADDING: usize = 20_000_000;
/// Of a workbook, once it is unpacked.
pub const WORKBOOK_BYTES: u64 = 500_000_000;
pub const WORKBOOK_CELLS: usize = 20_000_000;

pub(crate) fn refusal(what: impl std::fmt::Display) -> Error {
    Error::new(format!("it is past the limit of {what}"))
}

pub(crate) fn file_size(bytes: u64) -> Result<()> {
    match bytes <= FILE_BYTES {
        true => Ok(()),
        false => Err(refusal(format!("{} GB for one file", FILE_BYTES / 1_000_000_000))
            .help("split it: a pattern stacks the pieces")),
    }
}

pub(crate) fn table_size(rows: usize, columns: usize) -> Result<()> {
    match (columns <= COLUMNS, rows.saturating_mul(columns) <= CELLS) {
        (false, _) => Err(refusal(format!("{COLUMNS} columns"))),
        (_, false) => Err(refusal(format!("{} million cells for one file", CELLS / 1_000_000))),
        _ => Ok(()),
    }
}

/// Rows that are shorter than the header are filled up, which must not make a huge table of a small file.
pub(crate) fn padding(cells: usize) -> Result<()> {
    match cells <= PADDING {
        true => Ok(()),
        false => Err(refusal(format!("{} million cells missing from short rows", PADDING / 1_000_000))),
    }
}

pub(crate) fn workbook_size(bytes: u64, cells: usize) -> Result<()> {
    let past = |what: String| Err(refusal(what).help("save the table that you need as CSV"));
    match (bytes <= WORKBOOK_BYTES, cells <= WORKBOOK_CELLS) {
        (false, _) => past(format!("{} MB for an unpacked workbook", WORKBOOK_BYTES / 1_000_000)),
        (_, false) => past(format!("{} million cells for a workbook", WORKBOOK_CELLS / 1_000_000)),
        _ => Ok(()),
    }
}
