//! Reads the few facts about an xls or ods workbook that calamine does not report. Every value still comes
//! from calamine, and each half of this file can go once calamine reports its facts.
//!
//! - calamine 0.41 gives number formats only for xlsx. Without them, `2%` would be read as 0.02, and the
//!   specimen `007` as 7.
//! - For ods it gives no merged cells, and it expands repeated cells far past our limits before it stops.
//!
//! Other crates report more, but each is a second large parser with older copies of our dependencies: rxls
//! 0.1 for both formats, and spreadsheet-ods 1.0 for ods.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{BufRead, Read, Seek};

use calamine::Dimensions;
use pozzolan_sdk::{Result, spelling};
use quick_xml::events::{BytesStart, Event};

use super::number_format::{CellFormats, FEWEST_PADDED_DIGITS, MOST_PADDED_DIGITS, NumberFormat};
use crate::limits;

// An xls file is a stream of records. These are their types, under the names that Microsoft's MS-XLS gives
// them.
const BOF: u16 = 0x0809;
const EOF: u16 = 0x000A;
const BOUND_SHEET: u16 = 0x0085;
const FORMAT: u16 = 0x041E;
const XF: u16 = 0x00E0;
const NUMBER: u16 = 0x0203;
const RK: u16 = 0x027E;
const MUL_RK: u16 = 0x00BD;
const FORMULA: u16 = 0x0006;
/// The numbers of the formats `0%` and `0.00%`, which a file need not define.
const BUILT_IN_PERCENTAGES: [u16; 2] = [9, 10];

/// The number formats in each sheet of an xls workbook, in the workbook's order.
pub fn xls_formats(file: impl Read + Seek) -> Result<Vec<CellFormats>> {
    let mut container = cfb::CompoundFile::open(file)?;
    let name = if container.is_stream("Workbook") { "Workbook" } else { "Book" };
    let mut stream = Vec::new();
    container.open_stream(name)?.read_to_end(&mut stream)?;

    // A cell names a style, and a style names a format.
    let mut formats = HashMap::from(BUILT_IN_PERCENTAGES.map(|id| (id, Some(NumberFormat::Percent))));
    let mut format_ids = Vec::new();
    let mut sheet_starts = Vec::new();
    for (kind, record) in xls_records(&stream) {
        match kind {
            FORMAT => {
                formats.insert(u16_at(record, 0), NumberFormat::from_code(&xls_format_code(record)));
            }
            XF => format_ids.push(u16_at(record, 2)),
            BOUND_SHEET => {
                sheet_starts.push(usize::from(u16_at(record, 0)) | usize::from(u16_at(record, 2)) << 16);
            }
            _ => {}
        }
    }
    let styles: Vec<_> = format_ids.iter().map(|id| formats.get(id).copied().flatten()).collect();

    // Each sheet ends where the next starts, so that those of a damaged file are not walked over and over.
    let mut sorted_starts = sheet_starts.clone();
    sorted_starts.sort_unstable();
    let mut sheets = Vec::new();
    for start in sheet_starts {
        let next = sorted_starts.partition_point(|&other| other < start) + 1;
        let end = sorted_starts.get(next).copied().unwrap_or(stream.len());
        sheets.push(xls_sheet_formats(stream.get(start..end).unwrap_or_default(), &styles));
    }
    Ok(sheets)
}

fn xls_sheet_formats(sheet: &[u8], styles: &[Option<NumberFormat>]) -> CellFormats {
    let mut formats = CellFormats::new();
    for (kind, record) in xls_records(sheet) {
        // Each of these starts with a row and a column. MUL_RK then has six bytes for each of several cells.
        let cell_count = match kind {
            NUMBER | RK | FORMULA => 1,
            MUL_RK => record.len().saturating_sub(6) / 6,
            _ => continue,
        };
        let row = u32::from(u16_at(record, 0));
        let first_column = u32::from(u16_at(record, 2));
        for i in 0..cell_count {
            if let Some(Some(format)) = styles.get(usize::from(u16_at(record, 4 + 6 * i))) {
                formats.insert((row, first_column + i as u32), *format);
            }
        }
    }
    formats
}

/// The type and content of each record, from the BOF that `stream` starts with to its EOF.
fn xls_records(mut stream: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    let mut depth = 0;
    std::iter::from_fn(move || {
        loop {
            let kind = u16_at(stream, 0);
            let (record, rest) = stream.get(4..)?.split_at_checked(u16_at(stream, 2).into())?;
            stream = rest;
            depth += i32::from(kind == BOF) - i32::from(kind == EOF);
            match depth {
                ..=0 => return None,
                1 => return Some((kind, record)),
                // These records belong to a chart within the sheet.
                _ => {}
            }
        }
    })
}

/// The code in a FORMAT record. In every version of Excel, the third byte counts its characters, and they end
/// the record, with one byte or two for each. Only those in ASCII matter here, so a second byte is passed
/// over.
fn xls_format_code(record: &[u8]) -> String {
    let length = usize::from(record.get(2).copied().unwrap_or(0));
    let width = if record.len() >= 5 + 2 * length { 2 } else { 1 };
    let start = record.len().saturating_sub(width * length);
    record[start..].iter().step_by(width).map(|&byte| char::from(byte)).collect()
}

/// The little-endian number at an offset, or 0 past the end of a damaged record.
fn u16_at(bytes: &[u8], offset: usize) -> u16 {
    bytes.get(offset..offset + 2).map_or(0, |pair| u16::from_le_bytes([pair[0], pair[1]]))
}

// calamine cuts the repeats in an ods file down to about these, so no more can take up memory.
const MOST_REPEATED_ROWS: u32 = 1 << 20;
const MOST_REPEATED_COLUMNS: u32 = 1 << 14;
const MOST_REPEATED_SPACES: u32 = 1 << 15;

/// The merged cells and the number formats of one sheet of an ods workbook.
#[derive(Default)]
pub struct OdsSheet {
    pub merged_ranges: Vec<Dimensions>,
    /// A cell that is repeated stands for a range, which is expanded only once the limits have been checked.
    formatted_ranges: Vec<(Dimensions, NumberFormat)>,
    /// The rows and the columns up to the last that has a value.
    height: usize,
    width: usize,
}

impl OdsSheet {
    pub fn formats(&self) -> CellFormats {
        let mut formats = CellFormats::new();
        for &(Dimensions { start: (top, left), end: (bottom, right) }, format) in &self.formatted_ranges {
            for row in top..=bottom {
                formats.extend((left..=right).map(|column| ((row, column), format)));
            }
        }
        formats
    }
}

/// Reads each sheet in an ods workbook's `content.xml`. Fails if its repeats expand past the limits.
pub fn ods_sheets(content: impl BufRead) -> Result<Vec<OdsSheet>> {
    let mut reader = quick_xml::Reader::from_reader(content);
    let mut buffer = Vec::new();
    let mut scan = OdsScan::default();
    loop {
        match reader.read_event_into(&mut buffer)? {
            Event::Eof => return Ok(scan.sheets),
            Event::Text(text) => scan.add_text(&text),
            Event::Start(element) | Event::Empty(element) => match element.local_name().as_ref() {
                "table" => scan.start_sheet(),
                "table-row" => scan.start_row(&element),
                "table-cell" | "covered-table-cell" => scan.start_cell(&element),
                // This element stands for a run of spaces.
                "s" => scan.count_bytes(count_attribute(&element, "c").min(MOST_REPEATED_SPACES).into()),
                _ => {}
            },
            _ => {}
        }
        limits::check_workbook_size(scan.text_bytes, scan.cell_count())?;
        buffer.clear();
    }
}

/// Keeps track of the position in an ods file, where one element may stand for many rows or cells.
#[derive(Default)]
struct OdsScan {
    sheets: Vec<OdsSheet>,
    next_row: u32,
    next_column: u32,
    row_repeats: u32,
    /// How often the present cell is repeated, or 0 if it has no value.
    column_repeats: u32,
    /// The range that the present cell stands for, until the text that it shows has been seen.
    awaiting_text: Option<Dimensions>,
    cells_in_earlier_sheets: usize,
    text_bytes: u64,
}

impl OdsScan {
    fn cell_count(&self) -> usize {
        let in_this_sheet = self.sheets.last().map_or(0, |sheet| sheet.height.saturating_mul(sheet.width));
        self.cells_in_earlier_sheets.saturating_add(in_this_sheet)
    }

    fn start_sheet(&mut self) {
        self.cells_in_earlier_sheets = self.cell_count();
        self.sheets.push(OdsSheet::default());
        self.next_row = 0;
        self.next_column = 0;
    }

    fn start_row(&mut self, row: &BytesStart) {
        self.row_repeats = count_attribute(row, "number-rows-repeated");
        self.column_repeats = 0;
        self.next_row = self.next_row.saturating_add(self.row_repeats);
        self.next_column = 0;
    }

    fn start_cell(&mut self, cell: &BytesStart) {
        let Some(sheet) = self.sheets.last_mut() else { return };
        let top = self.next_row.saturating_sub(self.row_repeats);
        let left = self.next_column;
        let bottom = top.saturating_add(count_attribute(cell, "number-rows-spanned") - 1);
        let right = left.saturating_add(count_attribute(cell, "number-columns-spanned") - 1);
        if bottom > top || right > left {
            sheet.merged_ranges.push(Dimensions::new((top, left), (bottom, right)));
        }

        self.column_repeats = count_attribute(cell, "number-columns-repeated");
        self.next_column = left.saturating_add(self.column_repeats);
        if !cell.attributes_raw().contains("value") && !cell.attributes_raw().contains("formula") {
            self.column_repeats = 0;
            self.awaiting_text = None;
            return;
        }
        sheet.height = self.next_row as usize;
        sheet.width = sheet.width.max(self.next_column as usize);
        let range = Dimensions::new((top, left), (self.next_row.saturating_sub(1), self.next_column - 1));
        self.awaiting_text = Some(range);
        if attribute(cell, "value-type").is_some_and(|value_type| value_type == "percentage") {
            sheet.formatted_ranges.push((range, NumberFormat::Percent));
        }
    }

    /// A cell holds the text that it shows, so leading zeros can be seen there without reading its style.
    fn add_text(&mut self, text: &str) {
        self.count_bytes(text.len() as u64);
        if !text.trim().is_empty()
            && let Some(range) = self.awaiting_text.take()
            && text.len() >= FEWEST_PADDED_DIGITS
            && spelling::is_padded_number(text)
            && let Some(sheet) = self.sheets.last_mut()
        {
            sheet.formatted_ranges.push((range, NumberFormat::Padded(text.len().min(MOST_PADDED_DIGITS))));
        }
    }

    /// Counts bytes of text once for each time that the present cell is repeated.
    fn count_bytes(&mut self, bytes: u64) {
        let rows = u64::from(self.row_repeats.min(MOST_REPEATED_ROWS));
        let columns = u64::from(self.column_repeats.min(MOST_REPEATED_COLUMNS));
        self.text_bytes = self.text_bytes.saturating_add(bytes.saturating_mul(rows * columns));
    }
}

/// An attribute by its name without the namespace.
fn attribute<'a>(element: &'a BytesStart, name: &str) -> Option<Cow<'a, str>> {
    let mut attributes = element.attributes().flatten();
    Some(attributes.find(|attribute| attribute.key.local_name().as_ref() == name)?.value)
}

/// An attribute that counts rows, columns or spaces. It is at least 1.
fn count_attribute(element: &BytesStart, name: &str) -> u32 {
    attribute(element, name).and_then(|value| value.parse().ok()).unwrap_or(1).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_format_code_is_found_in_the_record_of_any_version() {
        let excel_5 = b"\xa4\0\x040.0%";
        let narrow = b"\xa4\0\x04\0\x000.0%";
        let wide = b"\xa4\0\x04\0\x010\0.\x000\0%\0";
        for record in [&excel_5[..], narrow, wide] {
            assert_eq!(xls_format_code(record), "0.0%");
        }
    }
}
