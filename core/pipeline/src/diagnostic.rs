//! A diagnostic is a problem as the user sees it: with its line in the pipeline file, where it has one.

use std::fmt;
use std::ops::Range;

use codespan_reporting::diagnostic::{self, Label};
use codespan_reporting::files::{Files, SimpleFile};
use codespan_reporting::term;
use pozzolan_sdk::{Error, Problem};
use serde::{Deserialize, Serialize};

/// A line with more bytes than this is not shown whole.
const LONGEST_LINE: usize = 240;
/// Of such a line, this many bytes are shown before the mistake, of it, and after it.
const CONTEXT: usize = 50;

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
        let Ok(start) = SimpleFile::new(file_name, text).location((), range.start) else {
            return problem.into();
        };
        let location =
            Location { file: file_name.into(), line: start.line_number, column: start.column_number };
        let excerpt = Excerpt::round(range, text);
        let file = SimpleFile::new(file_name, &excerpt.text);
        let Ok(shown_start) = file.location((), excerpt.range.start) else { return problem.into() };
        let label = Label::primary((), excerpt.range.clone());
        let report = diagnostic::Diagnostic::error()
            .with_message(&problem.message)
            .with_label(label.with_message(problem.help.clone().unwrap_or_default()))
            .with_notes(notes);
        let Ok(rendered) = term::emit_into_string(&term::Config::default(), &file, &report) else {
            return problem.into();
        };
        // The heading must give the column in the file, and not that in the excerpt.
        let heading = |column: usize| format!("{file_name}:{}:{column}\n", location.line);
        let rendered = rendered.replacen(&heading(shown_start.column_number), &heading(location.column), 1);
        Self { location: Some(location), rendered: rendered.trim_end().into(), ..problem.into() }
    }
}

/// A file's text with a long line cut down to what lies round a mistake, and the mistake's range in that.
struct Excerpt {
    text: String,
    range: Range<usize>,
}

impl Excerpt {
    fn round(range: Range<usize>, text: &str) -> Self {
        let start = text.floor_char_boundary(range.start);
        let line_start = text[..start].rfind('\n').map_or(0, |end_of_last| end_of_last + 1);
        let line_end = text[start..].find('\n').map_or(text.len(), |length| start + length);
        if line_end - line_start <= LONGEST_LINE {
            return Self { text: text.into(), range };
        }
        let end = text.floor_char_boundary(range.end.min(start + CONTEXT).clamp(start, line_end));
        let from = text.floor_char_boundary(start.saturating_sub(CONTEXT).max(line_start));
        let to = text.floor_char_boundary((end + CONTEXT).min(line_end));
        let opening = if from > line_start { "…" } else { "" };
        let closing = if to < line_end { "…" } else { "" };
        let before = format!("{}{opening}{}", &text[..line_start], &text[from..start]);
        Self {
            range: before.len()..before.len() + end - start,
            text: format!("{before}{}{closing}", &text[start..to]),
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
