//! `pozzolan new` starts a study as a copy of a shipped one, which the binary carries with its data.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use pozzolan_pipeline::Failure;
use pozzolan_sdk::Error;

use crate::exit::CommandResult;
use crate::flags::Global;
use crate::terminal::say_done;
use crate::{copying, trust};

/// Each file of the shipped studies is here, under a path that starts with its study's name.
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
        let mut studies = BTreeSet::new();
        let mut files = Vec::new();
        for (path, bytes) in STUDIES {
            let Some((study, path_in_study)) = path.split_once('/') else { continue };
            studies.insert(study);
            if study == self.from {
                files.push((self.folder.join(path_in_study), *bytes));
            }
        }
        if files.is_empty() {
            let error = Error::new(format!("there is no study `{}`", self.from));
            return Err(Failure::mistake(error.suggest(&self.from, studies)));
        }
        copying::write_new(&files)?;
        trust::tell_if_forgotten(pozzolan_run::trust::remember(&self.folder));
        let folder = self.folder.display();
        say_done(format!("Copied `{}`. Run it with: pozzolan run {folder}", self.from), global.json);
        Ok(ExitCode::SUCCESS)
    }
}
