//! The user's agreement to run the code in a study's folder.

use std::io::{self, IsTerminal, Write};

use pozzolan_run::Study;
use pozzolan_sdk::Result;

use crate::listing::printable;
use crate::terminal::tell;

/// Asks a user at a terminal, where the study has code that may not run yet.
pub fn ask(study: &mut Study) {
    if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
        return;
    }
    let Some(warning) = study.trust_wanted() else { return };
    tell(format!("In this study, {} yet.", printable(&warning)));
    _ = write!(io::stderr(), "Do you trust all who can write to that folder, from now on? [y/N] ");
    let mut answer = String::new();
    _ = io::stdin().read_line(&mut answer);
    if ["y", "yes"].contains(&answer.trim().to_lowercase().as_str()) {
        tell_if_forgotten(study.trust());
    }
}

/// An agreement that cannot be remembered, as in a home folder that is read-only, stops no command.
pub fn tell_if_forgotten(remembered: Result<()>) {
    if let Err(error) = remembered {
        tell(format!("note: the folder is not remembered as trusted: {}", printable(&error.to_string())));
    }
}

/// The command that the user typed with `--trust` added, as it can be pasted.
pub fn trusting_command() -> String {
    let arguments = std::env::args_os().skip(1);
    let mut words: Vec<String> = arguments.map(|argument| quoted(&argument.to_string_lossy())).collect();
    let end_of_flags = words.iter().position(|word| word == "--").unwrap_or(words.len());
    words.insert(end_of_flags, "--trust".into());
    format!("pozzolan {}", words.join(" "))
}

/// A word as the system's usual shell takes it.
fn quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./=:+".contains(c) || (cfg!(windows) && c == '\\');
    if !word.is_empty() && word.chars().all(is_plain) {
        word.into()
    } else if cfg!(windows) {
        format!("\"{}\"", word.replace('"', "\"\""))
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
