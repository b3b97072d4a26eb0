//! Collects what the reader has to say of a file: how it was read, and what was left out or is in doubt.

use pozzolan_sdk::protocol::{Level, Notice};

/// The report on the reading of one file.
#[derive(Debug, Default)]
pub struct Account {
    /// Each decision that was made, in order. The user sees these only on request.
    pub steps: Vec<String>,
    /// What the user must hear of even without asking.
    pub notices: Vec<Notice>,
    /// For a [lenient](crate::Options::is_lenient) reading, what the file needs to be read without that.
    pub remedies: Vec<Remedy>,
    /// The sheet that was read, if the workbook has tables in others too.
    pub chosen_sheet: Option<String>,
    /// The settings that read each of the other tables in the file.
    pub other_tables: Vec<OtherTable>,
    /// The longest name of a column as a text file spells it, by which the header can be found again.
    pub(crate) longest_name: Option<String>,
    /// Whether a sizeable other table in the file was left out.
    pub(crate) omits_large_table: bool,
}

/// One more entry for the setting `types` or `units`.
#[derive(Clone, Debug)]
pub struct Remedy {
    pub setting: &'static str,
    pub column: String,
    pub value: String,
}

/// Where a table stands that was not read.
#[derive(Clone, Debug)]
pub struct OtherTable {
    pub sheet: Option<String>,
    /// It is `None` for the only table in its sheet.
    pub block: Option<usize>,
}

impl Account {
    pub(crate) fn step(&mut self, decision: impl Into<String>) {
        self.steps.push(decision.into());
    }

    pub(crate) fn note(&mut self, text: impl Into<String>) {
        self.notices.push(Notice { level: Level::Note, text: text.into() });
    }

    /// Adds all that another account has to say.
    pub(crate) fn include(&mut self, other: &Self) {
        self.steps.extend_from_slice(&other.steps);
        self.notices.extend_from_slice(&other.notices);
    }

    pub(crate) fn warn(&mut self, text: impl Into<String>) {
        self.notices.push(Notice { level: Level::Warning, text: text.into() });
    }
}
