//! Reads the sheets of an xlsx, xls or ods workbook as grids.
//!
//! Every value comes from calamine. It does not report hidden rows or unsaved formulas, nor the styles of xls
//! and ods, so `xlsx`, `xls` and `ods` each read those `details` from the file. `sheet` lays the cells out,
//! and `remarks` says what the user must know of them.
//!
//! Other crates report more, but each is a second large parser with older copies of our dependencies: rxls
//! 0.1 for xls and ods, and spreadsheet-ods 1.0 for ods.

mod details;
mod file;
mod formulas;
mod number_format;
mod ods;
mod remarks;
mod sheet;
mod time;
mod xls;
mod xlsx;
mod xml;

use std::io::{self, Read};
use std::path::Path;

use calamine::{Sheet, SheetType, SheetVisible};
use pozzolan_sdk::{Error, Result, at, bail, names};
use zip::ZipArchive;

use self::file::{Archive, Workbook, open, unreadable};
use self::ods::OdsWorkbook;
use self::sheet::{SheetBuilder, WorkbookSize};
use self::xls::XlsWorkbook;
use self::xlsx::XlsxWorkbook;
use crate::grid::Grid;
use crate::{Account, Options, limits};

pub fn read_xls(path: &Path, options: &Options, account: &mut Account) -> Result<Vec<Grid>> {
    read_sheets(&mut XlsWorkbook::open(path)?, options, account)
}

/// Reads an xlsx or ods workbook.
pub fn read_zipped(path: &Path, options: &Options, account: &mut Account) -> Result<Vec<Grid>> {
    let mut archive = ZipArchive::new(open(path)?).map_err(unreadable)?;
    check_unpacked_size(&mut archive)?;
    if archive.index_for_name(ods::CONTENT).is_some() {
        read_sheets(&mut OdsWorkbook::open(path, archive)?, options, account)
    } else {
        read_sheets(&mut XlsxWorkbook::open(path, archive)?, options, account)
    }
}

/// Refuses an archive that unpacks to too much. It is unpacked once for this, since the sizes that it
/// declares may be false.
fn check_unpacked_size(archive: &mut Archive) -> Result<()> {
    let declared_bytes = archive.decompressed_size().unwrap_or(0);
    limits::check_workbook_size(u64::try_from(declared_bytes).unwrap_or(u64::MAX), 0)?;
    let mut unpacked_bytes = 0;
    for i in 0..archive.len() {
        let entry = archive.by_index(i).map_err(unreadable)?;
        let mut until_past_limit = entry.take(limits::WORKBOOK_BYTES + 1 - unpacked_bytes);
        unpacked_bytes += io::copy(&mut until_past_limit, &mut io::sink()).map_err(unreadable)?;
        limits::check_workbook_size(unpacked_bytes, 0)?;
    }
    Ok(())
}

/// Makes a grid of the sheet that the user has chosen, or else of each that is visible. Charts do not count.
fn read_sheets(workbook: &mut dyn Workbook, options: &Options, account: &mut Account) -> Result<Vec<Grid>> {
    let mut worksheets = workbook.sheets().to_vec();
    worksheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    let (wanted, hidden) = match &options.sheet {
        Some(choice) => (vec![chosen_sheet(&worksheets, choice)?.clone()], Vec::new()),
        None => worksheets.into_iter().partition(|sheet| sheet.visible == SheetVisible::Visible),
    };
    report_hidden_sheets(workbook, &hidden, account);

    let mut grids = Vec::new();
    let mut size_so_far = WorkbookSize::default();
    for sheet in wanted {
        let mut grid = read_sheet(workbook, &sheet.name, options, &mut size_so_far)?;
        // A sheet that has lost all its values is passed over for its lack of them, so this is told at once.
        if first_row_with_values(&grid).is_none() {
            account.include(&std::mem::take(&mut grid.remarks));
        }
        grids.push(grid);
    }
    if grids.iter().all(|grid| grid.row_count() == 0)
        && let Some(reason) = account.notices.last()
    {
        bail!("there is no table in it: {}", reason.text);
    }
    Ok(grids)
}

/// The sheet that has this name, or else this number from 1.
fn chosen_sheet<'a>(worksheets: &'a [Sheet], choice: &str) -> Result<&'a Sheet> {
    let known = worksheets.iter().map(|sheet| sheet.name.as_str());
    let by_name = names::position(choice, known.clone());
    let by_number = choice.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
    by_name.or(by_number).and_then(|i| worksheets.get(i)).ok_or_else(|| {
        Error::new(format!("it has no sheet `{choice}`")).suggest(choice, known).at(at!("sheet"))
    })
}

fn read_sheet(
    workbook: &mut dyn Workbook,
    name: &str,
    options: &Options,
    size_so_far: &mut WorkbookSize,
) -> Result<Grid> {
    let mut builder = SheetBuilder::new(name, *size_so_far);
    let details =
        workbook.load(name, &mut builder).map_err(|error| error.context(format!("sheet `{name}`")))?;
    let grid = builder.finish(&details, options)?;
    size_so_far.bytes += grid.text.len();
    size_so_far.cells += grid.cell_count();
    Ok(grid)
}

/// Names each hidden sheet that has anything in it. They are read only to count their rows, so one that is
/// damaged or too large does not stop the others from being read.
fn report_hidden_sheets(workbook: &mut dyn Workbook, hidden: &[Sheet], account: &mut Account) {
    let mut size_so_far = WorkbookSize::default();
    for Sheet { name, .. } in hidden {
        let size = match read_sheet(workbook, name, &Options::default(), &mut size_so_far) {
            Ok(grid) if grid.row_count() == 0 => continue,
            Ok(grid) => {
                let heading_rows = first_row_with_values(&grid).unwrap_or(0);
                format!(", of {},", names::count(grid.row_count() - heading_rows, "row"))
            }
            Err(_) => String::new(),
        };
        let setting = format!("sheet: {}", names::in_yaml(name));
        account.note(format!("the hidden sheet `{name}`{size} is left out: `{setting}` reads it"));
    }
}

fn first_row_with_values(grid: &Grid) -> Option<usize> {
    (0..grid.row_count()).find(|&row| grid.has_values(row))
}
