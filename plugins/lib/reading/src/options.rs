//! Defines the settings that override the reader's guesses. Operators that read files include them in theirs.
//!
//! The doc comments of the settings are the user's manual, so notes for programmers are plain comments.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::UnitText;

use crate::cell_range::CellRange;
use crate::date::DateOrder;
use crate::number::DecimalMark;
use crate::text::{encoding, separator};

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Options {
    /// The unit of a column in every file, such as `{ strength: MPa }`. A file that gives another is
    /// converted. One that gives none, or one that does not convert, is taken to be in this.
    pub units: IndexMap<String, UnitText>,
    /// Takes the name-value pairs above the table as columns: `true` for all, a list of their names, or a map
    /// such as `{ width: Breite }` that renames them.
    pub preamble: Option<PreambleColumns>,
    /// The sheet of a workbook, by its name or its number from 1. The default is the one with the longest
    /// table.
    pub sheet: Option<ColumnName>,
    /// Which of several tables in the file or sheet to read, from 1. The default is the longest.
    #[schemars(range(min = 1))]
    pub block: Option<usize>,
    /// The only cells to look at, such as `B3:F40`, `A:F` or `3:40`.
    pub range: Option<String>,
    /// The line that has the columns' names, or 0 if there is none. The table then runs to the end.
    pub header: Option<u32>,
    /// Whether the line below the names gives the units.
    pub units_row: Option<bool>,
    /// How many rows at the end are no data. With 0, rows such as `Total` are kept.
    pub footer: Option<usize>,
    /// Whether each row of the file is a column of the table.
    pub transpose: Option<bool>,
    /// Whether a merged cell's value counts for all the cells that it covers, as it does by default.
    pub fill_merged: Option<bool>,
    /// Whether to leave out the rows of a sheet that are hidden, as by a filter. By default they are read.
    pub drop_hidden: bool,
    /// Whether to leave out the rows of a sheet that are struck out. By default they are read.
    pub drop_struck_out: bool,
    /// What stands between the cells of a text file: one character, `tab`, `space` or `none`.
    pub separator: Option<String>,
    /// The decimal mark. The other one then groups thousands.
    pub decimal: Option<DecimalMark>,
    /// What a date such as `03/04/2026` means.
    pub dates: Option<DateOrder>,
    /// The encoding of a text file, such as `utf-8`, `windows-1252` or `gbk`.
    pub encoding: Option<String>,
    /// Further cells that mean a missing value, such as `[-999, failed]`.
    pub missing: OneOrMany<ColumnName>,
    /// What some columns hold. A cell that is not of that type is left empty, with a warning.
    pub types: IndexMap<String, ColumnType>,
    /// What becomes of a range such as `170-180`, or a limit such as `<0.01`, among numbers.
    pub ranges: Ranges,
    /// Whether a column with a few cells that do not fit is read all the same. The account then has the
    /// settings that read it so.
    #[serde(skip)]
    pub is_lenient: bool,
}

// These are the three ways to say which of the name-value pairs above a table become columns.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum PreambleColumns {
    All(bool),
    Listed(Vec<ColumnName>),
    Renamed(IndexMap<String, ColumnName>),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ColumnType {
    Number,
    Text,
    Date,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ranges {
    /// It is left empty, with a warning.
    #[default]
    Empty,
    /// A range counts as its middle, and a limit as its number.
    Middle,
}

impl ColumnType {
    /// Its name in the setting `types`.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Number => "number",
            Self::Text => "text",
            Self::Date => "date",
        }
    }
}

impl Options {
    /// Notes the mistakes in the settings that their schema cannot see.
    pub fn plan(&self, plan: &mut Plan) {
        for (name, unit) in &self.units {
            plan.check(at!("units", name), Unit::from_setting(unit));
        }
        plan.check(at!("range"), self.cell_range());
        if let Some(name) = &self.separator {
            plan.check(at!("separator"), separator::named(name));
        }
        if let Some(label) = &self.encoding {
            plan.check(at!("encoding"), encoding::named(label));
        }
    }

    /// The setting `range`, parsed.
    pub(crate) fn cell_range(&self) -> Result<Option<CellRange>> {
        self.range.as_deref().map(CellRange::parse).transpose()
    }
}
