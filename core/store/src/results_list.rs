//! Each results folder has a hidden list of the studies that write there, and of the files that each wrote.
//!
//! Publishing uses the list to replace only a study's own unedited files. Patterns use it to pass over
//! results that lie among the data.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::VERSION;
use crate::digest::Digest;

/// The version of the list's format. Version 1 names no studies.
pub const FORMAT: u32 = 2;
pub const HIDDEN_FOLDER: &str = ".pozzolan";
/// The report and the record differ from run to run, so they are not on the list. Each is *sealed* instead:
/// it carries its own hash.
pub const REPORT: &str = "report.html";
pub const RECORD: &str = "run.json";

/// Nobody keeps more edited copies of one result than this.
const MOST_STAND_INS: usize = 100;
/// Patterns pass over a sealed file under its first few possible names.
const SEALED_NAMES_PASSED_OVER: usize = 3;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct List {
    pub format: u32,
    #[serde(default)]
    pub studies: Vec<Owner>,
    /// The key is the file's name.
    pub files: BTreeMap<String, Entry>,
}

/// A study that writes to the folder.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Owner {
    /// This stands before the name of each of its files that another study had first. It never changes.
    pub name: String,
    /// Whether its record and its report have the plain names.
    pub is_first: bool,
    pub pipeline: PipelineLocation,
}

/// Where a study's pipeline file is.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PipelineLocation {
    /// The path starts from the results folder, so it holds wherever the two are moved or copied together.
    Path(String),
    /// Only the name of the pipeline file is known.
    FileName(String),
    /// Another study has taken its place.
    Lost,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// The first is the hash of the file. While the file is being replaced, that of its successor follows.
    pub hashes: Vec<Digest>,
    /// This is the name of its [`Owner`].
    #[serde(default)]
    pub study: String,
    #[serde(flatten)]
    pub origin: Origin,
}

/// Where a result file comes from.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// This is the file name of the pipeline that lists the node among its `outputs`. It is `None` where the
    /// node was asked for by name.
    pub pipeline: Option<String>,
    pub node: String,
    pub port: String,
    /// See [`value_of`](Self::value_of).
    pub value: Digest,
}

impl Origin {
    /// Hashes an output together with the host's version, since another version may write other files for it.
    pub fn value_of(output: Digest) -> Digest {
        Digest::of(&(VERSION, output))
    }
}

/// Gives the path of a results folder's list.
pub fn path(folder: &Path) -> PathBuf {
    folder.join(HIDDEN_FOLDER).join("written.json")
}

/// Whether any study has written results to a folder.
pub fn is_results(folder: &Path) -> bool {
    path(folder).exists()
}

/// Names the files that Pozzolan has written to a folder.
pub(crate) fn written(folder: &Path) -> BTreeSet<String> {
    let Some(List { files, studies, .. }) = List::read(folder) else { return BTreeSet::new() };
    let mut names: BTreeSet<String> = files.into_keys().collect();
    for name in [REPORT, RECORD] {
        names.extend(stand_ins(name).take(SEALED_NAMES_PASSED_OVER));
        for owner in &studies {
            names.extend(stand_ins(&owner.sealed_name(name)).take(SEALED_NAMES_PASSED_OVER));
        }
    }
    names
}

/// Gives `name`, and then the names that stand in for it while a file of the user's has it: `scores.new.csv`,
/// `scores.new2.csv` and so on.
pub fn stand_ins(name: &str) -> impl Iterator<Item = String> {
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    (0..MOST_STAND_INS).map(move |number| match number {
        0 => name.to_string(),
        1 => format!("{stem}.new.{extension}"),
        _ => format!("{stem}.new{number}.{extension}"),
    })
}

impl List {
    pub fn read(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(path(folder)).ok()?).ok()
    }

    /// Lists the files of one study, with their names.
    pub fn files_of<'a>(&'a self, owner: &'a Owner) -> impl Iterator<Item = (&'a String, &'a Entry)> {
        self.files.iter().filter(|(_, entry)| entry.study == owner.name)
    }
}

impl Owner {
    /// Puts the study's name before that of a file.
    pub fn prefixed(&self, name: &str) -> String {
        format!("{}-{name}", self.name)
    }

    /// Gives the name of the study's [`REPORT`] or [`RECORD`].
    pub fn sealed_name(&self, name: &str) -> String {
        if self.is_first { name.into() } else { self.prefixed(name) }
    }
}
