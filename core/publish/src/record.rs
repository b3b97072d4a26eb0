//! `run.json`: what went into a run and what came out. `docs/formats.md` specifies it.

use std::fs;
use std::path::Path;
use std::time::SystemTime;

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

pub const FORMAT: u32 = 1;
const MOST_SCORES: usize = 1000;
/// As many as can be read side by side.
pub const FEW_DESIGNS: usize = 8;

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
    /// The designs that were chosen or suggested, but no long fronts.
    #[serde(default)]
    pub designs: Vec<Scores>,
    /// The rows that each node has dropped, where it lists them.
    #[serde(default)]
    pub dropped: indexmap::IndexMap<String, usize>,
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
    pub outputs: indexmap::IndexMap<String, Digest>,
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
    /// False where the node failed, was skipped or was not asked for, so that the files are an earlier run's.
    pub up_to_date: bool,
    /// The id of the run that the files come from.
    pub run: String,
    pub files: indexmap::IndexMap<String, Digest>,
}

/// An output that is tagged as scores or as a front: its headline, if it has one.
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
        let (table, choices) = (stack.read(store).whole()?, stack.choice_columns);
        let (layout, mut table) = (table.layout(), table.head(MOST_SCORES));
        let headline: Option<Headline> = layout.read_annotation()?;
        if let Some(Headline { columns, .. }) = &headline {
            let own = columns.iter().filter_map(|name| layout.names().skip(choices).find(|own| own == name));
            table = table.select(layout.names().take(choices).chain(own))?;
        }
        let columns = table.layout().columns;
        let keys =
            (0..columns.len()).filter(|&i| i < choices || columns[i].kind == ColumnKind::Text).collect();
        let least = headline
            .and_then(|own| own.least)
            .and_then(|least| columns.iter().position(|own| own.name == least));
        Ok(Self { node: node.into(), columns, keys, choices, least, rows: text::json_rows(&table)? })
    }

    /// A design is known by its place among those of the same choices, since any of its cells may change.
    pub(crate) fn numbered(mut self) -> Self {
        let choices = self.choices;
        for rows in self.rows.chunk_by_mut(|a, b| a[..choices] == b[..choices]) {
            rows.iter_mut().zip(1..).for_each(|(row, i)| row.insert(choices, format!("row {i}").into()));
        }
        self.columns.insert(choices, Column::text("row"));
        Self { keys: (0..=choices).collect(), least: None, ..self }
    }

    pub fn grid(&self) -> Grid {
        Grid::new(self.columns.clone(), &self.rows)
    }
}

impl RunRecord {
    /// The nodes whose files in the results folder are those of an earlier run.
    pub fn out_of_date(&self) -> Vec<&str> {
        let stale = self.results.iter().filter(|result| !result.up_to_date && !result.files.is_empty());
        let nodes: indexmap::IndexSet<&str> = stale.map(|result| result.node.as_str()).collect();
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
        let is_sound = |scores: &Scores| {
            let width = scores.columns.len();
            scores.rows.iter().all(|row| row.len() == width)
                && scores.keys.iter().chain(&scores.least).all(|&key| key < width)
        };
        let earlier = record.earlier.iter().flat_map(|node| &node.scores);
        if !record.scores.iter().chain(&record.designs).chain(earlier).all(is_sound) {
            bail!("the run record {} is damaged", path.display());
        }
        Ok(record)
    }
}

/// In this form, times sort as texts.
pub(crate) fn timestamp(time: SystemTime) -> String {
    humantime::format_rfc3339_micros(time).to_string()
}
