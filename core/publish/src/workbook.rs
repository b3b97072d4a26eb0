//! A table as an xlsx workbook. Text is stored as text, so no spreadsheet runs it.

use std::io::Write;

use arrow_array::cast::AsArray;
use pozzolan_sdk::spelling::{TEXT_MARK, guarded};
use pozzolan_sdk::{ColumnKind, Parts, Result, bail};
use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, Workbook};

use crate::text;

/// A larger table gets no workbook among the results, since writing one is some ten times slower than CSV.
const MOST_CELLS: usize = 250_000;
/// Excel's own limits.
const MOST_ROWS: usize = 1_048_575;
const MOST_COLUMNS: usize = 16_384;
const LONGEST_TEXT: usize = 32_767;

/// Whether a result of that size gets a workbook.
pub fn fits(rows: usize, columns: usize) -> bool {
    rows.max(1) * columns <= MOST_CELLS && columns <= MOST_COLUMNS
}

pub fn write(read: &dyn Fn() -> Parts, file: &mut dyn Write) -> Result<()> {
    let (columns, headings) = (read().layout().columns, text::headings(read)?);
    let mut book = Workbook::new();
    // The same table must give the same bytes.
    book.set_properties(&DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(2000, 1, 1)?));
    let (sheet, bold) = (book.add_worksheet(), Format::new().set_bold());
    let [day, moment] = ["yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"].map(|code| Format::new().set_num_format(code));
    sheet.set_freeze_panes(1, 0)?;
    for (i, (heading, column)) in (0..).zip(headings.iter().zip(&columns)) {
        sheet.write_string_with_format(0, i, heading, &bold)?;
        let least = if column.kind == ColumnKind::Date { 19 } else { 10 };
        sheet.set_column_width(
            i,
            heading.trim_end_matches(TEXT_MARK).chars().count().clamp(least, 40) as f64 + 2.0,
        )?;
    }
    let mut top = 1;
    for table in read() {
        let table = table?;
        if top as usize + table.rows() > MOST_ROWS + 1 {
            bail!("a sheet holds {MOST_ROWS} rows at most");
        }
        for (i, (column, array)) in (0..).zip(table.columns()) {
            if column.kind == ColumnKind::Number {
                for (row, number) in
                    (top..).zip(table.numbers(&column.name)?).filter(|(_, number)| number.is_finite())
                {
                    sheet.write_number(row, i, number)?;
                }
                continue;
            }
            for (row, text) in
                (top..).zip(table.texts_at(i.into())?).filter_map(|(row, text)| Some((row, text?)))
            {
                match (column.kind == ColumnKind::Date)
                    .then(|| ExcelDateTime::parse_from_str(&text).ok())
                    .flatten()
                {
                    Some(date) => sheet.write_datetime_with_format(
                        row,
                        i,
                        date,
                        if text.contains(':') { &moment } else { &day },
                    )?,
                    None if array.as_boolean_opt().is_some() => {
                        sheet.write_boolean(row, i, text == "true")?
                    }
                    None => {
                        // The reader takes a guarding apostrophe off in any format.
                        let text = if text.starts_with('\'') { guarded(&text) } else { text.as_str().into() };
                        sheet.write_string(row, i, text.chars().take(LONGEST_TEXT).collect::<String>())?
                    }
                };
            }
        }
        top += table.rows() as u32;
    }
    Ok(file.write_all(&book.save_to_buffer()?)?)
}
