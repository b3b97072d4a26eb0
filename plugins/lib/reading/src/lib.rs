//! Reads a lab's files as they are really saved. `docs/reading.md` gives the rules.
//!
//! A file goes through these steps:
//!
//! 1. `text` or `workbook` turns it into a `grid` of cells, and notes what each cell looks like.
//! 2. `blocks` finds the tables in the grid from those looks alone, and `tabulate` chooses one.
//! 3. `headings` gives its columns their names and units.
//! 4. `columns` reads each column as numbers, dates, flags or text.
//! 5. `preamble` and `declared_units` apply the settings that add columns and fix units.
//!
//! `bulk` is a quicker way through steps 1 to 4 for a long and clean text file. A Parquet file has names and
//! types already, and needs only its units fixed. So does a MATLAB file, which `binary` reads.

mod account;
mod binary;
mod blocks;
mod bulk;
mod cell;
mod cell_range;
mod columns;
mod date;
mod declared_units;
mod file;
mod formats;
mod grid;
mod headings;
pub mod limits;
mod number;
mod options;
mod parquet_file;
mod preamble;
mod tabulate;
#[cfg(test)]
mod tests;
mod text;
mod transposed;
mod units_row;
mod workbook;

pub use self::account::{Account, OtherTable, Remedy};
pub use self::file::{glance, read};
pub use self::options::Options;
