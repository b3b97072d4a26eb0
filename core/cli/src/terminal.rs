//! Prints lines, JSON events and failures. Results go to standard output, and all else to standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use console::style;
use pozzolan_pipeline::{Diagnostic, Failure};
use pozzolan_publish::OutOfDate;
use pozzolan_publish::record::RunRecord;
use pozzolan_sdk::names;
use serde::Serialize;
use serde_json::json;

/// Prints a line on standard output. A reader that has gone away must not stop a run half way, so an error
/// is passed over.
pub fn say(line: impl Display) {
    writeln!(io::stdout(), "{line}").ok();
}

/// Prints a line on standard error.
pub fn tell(line: impl Display) {
    writeln!(io::stderr(), "{line}").ok();
}

/// Says that a command has succeeded: with this sentence, or as a JSON event.
pub fn say_done(sentence: impl Display, json: bool) {
    if json {
        say(json!({ "event": "done", "ok": true }));
    } else {
        say(sentence);
    }
}

/// Replaces the characters that would steer a terminal, which text from a file or a plugin may hold.
pub fn printable(text: &str) -> String {
    text.replace(|character: char| character.is_control() && !matches!(character, '\n' | '\t'), "\u{fffd}")
}

/// Prints a struct's fields as a JSON event of that kind.
pub fn event(kind: &str, fields: &impl Serialize) {
    #[derive(Serialize)]
    struct Tagged<'a, T> {
        event: &'a str,
        #[serde(flatten)]
        fields: T,
    }
    say(json!(Tagged { event: kind, fields }));
}

/// Prints errors on standard error, and with `json` also as events.
pub fn print_errors(diagnostics: &[Diagnostic], json: bool) {
    for diagnostic in diagnostics {
        let rendered = printable(&diagnostic.rendered);
        let rest = rendered.strip_prefix("error").unwrap_or(&rendered);
        tell(format!("{}{rest}\n", style("error").for_stderr().red().bold()));
        if json {
            event("error", diagnostic);
        }
    }
}

/// Ends a command that has failed. `out_of_date` has the results that the failure leaves.
pub fn print_failure(failure: &Failure, out_of_date: Option<&OutOfDate>, json: bool) {
    print_errors(&failure.diagnostics, json);
    if failure.diagnostics.len() > 1 {
        tell(names::count(failure.diagnostics.len(), if failure.is_mistake { "mistake" } else { "error" }));
    }
    if json {
        let nodes = out_of_date.map(|last| last.record.out_of_date()).unwrap_or_default();
        say(json!({ "event": "done", "ok": false, "out_of_date": nodes }));
    } else if let Some(OutOfDate { record, report }) = out_of_date
        && let Some(sentence) = kept_results(record)
    {
        tell(format!("{sentence} Report: {}", from_current_folder(report).display()));
    }
}

/// Names the results that a run which failed, or has not ended, leaves as they were.
pub fn kept_results(record: &RunRecord) -> Option<String> {
    let nodes = record.out_of_date();
    if nodes.is_empty() {
        return None;
    }
    let nodes = printable(&names::list(nodes));
    Some(format!("The last good results of {nodes} stay, marked as out of date."))
}

/// Shortens a path that lies below the folder in which the user stands.
pub fn from_current_folder(path: &Path) -> &Path {
    std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path)
}

/// Quotes a word, where the system's usual shell needs that.
pub fn for_shell(word: &str) -> String {
    let is_plain = |character: char| {
        character.is_alphanumeric() || "-_./=:+".contains(character) || (cfg!(windows) && character == '\\')
    };
    if !word.is_empty() && word.chars().all(is_plain) {
        word.into()
    } else if cfg!(windows) {
        format!("\"{}\"", word.replace('"', "\"\""))
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
