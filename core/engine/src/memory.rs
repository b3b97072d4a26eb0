//! What the cache remembers of a study between runs: what each node last depended on, and the last good results.
//!
//! It serves explanations, the report and `gc`. No result depends on it.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::check::Checked;
use crate::schedule::Computed;
use crate::schedule::basis::Basis;
use crate::schedule::tasks::Output;

#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    /// Of each node's last good run.
    bases: IndexMap<String, Basis>,
    /// The tasks of each node's last run, good or not.
    pub keys: IndexMap<String, Vec<Digest>>,
    /// The last good outputs of each node that has been published.
    pub published: IndexMap<String, Vec<Output>>,
}

impl Memory {
    pub fn basis(&self, node: &str) -> Option<&Basis> {
        self.bases.get(node)
    }

    pub fn update(&mut self, checked: &Checked, computed: &Computed) {
        for ended in &computed.nodes {
            let name = &ended.report.node;
            if ended.report.state.is_good() {
                self.bases.insert(name.clone(), ended.basis.clone());
            }
            if !ended.keys.is_empty() {
                self.keys.insert(name.clone(), ended.keys.clone());
            }
        }
        for link in &checked.outputs {
            if let Some(outputs) = computed.finished.get(&link.node) {
                self.published.insert(link.node.clone(), outputs.clone());
            }
        }
        let exists = |name: &String| {
            checked.pipeline.nodes.contains_key(name) || checked.graph.nodes.contains_key(name)
        };
        self.bases.retain(|name, _| exists(name));
        self.keys.retain(|name, _| exists(name));
        self.published.retain(|name, _| exists(name));
    }
}
