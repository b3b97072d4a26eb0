//! `pozzolan show`.

use std::process::ExitCode;

use pozzolan_run::Runner;

use crate::exit::CommandResult;
use crate::flags::{Global, StudyFlags};
use crate::listing::{self, Format, FormatFlag};
use crate::terminal::{Console, Mode};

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
        print(self.study.open_to_run(global)?, &self.node, self.format.chosen(global.json))
    }
}

pub fn print(mut runner: Runner, node: &str, format: Format) -> CommandResult {
    let mut console = Console::new(Mode::Notices);
    pozzolan_run::show(&mut runner, node, &mut console, |shown| listing::print(shown, format))?;
    Ok(ExitCode::SUCCESS)
}
