//! Keeps the records of a study's earlier runs in its cache, so that any two of them can be compared.

use std::fs;
use std::path::{Path, PathBuf};

use pozzolan_run::StudyPaths;
use pozzolan_sdk::{Error, Result, names};
use pozzolan_store::RUNS_FOLDER;
use pozzolan_store::disk::{OrCannot, Staged};

use crate::record::RunRecord;

/// An id starts with its date, as in `20260131`. A shorter number counts runs back from the last.
const DIGITS_OF_DATE: usize = 8;

/// A folder with a file for each run, named by its id.
pub struct History {
    folder: PathBuf,
}

impl History {
    pub fn of(paths: &StudyPaths) -> Self {
        Self { folder: paths.cache.join(RUNS_FOLDER).join(paths.id().short()) }
    }

    /// Lists the ids of the runs, oldest first.
    pub fn ids(&self) -> Vec<String> {
        let Ok(entries) = fs::read_dir(&self.folder) else { return Vec::new() };
        let mut ids = Vec::new();
        for entry in entries.flatten() {
            if let Some(id) = entry.file_name().to_str().and_then(|name| name.strip_suffix(".json")) {
                ids.push(id.to_string());
            }
        }
        ids.sort();
        ids
    }

    pub fn read(&self, id: &str) -> Result<RunRecord> {
        RunRecord::read(&self.file_of(id))
    }

    /// Finds the run that the user means by `name`, which is a record's file, a number of runs before the
    /// last, or the start of an id.
    pub fn find(&self, name: &str) -> Result<RunRecord> {
        if Path::new(name).is_file() {
            return RunRecord::read(name.as_ref());
        }
        let ids = self.ids();
        let found = match name.parse::<usize>() {
            Ok(runs_back) if name.len() < DIGITS_OF_DATE => ids.iter().rev().nth(runs_back),
            _ => ids.iter().rfind(|id| id.starts_with(name)),
        };
        let Some(id) = found else {
            let runs = names::count(ids.len(), "run");
            let error = Error::new(format!("there is no run `{name}`: this study has {runs}"));
            return Err(error.help("`pozzolan diff --list` shows them"));
        };
        self.read(id)
    }

    /// Adds a record. It is written in the folder `staging` first, so that nobody reads half of it.
    pub fn add(&self, id: &str, json: &str, staging: &Path) -> Result<()> {
        fs::create_dir_all(&self.folder).or_cannot("create", &self.folder)?;
        Staged::of_bytes(staging, json.as_bytes())?.keep(&self.file_of(id))
    }

    fn file_of(&self, id: &str) -> PathBuf {
        self.folder.join(format!("{id}.json"))
    }
}
