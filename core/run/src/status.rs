//! The `status` command says what a run would do, and why, without running anything.
//!
//! It walks the graph as the scheduler does, but only for as far as the cache has the results.

use pozzolan_pipeline::{Checked, Failure, KnownShapes, Node};
use pozzolan_sdk::names;
use pozzolan_store::{Digest, TaskRecord};
use pozzolan_worker::probes::Probes;
use serde::Serialize;

use crate::basis::{Basis, Detail};
use crate::memory::StudyMemory;
use crate::request::Request;
use crate::schedule::{NodeOutputs, Task, TaskCache, assemble, split};
use crate::study::Study;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Freshness {
    Cached,
    /// The node would run.
    Stale,
    /// The node would run if what it needs comes out differently.
    Waiting,
}

#[derive(Serialize)]
pub struct NodeStatus {
    pub node: String,
    pub state: Freshness,
    /// Both counts are zero if the node's inputs do not exist yet.
    pub tasks_stale: usize,
    pub tasks_cached: usize,
    pub reason: String,
}

pub struct Status {
    pub nodes: Vec<NodeStatus>,
    /// These are the wanted outputs that need no work. Their files may still have to be written.
    pub cached_outputs: Vec<CachedOutput>,
}

pub struct CachedOutput {
    /// This is the output as the pipeline or the user spells it.
    pub label: String,
    pub node: String,
    pub port: String,
    pub digest: Digest,
}

pub fn status(study: &mut Study, request: &Request) -> Result<Status, Failure> {
    let loaded = study.load()?;
    let probes = Probes::new(&loaded.setup);
    let withheld = loaded.withheld.clone();
    let checked = study.check(loaded, request.scope(), KnownShapes::new())?;
    request.check_forced(&checked)?;

    let mut forecast = Forecast {
        cache: TaskCache {
            checked: &checked,
            store: &study.cache.store,
            snapshot: &mut study.snapshot,
            probes,
        },
        memory: &study.cache.memory,
        outputs: NodeOutputs::default(),
    };
    let mut nodes = Vec::new();
    for node in checked.graph.nodes.values() {
        if withheld.contains(&node.name) {
            nodes.push(NodeStatus::stale(node, "it runs code, which needs --trust for this folder"));
        } else {
            nodes.push(forecast.node(node, request.forced.contains(&node.name)));
        }
    }
    Ok(Status { nodes, cached_outputs: cached_outputs(&checked, &forecast.outputs) })
}

fn cached_outputs(checked: &Checked, outputs: &NodeOutputs) -> Vec<CachedOutput> {
    let mut cached = Vec::new();
    for link in &checked.outputs {
        if let Some(output) = outputs.of_link(link) {
            cached.push(CachedOutput {
                label: link.label.clone(),
                node: link.node.clone(),
                port: checked.graph.port(link).name.to_string(),
                digest: output.digest,
            });
        }
    }
    cached
}

impl NodeStatus {
    fn stale(node: &Node, reason: impl Into<String>) -> Self {
        Self {
            node: node.name.clone(),
            state: Freshness::Stale,
            tasks_stale: 0,
            tasks_cached: 0,
            reason: reason.into(),
        }
    }
}

struct Forecast<'a> {
    cache: TaskCache<'a>,
    memory: &'a StudyMemory,
    /// This has the outputs of the nodes that have been found to be cached.
    outputs: NodeOutputs,
}

impl Forecast<'_> {
    /// A node must come after those that it needs.
    fn node(&mut self, node: &Node, is_forced: bool) -> NodeStatus {
        let basis = Basis::of(node, self.cache.checked.pipeline.seed, |link| self.outputs.digest(link));
        let has_inputs = self.outputs.missing_for(node).is_empty();
        let tasks =
            if has_inputs { split(node, &basis, &self.outputs).unwrap_or_default() } else { Vec::new() };
        let records = self.cache.look_up(&tasks, false);
        let mut cached: Vec<(&Task, &TaskRecord)> =
            tasks.iter().zip(&records).filter_map(|(task, record)| Some((task, record.as_ref()?))).collect();
        if is_forced {
            cached.clear();
        }
        let status = if !tasks.is_empty() && cached.len() == tasks.len() {
            self.take_from_cache(node, &cached)
        } else {
            self.explain(node, basis, is_forced)
        };
        NodeStatus { tasks_stale: tasks.len() - cached.len(), tasks_cached: cached.len(), ..status }
    }

    fn take_from_cache(&mut self, node: &Node, results: &[(&Task, &TaskRecord)]) -> NodeStatus {
        match assemble(node, results, self.cache.store) {
            Ok(assembled) => {
                self.outputs.insert(&node.name, assembled.outputs);
                NodeStatus { state: Freshness::Cached, ..NodeStatus::stale(node, "the cache has its result") }
            }
            Err(error) => NodeStatus::stale(node, format!("it would fail: {error}")),
        }
    }

    /// Says why a node is not cached.
    fn explain(&mut self, node: &Node, mut basis: Basis, is_forced: bool) -> NodeStatus {
        let Some(last) = self.memory.basis(&node.name) else {
            return NodeStatus::stale(node, "it has not run before");
        };
        if is_forced {
            return NodeStatus::stale(node, "it is forced");
        }
        self.assume_dependencies(node, &mut basis, last);
        let changes = basis.changes(last, Detail::OneLine);
        if !changes.is_empty() {
            return NodeStatus::stale(node, changes.join("; "));
        }
        let awaited = self.outputs.missing_for(node);
        if awaited.is_empty() {
            return NodeStatus::stale(node, "its result is not in the cache");
        }
        let reason = format!("that depends on what comes of {}", names::list(awaited));
        NodeStatus { state: Freshness::Waiting, ..NodeStatus::stale(node, reason) }
    }

    /// Only running a node tells which plugins, programs and files it asks for. It is taken to ask for the
    /// same as `last` time, and those are added to its basis as they are now.
    fn assume_dependencies(&mut self, node: &Node, basis: &mut Basis, last: &Basis) {
        for operator in last.plugins.keys() {
            basis.add_operator(operator, &self.cache.checked.registry);
        }
        if !last.software.is_empty() {
            basis.software = self.cache.probes.known();
        }
        // A reader's files are known from its pattern already.
        if node.operator.glob_setting().is_none() {
            for name in last.files.keys() {
                if let Some(digest) = self.cache.file_digest(name) {
                    basis.files.insert(name.clone(), digest);
                }
            }
        }
    }
}
