//! Reads a lab's files as they are really saved. `docs/reading.md` gives the rules.
//!
//! A file becomes a grid of cells. The tables in it are found from the kinds of those cells alone. One is chosen
//! and named, and only then are its columns read as numbers, dates or text.

mod account;
mod beside;
mod blocks;
mod body;
mod bulk;
mod columnar;
mod columns;
mod date;
mod declared;
mod draft;
mod grid;
mod header;
mod json;
pub mod limits;
mod look;
mod number;
mod ods;
mod options;
mod preamble;
mod separator;
mod split;
#[cfg(test)]
mod tests;
mod text;
mod transposed;
mod workbook;
mod xls;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use pozzolan_sdk::{ColumnKind, Error, Host, Layout, Result, Table, at, bail, names};

pub use self::account::Account;
use self::blocks::Block;
use self::grid::Grid;
pub use self::options::Options;
use self::text::Text;

/// A file larger than this is not read whole just to learn its columns.
const GLANCE: u64 = 256 << 10;

pub fn read(path: &Path, options: &Options, host: Host) -> Result<(Table, Account)> {
    read_up_to(path, u64::MAX, options, host)
}

/// The columns that [`read`] will give, where they can be told quickly.
pub fn glance(path: &Path, options: &Options) -> Result<Option<Layout>> {
    let (format, bytes) = Format::of(path)?;
    match format {
        Format::Parquet => {
            Ok(Some(declared::apply(columnar::read(path, 0)?, options, &mut Account::default())?.layout()))
        }
        _ if bytes <= GLANCE => Ok(Some(read(path, options, Host::NONE)?.0.layout())),
        // The rest of the file may settle what is ambiguous in its start, or hold a longer table.
        Format::Text if options.block.is_none() && options.range.is_none() => {
            let start = read_up_to(path, GLANCE, options, Host::NONE).ok();
            Ok(start.filter(|(_, account)| !account.is_partial).map(|(table, _)| table.layout()))
        }
        _ => Ok(None),
    }
}

#[derive(Clone, Copy)]
enum Format {
    Parquet,
    Zipped,
    Xls,
    Text,
}

impl Format {
    /// By the file's content, since machines call their text files anything, `.xls` too. Returns its size as well.
    fn of(path: &Path) -> Result<(Self, u64)> {
        let (file, mut start) = (File::open(path)?, Vec::new());
        let bytes = file.metadata()?.len();
        limits::file_size(bytes)?;
        file.take(4).read_to_end(&mut start)?;
        let format = match start.as_slice() {
            b"PAR1" => Self::Parquet,
            b"PK\x03\x04" => Self::Zipped,
            b"\xD0\xCF\x11\xE0" => Self::Xls,
            _ => Self::Text,
        };
        Ok((format, bytes))
    }
}

fn read_up_to(path: &Path, most_bytes: u64, options: &Options, host: Host) -> Result<(Table, Account)> {
    let mut account = Account::default();
    // The libraries behind the binary formats panic on some kinds of damage.
    let damaged = |_| Err(Error::new("the file is damaged"));
    let table = match Format::of(path)?.0 {
        Format::Parquet => {
            account.how("a Parquet file");
            std::panic::catch_unwind(|| columnar::read(path, usize::MAX))
                .unwrap_or_else(|_| Err(Error::new("the file is damaged")))?
        }
        Format::Text => match text::read(path, most_bytes, options, &mut account)? {
            Text::Json(text) => tabulate(vec![json::read(text)?], options, &mut account, host)?,
            Text::Delimited(text, separator) => {
                match bulk::read(&text, separator, options, &mut account, host) {
                    Some(table) => table?,
                    None => tabulate(vec![split::split(text, separator)?], options, &mut account, host)?,
                }
            }
        },
        format => {
            let sheets =
                std::panic::catch_unwind(|| workbook::read(path, matches!(format, Format::Xls), options));
            tabulate(sheets.unwrap_or_else(damaged)?, options, &mut account, host)?
        }
    };
    let table = declared::apply(table, options, &mut account)?;
    let bare = Vec::from_iter(
        table.layout().columns.into_iter().filter(|own| own.kind == ColumnKind::Number && own.unit.is_none()),
    );
    if !bare.is_empty() {
        account.how(format!("no unit for {}", names::list(bare.iter().map(|own| &own.name))));
    }
    account.how(format!(
        "{} and {}",
        names::count(table.rows(), "row"),
        names::count(table.columns().count(), "column")
    ));
    Ok((table, account))
}

/// Reads the chosen table among those in some sheets.
fn tabulate(mut grids: Vec<Grid>, options: &Options, account: &mut Account, host: Host) -> Result<Table> {
    for grid in &mut grids {
        if let Some(range) = options.cropping()? {
            *grid = std::mem::take(grid).cropped(&range)?;
        }
        grid.mark_missing(&options.missing);
        if options.transpose.unwrap_or_else(|| options.header.is_none() && transposed::seems_so(grid)) {
            *grid = transposed::turn(std::mem::take(grid))?;
        }
    }
    let found: Vec<(&Grid, Vec<Block>)> =
        grids.iter().map(|grid| Ok((grid, blocks::find(grid, options)?))).collect::<Result<_>>()?;
    let (grid, block, siblings) = choose(&found, options, account)?;
    limits::table_size(block.rows.len(), block.columns.len())?;
    limits::padding((block.rows.len() * block.columns.len()).saturating_sub(grid.cell_count()))?;
    account.describe(grid, block, None, options);
    let headings = header::headings(grid, block, account)?;
    let (table, decimal) = columns::read(grid, block, &headings, options, account, host)?;
    preamble::add(table, grid, block, siblings, decimal, options, account)
}

/// The longest table, unless the user has chosen one, with its sheet and all the tables there.
fn choose<'a>(
    found: &'a [(&Grid, Vec<Block>)],
    options: &Options,
    account: &mut Account,
) -> Result<(&'a Grid, &'a Block, &'a [Block])> {
    let longest = |blocks: &'a [Block]| blocks.iter().rev().max_by_key(|block| block.weight());
    let sheet =
        found.iter().rev().filter_map(|(grid, blocks)| Some((*grid, longest(blocks)?, blocks.as_slice())));
    let Some((grid, mut block, blocks)) = sheet.max_by_key(|(_, block, _)| block.weight()) else {
        bail!("there is no table in it: it is empty");
    };
    if let Some(number) = options.block {
        let missing =
            Error::new(format!("there is no block {number}: it has {}", names::count(blocks.len(), "block")));
        block = blocks.get(number.wrapping_sub(1)).ok_or(missing.at(at!("block")))?;
    }
    for (sheet, others) in found.iter().filter(|_| options.block.is_none()) {
        for (i, other) in
            others.iter().enumerate().filter(|(_, other)| !std::ptr::eq(*other, block) && !other.is_preamble)
        {
            let setting = match (&sheet.sheet, std::ptr::eq(*sheet, grid)) {
                (Some(name), false) => format!("sheet: {name}"),
                _ => format!("block: {}", i + 1),
            };
            let text = format!(
                "another table, of {}, is left out: `{setting}` reads it",
                names::count(other.rows.len(), "row")
            );
            if 10 * other.rows.len() > block.rows.len() {
                account.warn(text)
            } else {
                account.note(text)
            }
            account.is_partial |= 10 * other.rows.len() > block.rows.len();
        }
    }
    Ok((grid, block, blocks))
}
