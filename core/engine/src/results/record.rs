//! `run.json`: what went into a run and what came out. `docs/formats.md` specifies it.

use std::fs;
use std::path::Path;

use pozzolan_sdk::protocol::SettingsJson;
use pozzolan_sdk::{Column, Kind, Result, Tag, bail};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::text::Grid;
use crate::disk::Doing;
use crate::schedule::basis::Basis;
use crate::{Diagnostic, Digest, NodeReport};

pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunRecord {
    pub format: u32,
    /// The time at which the run started, in a form that can be a file's name.
    pub id: String,
    pub pozzolan: String,
    pub started: String,
    pub seconds: f64,
    pub ok: bool,
    pub pipeline: PipelineRecord,
    pub params: SettingsJson,
    pub seed: u64,
    pub jobs: usize,
    pub nodes: Vec<NodeRecord>,
    pub results: Vec<ResultRecord>,
    pub scores: Vec<Scores>,
    pub citations: Vec<String>,
    pub warnings: Vec<String>,
    /// What kept a later run from starting. The rest of the record is then that of the last one that did.
    pub mistakes: Vec<Diagnostic>,
    pub seal: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PipelineRecord {
    pub file: String,
    pub title: Option<String>,
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NodeRecord {
    #[serde(flatten)]
    pub report: NodeReport,
    #[serde(flatten)]
    pub basis: Basis,
    /// The hash of each output, as those of other nodes' inputs give it.
    pub outputs: indexmap::IndexMap<String, Digest>,
}

/// An output that has files in the results folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ResultRecord {
    pub node: String,
    pub port: String,
    /// The position of the port among the operator's outputs.
    pub position: usize,
    pub kind: Kind,
    pub tag: Option<Tag>,
    pub description: String,
    /// False where the node failed, was skipped or was not asked for, so that the files are an earlier run's.
    pub up_to_date: bool,
    /// The id of the run that the files come from.
    pub run: String,
    pub files: indexmap::IndexMap<String, Digest>,
}

/// An output that is tagged as scores.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scores {
    pub node: String,
    pub columns: Vec<Column>,
    /// The positions of the columns that say what a row scores.
    pub keys: Vec<usize>,
    pub rows: Vec<Vec<Json>>,
}

impl Scores {
    pub fn grid(&self) -> Grid {
        Grid::new(self.columns.clone(), &self.rows)
    }
}

impl RunRecord {
    pub fn read(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let bytes = fs::read(path).doing("read", path)?;
        let Versioned { format } = serde_json::from_slice(&bytes).doing("read the run record", path)?;
        if format > FORMAT {
            bail!("{} has version {format} of the format, from a later release", path.display());
        }
        let record: Self = serde_json::from_slice(&bytes).doing("read the run record", path)?;
        let is_sound = |scores: &Scores| {
            let width = scores.columns.len();
            scores.rows.iter().all(|row| row.len() == width) && scores.keys.iter().all(|&key| key < width)
        };
        if !record.scores.iter().all(is_sound) {
            bail!("the run record {} is damaged", path.display());
        }
        Ok(record)
    }
}
