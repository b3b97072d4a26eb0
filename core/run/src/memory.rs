//! The cache remembers of each study what its nodes last depended on, and its last good results.
//!
//! This serves to explain why a node runs, to show old results after a failure, and to tell `gc` what to
//! keep. No result depends on it.

use std::collections::HashSet;

use indexmap::IndexMap;
use pozzolan_pipeline::Checked;
use pozzolan_store::gc::{HashedFile, Needed};
use pozzolan_store::paths::relative_name;
use pozzolan_store::{Digest, Output, Section, Store};
use serde::{Deserialize, Serialize};

use crate::basis::Basis;
use crate::paths::StudyPaths;
use crate::schedule::{Computed, EndedNode};

#[derive(Default, Serialize, Deserialize)]
pub struct StudyMemory {
    /// This has the basis of each node's last good run.
    bases: IndexMap<String, Basis>,
    /// A study may have several results folders. The key is the path to each from the cache.
    folders: IndexMap<String, ResultsMemory>,
    /// These are the keys of the tasks that a run finished before it was stopped.
    pub(crate) unfinished: HashSet<Digest>,
}

/// What the results in one folder need.
#[derive(Default, Serialize, Deserialize)]
struct ResultsMemory {
    /// For each node, these are the tasks of its last good run, and of the runs that have failed since.
    keys: IndexMap<String, Vec<Digest>>,
    #[serde(rename = "published")]
    outputs: LastOutputs,
}

/// The last good outputs of each node that has been among a study's results.
pub type LastOutputs = IndexMap<String, Vec<Output>>;

fn folder_key(paths: &StudyPaths) -> String {
    relative_name(&paths.cache, &paths.results)
}

impl StudyMemory {
    /// A memory that is missing or damaged is empty.
    pub fn read(store: &Store, paths: &StudyPaths) -> Self {
        store.get(Section::Studies, paths.id()).unwrap_or_default()
    }

    /// Says what a node depended on when it last had a result.
    pub fn basis(&self, node: &str) -> Option<&Basis> {
        self.bases.get(node)
    }

    pub fn last_outputs(&self, paths: &StudyPaths) -> Option<&LastOutputs> {
        Some(&self.folders.get(&folder_key(paths))?.outputs)
    }

    /// Takes in a run, and returns the keys of the tasks that are no longer in use.
    pub(crate) fn update(
        &mut self,
        checked: &Checked,
        computed: &Computed,
        paths: &StudyPaths,
    ) -> HashSet<Digest> {
        let key = folder_key(paths);
        self.folders.retain(|folder, _| *folder == key || paths.cache.join(folder).exists());
        let results = self.folders.entry(key).or_default();
        let mut retired: HashSet<Digest> = results.tasks().chain(self.unfinished.drain()).collect();

        for ended in &computed.nodes {
            results.take_tasks_of(ended);
            if ended.report.state.is_good() {
                self.bases.insert(ended.report.node.clone(), ended.basis.clone());
            }
        }
        for link in &checked.outputs {
            if let Some(outputs) = computed.outputs.get(&link.node) {
                results.outputs.insert(link.node.clone(), outputs.clone());
            }
        }
        // A node that has left the pipeline is forgotten only once a run has succeeded without it.
        if computed.is_good() {
            let exists = |name: &String| {
                checked.pipeline.nodes.contains_key(name) || checked.graph.nodes.contains_key(name)
            };
            self.bases.retain(|name, _| exists(name));
            results.keys.retain(|name, _| exists(name));
            results.outputs.retain(|name, _| exists(name));
        }

        for task in results.tasks() {
            retired.remove(&task);
        }
        retired
    }
}

impl ResultsMemory {
    fn tasks(&self) -> impl Iterator<Item = Digest> {
        self.keys.values().flatten().copied()
    }

    fn take_tasks_of(&mut self, ended: &EndedNode) {
        let keys = self.keys.entry(ended.report.node.clone()).or_default();
        let earlier = std::mem::replace(keys, ended.keys.clone());
        // After a failure, mending one file should find the rest of both runs still cached.
        if !ended.report.state.is_good() {
            let current: HashSet<&Digest> = ended.keys.iter().collect();
            keys.extend(earlier.into_iter().filter(|key| !current.contains(key)));
        }
    }
}

/// Lists what the current results of all studies that share a store need.
pub(crate) fn needed_by_all(store: &Store) -> Needed {
    let mut needed = Needed::default();
    for file in HashedFile::all_in(&store.folder_of(Section::Studies)) {
        let Some(memory) = store.get::<StudyMemory>(Section::Studies, file.digest) else { continue };
        needed.tasks.extend(&memory.unfinished);
        for results in memory.folders.values() {
            needed.tasks.extend(results.tasks());
            for output in results.outputs.values().flatten() {
                needed.objects.extend(output.values.iter().flat_map(|(_, value)| value.objects()));
            }
        }
    }
    needed
}
