//! `pozzolan share`.

use std::path::PathBuf;
use std::process::ExitCode;

use pozzolan_run::Shown;
use pozzolan_sdk::{Value, bail};
use pozzolan_store::saved;
use serde_json::json;

use crate::exit::CommandResult;
use crate::flags::Global;
use crate::terminal::{Console, Mode, say};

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
        let pipeline = json!({
            "pozzolan": 1,
            "params": { "model": self.model },
            "nodes": {
                "model": { "uses": "model.load", "with": { "path": "$model" } },
                "shared": { "uses": "model.share", "in": { "model": "model" } },
            },
        });
        let cache = tempfile::tempdir()?;
        let mut runner = global.inline_runner(pipeline, cache.path())?;
        let mut console = Console::new(Mode::Notices);
        let save = |shown: Shown| match shown.values.as_slice() {
            [(_, Value::Model(model))] => saved::save_model(model.clone(), &self.new_file),
            _ => bail!("{} names several models, and one is shared at a time", self.model),
        };
        pozzolan_run::show(&mut runner, "shared", &mut console, save)?;
        if global.json {
            say(json!({ "event": "done", "ok": true }));
        } else {
            say(format!("Saved {}, which holds no test rows.", self.new_file.display()));
        }
        Ok(ExitCode::SUCCESS)
    }
}
