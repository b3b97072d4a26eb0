//! This is all that the page knows of the study at one moment, and its form in `/api/state`.

use std::sync::Arc;

use axum::body::Bytes;
use indexmap::IndexMap;
use pozzolan_pipeline::Diagnostic;
use pozzolan_publish::record::RunRecord;
use pozzolan_sdk::protocol::SettingsJson;
use pozzolan_sdk::{Error, Result};
use pozzolan_worker::protocol::Setup;
use serde_json::{Value as Json, json};

use super::node::NodeState;
use crate::actions::Actions;
use crate::controls::{self, Control};

#[derive(Default)]
pub struct StudyState {
    /// This grows with every change. It starts at the time of day, so that a restart is a change too.
    pub(super) version: u64,
    pub(super) title: String,
    pub(super) is_running: bool,
    /// These are the mistakes in the pipeline that kept the last run from starting.
    pub(super) mistakes: Vec<Diagnostic>,
    pub(super) controls: Vec<Control>,
    /// These come from `--set` on the command line.
    pub(super) given_assignments: Vec<String>,
    /// These are the parameters that visitors have changed.
    pub(super) chosen_params: SettingsJson,
    pub nodes: IndexMap<String, NodeState>,
    pub actions: Actions,
    pub setup: Arc<Setup>,
    /// The record and the report are those of the last run that reached its end.
    pub record: Option<Arc<RunRecord>>,
    pub report: Bytes,
}

impl StudyState {
    pub fn node(&self, name: &str) -> Result<&NodeState> {
        let unknown =
            || Error::new(format!("this run has no node `{name}`")).suggest(name, self.nodes.keys());
        self.nodes.get(name).ok_or_else(unknown)
    }

    pub fn is_up_to_date(&self, name: &str) -> bool {
        let report = self.nodes.get(name).and_then(|node| node.report.as_ref());
        self.mistakes.is_empty() && report.is_some_and(|report| report.state.is_good())
    }

    pub fn to_json(&self) -> Json {
        let nodes: Json =
            self.nodes.values().map(|node| node.to_json(self.is_up_to_date(&node.name))).collect();
        let params: Json = self.controls.iter().map(|control| self.control_to_json(control)).collect();
        json!({
            "version": self.version,
            "title": self.title,
            "running": self.is_running,
            "run": self.record.as_ref().map(|record| &record.id),
            "out_of_date": self.record.as_ref().map(|record| record.out_of_date()).unwrap_or_default(),
            "mistakes": self.mistakes,
            "nodes": nodes,
            "params": params,
            "set": self.assignments_in_force(),
        })
    }

    pub(super) fn control(&self, name: &str) -> Result<&Control> {
        self.controls.iter().find(|control| control.name == name).ok_or_else(|| {
            let known = self.controls.iter().map(|control| &control.name);
            Error::new(format!("the pipeline has no parameter `{name}`")).suggest(name, known)
        })
    }

    fn control_to_json(&self, control: &Control) -> Json {
        let mut json = json!(control);
        json["value"] = self.chosen_params.get(&control.name).unwrap_or(&control.default).clone();
        json
    }

    /// With these after `--set`, a command repeats the run that the page shows.
    fn assignments_in_force(&self) -> Vec<String> {
        let mut assignments = self.given_assignments.clone();
        assignments.retain(|assignment| {
            assignment.split_once('=').is_some_and(|(name, _)| !self.chosen_params.contains_key(name))
        });
        assignments.extend(controls::assignments(&self.chosen_params));
        assignments
    }
}
