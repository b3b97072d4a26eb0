//! `pozzolan completions` prints a shell's completion script, which clap makes from the commands.

use std::process::ExitCode;

use clap_complete::Shell;

use crate::exit::CommandResult;
use crate::terminal::say;

/// Print a script that lets a shell complete commands and flags
///
/// For bash, add `source <(pozzolan completions bash)` to ~/.bashrc.
#[derive(clap::Args)]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    /// `arguments` describes the whole command line.
    pub fn run(self, mut arguments: clap::Command) -> CommandResult {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut arguments, "pozzolan", &mut script);
        say(String::from_utf8_lossy(&script).trim_end());
        Ok(ExitCode::SUCCESS)
    }
}
