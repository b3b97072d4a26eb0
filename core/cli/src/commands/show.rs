//! `pozzolan show` prints one output of a study. It fills the cache, but leaves the results folder alone.

use std::process::ExitCode;

use crate::exit::CommandResult;
use crate::flags::{Global, StudyFlags};
use crate::listing::{self, FormatFlag};
use crate::progress::show_output;

/// Print a node's result, after running what it needs
#[derive(clap::Args)]
#[command(allow_missing_positional = true)]
pub struct Show {
    #[command(flatten)]
    study: StudyFlags,
    /// The node, or one of its outputs
    #[arg(value_name = "NODE[.port]")]
    node: String,
    #[command(flatten)]
    format: FormatFlag,
}

impl Show {
    pub fn run(self, global: &Global) -> CommandResult {
        let runner = self.study.open_to_run(global)?;
        let format = self.format.chosen(global.json);
        show_output(runner, &self.node, |shown| listing::print(shown, format))?;
        Ok(ExitCode::SUCCESS)
    }
}
