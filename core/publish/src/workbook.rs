//! Writes a table as an xlsx workbook. Text is stored as text, so no spreadsheet runs it as a formula.

use std::io::Write;

use arrow_array::cast::AsArray;
use pozzolan_sdk::spelling::{TEXT_MARK, guarded};
use pozzolan_sdk::{Column, ColumnKind, Parts, Result, Table, bail};
use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, Workbook, Worksheet};

use crate::text;

/// A larger table gets no workbook among the results, since writing one is some ten times slower than CSV.
const MOST_CELLS: usize = 250_000;

// These are Excel's limits. One more row is taken by the headings.
const MOST_ROWS: usize = 1_048_575;
const MOST_COLUMNS: usize = 16_384;
const LONGEST_TEXT: usize = 32_767;

// A column is as wide as its heading, within these numbers of characters.
const NARROWEST_COLUMN: usize = 10;
const NARROWEST_DATE_COLUMN: usize = MOMENT_FORMAT.len();
const WIDEST_COLUMN: usize = 40;
const COLUMN_MARGIN: f64 = 2.0;

const DAY_FORMAT: &str = "yyyy-mm-dd";
const MOMENT_FORMAT: &str = "yyyy-mm-dd hh:mm:ss";

/// Whether a result of that size gets a workbook.
pub fn fits(rows: usize, columns: usize) -> bool {
    rows.max(1) * columns <= MOST_CELLS && columns <= MOST_COLUMNS
}

/// Writes a workbook of one sheet. `read` must give the table afresh each time.
pub fn write(read: &dyn Fn() -> Parts, file: &mut dyn Write) -> Result<()> {
    let columns = read().layout().columns;
    let headings = text::headings(read)?;
    let mut book = Workbook::new();
    // The date is fixed, because the same table must give the same bytes.
    book.set_properties(&DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(2000, 1, 1)?));
    let sheet = book.add_worksheet();
    write_headings(sheet, &headings, &columns)?;
    let mut first_row = 1;
    for part in read() {
        let part = part?;
        if first_row as usize + part.rows() > MOST_ROWS + 1 {
            bail!("a sheet holds {MOST_ROWS} rows at most");
        }
        write_rows(sheet, &part, first_row)?;
        first_row += part.rows() as u32;
    }
    Ok(file.write_all(&book.save_to_buffer()?)?)
}

fn write_headings(sheet: &mut Worksheet, headings: &[String], columns: &[Column]) -> Result<()> {
    let bold = Format::new().set_bold();
    sheet.set_freeze_panes(1, 0)?;
    for (i, (heading, column)) in (0..).zip(headings.iter().zip(columns)) {
        sheet.write_string_with_format(0, i, heading, &bold)?;
        let narrowest =
            if column.kind == ColumnKind::Date { NARROWEST_DATE_COLUMN } else { NARROWEST_COLUMN };
        let characters = heading.trim_end_matches(TEXT_MARK).chars().count();
        sheet.set_column_width(i, characters.clamp(narrowest, WIDEST_COLUMN) as f64 + COLUMN_MARGIN)?;
    }
    Ok(())
}

/// Writes each cell in the type that Excel has for it. Missing values leave their cells empty.
fn write_rows(sheet: &mut Worksheet, table: &Table, first_row: u32) -> Result<()> {
    let day = Format::new().set_num_format(DAY_FORMAT);
    let moment = Format::new().set_num_format(MOMENT_FORMAT);
    for (i, (column, array)) in (0..).zip(table.columns()) {
        if column.kind == ColumnKind::Number {
            for (row, number) in (first_row..).zip(table.numbers(&column.name)?) {
                if number.is_finite() {
                    sheet.write_number(row, i, number)?;
                }
            }
            continue;
        }
        for (row, text) in (first_row..).zip(table.texts_at(i.into())?) {
            let Some(text) = text else { continue };
            if column.kind == ColumnKind::Date
                && let Ok(date) = ExcelDateTime::parse_from_str(&text)
            {
                let format = if text.contains(':') { &moment } else { &day };
                sheet.write_datetime_with_format(row, i, date, format)?;
            } else if array.as_boolean_opt().is_some() {
                sheet.write_boolean(row, i, text == "true")?;
            } else {
                sheet.write_string(row, i, cell_text(&text))?;
            }
        }
    }
    Ok(())
}

fn cell_text(text: &str) -> String {
    // Reading takes a guarding apostrophe off in any format, so one that belongs to the text needs another.
    let text = if text.starts_with('\'') { guarded(text) } else { text.into() };
    text.chars().take(LONGEST_TEXT).collect()
}
