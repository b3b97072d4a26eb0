//! What the scheduler and a worker say to each other, as one line of JSON at a time.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use pozzolan_sdk::description::{PluginDescription, Role};
use pozzolan_sdk::origins::{Origin, Origins};
use pozzolan_sdk::protocol::{PlanReply, PlanRequest, SettingsJson};
use pozzolan_sdk::{Kind, Parts, Result, SourceFile, Value};
use serde::{Deserialize, Serialize};

use super::questions::{Carried, Question};
use crate::Digest;
use crate::fingerprint::Fingerprint;
use crate::plugins::library::Library;
use crate::stack::Stack;
use crate::store::{Record, Store, Stored};

/// The argument that makes the binary a worker.
pub const ARGUMENT: &str = "__worker";

/// Starts each of a worker's reports. Plugins print to the same pipe, and their lines lack it.
pub const MARK: &str = "\u{1e}pozzolan:";

#[derive(Serialize, Deserialize)]
pub enum Order {
    /// Always the first.
    Setup(Arc<Setup>),
    Describe(Library),
    Plan(PlanRequest),
    Run(Box<Job>),
    Ask(Question),
    /// Lends the running task this many more threads.
    Threads(u32),
    /// Asks the running task to return, and the worker to end.
    Cancel,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub cache: PathBuf,
    /// The pipeline's folder.
    pub folder: PathBuf,
    pub operators: BTreeMap<String, Library>,
    /// The operators that run code, each with whether the pipeline asks for that and the user has agreed.
    pub code: BTreeMap<String, bool>,
}

impl Setup {
    /// Whether an operator runs code, and may not be called at all.
    pub fn forbids(&self, operator: &str) -> bool {
        self.code.get(operator) == Some(&false)
    }

    pub fn allows_code(&self) -> bool {
        self.code.values().any(|allowed| *allowed)
    }
}

/// A task, with all that a worker needs to run it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    pub key: Digest,
    pub operator: String,
    pub role: Role,
    pub settings: SettingsJson,
    pub seed: u64,
    pub inputs: IndexMap<String, Vec<(String, Held)>>,
    /// The ports whose tables come with their origins.
    pub traced: Vec<String>,
    pub file: Option<(SourceFile, Fingerprint)>,
    /// Whether to read a copy of the file, which a logger cannot append to meanwhile.
    pub copies_file: bool,
    pub outputs: Vec<Kind>,
    /// Counts the passes over the graph. What a probe has said holds for one.
    pub pass: u64,
}

/// A value in the store, as nodes hand it on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Held {
    Table(Arc<Stack>),
    Other(Stored),
}

impl Held {
    pub fn digest(&self) -> Digest {
        match self {
            Self::Table(stack) => Digest::of(&stack.part_digests()),
            Self::Other(stored) => stored.digest,
        }
    }

    pub fn read(&self, store: &Store) -> Result<Value<Parts>> {
        match self {
            Self::Table(stack) => Ok(Value::Table(stack.read(store))),
            Self::Other(stored) => store.read(stored),
        }
    }

    /// The files that a table's rows come from.
    pub fn origins(&self) -> Origins {
        let Self::Table(stack) = self else { return Origins::default() };
        let mut origins = Vec::new();
        let mut start = 0;
        for part in &stack.parts {
            let rows = start..start + part.stored.rows;
            start = rows.end;
            origins.push(Origin { file: part.origin.clone(), rows, is_whole: part.is_whole_file });
        }
        Origins(origins)
    }

    pub fn objects(&self) -> Vec<Stored> {
        match self {
            Self::Table(stack) => stack.parts.iter().map(|part| part.stored).collect(),
            Self::Other(stored) => vec![*stored],
        }
    }
}

#[derive(Serialize, Deserialize)]
pub enum Report {
    Described(Result<PluginDescription>),
    Planned(Result<PlanReply>),
    Answered(Result<Option<Carried>>),
    /// The task is about to call this operator's plugin for the first time.
    Entered(String),
    /// The task has asked for this file, which had that hash.
    Reached(String, Option<Digest>),
    Progress(Progress),
    Finished(Outcome),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Progress {
    pub done: u64,
    pub total: u64,
    pub label: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Outcome {
    /// The record is in the store.
    Done(Record),
    Failed(pozzolan_sdk::Error),
    /// It failed for a cause in the machine, such as a full disk.
    Mishap(pozzolan_sdk::Error),
    /// This file changed while the task read it.
    Changed(String),
    /// An input was missing from the store, or damaged.
    Damaged,
}
