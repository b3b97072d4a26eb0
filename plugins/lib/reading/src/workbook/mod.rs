//! Reads the sheets of an xlsx, xls or ods workbook as grids.
//!
//! calamine parses all three formats. For xlsx it reports all that is needed, and for the other two
//! `unreported` adds the rest.

mod number_format;
mod sheet;
mod unreported;

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use calamine::{Data, Dimensions, Ods, Reader, SheetType, SheetVisible, Style, Xls, Xlsx};
use pozzolan_sdk::{Error, Result, at, names};
use zip::ZipArchive;

use self::number_format::NumberFormat;
use self::sheet::{SheetBuilder, WorkbookSize};
use crate::grid::Grid;
use crate::{Options, limits};

/// The file that holds the cells of an ods workbook. An xlsx workbook has none of this name.
const ODS_CONTENT: &str = "content.xml";

type WorkbookFile = BufReader<File>;

pub fn read_xls(path: &Path, options: &Options) -> Result<Vec<Grid>> {
    let mut workbook = Xls::new(open(path)?)
        .map_err(|error| unreadable(error).help("if it has a password, save it without"))?;
    let mut formats_by_sheet = unreported::xls_formats(open(path)?).map_err(unreadable)?;
    read_sheets(&mut workbook, options, |workbook, name, sheet| {
        let formats = take_for_sheet(&mut formats_by_sheet, workbook, name);
        sheet.add_range(&workbook.worksheet_range(name)?, &formats)?;
        Ok(workbook.merge_cells_by_sheet_name(name)?)
    })
}

/// Reads an xlsx or ods workbook.
pub fn read_zipped(path: &Path, options: &Options) -> Result<Vec<Grid>> {
    let mut archive = ZipArchive::new(open(path)?).map_err(unreadable)?;
    check_unpacked_size(&mut archive)?;
    if archive.index_for_name(ODS_CONTENT).is_none() {
        let mut workbook =
            Xlsx::new(open(path)?).map_err(|error| unreadable(error).help("save it as xlsx or CSV"))?;
        return read_sheets(&mut workbook, options, load_xlsx_sheet);
    }
    // This comes first, since it also refuses a workbook that calamine would expand too far.
    let mut details_by_sheet = unreported::ods_sheets(BufReader::new(archive.by_name(ODS_CONTENT)?))?;
    let mut workbook = Ods::new(open(path)?).map_err(unreadable)?;
    read_sheets(&mut workbook, options, |workbook, name, sheet| {
        let details = take_for_sheet(&mut details_by_sheet, workbook, name);
        sheet.add_range(&workbook.worksheet_range(name)?, &details.formats())?;
        Ok(details.merged_ranges)
    })
}

/// Goes cell by cell, since one stray value far away would make a dense range of billions.
fn load_xlsx_sheet(
    workbook: &mut Xlsx<WorkbookFile>,
    name: &str,
    sheet: &mut SheetBuilder,
) -> Result<Vec<Dimensions>> {
    let mut cells = workbook.worksheet_cells_reader(name)?;
    let format_of = |style: &Style| NumberFormat::from_code(&style.number_format.as_ref()?.format_code);
    let formats_by_style: Vec<Option<NumberFormat>> = cells.styles().iter().map(format_of).collect();
    while let Some((cell, style)) = cells.next_cell_with_style_id()? {
        let format = formats_by_style.get(style).copied().flatten();
        sheet.add_cell(cell.get_position(), &Data::from(cell.get_value().clone()), format)?;
    }
    drop(cells);
    Ok(workbook.merge_cells_by_sheet_name(name)?)
}

fn open(path: &Path) -> io::Result<WorkbookFile> {
    File::open(path).map(BufReader::new)
}

fn unreadable(cause: impl Display) -> Error {
    Error::new(format!("the workbook cannot be read: {cause}"))
}

/// Takes a sheet's entry out of a list that has one for each sheet of the workbook.
fn take_for_sheet<T: Default>(by_sheet: &mut [T], workbook: &impl Reader<WorkbookFile>, name: &str) -> T {
    let position = workbook.sheets_metadata().iter().position(|sheet| sheet.name == name);
    position.and_then(|i| by_sheet.get_mut(i)).map(std::mem::take).unwrap_or_default()
}

/// Refuses an archive that unpacks to too much. It is unpacked once for this, since the sizes that it
/// declares may be false.
fn check_unpacked_size(archive: &mut ZipArchive<WorkbookFile>) -> Result<()> {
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

/// Makes a grid of each wanted sheet. `load` adds the cells of the named sheet, and returns its merged
/// ranges.
fn read_sheets<Workbook: Reader<WorkbookFile>>(
    workbook: &mut Workbook,
    options: &Options,
    mut load: impl FnMut(&mut Workbook, &str, &mut SheetBuilder) -> Result<Vec<Dimensions>>,
) -> Result<Vec<Grid>> {
    let mut grids = Vec::new();
    let mut size_so_far = WorkbookSize::default();
    for name in wanted_sheets(workbook.sheets_metadata(), options)? {
        let mut sheet = SheetBuilder::new(size_so_far);
        let merged_ranges =
            load(workbook, &name, &mut sheet).map_err(|error| error.context(format!("sheet `{name}`")))?;
        if options.fill_merged.unwrap_or(true) {
            sheet.fill_merged(&merged_ranges)?;
        }
        let mut grid = sheet.finish()?;
        size_so_far.bytes += grid.text.len();
        size_so_far.cells += grid.cell_count();
        grid.sheet = Some(name);
        grids.push(grid);
    }
    Ok(grids)
}

/// The name of the sheet that the user has chosen, or else those of all that are visible. Charts do not
/// count.
fn wanted_sheets(sheets: &[calamine::Sheet], options: &Options) -> Result<Vec<String>> {
    let worksheets = sheets.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let Some(wanted) = &options.sheet else {
        let visible = worksheets.filter(|sheet| sheet.visible == SheetVisible::Visible);
        return Ok(visible.map(|sheet| sheet.name.clone()).collect());
    };
    let known: Vec<&str> = worksheets.map(|sheet| sheet.name.as_str()).collect();
    let by_name = names::position(wanted, known.iter().copied());
    let by_number = wanted.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
    match by_name.or(by_number).and_then(|i| known.get(i)) {
        Some(name) => Ok(vec![name.to_string()]),
        None => {
            let error = Error::new(format!("it has no sheet `{wanted}`"));
            Err(error.suggest(wanted, known).at(at!("sheet")))
        }
    }
}
