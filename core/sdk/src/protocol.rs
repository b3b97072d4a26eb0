//! The requests and replies that cross the C interface. Operators never see them; the host and the SDK do.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::wire::Packed;
use crate::{Column, Declaration, Model, Parts, Problem, Recipe, Shape, SourceFile, Space, Training, Value};

pub type SettingsJson = serde_json::Map<String, serde_json::Value>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlanRequest {
    pub operator: String,
    pub settings: SettingsJson,
    pub inputs: IndexMap<String, Vec<Planned>>,
    pub file: Option<SourceFile>,
}

/// What is known of an input before it exists.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Planned {
    /// The node that it comes from, as the pipeline names it. Empty while a task runs.
    pub label: String,
    pub shape: Shape,
    /// For a learner or an optimizer: the targets and the settings that it takes, where the host knows them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub declaration: Option<Declaration>,
}

impl Planned {
    pub fn new(label: impl Into<String>, shape: Shape) -> Self {
        Self { label: label.into(), shape, declaration: None }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PlanReply {
    /// The settings in one spelling and with their defaults, so that equal settings share a cache entry.
    pub settings: Option<SettingsJson>,
    /// One for each output, or none.
    pub outputs: Vec<Shape>,
    pub problems: Vec<Problem>,
}

#[derive(Serialize, Deserialize)]
pub struct RunRequest {
    pub operator: String,
    pub settings: SettingsJson,
    pub seed: u64,
    pub inputs: IndexMap<String, Vec<Value<Parts>>>,
    pub file: Option<SourceFile>,
}

#[derive(Serialize, Deserialize)]
pub struct FitRequest {
    pub learner: Recipe,
    pub data: Training,
    pub seed: u64,
}

/// A plugin's reply to `fit`, of which the host makes a [`Model`].
#[derive(Serialize, Deserialize)]
pub struct FitReply {
    pub version: u32,
    pub payload: Packed,
    /// See [`Signature::extras`](crate::Signature::extras).
    #[serde(default)]
    pub extras: Vec<Column>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OpenRequest {
    Model(Model),
    Search { optimizer: Recipe, space: Space, seed: u64 },
}

#[derive(Serialize, Deserialize)]
pub struct LoadRequest {
    #[serde(flatten)]
    pub file: SourceFile,
    #[serde(default)]
    pub trust: bool,
}

/// A command that prints [`Versions`] as JSON, on its last line.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Probe {
    /// A name on `PATH`, or a path from the pipeline's folder.
    pub program: String,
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

/// Something that a task tells the user. It is kept with the result, and shown again when that is reused.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Notice {
    pub level: Level,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// A sentence for the report's account of the methods.
    Method,
    /// A sentence for the report's answer.
    Finding,
    Warning,
    Note,
}
