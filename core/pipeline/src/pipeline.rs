//! These types hold a pipeline as its file gives it, with its parameters filled in.
//!
//! Operators and references are only text here. What they mean is left to the check.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use indexmap::IndexMap;
use pozzolan_sdk::protocol::SettingsJson;
use pozzolan_sdk::{Error, Place};
use serde_json::Value as Json;

use crate::params::ParamUse;
use crate::resources::Resources;
use crate::source::SourceText;

pub const FILE_NAME: &str = "pipeline.yaml";
/// A file gives this number under the key `pozzolan`.
pub const FORMAT_VERSION: u64 = 1;

pub struct Pipeline {
    pub source: SourceText,
    pub folders: Folders,
    pub title: Option<String>,
    pub caveat: Option<String>,
    pub seed: u64,
    /// These are the parameters after `--set`.
    pub params: SettingsJson,
    pub param_uses: Vec<ParamUse>,
    pub nodes: IndexMap<String, DeclaredNode>,
    /// This is `None` if the file lists no outputs.
    pub outputs: Option<Vec<Reference>>,
    /// These are the places of the values whose paths start from where the user stands.
    pub(crate) from_caller: HashSet<Vec<String>>,
    /// A pipeline with mistakes is still read as well as it can be, so that the check can find the others.
    pub mistakes: Vec<Error>,
}

/// The absolute folders that relative paths start from.
#[derive(Default)]
pub struct Folders {
    /// A path in the file starts from the file's folder.
    pub pipeline: PathBuf,
    /// A path that is given with `--set` starts from where the user stands.
    pub caller: PathBuf,
}

/// A node as the file gives it.
#[derive(Default)]
pub struct DeclaredNode {
    pub uses: Option<String>,
    /// The key is the port's name as it was typed.
    pub inputs: IndexMap<String, Connection>,
    pub settings: SettingsJson,
    pub matrix: IndexMap<String, Vec<Json>>,
    pub timeout: Option<Duration>,
    pub resources: Option<Resources>,
}

/// What the file connects to one port.
pub struct Connection {
    pub references: Vec<Reference>,
    /// Whether it was written as a list, even a list of one.
    pub is_list: bool,
}

/// The text `node` or `node.port`, or an operator's name.
#[derive(Clone)]
pub struct Reference {
    pub text: String,
    pub place: Place,
}

impl Pipeline {
    /// Gives the folder that the path at `place` starts from.
    pub(crate) fn base(&self, place: &Place) -> &Path {
        // A parameter may also be a list or a map of paths, so the places above count too.
        let is_from_caller =
            (1..=place.path.len()).any(|length| self.from_caller.contains(&place.path[..length]));
        if is_from_caller { &self.folders.caller } else { &self.folders.pipeline }
    }
}

/// Gives the place of a node in the file.
pub fn node_place(name: &str) -> Place {
    Place::default().join("nodes").join(name)
}

/// Names the node that a place in the file lies in.
pub fn node_at(place: &Place) -> Option<&str> {
    match &place.path[..] {
        [top, node, ..] if top == "nodes" => Some(node),
        _ => None,
    }
}

/// Gives the pipeline file that the user means by a file or a folder.
pub fn locate(path: &Path) -> PathBuf {
    if !path.is_dir() {
        return path.into();
    }
    let usual = path.join(FILE_NAME);
    let other_spelling = path.join("pipeline.yml");
    if !usual.exists() && other_spelling.exists() { other_spelling } else { usual }
}
