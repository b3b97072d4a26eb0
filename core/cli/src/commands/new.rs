//! `pozzolan new`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use pozzolan_pipeline::Failure;
use pozzolan_sdk::Error;
use serde_json::json;

use crate::exit::CommandResult;
use crate::flags::Global;
use crate::terminal::say;
use crate::{copying, trust};

static STUDIES: &[(&str, &[u8])] = &pozzolan_embed::files!("../../pipelines");

/// Start a study, as a copy of one that is shipped. Code in its folder may then run without --trust
#[derive(clap::Args)]
pub struct New {
    /// The folder to make. Nothing that is in it already is overwritten
    folder: PathBuf,
    /// The study to copy
    #[arg(long, value_name = "STUDY", default_value = "mix-design")]
    from: String,
}

impl New {
    pub fn run(self, global: &Global) -> CommandResult {
        let all = STUDIES.iter().filter_map(|(path, bytes)| Some((path.split_once('/')?, *bytes)));
        let own = all.clone().filter(|((study, _), _)| *study == self.from);
        let files: Vec<(PathBuf, &[u8])> =
            own.map(|((_, path), bytes)| (self.folder.join(path), bytes)).collect();
        if files.is_empty() {
            let studies: BTreeSet<&str> = all.map(|((study, _), _)| study).collect();
            return Err(Failure::mistake(
                Error::new(format!("there is no study `{}`", self.from)).suggest(&self.from, studies),
            ));
        }
        copying::write_new(&files)?;
        trust::tell_if_forgotten(pozzolan_run::trust::remember(&self.folder));
        match global.json {
            true => say(json!({ "event": "done", "ok": true })),
            false => {
                say(format!("Copied `{}`. Run it with: pozzolan run {}", self.from, self.folder.display()))
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
