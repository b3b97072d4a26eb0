//! Collects what the reader has to say of a file: how it was read, and what was left out or is in doubt.

use pozzolan_sdk::protocol::{Level, Notice};

/// The report on the reading of one file.
#[derive(Debug, Default)]
pub struct Account {
    /// Each decision that was made, in order. The user sees these only on request.
    pub steps: Vec<String>,
    /// What the user must hear of even without asking.
    pub notices: Vec<Notice>,
    /// Whether a sizeable other table in the file was left out.
    pub(crate) omits_large_table: bool,
}

impl Account {
    pub(crate) fn step(&mut self, decision: impl Into<String>) {
        self.steps.push(decision.into());
    }

    pub(crate) fn note(&mut self, text: impl Into<String>) {
        self.notices.push(Notice { level: Level::Note, text: text.into() });
    }

    pub(crate) fn warn(&mut self, text: impl Into<String>) {
        self.notices.push(Notice { level: Level::Warning, text: text.into() });
    }
}
