//! `pozzolan share` saves a copy of a model without the tests that it was fitted on.

use std::path::PathBuf;
use std::process::ExitCode;

use pozzolan_run::Shown;
use pozzolan_sdk::{Result, Value, bail};
use pozzolan_store::saved;

use crate::exit::CommandResult;
use crate::flags::Global;
use crate::inline::InlinePipeline;
use crate::terminal::say_done;

/// Save a copy of a model that holds none of the lab's test rows, to send to others
#[derive(clap::Args)]
pub struct Share {
    /// A model that a run has saved, such as results/strength.model.parquet
    model: String,
    /// Where to save the copy. The file must not exist yet
    new_file: PathBuf,
}

impl Share {
    pub fn run(self, global: &Global) -> CommandResult {
        let mut pipeline = InlinePipeline::new(global)?;
        pipeline.load_model(&self.model, false)?;
        pipeline.apply("share", "shared")?;
        pipeline.run("shared", |shown| self.save(shown))?;
        say_done(format!("Saved {}, which holds no test rows.", self.new_file.display()), global.json);
        Ok(ExitCode::SUCCESS)
    }

    fn save(&self, shown: Shown) -> Result<()> {
        match shown.values.as_slice() {
            [(_, Value::Model(model))] => saved::save_model(model.clone(), &self.new_file),
            _ => bail!("{} names several models, and one is shared at a time", self.model),
        }
    }
}
