//! Finds the merged cells, hidden rows, unsaved formulas and cell styles in the sheets of an ods workbook.
//!
//! One element may stand for many rows or cells. It is kept as a range here, and the scan fails as soon as
//! those ranges are past the limits.

use std::collections::HashMap;
use std::rc::Rc;

use calamine::Dimensions;
use pozzolan_sdk::{Result, spelling};
use quick_xml::events::BytesStart;

use super::styles::Styles;
use crate::limits;
use crate::workbook::details::{CellStyle, Position, SheetDetails};
use crate::workbook::number_format::{FEWEST_PADDED_DIGITS, MOST_PADDED_DIGITS, NumberFormat};
use crate::workbook::xml::{Step, attribute};

// calamine cuts the repeats in an ods file down to about these, so no more can take up memory.
const MOST_REPEATED_ROWS: u32 = 1 << 20;
const MOST_REPEATED_COLUMNS: u32 = 1 << 14;
const MOST_REPEATED_SPACES: u32 = 1 << 15;

#[derive(Default)]
pub struct ScannedSheet {
    details: SheetDetails,
    styled_ranges: Vec<(Dimensions, CellStyle)>,
    unsaved_ranges: Vec<Dimensions>,
    /// The rows and the columns up to the last that has a value.
    height: usize,
    width: usize,
}

impl ScannedSheet {
    /// The style of each cell that has any but the plain one.
    pub fn cell_styles(&self) -> HashMap<Position, &CellStyle> {
        let mut styles = HashMap::new();
        for (range, style) in &self.styled_ranges {
            styles.extend(positions_in(*range).map(|position| (position, style)));
        }
        styles
    }

    pub fn into_details(self) -> SheetDetails {
        let mut unsaved_formulas: Vec<Position> =
            self.unsaved_ranges.into_iter().flat_map(positions_in).collect();
        unsaved_formulas.sort_unstable();
        SheetDetails { unsaved_formulas, ..self.details }
    }
}

fn positions_in(range: Dimensions) -> impl Iterator<Item = Position> {
    let Dimensions { start: (top, left), end: (bottom, right) } = range;
    (top..=bottom).flat_map(move |row| (left..=right).map(move |column| (row, column)))
}

/// Keeps track of the position in `content.xml`.
#[derive(Default)]
pub struct Scan {
    pub styles: Styles,
    pub sheets: Vec<ScannedSheet>,
    /// The names of the styles that the cells of each column, and of the present row, have by default.
    column_styles: Vec<Option<Rc<str>>>,
    row_style: Option<String>,
    next_row: u32,
    next_column: u32,
    row_repeats: u32,
    /// The present cell, if it has a value or a formula.
    cell: Option<OpenCell>,
    cells_in_earlier_sheets: usize,
    text_bytes: u64,
}

struct OpenCell {
    range: Dimensions,
    style: CellStyle,
    /// Whether it has a value, or shows a text, even an empty one. Only a formula can have neither.
    has_result: bool,
    has_shown_text: bool,
}

impl Scan {
    pub fn take(&mut self, step: Step) -> Result<()> {
        self.styles.take(&step);
        match step {
            Step::Start("table", _) => self.start_sheet(),
            Step::Start("table-column", column) => self.add_columns(column),
            Step::Start("table-row", row) => self.start_row(row),
            Step::Start("table-cell" | "covered-table-cell", cell) => self.start_cell(cell),
            Step::End("table-cell" | "covered-table-cell") => self.end_cell(),
            Step::Start("p", _) => self.add_text(""),
            Step::Text(text) if !text.trim().is_empty() => self.add_text(text),
            Step::Text(spaces) => self.count_bytes(spaces.len() as u64),
            // This element stands for a run of spaces.
            Step::Start("s", run) => {
                self.count_bytes(count_attribute(run, "c").min(MOST_REPEATED_SPACES).into())
            }
            _ => {}
        }
        limits::check_workbook_size(self.text_bytes, self.cell_count())
    }

    fn cell_count(&self) -> usize {
        let in_this_sheet = self.sheets.last().map_or(0, |sheet| sheet.height.saturating_mul(sheet.width));
        self.cells_in_earlier_sheets.saturating_add(in_this_sheet)
    }

    fn start_sheet(&mut self) {
        self.cells_in_earlier_sheets = self.cell_count();
        self.sheets.push(ScannedSheet::default());
        self.column_styles.clear();
        self.next_row = 0;
        self.next_column = 0;
    }

    fn add_columns(&mut self, column: &BytesStart) {
        let count = self.column_styles.len() + count_attribute(column, "number-columns-repeated") as usize;
        let style = attribute(column, "default-cell-style-name").map(Rc::from);
        self.column_styles.resize(count.min(limits::COLUMNS), style);
    }

    fn start_row(&mut self, row: &BytesStart) {
        let top = self.next_row;
        self.row_repeats = count_attribute(row, "number-rows-repeated");
        self.row_style = attribute(row, "default-cell-style-name").map(String::from);
        self.next_row = top.saturating_add(self.row_repeats);
        self.next_column = 0;
        if matches!(attribute(row, "visibility").as_deref(), Some("collapse" | "filter"))
            && let Some(sheet) = self.sheets.last_mut()
        {
            sheet.details.hidden_rows.push(top..=self.next_row - 1);
        }
    }

    fn start_cell(&mut self, cell: &BytesStart) {
        let Some(sheet) = self.sheets.last_mut() else { return };
        let top = self.next_row.saturating_sub(self.row_repeats);
        let left = self.next_column;
        let bottom = top.saturating_add(count_attribute(cell, "number-rows-spanned") - 1);
        let right = left.saturating_add(count_attribute(cell, "number-columns-spanned") - 1);
        if bottom > top || right > left {
            sheet.details.merged_ranges.push(Dimensions::new((top, left), (bottom, right)));
        }

        self.next_column = left.saturating_add(count_attribute(cell, "number-columns-repeated"));
        let has_value =
            cell.attributes().flatten().any(|found| found.key.local_name().as_ref().contains("value"));
        if !has_value && attribute(cell, "formula").is_none() {
            self.cell = None;
            return;
        }
        sheet.height = self.next_row as usize;
        sheet.width = sheet.width.max(self.next_column as usize);
        self.cell = Some(OpenCell {
            range: Dimensions::new((top, left), (self.next_row.saturating_sub(1), self.next_column - 1)),
            style: self.style_of(cell, left),
            has_result: has_value,
            has_shown_text: false,
        });
    }

    fn style_of(&self, cell: &BytesStart, column: u32) -> CellStyle {
        let cell_style = attribute(cell, "style-name");
        let column_style = self.column_styles.get(column as usize).and_then(Option::as_deref);
        let name = cell_style.as_deref().or(self.row_style.as_deref()).or(column_style);
        let mut style = name.map(|name| self.styles.resolve(name)).unwrap_or_default();
        if attribute(cell, "value-type").as_deref() == Some("percentage") {
            style.format = NumberFormat::Percent;
        }
        style
    }

    /// A cell holds the text that it shows, so leading zeros can be seen there.
    fn add_text(&mut self, text: &str) {
        self.count_bytes(text.len() as u64);
        let Some(cell) = &mut self.cell else { return };
        if !cell.has_shown_text && text.len() >= FEWEST_PADDED_DIGITS && spelling::is_padded_number(text) {
            cell.style.format = NumberFormat::Padded(text.len().min(MOST_PADDED_DIGITS));
        }
        cell.has_result = true;
        cell.has_shown_text |= !text.is_empty();
    }

    fn end_cell(&mut self) {
        let Some(cell) = self.cell.take() else { return };
        let Some(sheet) = self.sheets.last_mut() else { return };
        if !cell.has_result {
            sheet.unsaved_ranges.push(cell.range);
        } else if cell.style != *CellStyle::PLAIN {
            sheet.styled_ranges.push((cell.range, cell.style));
        }
    }

    /// Counts bytes of text once for each time that the present cell is repeated.
    fn count_bytes(&mut self, bytes: u64) {
        let Some(cell) = &self.cell else { return };
        let rows = u64::from(self.row_repeats.min(MOST_REPEATED_ROWS));
        let columns =
            u64::from(self.next_column.saturating_sub(cell.range.start.1).min(MOST_REPEATED_COLUMNS));
        self.text_bytes = self.text_bytes.saturating_add(bytes.saturating_mul(rows * columns));
    }
}

/// An attribute that counts rows, columns or spaces. It is at least 1.
fn count_attribute(element: &BytesStart, name: &str) -> u32 {
    attribute(element, name).and_then(|value| value.parse().ok()).unwrap_or(1).max(1)
}
