//! `pozzolan schema` prints the schema of a pipeline file, with the settings of every loaded operator.

use std::process::ExitCode;

use pozzolan_pipeline::schema;
use pozzolan_worker::plugins::load_registry;

use crate::exit::CommandResult;
use crate::flags::Global;
use crate::terminal::say;

/// Print the JSON Schema of a pipeline file, for an editor
#[derive(clap::Args)]
pub struct Schema {}

impl Schema {
    pub fn run(self, global: &Global) -> CommandResult {
        let registry = load_registry(&global.sources())?;
        let descriptions: Vec<_> = registry.operators().map(|operator| &operator.description).collect();
        say(format!("{:#}", schema::generate(&descriptions)));
        Ok(ExitCode::SUCCESS)
    }
}
