//! A node's report says how it ended in a run, and why. It is printed, and kept in the run's record.

use pozzolan_pipeline::Diagnostic;
use pozzolan_sdk::protocol::{Level, Notice};
use serde::{Deserialize, Serialize};

/// This is the reason of a node that is just as it was in the last run.
pub(crate) const UNCHANGED: &str = "nothing changed";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// At least one of its tasks ran.
    Ran,
    Cached,
    Failed,
    /// It was not run, because a node that it needs has no result.
    #[default]
    Skipped,
}

impl State {
    pub fn word(self) -> &'static str {
        match self {
            Self::Ran => "ran",
            Self::Cached => "cached",
            Self::Failed => "failed",
            Self::Skipped => "skipped",
        }
    }

    /// Whether the node has a result.
    pub fn is_good(self) -> bool {
        matches!(self, Self::Ran | Self::Cached)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct NodeReport {
    pub node: String,
    pub state: State,
    pub tasks_ran: usize,
    pub tasks_cached: usize,
    pub tasks_failed: usize,
    /// This says in words why the node is in its state.
    pub reason: String,
    /// This adds up the times of the tasks that ran.
    pub seconds: f64,
    /// This adds up the times that the cached tasks took when they ran.
    pub seconds_cached: f64,
    /// These are its warnings, and then its notes.
    pub notices: Vec<Notice>,
    /// These sentences say what it has found, for the top of the report.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<String>,
    /// These sentences say what it has done, for the report's methods.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub methods: Vec<String>,
    pub errors: Vec<Diagnostic>,
}

impl NodeReport {
    /// Sorts what the node's tasks said into findings, methods and other notices.
    pub(crate) fn add_notices(&mut self, notices: Vec<Notice>) {
        for notice in notices {
            match notice.level {
                Level::Finding => self.findings.push(notice.text),
                Level::Method => self.methods.push(notice.text),
                Level::Warning | Level::Note => self.notices.push(notice),
            }
        }
        self.notices.sort_by_key(|notice| notice.level);
    }

    pub fn is_unchanged(&self) -> bool {
        self.state == State::Cached && self.reason == UNCHANGED
    }
}
