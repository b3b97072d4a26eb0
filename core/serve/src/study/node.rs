//! This is what the page knows of one node: its settings, how far it has come, and its last outputs.

use std::sync::Arc;
use std::time::Instant;

use pozzolan_pipeline::{Link, Operator};
use pozzolan_run::NodeReport;
use pozzolan_sdk::Port;
use pozzolan_sdk::protocol::SettingsJson;
use pozzolan_store::{Digest, Output};
use serde_json::{Value as Json, json};

#[derive(Clone)]
pub struct NodeState {
    pub name: String,
    pub operator: Arc<Operator>,
    /// Each link comes after the name of its port.
    pub inputs: Vec<(String, Link)>,
    /// It has an entry for each combination of the node's `matrix`.
    pub settings: Vec<SettingsJson>,
    /// This is there while the node is at work.
    pub progress: Option<Progress>,
    /// This says how the node ended in the present run, once it has.
    pub report: Option<NodeReport>,
    /// These are the last outputs that it gave, which may be from an earlier run.
    pub outputs: Vec<Output>,
}

#[derive(Clone)]
pub struct Progress {
    pub started: Instant,
    /// This much of the work is done, from 0 to 1.
    pub share: f64,
    pub label: String,
}

pub struct NamedOutput<'a> {
    /// This is the name that `show` takes: `NODE` for the first output, and `NODE.port` for the others.
    pub name: String,
    pub port: &'a Port,
    pub output: &'a Output,
}

impl NodeState {
    pub fn operator_name(&self) -> &str {
        &self.operator.description.name
    }

    /// These are the names of the nodes that it takes its inputs from.
    pub fn needs(&self) -> Vec<&str> {
        self.inputs.iter().map(|(_, link)| link.node.as_str()).collect()
    }

    /// The page shows this word, and uses it as a class in its style.
    pub fn status(&self) -> &'static str {
        match (&self.report, &self.progress) {
            (Some(report), _) => report.state.word(),
            (None, Some(_)) => "running",
            (None, None) => "waiting",
        }
    }

    pub fn named_outputs(&self) -> Vec<NamedOutput<'_>> {
        let mut named = Vec::new();
        for (port, output) in self.operator.description.outputs.iter().zip(&self.outputs) {
            let name =
                if named.is_empty() { self.name.clone() } else { format!("{}.{}", self.name, port.name) };
            named.push(NamedOutput { name, port, output });
        }
        named
    }

    /// Gives the node's entry in `/api/state`.
    pub fn to_json(&self, is_up_to_date: bool) -> Json {
        let mut outputs = Vec::new();
        for NamedOutput { name, port, output } in self.named_outputs() {
            outputs.push(json!({ "name": name, "kind": port.kind, "tag": port.tag, "hash": output.digest }));
        }
        json!({
            "node": self.name,
            "operator": self.operator_name(),
            "needs": self.needs(),
            "state": self.status(),
            "share": self.progress.as_ref().map(|progress| progress.share),
            "seconds": self.seconds(),
            "reason": self.reason(),
            "up_to_date": is_up_to_date,
            "settings": Digest::of(&self.settings),
            "outputs": outputs,
        })
    }

    fn seconds(&self) -> Option<f64> {
        match &self.report {
            Some(report) => Some(report.seconds + report.seconds_cached),
            None => Some(self.progress.as_ref()?.started.elapsed().as_secs_f64()),
        }
    }

    /// Says why the node ran, or else what it is doing.
    fn reason(&self) -> Option<&str> {
        match &self.report {
            Some(report) => Some(&report.reason),
            None => Some(&self.progress.as_ref()?.label),
        }
    }
}
