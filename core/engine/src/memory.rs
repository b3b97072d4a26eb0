//! What the cache remembers of a study between runs: what each node last depended on, and the last good results.
//!
//! It serves explanations, the report and `gc`. No result depends on it.

use std::collections::HashSet;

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
    /// The tasks of each node's last good run, and of those that have failed since.
    pub keys: IndexMap<String, Vec<Digest>>,
    /// The last good outputs of each node that has been published.
    pub published: IndexMap<String, Vec<Output>>,
}

impl Memory {
    pub fn basis(&self, node: &str) -> Option<&Basis> {
        self.bases.get(node)
    }

    /// Returns the keys of the tasks that are no longer in use.
    pub fn update(&mut self, checked: &Checked, computed: &Computed) -> HashSet<Digest> {
        let mut retired: HashSet<Digest> = self.keys.values().flatten().copied().collect();
        for ended in &computed.nodes {
            let name = &ended.report.node;
            if ended.report.state.is_good() {
                self.bases.insert(name.clone(), ended.basis.clone());
            }
            // After a failure, mending one file should find the rest of both runs still cached.
            let keys = self.keys.entry(name.clone()).or_default();
            let before = std::mem::replace(keys, ended.keys.clone());
            if !ended.report.state.is_good() {
                let now: HashSet<&Digest> = ended.keys.iter().collect();
                keys.extend(before.into_iter().filter(|key| !now.contains(key)));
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
        self.keys.values().flatten().for_each(|key| _ = retired.remove(key));
        retired
    }
}
