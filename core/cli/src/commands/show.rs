//! `pozzolan show`.

use std::process::ExitCode;

use pozzolan_engine::Study;

use crate::Outcome;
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
    pub fn run(self, global: &Global) -> Outcome {
        print(self.study.open_to_run(global)?, &self.node, self.format.chosen(global.json))
    }
}

pub fn print(mut study: Study, node: &str, format: Format) -> Outcome {
    let mut console = Console::new(Mode::Notices);
    study.show(node, &mut |event| console.observe(event), &mut |shown| listing::print(shown, format))?;
    Ok(ExitCode::SUCCESS)
}
