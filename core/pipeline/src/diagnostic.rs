//! Problems as they are shown: with their place in the pipeline file, where they have one.

use std::fmt;
use std::ops::Range;

use codespan_reporting::diagnostic::{self, Label};
use codespan_reporting::files::{Files, SimpleFile};
use codespan_reporting::term;
use pozzolan_sdk::{Error, Problem};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    #[serde(flatten)]
    pub location: Option<Location>,
    /// All of the above, with the line of the file, as a terminal shows it.
    pub rendered: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: usize,
    pub column: usize,
}

impl Diagnostic {
    /// A problem that concerns the bytes `range` of a file.
    pub fn in_file(
        problem: &Problem,
        name: &str,
        text: &str,
        range: Range<usize>,
        notes: Vec<String>,
    ) -> Self {
        let file = SimpleFile::new(name, text);
        let label = Label::primary((), range.clone()).with_message(problem.help.clone().unwrap_or_default());
        let report = diagnostic::Diagnostic::error().with_message(&problem.message).with_label(label);
        let rendered = term::emit_into_string(&term::Config::default(), &file, &report.with_notes(notes));
        match (rendered, file.location((), range.start)) {
            (Ok(rendered), Ok(at)) => Self {
                location: Some(Location {
                    file: name.into(),
                    line: at.line_number,
                    column: at.column_number,
                }),
                rendered: rendered.trim_end().into(),
                ..problem.into()
            },
            _ => problem.into(),
        }
    }
}

impl From<&Problem> for Diagnostic {
    fn from(Problem { message, help, .. }: &Problem) -> Self {
        let remedy = help.as_ref().map(|help| format!("\n  help: {help}")).unwrap_or_default();
        Self {
            message: message.clone(),
            help: help.clone(),
            location: None,
            rendered: format!("error: {message}{remedy}"),
        }
    }
}

/// Why a command could not do its work.
#[derive(Clone, Debug)]
pub struct Failure {
    /// Whether the call or the pipeline is at fault, and not the data, a plugin or the machine.
    pub is_mistake: bool,
    pub diagnostics: Vec<Diagnostic>,
}

impl Failure {
    pub fn mistake(error: Error) -> Self {
        Self { is_mistake: true, ..error.into() }
    }

    pub fn mistakes(mut diagnostics: Vec<Diagnostic>) -> Self {
        diagnostics.sort_by(|a, b| (&a.location, &a.message).cmp(&(&b.location, &b.message)));
        diagnostics.dedup();
        Self { is_mistake: true, diagnostics }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { is_mistake: false, diagnostics: error.problems.iter().map(Diagnostic::from).collect() }
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Error::from(error).into()
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let rendered: Vec<&str> =
            self.diagnostics.iter().map(|diagnostic| diagnostic.rendered.as_str()).collect();
        f.write_str(&rendered.join("\n\n"))
    }
}
