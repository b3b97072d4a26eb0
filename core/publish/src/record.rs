//! Defines `run.json`, the record of what went into a run and what came out.
//!
//! The report is made from it, and `pozzolan diff` compares two of them. `docs/formats.md` specifies it, so
//! the names of the fields here must not change.

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use indexmap::{IndexMap, IndexSet};
use pozzolan_pipeline::Diagnostic;
use pozzolan_run::NodeReport;
use pozzolan_run::basis::Basis;
use pozzolan_sdk::protocol::{Notice, SettingsJson};
use pozzolan_sdk::{Column, ColumnKind, Headline, Kind, Result, Tag, bail};
use pozzolan_store::disk::OrCannot;
use pozzolan_store::results_list::{self, Owner, RECORD};
use pozzolan_store::{Digest, Stack, Store};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::grid::Grid;
use crate::{seal, text};

/// The version of the record's format.
pub const FORMAT: u32 = 1;
/// The record keeps this many rows of a table of scores. The result files have them all.
const MOST_SCORES: usize = 1000;
/// This many designs can still be read side by side.
pub const FEW_DESIGNS: usize = 8;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunRecord {
    pub format: u32,
    /// The time at which the run started, in a form that can be a file's name.
    pub id: String,
    /// The version of the program.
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
    /// The designs that were chosen or suggested, but no long fronts.
    #[serde(default)]
    pub designs: Vec<Scores>,
    /// The rows that each node has dropped, where it lists them.
    #[serde(default)]
    pub dropped: IndexMap<String, usize>,
    /// What was done, in words. Its numbers in brackets count the citations from 1.
    #[serde(default)]
    pub methods: String,
    pub citations: Vec<String>,
    pub warnings: Vec<String>,
    /// What kept a later run from reaching its end. The rest of the record is then that of the last one that
    /// did.
    pub mistakes: Vec<Diagnostic>,
    /// When a later run started that is still at work, or was killed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unfinished: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<EarlierNode>,
    /// The hash of the file itself, which shows whether it has been edited.
    pub seal: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PipelineRecord {
    pub file: String,
    pub title: Option<String>,
    pub caveat: Option<String>,
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NodeRecord {
    #[serde(flatten)]
    pub report: NodeReport,
    #[serde(flatten)]
    pub basis: Basis,
    /// The hash of each output, as those of other nodes' inputs give it.
    pub outputs: IndexMap<String, Digest>,
}

/// What a node that has no result in this run said when it last had one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EarlierNode {
    pub node: String,
    /// The id of that run.
    pub run: String,
    pub findings: Vec<String>,
    pub notices: Vec<Notice>,
    pub scores: Vec<Scores>,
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
    /// This is false where the node failed, was skipped or was not asked for, so that the files are an
    /// earlier run's.
    pub up_to_date: bool,
    /// The id of the run that the files come from.
    pub run: String,
    /// The hash of each file, under its name.
    pub files: IndexMap<String, Digest>,
}

/// The cells of an output that is tagged as scores or as a front. If the table has a [`Headline`], only those
/// columns are kept.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scores {
    pub node: String,
    pub columns: Vec<Column>,
    /// The positions of the columns that say what a row scores.
    pub keys: Vec<usize>,
    /// How many of the first columns tell stacked results apart.
    #[serde(default)]
    pub choices: usize,
    /// The position of the column in which the least is the best.
    pub least: Option<usize>,
    pub rows: Vec<Vec<Json>>,
}

impl Scores {
    pub(crate) fn of(node: &str, stack: &Stack, store: &Store) -> Result<Self> {
        let choices = stack.choice_columns;
        let mut table = stack.read(store).whole()?;
        let layout = table.layout();
        table = table.head(MOST_SCORES);
        let mut least = None;
        if let Some(headline) = layout.read_annotation::<Headline>()? {
            let mut kept: Vec<&str> = layout.names().take(choices).collect();
            for wanted in &headline.columns {
                if layout.names().skip(choices).any(|name| name == wanted) {
                    kept.push(wanted);
                }
            }
            least = kept.iter().position(|name| Some(*name) == headline.least.as_deref());
            table = table.select(kept)?;
        }
        let columns = table.layout().columns;
        let keys =
            (0..columns.len()).filter(|&i| i < choices || columns[i].kind == ColumnKind::Text).collect();
        Ok(Self { node: node.into(), columns, keys, choices, least, rows: text::json_rows(&table)? })
    }

    /// Adds a column that numbers the designs, and makes it their key. A design is known by its place among
    /// those of the same choices, since any of its cells may change.
    pub(crate) fn numbered(mut self) -> Self {
        let choices = self.choices;
        for rows in self.rows.chunk_by_mut(|row, next| row[..choices] == next[..choices]) {
            for (i, row) in rows.iter_mut().enumerate() {
                row.insert(choices, format!("row {}", i + 1).into());
            }
        }
        self.columns.insert(choices, Column::text("row"));
        Self { keys: (0..=choices).collect(), least: None, ..self }
    }

    /// Splits the keys into those that say what made a row, such as its learner, and those that say what it
    /// scores, such as `strength`.
    pub(crate) fn choice_and_subject_keys(&self) -> (Vec<usize>, Vec<usize>) {
        self.keys.iter().partition(|&&key| key < self.choices)
    }

    /// Whether every position lies within every row, which a record from a file does not promise.
    fn is_sound(&self) -> bool {
        let width = self.columns.len();
        self.rows.iter().all(|row| row.len() == width)
            && self.keys.iter().all(|&key| key < width)
            && self.least.is_none_or(|least| least < width)
    }

    pub fn grid(&self) -> Grid {
        Grid::new(self.columns.clone(), &self.rows)
    }
}

impl RunRecord {
    pub(crate) fn node(&self, name: &str) -> Option<&NodeRecord> {
        self.nodes.iter().find(|node| node.report.node == name)
    }

    /// Names the nodes whose files in the results folder are those of an earlier run.
    pub fn out_of_date(&self) -> Vec<&str> {
        let stale = self.results.iter().filter(|result| !result.up_to_date && !result.files.is_empty());
        let nodes: IndexSet<&str> = stale.map(|result| result.node.as_str()).collect();
        Vec::from_iter(nodes)
    }

    /// Whether a pipeline file is as this run read it.
    pub(crate) fn has_text_of(&self, pipeline: &Path) -> bool {
        let text = fs::read_to_string(pipeline).unwrap_or_default();
        text.trim_start_matches('\u{feff}') == self.pipeline.text
    }

    /// Reads the first unedited record in a results folder that has `name` or one of its stand-ins.
    pub(crate) fn read_unedited(folder: &Path, name: &str) -> Option<Self> {
        let mut paths = results_list::stand_ins(name).map(|name| folder.join(name));
        Self::read(&paths.find(|path| seal::is_free_or_unedited(path))?).ok()
    }

    /// Reads the record of a study's last run that wrote to a results folder.
    pub(crate) fn last_of(owner: &Owner, folder: &Path) -> Option<Self> {
        Self::read_unedited(folder, &owner.sealed_name(RECORD))
    }

    /// Reads a record, and refuses one that is damaged or comes from a later release.
    pub fn read(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let bytes = fs::read(path).or_cannot("read", path)?;
        let Versioned { format } = serde_json::from_slice(&bytes).or_cannot("read the run record", path)?;
        if format > FORMAT {
            bail!("{} has version {format} of the format, from a later release", path.display());
        }
        let record: Self = serde_json::from_slice(&bytes).or_cannot("read the run record", path)?;
        let earlier = record.earlier.iter().flat_map(|node| &node.scores);
        if !record.scores.iter().chain(&record.designs).chain(earlier).all(Scores::is_sound) {
            bail!("the run record {} is damaged", path.display());
        }
        Ok(record)
    }
}

/// Writes a time in a form in which later times also sort later as texts.
pub(crate) fn timestamp(time: SystemTime) -> String {
    humantime::format_rfc3339_micros(time).to_string()
}
