//! The requests and replies that cross the C interface. Operators never see them; the host and the SDK do.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

pub use super::notice::{Level, Notice};
pub use crate::operators::plan::Planned;
pub use crate::settings::SettingsJson;
use crate::wire::Packed;
use crate::{Column, Model, Parts, Problem, Recipe, Shape, SourceFile, Space, Training, Value};

/// Asks a plugin to check a node, and to foretell its outputs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlanRequest {
    /// The operator's name.
    pub operator: String,
    /// The node's settings.
    pub settings: SettingsJson,
    /// What is known of the values on each port.
    pub inputs: IndexMap<String, Vec<Planned>>,
    /// For an operator that reads files: one to look into.
    pub file: Option<SourceFile>,
}

/// A plugin's reply to a [`PlanRequest`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PlanReply {
    /// The settings in one spelling and with their defaults, so that equal settings share a cache entry.
    pub settings: Option<SettingsJson>,
    /// The shape of each output. It is empty where they cannot be known.
    pub outputs: Vec<Shape>,
    /// What is wrong with the node.
    pub problems: Vec<Problem>,
}

/// Asks a plugin to run one task of an ordinary operator. The reply is a value for each output.
#[derive(Serialize, Deserialize)]
pub struct RunRequest {
    /// The operator's name.
    pub operator: String,
    /// The node's settings.
    pub settings: SettingsJson,
    /// Where the task's random numbers come from.
    pub seed: u64,
    /// The values on each port.
    pub inputs: IndexMap<String, Vec<Value<Parts>>>,
    /// For an operator that reads files: the one that this task reads.
    pub file: Option<SourceFile>,
}

/// Asks the host, or the plugin that has the learner, for a fit.
#[derive(Serialize, Deserialize)]
pub struct FitRequest {
    /// The learner with its settings.
    pub learner: Recipe,
    /// The rows to fit it on.
    pub data: Training,
    /// Where the fit's random numbers come from.
    pub seed: u64,
}

/// A plugin's reply to `fit`, of which the host makes a [`Model`].
#[derive(Serialize, Deserialize)]
pub struct FitReply {
    /// The version of the payload's format.
    pub version: u32,
    /// What was fitted.
    pub payload: Packed,
    /// See [`Signature::extras`](crate::Signature::extras).
    #[serde(default)]
    pub extras: Vec<Column>,
}

/// Asks the host, or the plugin that has the operator, for an object whose methods can then be called.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OpenRequest {
    /// Loads a model from its payload.
    Model(Model),
    /// Starts a search.
    Search {
        /// The optimizer with its settings.
        optimizer: Recipe,
        /// What it is to search.
        space: Space,
        /// Where the search's random numbers come from.
        seed: u64,
    },
}

/// Asks the host for a saved model, learner or optimizer.
#[derive(Serialize, Deserialize)]
pub struct LoadRequest {
    /// The file that a run has saved.
    #[serde(flatten)]
    pub file: SourceFile,
    /// Whether the user agrees that code in the file may be run.
    #[serde(default)]
    pub trust: bool,
}

/// A command that prints [`Versions`] as JSON, on its last line.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Probe {
    /// A name on `PATH`, or a path from the pipeline's folder.
    pub program: String,
    /// What the program is started with.
    pub arguments: Vec<String>,
}

impl Probe {
    /// What to start, given the pipeline's folder.
    pub fn path(&self, folder: &Path) -> PathBuf {
        if self.program.contains(std::path::is_separator) {
            folder.join(&self.program)
        } else {
            (&self.program).into()
        }
    }
}

/// The version of each part of an installation, by its name.
pub type Versions = BTreeMap<String, String>;
