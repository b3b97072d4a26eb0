//! Writes a printed table as an xlsx workbook, from which it can be pasted into a word processor. Text is
//! stored as text, so no spreadsheet runs it as a formula.

use pozzolan_contracts::scripts::Script;
use pozzolan_sdk::Result;
use rust_xlsxwriter::{
    DocProperties, ExcelDateTime, Format, FormatAlign, FormatBorder, FormatScript, Workbook, Worksheet,
};

use super::printed::{Cell, PrintedTable};

/// A column is as wide as its longest cell, up to so many characters, and two more.
const WIDEST_COLUMN: usize = 60;

pub fn write(table: &PrintedTable) -> Result<Vec<u8>> {
    let mut book = Workbook::new();
    // The date is fixed, because the same table must give the same bytes.
    book.set_properties(&DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(2000, 1, 1)?));
    let sheet = book.add_worksheet().set_screen_gridlines(false);
    if let Some(caption) = &table.caption {
        write_cell(sheet, [0, 0], caption, &Format::new())?;
    }
    let heading_row = usize::from(table.caption.is_some());
    for (position, column) in table.columns.iter().enumerate() {
        let aligned = Format::new().set_align(if column.holds_numbers {
            FormatAlign::Right
        } else {
            FormatAlign::Left
        });
        let ruled = aligned.clone().set_border_bottom(FormatBorder::Thin);
        write_cell(
            sheet,
            [heading_row, position],
            &column.heading,
            &ruled.clone().set_border_top(FormatBorder::Thin),
        )?;
        for (row, cell) in (1..).zip(&column.cells) {
            write_cell(
                sheet,
                [heading_row + row, position],
                cell,
                if row == table.rows() { &ruled } else { &aligned },
            )?;
        }
        let longest =
            column.cells.iter().chain([&column.heading]).map(|cell| cell.plain().chars().count()).max();
        sheet.set_column_width(position as u16, longest.unwrap_or(0).min(WIDEST_COLUMN) as f64 + 2.0)?;
    }
    write_cell(sheet, [heading_row + table.rows() + 1, 0], &Cell::text(&table.note), &Format::new())?;
    Ok(book.save_to_buffer()?)
}

fn write_cell(sheet: &mut Worksheet, [row, column]: [usize; 2], cell: &Cell, format: &Format) -> Result<()> {
    let (row, column) = (row as u32, column as u16);
    if let Some(number) = cell.number {
        let pattern = format!("{:.*}", number.decimals, 0.0);
        sheet.write_number_with_format(row, column, number.value, &format.clone().set_num_format(pattern))?;
    } else if cell.runs.iter().all(|run| run.script == Script::Plain) {
        sheet.write_string_with_format(row, column, cell.plain(), format)?;
    } else {
        let font = |script: Script| match script {
            Script::Plain => Format::new(),
            Script::Lowered => Format::new().set_font_script(FormatScript::Subscript),
            Script::Raised => Format::new().set_font_script(FormatScript::Superscript),
        };
        let fonts = Vec::from_iter(cell.runs.iter().map(|run| font(run.script)));
        let pieces = Vec::from_iter(fonts.iter().zip(cell.runs.iter().map(|run| run.text.as_str())));
        sheet.write_rich_string_with_format(row, column, &pieces, format)?;
    }
    Ok(())
}
