//! What a run would do, and why, found without running anything.

use pozzolan_sdk::names;
use serde::Serialize;

use crate::check::graph::{Link, Node};
use crate::memory::Memory;
use crate::probes::Probes;
use crate::results::list::Origin;
use crate::schedule::basis::{Basis, Detail};
use crate::schedule::tasks::{self, Cache, Finished};
use crate::{Failure, Request, Study};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outlook {
    Cached,
    /// It would run.
    Stale,
    /// It would run if what it needs comes out differently.
    Waiting,
}

#[derive(Serialize)]
pub struct NodeStatus {
    pub node: String,
    pub state: Outlook,
    /// Both counts are zero where its inputs do not exist yet.
    pub tasks_stale: usize,
    pub tasks_cached: usize,
    pub reason: String,
}

pub struct Status {
    pub nodes: Vec<NodeStatus>,
    /// The cached outputs whose files in the results folder are missing, or are those of another run.
    pub unwritten: Vec<String>,
}

impl Study {
    pub fn status(&mut self, request: &Request) -> Result<Status, Failure> {
        let checked = self.prepare(request.scope())?;
        request.check_forced(&checked)?;
        let (list, owner) = self.claimant().look();
        let Self { store, registry, survey, folder, memory, pool, withheld, .. } = self;
        let mut cache =
            Cache { store, registry, survey, folder, probes: Probes::new(pool.setup()), thorough: false };
        let mut finished = Finished::new();
        let status = |node: &Node| {
            if withheld.contains(&node.name) {
                return NodeStatus {
                    node: node.name.clone(),
                    state: Outlook::Stale,
                    tasks_stale: 0,
                    tasks_cached: 0,
                    reason: "it runs code, which needs --trust for this folder".into(),
                };
            }
            let forced = request.forced.contains(&node.name);
            foresee(node, checked.pipeline.seed, forced, &mut cache, memory, &mut finished)
        };
        let nodes = checked.graph.nodes.values().map(status).collect();
        let is_unwritten = |link: &&Link| {
            let port = &checked.graph.nodes[&link.node].outputs()[link.port.unwrap_or(0)].name;
            let Some(output) = tasks::output(&finished, link) else { return false };
            let value = Origin::value_of(output.digest);
            let files: Vec<_> = list
                .files_of(&owner)
                .filter(|(_, entry)| entry.origin.node == link.node && entry.origin.port == *port)
                .collect();
            files.is_empty()
                || files
                    .iter()
                    .any(|(name, entry)| entry.origin.value != value || !survey.results.join(name).exists())
        };
        Ok(Status {
            nodes,
            unwritten: checked.outputs.iter().filter(is_unwritten).map(|link| link.label.clone()).collect(),
        })
    }
}

fn foresee(
    node: &Node,
    seed: u64,
    forced: bool,
    cache: &mut Cache,
    memory: &Memory,
    finished: &mut Finished,
) -> NodeStatus {
    let mut basis = Basis::of(node, seed, |link| tasks::output(finished, link).map(|output| output.digest));
    let awaited: indexmap::IndexSet<&str> =
        node.needs().filter(|name| !finished.contains_key(*name)).collect();
    let tasks = if awaited.is_empty() {
        tasks::split(node, &basis, finished).unwrap_or_default()
    } else {
        Vec::new()
    };
    let records: Vec<_> = tasks
        .iter()
        .zip(cache.look_up(&tasks))
        .filter(|_| !forced)
        .filter_map(|(task, record)| Some((task, record?)))
        .collect();
    let (tasks_cached, tasks_stale) = (records.len(), tasks.len() - records.len());
    let status =
        |state, reason| NodeStatus { node: node.name.clone(), state, tasks_stale, tasks_cached, reason };
    if tasks_cached > 0 && tasks_stale == 0 {
        let results: Vec<_> = records.iter().map(|(task, record)| (*task, record)).collect();
        return match tasks::assemble(node, &results, cache.store) {
            Ok((outputs, _)) => {
                finished.insert(node.name.clone(), outputs);
                status(Outlook::Cached, "the cache has its result".into())
            }
            Err(error) => status(Outlook::Stale, format!("it would fail: {error}")),
        };
    }
    let Some(old) = memory.basis(&node.name) else {
        return status(Outlook::Stale, "it has not run before".into());
    };
    // What it would reach is taken to be what it reached last time.
    old.plugins.keys().for_each(|operator| basis.reach_operator(operator, cache.registry));
    if !old.software.is_empty() {
        basis.software = cache.probes.known();
    }
    if node.operator.glob_setting().is_none() {
        basis.files.extend(old.files.keys().filter_map(|name| Some((name.clone(), cache.file(name)?))));
    }
    match basis.changes(old, Detail::Brief).join("; ") {
        _ if forced => status(Outlook::Stale, "it is forced".into()),
        changes if !changes.is_empty() => status(Outlook::Stale, changes),
        _ if awaited.is_empty() => status(Outlook::Stale, "its result is not in the cache".into()),
        _ => status(Outlook::Waiting, format!("that depends on what comes of {}", names::list(awaited))),
    }
}
