//! What the cache remembers of a study between runs: what each node last depended on, and the last good results.
//!
//! It serves explanations, the report and `gc`. No result depends on it.

use std::collections::HashSet;
use std::path::Path;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::check::Checked;
use crate::schedule::Computed;
use crate::schedule::basis::Basis;
use crate::schedule::tasks::Output;
use crate::store::Store;
use crate::{Digest, glob};

#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    /// Of each node's last good run.
    bases: IndexMap<String, Basis>,
    /// By the path of each results folder from the cache.
    pub folders: IndexMap<String, Current>,
    /// The tasks that a run finished before it was stopped.
    pub unfinished: HashSet<Digest>,
}

/// What the results in one folder need.
#[derive(Default, Serialize, Deserialize)]
pub struct Current {
    /// The tasks of each node's last good run, and of those that have failed since.
    pub keys: IndexMap<String, Vec<Digest>>,
    pub published: Published,
}

/// The last good outputs of each node that has been published.
pub type Published = IndexMap<String, Vec<Output>>;

impl Memory {
    pub fn basis(&self, node: &str) -> Option<&Basis> {
        self.bases.get(node)
    }

    pub fn published(&self, results: &Path, store: &Store) -> Option<&Published> {
        Some(&self.folders.get(&glob::relative_name(store.folder(), results))?.published)
    }

    /// Returns the keys of the tasks that are no longer in use.
    pub fn update(
        &mut self,
        checked: &Checked,
        computed: &Computed,
        results: &Path,
        store: &Store,
    ) -> HashSet<Digest> {
        let own = glob::relative_name(store.folder(), results);
        self.folders.retain(|folder, _| *folder == own || store.folder().join(folder).exists());
        let current = self.folders.entry(own).or_default();
        let mut retired: HashSet<Digest> =
            current.keys.values().flatten().copied().chain(self.unfinished.drain()).collect();
        for ended in &computed.nodes {
            let name = &ended.report.node;
            let keys = current.keys.entry(name.clone()).or_default();
            let before = std::mem::replace(keys, ended.keys.clone());
            if ended.report.state.is_good() {
                self.bases.insert(name.clone(), ended.basis.clone());
            } else {
                // After a failure, mending one file should find the rest of both runs still cached.
                let now: HashSet<&Digest> = ended.keys.iter().collect();
                keys.extend(before.into_iter().filter(|key| !now.contains(key)));
            }
        }
        for link in &checked.outputs {
            if let Some(outputs) = computed.finished.get(&link.node) {
                current.published.insert(link.node.clone(), outputs.clone());
            }
        }
        if computed.nodes.iter().all(|ended| ended.report.state.is_good()) {
            let exists = |name: &String| {
                checked.pipeline.nodes.contains_key(name) || checked.graph.nodes.contains_key(name)
            };
            self.bases.retain(|name, _| exists(name));
            current.keys.retain(|name, _| exists(name));
            current.published.retain(|name, _| exists(name));
        }
        current.keys.values().flatten().for_each(|key| _ = retired.remove(key));
        retired
    }
}
