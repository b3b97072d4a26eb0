//! Reads an xlsx workbook (ECMA-376, part 1). calamine gives the values and the styles, and a second pass
//! over each sheet's XML finds its hidden rows and its unsaved formulas.

use std::collections::HashMap;
use std::io::Read;
use std::path::Path;

use calamine::{Data, Dimensions, Reader, Sheet, Style, Xlsx};
use pozzolan_sdk::Result;
use quick_xml::events::BytesStart;

use super::details::{CellStyle, Position, SheetDetails};
use super::file::{Archive, Workbook, WorkbookFile, open, unreadable};
use super::formulas::{Formulas, SavedResult};
use super::number_format::NumberFormat;
use super::sheet::SheetBuilder;
use super::xml::{self, Step, attribute};
use crate::limits;

pub struct XlsxWorkbook {
    values: Xlsx<WorkbookFile>,
    archive: Archive,
    /// The name of each sheet's file in the archive, by the sheet's name.
    sheet_parts: HashMap<String, String>,
    /// Whether the workbook asks to be calculated when it is opened. Excel clears this when it saves.
    is_uncalculated: bool,
}

impl XlsxWorkbook {
    pub fn open(path: &Path, mut archive: Archive) -> Result<Self> {
        let values =
            Xlsx::new(open(path)?).map_err(|error| unreadable(error).help("save it as xlsx or CSV"))?;
        let package = relationships(&mut archive, "")?;
        let main = package.iter().find(|relationship| relationship.kind.ends_with("/officeDocument"));
        let workbook_part = main.map_or("xl/workbook.xml", |relationship| &relationship.part);
        let related = relationships(&mut archive, workbook_part)?;
        let parts_by_id: HashMap<&str, &str> = related
            .iter()
            .map(|relationship| (relationship.id.as_str(), relationship.part.as_str()))
            .collect();

        let mut sheet_parts = HashMap::new();
        let mut is_uncalculated = false;
        xml::walk(open_part(&mut archive, workbook_part)?, |step| {
            match step {
                Step::Start("sheet", sheet) => {
                    let name = attribute(sheet, "name").unwrap_or_default();
                    if let Some(part) = parts_by_id.get(&*attribute(sheet, "id").unwrap_or_default()) {
                        sheet_parts
                            .insert(quick_xml::escape::unescape(&name)?.into_owned(), part.to_string());
                    }
                }
                Step::Start("calcPr", settings) => is_uncalculated = xml::is_true(settings, "fullCalcOnLoad"),
                _ => {}
            }
            Ok(())
        })?;
        Ok(Self { values, archive, sheet_parts, is_uncalculated })
    }
}

impl Workbook for XlsxWorkbook {
    fn sheets(&self) -> &[Sheet] {
        self.values.sheets_metadata()
    }

    /// Goes cell by cell, since one stray value far away would make a dense range of billions.
    fn load(&mut self, name: &str, builder: &mut SheetBuilder) -> Result<SheetDetails> {
        let mut cells = self.values.worksheet_cells_reader(name)?;
        let styles: Vec<CellStyle> = cells.styles().iter().map(cell_style).collect();
        while let Some((cell, style)) = cells.next_cell_with_style_id()? {
            let style = styles.get(style).unwrap_or(CellStyle::PLAIN);
            builder.add_cell(cell.get_position(), &Data::from(cell.get_value().clone()), style)?;
        }

        let mut scan = SheetScan::default();
        let part = self.sheet_parts.get(name).ok_or_else(|| unreadable("the sheet has no file in it"))?;
        xml::walk(open_part(&mut self.archive, part)?, |step| {
            scan.take(step);
            Ok(())
        })?;
        Ok(SheetDetails { unsaved_formulas: scan.formulas.unsaved(self.is_uncalculated), ..scan.details })
    }
}

fn cell_style(style: &Style) -> CellStyle {
    let format = style.number_format.as_ref().map(|format| NumberFormat::from_code(&format.format_code));
    let is_struck_out = style.font.as_ref().is_some_and(|font| font.strikethrough);
    CellStyle { format: format.unwrap_or_default(), is_struck_out }
}

/// Opens a file in the archive. Its name may differ in case, and some programs write it with backslashes.
fn open_part<'a>(archive: &'a mut Archive, part: &str) -> Result<impl Read + use<'a>> {
    let is_wanted = |name: &str| name.replace('\\', "/").eq_ignore_ascii_case(part);
    let find_leniently = || archive.file_names().position(|name| name.is_ok_and(|name| is_wanted(&name)));
    let index = archive.index_for_name(part).or_else(find_leniently);
    let index = index.ok_or_else(|| unreadable(format!("it lacks `{part}`")))?;
    Ok(archive.by_index(index)?)
}

/// A link from one file in the archive to another.
struct Relationship {
    id: String,
    kind: String,
    part: String,
}

/// The links from a file in the archive, or from the archive itself if `source` is empty.
fn relationships(archive: &mut Archive, source: &str) -> Result<Vec<Relationship>> {
    let (folder, file_name) = source.split_at(source.rfind('/').map_or(0, |slash| slash + 1));
    let mut found = Vec::new();
    let Ok(document) = open_part(archive, &format!("{folder}_rels/{file_name}.rels")) else {
        return Ok(found);
    };
    xml::walk(document, |step| {
        if let Step::Start("Relationship", link) = step {
            let text = |name| attribute(link, name).unwrap_or_default().into_owned();
            let target = text("Target");
            let part = match target.strip_prefix('/') {
                Some(from_root) => from_root.to_string(),
                None => format!("{folder}{target}"),
            };
            found.push(Relationship { id: text("Id"), kind: text("Type"), part });
        }
        Ok(())
    })?;
    Ok(found)
}

/// Keeps track of the position in a sheet's XML. A row or a cell that gives none follows the one before it.
#[derive(Default)]
struct SheetScan {
    details: SheetDetails,
    formulas: Formulas,
    row: u32,
    column: u32,
    cell: ScannedCell,
    /// An array formula stands only in its first cell. This has the last row that one covers in each column.
    array_formula_ends: HashMap<u32, u32>,
}

#[derive(Default)]
struct ScannedCell {
    has_formula: bool,
    is_not_number: bool,
    is_in_value: bool,
    result: Option<SavedResult>,
}

impl SheetScan {
    fn take(&mut self, step: Step) {
        match step {
            Step::Start("row", row) => self.start_row(row),
            Step::Start("c", cell) => self.start_cell(cell),
            Step::Start("f", formula) => self.add_formula(formula),
            // An empty text and a false are results, though they are spelt like a missing number and a 0.
            Step::Start("v" | "is", _) if self.cell.is_not_number => {
                self.cell.result = Some(SavedResult::Value)
            }
            Step::Start("v", _) => self.cell.is_in_value = true,
            Step::Text(value) if self.cell.is_in_value => {
                let result = if value == "0" { SavedResult::PossibleStandIn } else { SavedResult::Value };
                self.cell.result = Some(result);
            }
            Step::End("v") => self.cell.is_in_value = false,
            Step::End("c") => self.end_cell(),
            Step::End("row") => self.row = self.row.saturating_add(1),
            Step::Start("mergeCell", merged) => self.details.merged_ranges.extend(range_in(merged)),
            _ => {}
        }
    }

    fn start_row(&mut self, row: &BytesStart) {
        if let Some(number) = attribute(row, "r").and_then(|number| number.parse::<u32>().ok()) {
            self.row = number.saturating_sub(1);
        }
        self.column = 0;
        if xml::is_true(row, "hidden") {
            self.details.hidden_rows.push(self.row..=self.row);
        }
    }

    fn start_cell(&mut self, cell: &BytesStart) {
        if let Some(position) = attribute(cell, "r").and_then(|reference| position_of(&reference)) {
            (self.row, self.column) = position;
        }
        self.cell = ScannedCell {
            has_formula: self.array_formula_ends.get(&self.column).is_some_and(|&end| self.row <= end),
            is_not_number: matches!(attribute(cell, "t").as_deref(), Some("str" | "s" | "inlineStr" | "b")),
            ..ScannedCell::default()
        };
    }

    fn add_formula(&mut self, formula: &BytesStart) {
        self.cell.has_formula = true;
        if attribute(formula, "t").as_deref() == Some("array")
            && let Some(Dimensions { start: (_, left), end: (bottom, right) }) = range_in(formula)
        {
            for column in (left..=right).take(limits::COLUMNS) {
                self.array_formula_ends.insert(column, bottom);
            }
        }
    }

    fn end_cell(&mut self) {
        if self.cell.has_formula {
            self.formulas.add((self.row, self.column), self.cell.result.unwrap_or(SavedResult::Nothing));
        }
        self.column = self.column.saturating_add(1);
    }
}

/// The range in an element's `ref`, such as `B2:D9`. A single cell gives none.
fn range_in(element: &BytesStart) -> Option<Dimensions> {
    let reference = attribute(element, "ref")?;
    let (first, last) = reference.split_once(':')?;
    Some(Dimensions::new(position_of(first)?, position_of(last)?))
}

/// Parses a reference such as `B2`.
fn position_of(reference: &str) -> Option<Position> {
    let (letters, digits) = reference.split_at(reference.bytes().position(|byte| byte.is_ascii_digit())?);
    let mut column: u32 = 0;
    for letter in letters.bytes().filter(u8::is_ascii_alphabetic) {
        column = column.checked_mul(26)?.checked_add(u32::from(letter.to_ascii_uppercase() - b'A') + 1)?;
    }
    Some((digits.parse::<u32>().ok()?.checked_sub(1)?, column.checked_sub(1)?))
}
