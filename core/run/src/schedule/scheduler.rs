//! Runs a checked graph: each node as soon as its inputs are there, and each task that the cache lacks in a worker.

pub mod basis;
mod ending;
pub mod event;
mod repeats;
pub mod tasks;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashMap, HashSet};

use pozzolan_sdk::{Error, names};

use self::basis::Basis;
use self::event::{Event, NodeReport};
use self::tasks::{Cache, Finished, Task};
use crate::Digest;
use crate::check::Checked;
use crate::check::graph::Node;
use crate::check::variant::Variant;
use crate::memory::Memory;
use crate::serve::board::Board;
use crate::store::Record;
use crate::watch::sentry::Sentry;
use crate::worker::pool::{Errand, News, Pool};
use crate::worker::protocol::Outcome;

/// How a node ended, and what it depended on.
pub struct Ended {
    pub report: NodeReport,
    pub basis: Basis,
    pub keys: Vec<Digest>,
}

/// A graph that has been run to its end.
pub struct Computed {
    /// In the order of the graph.
    pub nodes: Vec<Ended>,
    pub finished: Finished,
    /// Whether a task failed for a cause in the machine, which may pass.
    pub worth_retrying: bool,
}

/// Why a pass over the graph stopped early. Its running tasks go on, for the next pass to take over.
pub enum Stop {
    /// By the user, or by a change that the sentry saw.
    Interrupted,
    /// A file changed while it was read.
    Changed,
    Damaged,
}

pub struct Scheduler<'a> {
    pub checked: &'a Checked,
    pub cache: Cache<'a>,
    pub pool: &'a mut Pool,
    pub memory: &'a Memory,
    pub forced: &'a [String],
    /// The tasks that have run since the last pass that reached its end.
    pub fresh: &'a mut HashSet<Digest>,
    /// Whether a changed file or a damaged cache now fails the node, where it would otherwise stop the pass.
    pub last_try: bool,
    /// Whether tasks read copies of their files, since the files themselves keep changing.
    pub copies_files: bool,
    pub sentry: Option<&'a mut Sentry>,
    pub board: Option<&'a Board>,
    pub observer: &'a mut dyn FnMut(&Event),
}

/// A node whose tasks are under way.
struct Active<'a> {
    basis: Basis,
    tasks: Vec<Task<'a>>,
    results: Vec<Option<Result<Record, Error>>>,
    pending: usize,
}

/// The positions of a node in the graph, and of a task in the node.
type TaskId = (usize, usize);

struct Pass<'a> {
    with: Scheduler<'a>,
    nodes: Vec<&'a Node>,
    dependents: Vec<Vec<usize>>,
    /// The length of the longest chain of nodes that waits for each. The longest goes first.
    heights: Vec<usize>,
    unfinished_inputs: Vec<usize>,
    ready: Vec<usize>,
    active: HashMap<usize, Active<'a>>,
    queue: BinaryHeap<(usize, Reverse<TaskId>)>,
    /// Those that are for the cluster, which takes them all at once.
    outbound: BTreeMap<usize, Vec<usize>>,
    /// The tasks that wait for each key that is queued or running. Equal tasks run once.
    waiting: HashMap<Digest, Vec<TaskId>>,
    ended: Vec<Option<Ended>>,
    finished: Finished,
    worth_retrying: bool,
}

impl<'a> Scheduler<'a> {
    pub fn run(mut self) -> Result<Computed, Stop> {
        let graph = &self.checked.graph.nodes;
        let (mut dependents, mut heights) = (vec![Vec::new(); graph.len()], vec![0; graph.len()]);
        for (i, node) in graph.values().enumerate().rev() {
            for needed in node.needs().filter_map(|name| graph.get_index_of(name)) {
                dependents[needed].push(i);
                heights[needed] = heights[needed].max(heights[i] + 1);
            }
        }
        let unfinished_inputs: Vec<usize> = graph.values().map(|node| node.needs().count()).collect();
        let reached =
            self.pool.running().flat_map(|task| task.files.iter().map(move |file| (task.key, file)));
        let outdated: Vec<Digest> =
            reached.filter(|(_, (name, then))| self.cache.file(name) != *then).map(|(key, _)| key).collect();
        self.pool.cancel(|task| !graph.contains_key(&task.node) || outdated.contains(&task.key));
        self.pool.begin_pass(|node| graph.get(node)?.timeout);
        self.board.iter().for_each(|board| board.plan(self.checked));
        (self.observer)(&Event::Start { nodes: graph.keys().map(String::as_str).collect() });
        let (active, queue, outbound, waiting, finished, worth_retrying) = Default::default();
        let ready = (0..graph.len()).rev().filter(|&i| unfinished_inputs[i] == 0).collect();
        let (nodes, ended) = (graph.values().collect(), graph.values().map(|_| None).collect());
        Pass {
            with: self,
            nodes,
            dependents,
            heights,
            unfinished_inputs,
            ready,
            active,
            queue,
            outbound,
            waiting,
            ended,
            finished,
            worth_retrying,
        }
        .run()
    }
}

impl<'a> Pass<'a> {
    fn run(mut self) -> Result<Computed, Stop> {
        loop {
            while let Some(node) = self.ready.pop() {
                self.begin(node);
            }
            self.dispatch();
            if !self.ready.is_empty() {
                continue;
            }
            if self.active.is_empty() {
                let Self { ended, finished, worth_retrying, .. } = self;
                return Ok(Computed {
                    nodes: ended.into_iter().flatten().collect(),
                    finished,
                    worth_retrying,
                });
            }
            let Scheduler { pool, sentry, cache, .. } = &mut self.with;
            if pool.is_stopped() || sentry.as_mut().is_some_and(|sentry| sentry.poll(cache.survey)) {
                return Err(Stop::Interrupted);
            }
            match pool.wait(sentry.as_ref().map(|sentry| sentry.due())) {
                Some(News::Finished(key, outcome)) => self.receive(key, outcome)?,
                Some(News::Progress(key, progress)) => {
                    let share = (progress.done as f64 / progress.total.max(1) as f64).min(1.0);
                    let node = self.waiting.get(&key).map(|tasks| tasks[0].0);
                    node.into_iter().for_each(|node| self.progress(node, share, &progress.label));
                }
                Some(News::Printed(text)) => (self.with.observer)(&Event::Printed { text: &text }),
                // Looking at the file puts it in the survey, also where the task goes on to fail.
                Some(News::Reached(_, name, digest))
                    if self.with.cache.file(&name) != digest && !self.with.last_try =>
                {
                    return Err(Stop::Changed);
                }
                Some(News::Reached(..) | News::Woken) | None => {}
            }
        }
    }

    /// Splits a node whose inputs have ended, and queues the tasks that the cache lacks.
    fn begin(&mut self, i: usize) {
        let node = self.nodes[i];
        let hash = |link: &_| tasks::output(&self.finished, link).map(|output| output.digest);
        let basis = Basis::of(node, self.with.checked.pipeline.seed, hash);
        let lacking: indexmap::IndexSet<&str> =
            node.needs().filter(|name| !self.finished.contains_key(*name)).collect();
        if !lacking.is_empty() {
            let reason = format!("there is no result from {}", names::list(lacking));
            return self.end(
                i,
                Ended { report: NodeReport { reason, ..NodeReport::default() }, basis, keys: Vec::new() },
            );
        }
        let tasks = match tasks::split(node, &basis, &self.finished) {
            Ok(tasks) => tasks,
            Err(error) => {
                let report =
                    self.failure(NodeReport::default(), vec![Variant::default().place(&node.name, error)]);
                return self.end(i, Ended { report, basis, keys: Vec::new() });
            }
        };
        let forced = self.with.forced.contains(&node.name);
        let records = self.with.cache.look_up(&tasks).into_iter().zip(&tasks);
        let usable = |(record, task): (Option<Record>, &Task)| {
            record.filter(|_| !forced || self.with.fresh.contains(&task.key)).map(Ok)
        };
        let results: Vec<_> = records.map(usable).collect();
        let missing: Vec<usize> = (0..tasks.len()).filter(|&t| results[t].is_none()).collect();
        let pending = missing.len();
        self.active.insert(i, Active { basis, tasks, results, pending });
        missing.into_iter().for_each(|t| self.want((i, t)));
        self.with.pool.cancel(|task| task.node == node.name && !self.waiting.contains_key(&task.key));
        if pending == 0 { self.conclude(i) } else { self.progress(i, 0.0, "") }
    }

    fn want(&mut self, (i, t): TaskId) {
        let key = self.active[&i].tasks[t].key;
        let waiting = self.waiting.entry(key).or_default();
        if waiting.is_empty() && !self.with.pool.is_running(key) {
            match self.with.pool.has_cluster() && self.nodes[i].demand(&self.with.checked.graph).is_some() {
                true => self.outbound.entry(i).or_default().push(t),
                false => self.queue.push((self.heights[i], Reverse((i, t)))),
            }
        }
        waiting.push((i, t));
    }

    fn dispatch(&mut self) {
        for (i, tasks) in std::mem::take(&mut self.outbound) {
            let errands: Vec<Errand> = tasks.into_iter().filter_map(|t| self.errand((i, t))).collect();
            let (node, graph) = (self.nodes[i], &self.with.checked.graph);
            self.with.pool.submit(errands, node.demand(graph).unwrap_or_default());
        }
        while let Some(&(_, Reverse(id))) = self.queue.peek() {
            if self.with.pool.free_threads() == 0 && !self.make_room(id.0) {
                return;
            }
            self.queue.pop();
            let Some(errand) = self.errand(id) else { continue };
            let key = errand.job.key;
            self.with.pool.start(errand).unwrap_or_else(|error| self.abandon(key, &error));
        }
        if self.ready.is_empty() {
            self.with.pool.share_threads();
        }
    }

    /// A task as the pool takes it. One that cannot be started fails here.
    fn errand(&mut self, (i, t): TaskId) -> Option<Errand> {
        let (node, Active { basis, tasks, .. }) = (self.nodes[i], &self.active[&i]);
        let (key, by_part) = (tasks[t].key, tasks[t].is_by_part());
        let job = tasks[t].job(node, basis, self.with.copies_files, self.with.pool.pass());
        let job = job.map_err(|error| self.abandon(key, &error)).ok()?;
        Some(Errand { job, node: node.name.clone(), by_part, timeout: node.timeout })
    }

    fn abandon(&mut self, key: Digest, error: &Error) {
        self.worth_retrying = true;
        self.waiting.remove(&key).into_iter().flatten().for_each(|id| self.settle(id, Err(error.clone())));
    }

    /// Cancels the tasks of an earlier pass that took the whole of an input which node `i` is about to change.
    fn make_room(&mut self, i: usize) -> bool {
        let graph = &self.with.checked.graph;
        self.with.pool.cancel(|task| {
            let unclaimed = !task.by_part && !self.waiting.contains_key(&task.key);
            unclaimed && graph.upstream([task.node.as_str()].into_iter()).contains(&self.nodes[i].name)
        });
        self.with.pool.free_threads() > 0
    }

    fn receive(&mut self, key: Digest, outcome: Outcome) -> Result<(), Stop> {
        if matches!(outcome, Outcome::Done(_)) {
            self.with.fresh.insert(key);
        }
        let Some(waiting) = self.waiting.remove(&key) else { return Ok(()) };
        for (place, (i, t)) in waiting.into_iter().enumerate() {
            let unsteady = |stop, message: &str| {
                if self.with.last_try { Ok(Err(Error::new(message))) } else { Err(stop) }
            };
            let result = match &outcome {
                Outcome::Done(record) if self.with.cache.holds(record, &self.active[&i].tasks[t]) => {
                    Ok(record.clone())
                }
                Outcome::Done(record)
                    if let Some(error) = self.with.cache.probes.mismatch(&record.reached) =>
                {
                    self.worth_retrying = true;
                    Err(error)
                }
                // An equal task of another node ran, and asked for the names of its own inputs.
                Outcome::Done(_) if place > 0 => {
                    self.want((i, t));
                    continue;
                }
                Outcome::Done(_) => {
                    unsteady(Stop::Changed, "its files or the cache keep changing while it runs")?
                }
                Outcome::Failed(error) => Err(error.clone()),
                Outcome::Mishap(error) => {
                    self.worth_retrying = true;
                    Err(error.clone())
                }
                Outcome::Changed(file) => {
                    unsteady(Stop::Changed, &format!("{file} keeps changing while it is read"))?
                }
                Outcome::Damaged => {
                    unsteady(Stop::Damaged, "the cache keeps losing files, or damaging them")?
                }
            };
            self.settle((i, t), result);
        }
        Ok(())
    }

    fn settle(&mut self, (i, t): TaskId, result: Result<Record, Error>) {
        let Some(active) = self.active.get_mut(&i) else { return };
        active.results[t] = Some(result);
        active.pending -= 1;
        if active.pending == 0 { self.conclude(i) } else { self.progress(i, 0.0, "") }
    }

    /// `share` is that of the task which is running.
    fn progress(&mut self, i: usize, share: f64, label: &str) {
        let (tasks, pending) = (self.active[&i].tasks.len(), self.active[&i].pending);
        let (node, tasks_done) = (&self.nodes[i].name, tasks - pending);
        let share = (tasks_done as f64 + share) / tasks as f64;
        self.with.board.iter().for_each(|board| board.progress(node, share, label));
        (self.with.observer)(&Event::Progress { node, share, tasks_done, tasks, label });
    }
}
