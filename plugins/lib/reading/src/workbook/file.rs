//! Has what the formats of workbooks share: how a file is opened, and what is asked of it.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;

use calamine::Sheet;
use pozzolan_sdk::{Error, Result};
use zip::ZipArchive;

use super::details::SheetDetails;
use super::sheet::SheetBuilder;

pub type WorkbookFile = BufReader<File>;
pub type Archive = ZipArchive<WorkbookFile>;

/// An open workbook of any format.
pub trait Workbook {
    fn sheets(&self) -> &[Sheet];

    /// Adds the cells of the named sheet to the builder, and returns what else is known of that sheet.
    fn load(&mut self, name: &str, builder: &mut SheetBuilder) -> Result<SheetDetails>;
}

pub fn open(path: &Path) -> io::Result<WorkbookFile> {
    File::open(path).map(BufReader::new)
}

pub fn unreadable(cause: impl Display) -> Error {
    Error::new(format!("the workbook cannot be read: {cause}"))
}
