//! The settings that override the reader's guesses.

use std::ops::RangeInclusive;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::UnitText;

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Options {
    /// The unit of a column in every file, such as `{ strength: MPa }`. A file that gives another is converted.
    /// One that gives none, or one that does not convert, is taken to be in this.
    pub units: IndexMap<String, UnitText>,
    /// Takes the name-value pairs above the table as columns: `true` for all, a list of their names, or a map such
    /// as `{ width: Breite }` that renames them.
    pub preamble: Option<Preamble>,
    /// The sheet of a workbook, by its name or its number from 1. The default is the one with the longest table.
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
    /// What stands between the cells of a text file: one character, `tab`, `space` or `none`.
    pub separator: Option<String>,
    /// The decimal mark. The other one then groups thousands.
    pub decimal: Option<Mark>,
    /// What a date such as `03/04/2026` means.
    pub dates: Option<Order>,
    /// The encoding of a text file, such as `utf-8`, `windows-1252` or `gbk`.
    pub encoding: Option<String>,
    /// Further cells that mean a missing value, such as `[-999, failed]`.
    pub missing: OneOrMany<ColumnName>,
    /// What some columns hold. A cell that is not of that type is left empty, with a warning.
    pub types: IndexMap<String, Type>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Preamble {
    All(bool),
    Some(Vec<ColumnName>),
    Renamed(IndexMap<String, ColumnName>),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Point,
    Comma,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    DayFirst,
    MonthFirst,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Type {
    Number,
    Text,
    Date,
}

/// Lines from 1, and columns from 0.
pub struct CellRange {
    pub lines: RangeInclusive<u32>,
    pub columns: RangeInclusive<usize>,
}

impl Options {
    /// Notes the mistakes in the settings.
    pub fn plan(&self, plan: &mut Plan) {
        for (name, unit) in &self.units {
            plan.check(at!("units", name), Unit::from_setting(unit));
        }
        plan.check(at!("range"), self.cropping());
        plan.check(at!("separator"), self.separator.as_deref().map(crate::separator::named).transpose());
        plan.check(at!("encoding"), self.encoding.as_deref().map(crate::text::encoding).transpose());
    }

    pub(crate) fn cropping(&self) -> Result<Option<CellRange>> {
        let corner = |text: &str| {
            let (letters, digits) =
                text.trim().split_at(text.trim().bytes().take_while(u8::is_ascii_alphabetic).count());
            let column = letters
                .bytes()
                .take(4)
                .fold(0, |n, letter| 26 * n + usize::from(letter.to_ascii_uppercase() - b'A' + 1));
            let line = if digits.is_empty() { None } else { Some(digits.parse::<u32>().ok()?) };
            (letters.len() <= 3).then_some((column.checked_sub(1), line))
        };
        let parse = |text: &String| {
            let ((left, top), (right, bottom)) =
                text.split_once(':').and_then(|(from, to)| corner(from).zip(corner(to)))?;
            let (lines, columns) = (
                top.unwrap_or(1)..=bottom.unwrap_or(u32::MAX),
                left.unwrap_or(0)..=right.unwrap_or(usize::MAX),
            );
            (!lines.is_empty() && !columns.is_empty()).then_some(CellRange { lines, columns })
        };
        let wrong = || Error::new("this is no range of cells").help("write it as `B3:F40`, `A:F` or `3:40`");
        self.range.as_ref().map(|text| parse(text).ok_or_else(wrong)).transpose()
    }
}
