//! Reads a file of any supported format: it recognises the format, and calls the reader for it.

use std::fs::File;
use std::io::Read;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use pozzolan_sdk::{ColumnKind, Host, Layout, Result, Table, bail, names};

use crate::binary::{matlab, tdms};
use crate::tabulate::tabulate;
use crate::{Account, Options, declared_units, limits, parquet_file, text, workbook};

/// A file larger than this is not read whole just to learn its columns. A larger value would let a check see
/// more of each file, and make it slower.
const GLANCE_BYTES: u64 = 256 << 10;

/// Reads the table in a file, and says how it was read.
pub fn read(path: &Path, options: &Options, host: Host) -> Result<(Table, Account)> {
    read_up_to(path, u64::MAX, options, host)
}

/// The columns that [`read`] will give, where they can be told quickly.
pub fn glance(path: &Path, options: &Options) -> Result<Option<Layout>> {
    let size = path.metadata()?.len();
    let format = Format::of(path)?;
    if let Format::Parquet = format
        && let Some(without_rows) = catch_damage(|| parquet_file::read_without_rows(path))?
    {
        return Ok(Some(declared_units::apply(without_rows, options, &mut Account::default())?.layout()));
    }
    match format {
        _ if size <= GLANCE_BYTES => {
            let (table, _) = read(path, options, Host::NONE)?;
            Ok(Some(table.layout()))
        }
        Format::Text if options.block.is_none() && options.range.is_none() => {
            match read_up_to(path, GLANCE_BYTES, options, Host::NONE) {
                Ok((table, account)) if !account.omits_large_table => Ok(Some(table.layout())),
                // The rest of the file may settle what is ambiguous in its start, or hold a longer table.
                _ => Ok(None),
            }
        }
        _ => Ok(None),
    }
}

enum Format {
    Parquet,
    /// An xlsx or ods workbook. Both are zip archives.
    ZippedWorkbook,
    Xls,
    Matlab,
    Text,
}

impl Format {
    /// Goes by the file's first bytes, since machines call their text files anything, even `.xls`. A file
    /// that is too large, or of a format that is known but cannot be read, is refused here.
    fn of(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        limits::check_file_size(file.metadata()?.len())?;
        let mut start = Vec::new();
        file.take(matlab::HEADER_BYTES as u64).read_to_end(&mut start)?;
        Ok(match start.first_chunk() {
            Some(b"PAR1") => Self::Parquet,
            Some(b"PK\x03\x04") => Self::ZippedWorkbook,
            Some(b"\xD0\xCF\x11\xE0") => Self::Xls,
            _ if matlab::recognises(&start) => Self::Matlab,
            _ if tdms::recognises(&start) => return Err(tdms::refusal()),
            _ => Self::Text,
        })
    }
}

/// Reads a file. Of a text file, it reads only the whole lines within the first `most_bytes`.
fn read_up_to(path: &Path, most_bytes: u64, options: &Options, host: Host) -> Result<(Table, Account)> {
    let mut account = Account::default();
    let table = match Format::of(path)? {
        Format::Parquet => {
            account.step("a Parquet file");
            catch_damage(|| parquet_file::read(path, &mut account))?
        }
        Format::Matlab => {
            account.step("a MATLAB file");
            catch_damage(|| matlab::read(path, options, &mut account))?
        }
        Format::ZippedWorkbook => {
            let sheets = catch_damage(|| workbook::read_zipped(path, options, &mut account))?;
            tabulate(sheets, options, &mut account, host)?
        }
        Format::Xls => {
            let sheets = catch_damage(|| workbook::read_xls(path, options, &mut account))?;
            tabulate(sheets, options, &mut account, host)?
        }
        Format::Text => text::read(path, most_bytes, options, &mut account, host)?,
    };
    let table = declared_units::apply(table, options, &mut account)?;
    describe_result(&table, &mut account);
    Ok((table, account))
}

/// Turns a panic into an error. The libraries behind the binary formats panic on some kinds of damage.
fn catch_damage<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    // All that a reader may have left half done is its account, which an error discards.
    match panic::catch_unwind(AssertUnwindSafe(read)) {
        Ok(result) => result,
        Err(_) => bail!("the file is damaged"),
    }
}

/// Ends the account with the columns that have no unit, and with the table's size.
fn describe_result(table: &Table, account: &mut Account) {
    let columns = table.layout().columns;
    let without_unit: Vec<&str> = columns
        .iter()
        .filter(|column| column.kind == ColumnKind::Number && column.unit.is_none())
        .map(|column| column.name.as_str())
        .collect();
    if !without_unit.is_empty() {
        account.step(format!("no unit for {}", names::list(without_unit)));
    }
    let rows = names::count(table.rows(), "row");
    account.step(format!("{rows} and {}", names::count(columns.len(), "column")));
}
