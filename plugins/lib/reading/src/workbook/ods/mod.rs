//! Reads an ods workbook (OpenDocument 1.3). calamine gives the values. `scan` finds all else in the sheets,
//! and `styles` says what the styles that it meets there mean.

mod scan;
mod styles;

use std::path::Path;

use calamine::{Ods, Reader, Sheet};
use pozzolan_sdk::Result;

use self::scan::{Scan, ScannedSheet};
use super::details::SheetDetails;
use super::file::{Archive, Workbook, WorkbookFile, open, unreadable};
use super::sheet::SheetBuilder;
use super::xml;

/// The file that holds the cells of an ods workbook. An xlsx workbook has none of this name.
pub const CONTENT: &str = "content.xml";
/// The file that holds the styles which the user has named. A workbook need not have it.
const NAMED_STYLES: &str = "styles.xml";

pub struct OdsWorkbook {
    values: Ods<WorkbookFile>,
    /// These are in the workbook's order.
    scanned_sheets: Vec<ScannedSheet>,
}

impl OdsWorkbook {
    pub fn open(path: &Path, mut archive: Archive) -> Result<Self> {
        // The scan comes first, since it refuses repeated cells that calamine would expand too far.
        let mut scan = Scan::default();
        if let Ok(named_styles) = archive.by_name(NAMED_STYLES) {
            xml::walk(named_styles, |step| {
                scan.styles.take(&step);
                Ok(())
            })?;
        }
        xml::walk(archive.by_name(CONTENT)?, |step| scan.take(step))?;
        Ok(Self { values: Ods::new(open(path)?).map_err(unreadable)?, scanned_sheets: scan.sheets })
    }
}

impl Workbook for OdsWorkbook {
    fn sheets(&self) -> &[Sheet] {
        self.values.sheets_metadata()
    }

    fn load(&mut self, name: &str, builder: &mut SheetBuilder) -> Result<SheetDetails> {
        let position = self.sheets().iter().position(|sheet| sheet.name == name);
        let scanned =
            position.and_then(|i| self.scanned_sheets.get_mut(i)).map(std::mem::take).unwrap_or_default();
        let styles = scanned.cell_styles();
        builder.add_range(&self.values.worksheet_range(name)?, |position| styles.get(&position).copied())?;
        Ok(scanned.into_details())
    }
}
