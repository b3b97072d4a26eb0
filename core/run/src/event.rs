//! What a run tells whoever is watching it.

use pozzolan_sdk::protocol::{Level, Notice};
use serde::{Deserialize, Serialize};

use crate::Diagnostic;

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event<'a> {
    /// The check has passed, and these nodes are needed.
    Start { nodes: Vec<&'a str> },
    /// A node is at work. `share` runs from 0 to 1, as far as that can be told.
    Progress { node: &'a str, share: f64, tasks_done: usize, tasks: usize, label: &'a str },
    /// A line that a plugin printed.
    Printed { text: &'a str },
    /// A node has ended.
    Node(&'a NodeReport),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Ran,
    Cached,
    Failed,
    /// Not run, because a node that it needs has failed.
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

    pub fn is_good(self) -> bool {
        matches!(self, Self::Ran | Self::Cached)
    }
}

pub const UNCHANGED: &str = "nothing changed";

impl NodeReport {
    pub(crate) fn tell(&mut self, mut notices: Vec<Notice>) {
        let mut take = |level: Level| {
            notices.extract_if(.., |notice| notice.level == level).map(|notice| notice.text).collect()
        };
        self.findings = take(Level::Finding);
        self.methods = take(Level::Method);
        notices.sort_by_key(|notice| notice.level);
        self.notices = notices;
    }

    pub fn is_unchanged(&self) -> bool {
        self.state == State::Cached && self.reason == UNCHANGED
    }
}

/// How a node ended.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct NodeReport {
    pub node: String,
    pub state: State,
    pub tasks_ran: usize,
    pub tasks_cached: usize,
    pub tasks_failed: usize,
    pub reason: String,
    /// The time that the tasks which ran took, added up.
    pub seconds: f64,
    /// The time that the cached tasks took when they ran.
    pub seconds_cached: f64,
    /// Its warnings and notes.
    pub notices: Vec<Notice>,
    /// What it says that it has found, and what it has done.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub methods: Vec<String>,
    pub errors: Vec<Diagnostic>,
}
