//! The records of a study's earlier runs.

use std::fs;
use std::path::{Path, PathBuf};

use pozzolan_run::StudyPaths;
use pozzolan_sdk::{Error, Result};
use pozzolan_store::RUNS_FOLDER;
use pozzolan_store::disk::{OrCannot, Staged};

use crate::record::RunRecord;

/// A folder with a file for each run, named by its id.
pub struct History(PathBuf);

impl History {
    pub fn of(paths: &StudyPaths) -> Self {
        Self(paths.cache.join(RUNS_FOLDER).join(paths.id().short()))
    }

    /// The ids of the runs, oldest first.
    pub fn ids(&self) -> Vec<String> {
        let names = fs::read_dir(&self.0).into_iter().flatten().flatten().map(|entry| entry.file_name());
        let mut ids: Vec<String> =
            names.filter_map(|name| Some(name.to_str()?.strip_suffix(".json")?.into())).collect();
        ids.sort();
        ids
    }

    pub fn read(&self, id: &str) -> Result<RunRecord> {
        RunRecord::read(&self.0.join(format!("{id}.json")))
    }

    /// The run that the user means by `name`: a record's file, a number of runs before the last, or the start of an id.
    pub fn find(&self, name: &str) -> Result<RunRecord> {
        if Path::new(name).is_file() {
            return RunRecord::read(name.as_ref());
        }
        let ids = self.ids();
        let id = match name.parse::<usize>() {
            Ok(back) if name.len() < 8 => ids.iter().rev().nth(back),
            _ => ids.iter().rfind(|id| id.starts_with(name)),
        };
        let known = pozzolan_sdk::names::count(ids.len(), "run");
        let missing = || Error::new(format!("there is no run `{name}`: this study has {known}"));
        self.read(id.ok_or_else(|| missing().help("`pozzolan diff --list` shows them"))?)
    }

    pub fn add(&self, id: &str, json: &str, staging: &Path) -> Result<()> {
        fs::create_dir_all(&self.0).or_cannot("create", &self.0)?;
        Staged::of_bytes(staging, json.as_bytes())?.keep(&self.0.join(format!("{id}.json")))
    }
}
