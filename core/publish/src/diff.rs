//! Compares the records of two runs: their parameters, their nodes, their scores and their chosen designs.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use pozzolan_run::State;
use pozzolan_run::basis::Detail;
use pozzolan_sdk::schema::plain;
use serde::Serialize;
use serde_json::Value as Json;

use crate::record::{NodeRecord, RunRecord, Scores};

/// A number that differs by no more than this share of itself has not moved. An equation that a design meets
/// holds only to its last digits, so they differ between runs that found the same design.
const TOLERANCE: f64 = 1e-9;

/// All that differs between two runs.
#[derive(Serialize)]
pub struct Diff {
    /// The id of the older run.
    pub old: String,
    /// The id of the newer run.
    pub new: String,
    pub params: Vec<ParamChange>,
    pub nodes: Vec<NodeChanges>,
    pub scores: Vec<ScoreChange>,
    pub designs: Vec<ScoreChange>,
}

#[derive(Serialize)]
pub struct ParamChange {
    pub name: String,
    pub old: Json,
    pub new: Json,
}

#[derive(Serialize)]
pub struct NodeChanges {
    pub node: String,
    /// Each change is told in words.
    pub changes: Vec<String>,
}

/// One cell in a table of scores or designs. Null stands for a row or a value that is missing on that side.
#[derive(Serialize)]
pub struct ScoreChange {
    pub node: String,
    /// What the row scores, such as `boosting, strength`.
    pub row: String,
    /// The heading of the column, with its unit.
    pub score: String,
    pub old: Json,
    pub new: Json,
}

impl Diff {
    pub fn between(old: &RunRecord, new: &RunRecord) -> Self {
        Self {
            old: old.id.clone(),
            new: new.id.clone(),
            params: changed_params(old, new),
            nodes: changed_nodes(old, new),
            scores: score_changes(&old.scores, &new.scores),
            designs: score_changes(&old.designs, &new.designs),
        }
    }
}

fn changed_params(old_run: &RunRecord, new_run: &RunRecord) -> Vec<ParamChange> {
    let names: IndexSet<&String> = new_run.params.keys().chain(old_run.params.keys()).collect();
    let mut changes = Vec::new();
    for name in names {
        let old = old_run.params.get(name).cloned().unwrap_or_default();
        let new = new_run.params.get(name).cloned().unwrap_or_default();
        if old != new {
            changes.push(ParamChange { name: name.clone(), old, new });
        }
    }
    changes
}

fn changed_nodes(old: &RunRecord, new: &RunRecord) -> Vec<NodeChanges> {
    let names: IndexSet<&String> = new.nodes.iter().chain(&old.nodes).map(|node| &node.report.node).collect();
    let mut changed = Vec::new();
    for name in names {
        let changes = match (old.node(name), new.node(name)) {
            (Some(old), Some(new)) => node_changes(old, new),
            (Some(_), None) => vec!["it is only in the older run".into()],
            (None, _) => vec!["it is only in the newer run".into()],
        };
        if !changes.is_empty() {
            changed.push(NodeChanges { node: name.clone(), changes });
        }
    }
    changed
}

/// Says what went into a node differently, and then what that did to its result, where that is not obvious.
fn node_changes(old: &NodeRecord, new: &NodeRecord) -> Vec<String> {
    let mut changes = new.basis.changes(&old.basis, Detail::Full);
    let had_result = old.report.state.is_good();
    let has_result = new.report.state.is_good();
    if had_result && has_result {
        let is_same = old.outputs == new.outputs;
        if is_same && !changes.is_empty() {
            changes.push("its result is the same".into());
        } else if !is_same && changes.is_empty() {
            changes.push("its result differs".into());
        }
    } else if had_result && new.report.state != State::Skipped {
        changes.push(format!("it has no result now: {}", new.report.reason));
    } else if has_result && old.report.state == State::Failed {
        changes.push("it has a result again".into());
    }
    changes
}

/// Lists the scores that moved, in the tables that both runs have.
pub fn score_changes(old_tables: &[Scores], new_tables: &[Scores]) -> Vec<ScoreChange> {
    let mut changes = Vec::new();
    for new in new_tables {
        if let Some(old) = old_tables.iter().find(|old| old.node == new.node) {
            changes.extend(changed_cells(old, new));
        }
    }
    changes
}

fn changed_cells(old_table: &Scores, new_table: &Scores) -> Vec<ScoreChange> {
    let mut old_names = row_names(old_table);
    let mut new_names = row_names(new_table);
    pair_swapped_choices(&mut old_names, &mut new_names);
    let old_cells = cells(old_table, &old_names);
    let new_cells = cells(new_table, &new_names);

    let mut changes = Vec::new();
    for cell in new_cells.keys().chain(old_cells.keys()).collect::<IndexSet<_>>() {
        let old = old_cells.get(cell).cloned().unwrap_or_default();
        let new = new_cells.get(cell).cloned().unwrap_or_default();
        if has_moved(&old, &new) {
            let node = new_table.node.clone();
            changes.push(ScoreChange { node, row: cell.row.clone(), score: cell.column.clone(), old, new });
        }
    }
    changes
}

fn has_moved(old: &Json, new: &Json) -> bool {
    match (old.as_f64(), new.as_f64()) {
        (Some(old), Some(new)) => (old - new).abs() > TOLERANCE * old.abs(),
        _ => old != new,
    }
}

/// Rows are matched between two runs by what they score, since their order may have changed.
struct RowName {
    /// The choices that made the row, such as its learner.
    choices: String,
    /// What was scored, such as `strength`.
    subject: String,
}

impl RowName {
    fn text(&self) -> String {
        let separator = if self.choices.is_empty() || self.subject.is_empty() { "" } else { ", " };
        format!("{}{separator}{}", self.choices, self.subject)
    }
}

fn row_names(scores: &Scores) -> Vec<RowName> {
    let (choice_keys, subject_keys) = scores.choice_and_subject_keys();
    let name = |row: &Vec<Json>| RowName {
        choices: key_cells(scores, row, &choice_keys),
        subject: key_cells(scores, row, &subject_keys),
    };
    scores.rows.iter().map(name).collect()
}

/// Writes some cells of a row as a list. A number says little alone, so its column's name stands before it.
fn key_cells(scores: &Scores, row: &[Json], keys: &[usize]) -> String {
    let mut texts = Vec::new();
    for &key in keys {
        match &row[key] {
            Json::Null => {}
            Json::String(text) => texts.push(text.clone()),
            other => texts.push(format!("{}={}", scores.columns[key].name, plain(other))),
        }
    }
    texts.join(", ")
}

/// Where one choice took the place of one other, as when a learner is swapped, their rows get one name.
fn pair_swapped_choices(old_names: &mut [RowName], new_names: &mut [RowName]) {
    let old_choices: IndexSet<String> = old_names.iter().map(|name| name.choices.clone()).collect();
    let new_choices: IndexSet<String> = new_names.iter().map(|name| name.choices.clone()).collect();
    let removed: Vec<&String> = old_choices.difference(&new_choices).collect();
    let added: Vec<&String> = new_choices.difference(&old_choices).collect();
    let [removed] = removed[..] else { return };
    let [added] = added[..] else { return };
    for name in old_names.iter_mut().chain(new_names) {
        if name.choices == *removed || name.choices == *added {
            name.choices = format!("{removed} → {added}");
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
struct CellName {
    row: String,
    column: String,
}

/// Gives the filled cells of a table under their names, a column at a time.
fn cells(scores: &Scores, names: &[RowName]) -> IndexMap<CellName, Json> {
    let names = unique_texts(names);
    let mut cells = IndexMap::new();
    for (i, column) in scores.columns.iter().enumerate() {
        if scores.keys.contains(&i) {
            continue;
        }
        for (row, name) in scores.rows.iter().zip(&names) {
            if !row[i].is_null() {
                cells.insert(CellName { row: name.clone(), column: column.heading() }, row[i].clone());
            }
        }
    }
    cells
}

/// Writes the names out, and numbers those that come again, as in `strength (2)`.
fn unique_texts(names: &[RowName]) -> Vec<String> {
    let mut times_seen: HashMap<String, usize> = HashMap::new();
    let mut texts = Vec::new();
    for name in names {
        let text = name.text();
        let times = times_seen.entry(text.clone()).or_default();
        *times += 1;
        texts.push(if *times == 1 { text } else { format!("{text} ({times})") });
    }
    texts
}
