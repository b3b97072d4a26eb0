//! Reads an xls workbook. calamine gives the values, and the styles, the hidden rows and the unsaved formulas
//! are taken from the file's records here.

use std::collections::HashMap;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use calamine::{Reader, Sheet, Xls};
use pozzolan_sdk::Result;

use super::details::{CellStyle, Position, SheetDetails};
use super::file::{Workbook, WorkbookFile, open, unreadable};
use super::formulas::{Formulas, SavedResult};
use super::number_format::NumberFormat;
use super::sheet::SheetBuilder;

// An xls file is a stream of records. These are their types, under the names that Microsoft's MS-XLS gives
// them.
const BOF: u16 = 0x0809;
const EOF: u16 = 0x000A;
const BOUND_SHEET: u16 = 0x0085;
const RECALC_ID: u16 = 0x01C1;
const FONT: u16 = 0x0031;
const FORMAT: u16 = 0x041E;
const XF: u16 = 0x00E0;
const ROW: u16 = 0x0208;
const NUMBER: u16 = 0x0203;
const RK: u16 = 0x027E;
const MUL_RK: u16 = 0x00BD;
const FORMULA: u16 = 0x0006;
const LABEL: u16 = 0x0204;
const LABEL_SST: u16 = 0x00FD;
const BOOL_ERR: u16 = 0x0205;

/// The flag `fStrikeOut` of a FONT record.
const STRUCK_OUT: u16 = 0x0008;
/// The flag `fDyZero` of a ROW record.
const HIDDEN: u16 = 0x0020;
/// No font has this number, so those after it are one ahead of their places in the file.
const SKIPPED_FONT: usize = 4;
/// The numbers of the formats `0%` and `0.00%`, which a file need not define.
const BUILT_IN_PERCENTAGES: [u16; 2] = [9, 10];
/// The same for the formats that show a time without a date, such as `h:mm`.
const BUILT_IN_TIMES: [u16; 7] = [18, 19, 20, 21, 45, 46, 47];

pub struct XlsWorkbook {
    values: Xls<WorkbookFile>,
    stream: Vec<u8>,
    /// Where each sheet's records are in the stream, in the workbook's order.
    sheet_spans: Vec<Range<usize>>,
    styles: Vec<CellStyle>,
    /// A program that calculates the formulas leaves its number in a RECALC_ID record.
    is_uncalculated: bool,
}

impl XlsWorkbook {
    pub fn open(path: &Path) -> Result<Self> {
        let values = Xls::new(open(path)?)
            .map_err(|error| unreadable(error).help("if it has a password, save it without"))?;
        let stream = record_stream(open(path)?).map_err(unreadable)?;
        let is_uncalculated = !records(&stream).any(|(kind, _)| kind == RECALC_ID);
        Ok(Self {
            values,
            sheet_spans: sheet_spans(&stream),
            styles: styles(&stream),
            is_uncalculated,
            stream,
        })
    }

    fn sheet_records(&self, name: &str) -> impl Iterator<Item = (u16, &[u8])> {
        let position = self.sheets().iter().position(|sheet| sheet.name == name);
        let span = position.and_then(|i| self.sheet_spans.get(i)).cloned().unwrap_or_default();
        records(self.stream.get(span).unwrap_or_default())
    }

    /// The style of each of a sheet's cells that has any but the plain one.
    fn cell_styles(&self, name: &str) -> HashMap<Position, &CellStyle> {
        let mut cell_styles = HashMap::new();
        for (kind, record) in self.sheet_records(name) {
            // Each of these starts with a row and a column. MUL_RK then has six bytes for each of its cells.
            let cell_count = match kind {
                NUMBER | RK | FORMULA | LABEL | LABEL_SST | BOOL_ERR => 1,
                MUL_RK => record.len().saturating_sub(6) / 6,
                _ => continue,
            };
            let (row, first_column) = position_in(record);
            for i in 0..cell_count {
                if let Some(style) = self.styles.get(usize::from(u16_at(record, 4 + 6 * i)))
                    && style != CellStyle::PLAIN
                {
                    cell_styles.insert((row, first_column + i as u32), style);
                }
            }
        }
        cell_styles
    }
}

impl Workbook for XlsWorkbook {
    fn sheets(&self) -> &[Sheet] {
        self.values.sheets_metadata()
    }

    fn load(&mut self, name: &str, builder: &mut SheetBuilder) -> Result<SheetDetails> {
        let range = self.values.worksheet_range(name)?;
        let styles = self.cell_styles(name);
        builder.add_range(&range, |position| styles.get(&position).copied())?;

        let mut hidden_rows = Vec::new();
        let mut formulas = Formulas::default();
        for (kind, record) in self.sheet_records(name) {
            let row = u32::from(u16_at(record, 0));
            if kind == ROW && u16_at(record, 12) & HIDDEN != 0 {
                hidden_rows.push(row..=row);
            } else if kind == FORMULA {
                let is_empty_text = matches!(record.get(6..14), Some([3, .., 0xFF, 0xFF]));
                let result = if is_empty_text { SavedResult::PossibleStandIn } else { SavedResult::Value };
                formulas.add(position_in(record), result);
            }
        }
        hidden_rows.sort_by_key(|run| *run.start());
        Ok(SheetDetails {
            merged_ranges: self.values.merge_cells_by_sheet_name(name)?,
            hidden_rows,
            unsaved_formulas: formulas.unsaved(self.is_uncalculated),
        })
    }
}

fn record_stream(file: WorkbookFile) -> std::io::Result<Vec<u8>> {
    let mut container = cfb::CompoundFile::open(file)?;
    let name = if container.is_stream("Workbook") { "Workbook" } else { "Book" };
    let mut stream = Vec::new();
    container.open_stream(name)?.read_to_end(&mut stream)?;
    Ok(stream)
}

/// Each sheet ends where the next starts, so that those of a damaged file are not walked over and over.
fn sheet_spans(stream: &[u8]) -> Vec<Range<usize>> {
    let mut starts = Vec::new();
    for (_, record) in records(stream).filter(|(kind, _)| *kind == BOUND_SHEET) {
        starts.push(usize::from(u16_at(record, 0)) | usize::from(u16_at(record, 2)) << 16);
    }
    let mut sorted_starts = starts.clone();
    sorted_starts.sort_unstable();
    let span_from = |start: usize| {
        let next = sorted_starts.partition_point(|&other| other < start) + 1;
        start..sorted_starts.get(next).copied().unwrap_or(stream.len())
    };
    starts.into_iter().map(span_from).collect()
}

/// The styles that cells refer to by number. Each names a font and a format, which come before it.
fn styles(stream: &[u8]) -> Vec<CellStyle> {
    let mut formats = HashMap::from(BUILT_IN_PERCENTAGES.map(|id| (id, NumberFormat::Percent)));
    formats.extend(BUILT_IN_TIMES.map(|id| (id, NumberFormat::Time)));
    let mut is_font_struck_out = Vec::new();
    let mut styles = Vec::new();
    for (kind, record) in records(stream) {
        match kind {
            FONT => {
                if is_font_struck_out.len() == SKIPPED_FONT {
                    is_font_struck_out.push(false);
                }
                is_font_struck_out.push(u16_at(record, 2) & STRUCK_OUT != 0);
            }
            FORMAT => {
                formats.insert(u16_at(record, 0), NumberFormat::from_code(&format_code(record)));
            }
            XF => styles.push(CellStyle {
                format: formats.get(&u16_at(record, 2)).cloned().unwrap_or_default(),
                is_struck_out: is_font_struck_out.get(usize::from(u16_at(record, 0))) == Some(&true),
            }),
            _ => {}
        }
    }
    styles
}

/// The type and content of each record, from the BOF that `stream` starts with to its EOF.
fn records(mut stream: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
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
/// the record, in UTF-16 or with only the low byte of each.
fn format_code(record: &[u8]) -> String {
    let length = usize::from(record.get(2).copied().unwrap_or(0));
    let width = if record.len() >= 5 + 2 * length { 2 } else { 1 };
    let characters = record[record.len().saturating_sub(width * length)..].chunks(width);
    let units: Vec<u16> =
        characters.map(|bytes| u16::from_le_bytes([bytes[0], *bytes.get(1).unwrap_or(&0)])).collect();
    String::from_utf16_lossy(&units)
}

fn position_in(cell_record: &[u8]) -> Position {
    (u16_at(cell_record, 0).into(), u16_at(cell_record, 2).into())
}

/// The little-endian number at an offset, or 0 past the end of a damaged record.
fn u16_at(bytes: &[u8], offset: usize) -> u16 {
    bytes.get(offset..offset + 2).map_or(0, |pair| u16::from_le_bytes([pair[0], pair[1]]))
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
            assert_eq!(format_code(record), "0.0%");
        }
        assert_eq!(format_code(b"\xa4\0\x03\0\x010\0\xbc\x03m\0"), "0μm");
    }
}
