//! `pozzolan schema`.

use std::process::ExitCode;

use pozzolan_engine::plugins::Registry;

use crate::Outcome;
use crate::flags::Global;
use crate::terminal::say;

/// Print the JSON Schema of a pipeline file, for an editor
#[derive(clap::Args)]
pub struct Schema {}

impl Schema {
    pub fn run(self, global: &Global) -> Outcome {
        let registry = Registry::load(&global.sources())?;
        let descriptions: Vec<_> = registry.operators().map(|operator| &operator.description).collect();
        say(format!("{:#}", pozzolan_engine::pipeline_schema(&descriptions)));
        Ok(ExitCode::SUCCESS)
    }
}
