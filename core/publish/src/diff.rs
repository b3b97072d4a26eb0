//! What changed between two runs.

use std::collections::HashMap;

use indexmap::IndexSet;
use pozzolan_run::State;
use pozzolan_run::basis::Detail;
use pozzolan_sdk::schema::plain;
use serde::Serialize;
use serde_json::Value as Json;

use crate::record::{NodeRecord, RunRecord, Scores};

#[derive(Serialize)]
pub struct Diff {
    pub old: String,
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
    pub changes: Vec<String>,
}

/// One cell in a table of scores or designs. Null stands for a row or a value that is missing on that side.
#[derive(Serialize)]
pub struct ScoreChange {
    pub node: String,
    /// What the row scores, such as `boosting, strength`.
    pub row: String,
    /// With its unit.
    pub score: String,
    pub old: Json,
    pub new: Json,
}

impl Diff {
    pub fn between(old: &RunRecord, new: &RunRecord) -> Self {
        let names: IndexSet<&String> = new.params.keys().chain(old.params.keys()).collect();
        let param = |name: &String| {
            let [old, new] = [old, new].map(|record| record.params.get(name).cloned().unwrap_or_default());
            (old != new).then(|| ParamChange { name: name.clone(), old, new })
        };
        let nodes: IndexSet<&String> =
            new.nodes.iter().chain(&old.nodes).map(|node| &node.report.node).collect();
        let node = |name: &String| {
            let [old, new] =
                [old, new].map(|record| record.nodes.iter().find(|node| node.report.node == *name));
            Some(NodeChanges { node: name.clone(), changes: node_changes(old, new) })
                .filter(|node| !node.changes.is_empty())
        };
        Self {
            params: names.into_iter().filter_map(param).collect(),
            nodes: nodes.into_iter().filter_map(node).collect(),
            scores: score_changes(&old.scores, &new.scores),
            designs: score_changes(&old.designs, &new.designs),
            old: old.id.clone(),
            new: new.id.clone(),
        }
    }
}

fn node_changes(old: Option<&NodeRecord>, new: Option<&NodeRecord>) -> Vec<String> {
    let (Some(old), Some(new)) = (old, new) else {
        return vec![format!("it is only in the {} run", if old.is_some() { "older" } else { "newer" })];
    };
    let mut changes = new.basis.changes(&old.basis, Detail::Full);
    match (old.report.state.is_good(), new.report.state.is_good()) {
        (true, false) if new.report.state == State::Skipped => {}
        (true, false) => changes.push(format!("it has no result now: {}", new.report.reason)),
        (false, true) if old.report.state == State::Failed => changes.push("it has a result again".into()),
        (true, true) if !changes.is_empty() && old.outputs == new.outputs => {
            changes.push("its result is the same".into())
        }
        (true, true) if changes.is_empty() && old.outputs != new.outputs => {
            changes.push("its result differs".into())
        }
        _ => {}
    }
    changes
}

/// The scores that moved, in the tables that both runs have.
pub fn score_changes(old: &[Scores], new: &[Scores]) -> Vec<ScoreChange> {
    let mut changes = Vec::new();
    for (old, new) in new.iter().filter_map(|new| Some((old.iter().find(|old| old.node == new.node)?, new))) {
        let [old_names, new_names] = paired([old, new].map(row_names));
        let (before, now) = (cells(old, &old_names), cells(new, &new_names));
        for key in now.keys().chain(before.keys()).collect::<IndexSet<_>>() {
            let [old, value] = [&before, &now].map(|cells| cells.get(key).cloned().unwrap_or_default());
            // An equation that a design meets holds only to its last digits.
            let is_near = |(a, b): (f64, f64)| (a - b).abs() <= 1e-9 * a.abs();
            if old != value && !old.as_f64().zip(value.as_f64()).is_some_and(is_near) {
                changes.push(ScoreChange {
                    node: new.node.clone(),
                    row: key.0.clone(),
                    score: key.1.clone(),
                    old,
                    new: value,
                });
            }
        }
    }
    changes
}

/// What each row scores: the choices that made it, such as its learner, and then its subject.
fn row_names(scores: &Scores) -> Vec<[String; 2]> {
    let name = |row: &Vec<Json>| {
        let key = |&i: &usize| match &row[i] {
            Json::Null => None,
            Json::String(text) => Some(text.clone()),
            other => Some(format!("{}={}", scores.columns[i].name, plain(other))),
        };
        [true, false].map(|is_choice| {
            let keys = scores.keys.iter().filter(|&&i| (i < scores.choices) == is_choice);
            keys.filter_map(key).collect::<Vec<_>>().join(", ")
        })
    };
    scores.rows.iter().map(name).collect()
}

/// Where one choice took the place of one other, as when a learner is swapped, their rows get one name.
fn paired(mut names: [Vec<[String; 2]>; 2]) -> [Vec<[String; 2]>; 2] {
    let [old, new] =
        names.each_ref().map(|rows| rows.iter().map(|row| row[0].clone()).collect::<IndexSet<_>>());
    if let ([gone], [come]) =
        (&Vec::from_iter(old.difference(&new))[..], &Vec::from_iter(new.difference(&old))[..])
    {
        let swapped = names.iter_mut().flatten().filter(|row| [*gone, *come].contains(&&row[0]));
        swapped.for_each(|row| row[0] = format!("{gone} → {come}"));
    }
    names
}

/// The cells of a table by the names of their row and column, a column at a time.
fn cells(scores: &Scores, names: &[[String; 2]]) -> indexmap::IndexMap<(String, String), Json> {
    let mut seen = HashMap::new();
    let unique = |name: &[String; 2]| {
        let name = name.iter().filter(|part| !part.is_empty()).cloned().collect::<Vec<_>>().join(", ");
        match *seen.entry(name.clone()).and_modify(|times| *times += 1).or_insert(1) {
            1 => name,
            times => format!("{name} ({times})"),
        }
    };
    let (names, mut cells): (Vec<String>, _) =
        (names.iter().map(unique).collect(), indexmap::IndexMap::new());
    for (i, column) in scores.columns.iter().enumerate().filter(|(i, _)| !scores.keys.contains(i)) {
        let filled = scores.rows.iter().zip(&names).filter(|(row, _)| !row[i].is_null());
        cells.extend(filled.map(|(row, name)| ((name.clone(), column.heading()), row[i].clone())));
    }
    cells
}
