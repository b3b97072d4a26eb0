//! Asks for the user's agreement to run the code in a study's folder, such as its Python scripts.

use std::io::{self, IsTerminal, Write};

use pozzolan_run::Study;
use pozzolan_sdk::Result;

use crate::terminal::{for_shell, printable, tell};

/// Asks a user at a terminal, where the study has code that may not run yet.
pub fn ask(study: &mut Study) {
    if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
        return;
    }
    let Some(warning) = study.trust_wanted() else { return };
    tell(format!("In this study, {} yet.", printable(&warning)));
    write!(io::stderr(), "Do you trust all who can write to that folder, from now on? [y/N] ").ok();
    let mut answer = String::new();
    // An answer that cannot be read counts as no.
    io::stdin().read_line(&mut answer).ok();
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

/// Gives the command that the user typed with `--trust` added, as it can be pasted.
pub fn trusting_command() -> String {
    let arguments = std::env::args_os().skip(1);
    let mut words: Vec<String> = arguments.map(|argument| for_shell(&argument.to_string_lossy())).collect();
    let end_of_flags = words.iter().position(|word| word == "--").unwrap_or(words.len());
    words.insert(end_of_flags, "--trust".into());
    format!("pozzolan {}", words.join(" "))
}
