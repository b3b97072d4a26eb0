//! `pozzolan new` starts a study: for the user's own data, or as a copy of a shipped one, which the binary
//! carries with its data.

mod from_data;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use pozzolan_pipeline::Failure;
use pozzolan_sdk::Error;

use crate::exit::CommandResult;
use crate::flags::{Global, ReadingFlags};
use crate::terminal::say_done;
use crate::{copying, trust};

/// Each file of the shipped studies is here, under a path that starts with its study's name.
static STUDIES: &[(&str, &[u8])] = &pozzolan_embed::files!("../../pipelines");

/// Start a study for your data, or copy one that is shipped. Code in its folder may then run without --trust
#[derive(clap::Args)]
pub struct New {
    /// The folder to make. Nothing that is in it already is overwritten
    folder: PathBuf,
    /// The study to copy
    #[arg(long, value_name = "STUDY", default_value = "mix-design")]
    from: String,
    /// Your own data: a file, a folder or a pattern. It stays where it is
    #[arg(long, value_name = "FILE", conflicts_with = "from")]
    data: Option<String>,
    /// A shell turns a pattern without quotes into several files
    #[arg(hide = true, requires = "data")]
    more_data: Vec<String>,
    /// The column to predict [default: the strength]
    #[arg(long, value_name = "NAME", requires = "data")]
    target: Option<String>,
    #[command(flatten)]
    reading: ReadingFlags,
}

impl New {
    pub fn run(self, global: &Global) -> CommandResult {
        if let Some(data) = &self.data {
            let paths: Vec<&str> = [data].into_iter().chain(&self.more_data).map(String::as_str).collect();
            let request =
                from_data::request(&self.folder, &paths, self.target.clone(), &self.reading.settings)?;
            return from_data::write_study(&self.folder, request, global);
        }
        if !self.reading.settings.is_empty() {
            return Err(Failure::mistake(
                Error::new("--set says how to read your data").help("add --data FILE"),
            ));
        }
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
