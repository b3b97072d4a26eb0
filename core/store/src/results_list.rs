//! The list in a results folder: the studies that write there, and the files that each has written.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::record::RunRecord;
use super::seal;
use crate::Digest;

/// Version 1 names no studies.
pub const FORMAT: u32 = 2;
pub const HIDDEN_FOLDER: &str = ".pozzolan";
pub const REPORT: &str = "report.html";
pub const RECORD: &str = "run.json";

/// Nobody keeps more edited copies of one result than this.
const MOST_STAND_INS: usize = 100;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct List {
    pub format: u32,
    #[serde(default)]
    pub studies: Vec<Owner>,
    pub files: BTreeMap<String, Entry>,
}

/// A study that writes to the folder.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Owner {
    /// It stands before the name of each of its files that another study had first. It never changes.
    pub name: String,
    /// Whether its record and its report have the plain names.
    pub is_first: bool,
    pub pipeline: Whereabouts,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Whereabouts {
    /// From the results folder, so that it holds wherever the two are moved or copied together.
    Path(String),
    /// Only the name of the pipeline file is known.
    FileName(String),
    /// Another study has taken its place.
    Lost,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// The hash of the file. While it is being replaced, that of its successor follows.
    pub hashes: Vec<Digest>,
    /// The name of its [`Owner`].
    #[serde(default)]
    pub study: String,
    #[serde(flatten)]
    pub origin: Origin,
}

/// Where a result file comes from.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// The file name of the pipeline among whose `outputs` it is. `None` where it was asked for by name.
    pub pipeline: Option<String>,
    pub node: String,
    pub port: String,
    /// The hash of the value.
    pub value: Digest,
}

impl Origin {
    pub fn value_of(output: Digest) -> Digest {
        Digest::of(&(crate::VERSION, output))
    }
}

pub fn path(folder: &Path) -> PathBuf {
    folder.join(HIDDEN_FOLDER).join("written.json")
}

pub fn is_results(folder: &Path) -> bool {
    path(folder).exists()
}

/// The names of the files that Pozzolan has written to a folder.
pub fn written(folder: &Path) -> BTreeSet<String> {
    let Some(List { files, studies, .. }) = List::read(folder) else { return BTreeSet::new() };
    let mut names: BTreeSet<String> = files.into_keys().collect();
    for name in [REPORT, RECORD] {
        names.extend(stand_ins(name).take(3));
        for owner in &studies {
            names.extend(stand_ins(&owner.sealed_name(name)).take(3));
        }
    }
    names
}

/// `name`, then the names that stand in for it while a file of the user's has it.
pub fn stand_ins(name: &str) -> impl Iterator<Item = String> {
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    (0..MOST_STAND_INS).map(move |number| match number {
        0 => name.to_string(),
        1 => format!("{stem}.new.{extension}"),
        _ => format!("{stem}.new{number}.{extension}"),
    })
}

/// Reads the first unedited record that has `name` or one of its stand-ins.
pub fn read_record(folder: &Path, name: &str) -> Option<RunRecord> {
    let mut paths = stand_ins(name).map(|name| folder.join(name));
    RunRecord::read(&paths.find(|path| seal::is_free_or_unedited(path))?).ok()
}

impl List {
    pub fn read(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(path(folder)).ok()?).ok()
    }

    /// The files of one study, by their names.
    pub fn files_of<'a>(&'a self, owner: &'a Owner) -> impl Iterator<Item = (&'a String, &'a Entry)> {
        self.files.iter().filter(|(_, entry)| entry.study == owner.name)
    }
}

impl Owner {
    pub fn prefixed(&self, name: &str) -> String {
        format!("{}-{name}", self.name)
    }

    /// The name of its [`REPORT`] or its [`RECORD`].
    pub fn sealed_name(&self, name: &str) -> String {
        if self.is_first { name.into() } else { self.prefixed(name) }
    }

    /// The record of its last run.
    pub fn record(&self, folder: &Path) -> Option<RunRecord> {
        read_record(folder, &self.sealed_name(RECORD))
    }
}
