//! A diagnostic is a problem as the user sees it: with its line in the pipeline file, where it has one.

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
    /// This is all of the above, with the line of the file, as a terminal shows it.
    pub rendered: String,
}

/// A place in a file. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: usize,
    pub column: usize,
}

impl Diagnostic {
    /// Shows a problem that concerns the bytes `range` of a file. If the range does not lie in the text, the
    /// problem is shown without a place.
    pub(crate) fn in_file(
        problem: &Problem,
        file_name: &str,
        text: &str,
        range: Range<usize>,
        notes: Vec<String>,
    ) -> Self {
        let file = SimpleFile::new(file_name, text);
        let Ok(start) = file.location((), range.start) else { return problem.into() };
        let label = Label::primary((), range).with_message(problem.help.clone().unwrap_or_default());
        let report = diagnostic::Diagnostic::error()
            .with_message(&problem.message)
            .with_label(label)
            .with_notes(notes);
        let Ok(rendered) = term::emit_into_string(&term::Config::default(), &file, &report) else {
            return problem.into();
        };
        let location =
            Location { file: file_name.into(), line: start.line_number, column: start.column_number };
        Self { location: Some(location), rendered: rendered.trim_end().into(), ..problem.into() }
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
    /// Blames the user's call or pipeline for an error. A plain conversion blames something else.
    pub fn mistake(error: Error) -> Self {
        Self { is_mistake: true, ..error.into() }
    }

    /// Lists mistakes in the order of the file, each once.
    pub fn mistakes(mut diagnostics: Vec<Diagnostic>) -> Self {
        diagnostics
            .sort_by(|left, right| (&left.location, &left.message).cmp(&(&right.location, &right.message)));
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
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let rendered: Vec<&str> =
            self.diagnostics.iter().map(|diagnostic| diagnostic.rendered.as_str()).collect();
        formatter.write_str(&rendered.join("\n\n"))
    }
}
