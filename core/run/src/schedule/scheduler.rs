//! The scheduler makes one *pass* over a graph. Its caller steps it, and may give it up between two steps.
//!
//! Tasks outlive a pass that is given up. The next pass takes over those whose keys it wants, and cancels the
//! others once it reaches their nodes, or sooner if they hold threads that it needs.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use pozzolan_pipeline::{Checked, Node, Resources, place_at_node};
use pozzolan_sdk::{Error, Result, names};
use pozzolan_store::{Digest, Output, Snapshot, TaskRecord};
use pozzolan_worker::protocol::{Outcome, Progress};

use super::computed::{Computed, EndedNode, NodeOutputs};
use super::ending::{self, NodeEnding};
use super::order::{ReadyNodes, TaskId, TaskQueue};
use super::task_cache::TaskCache;
use super::tasks::{Task, split};
use crate::basis::Basis;
use crate::event::{Event, Listener, NodeProgress};
use crate::executor::{Executor, Submission, Update};
use crate::memory::StudyMemory;
use crate::node_report::NodeReport;

/// What one pass works with.
pub struct Pass<'a> {
    pub checked: &'a Checked,
    pub options: PassOptions<'a>,
    pub cache: TaskCache<'a>,
    /// This serves only to say why a node runs.
    pub memory: &'a StudyMemory,
    /// These tasks have run since the last pass that reached its end, and the scheduler adds to them.
    pub fresh: &'a mut HashSet<Digest>,
    pub executor: &'a mut dyn Executor,
    pub listener: &'a mut dyn Listener,
}

#[derive(Clone, Copy, Default)]
pub struct PassOptions<'a> {
    /// Each pass has a new number, by which workers know to ask their probes again.
    pub number: u64,
    /// These nodes run even if they are cached.
    pub forced: &'a [String],
    /// Whether a changed file or a damaged store now fails its node, where it would otherwise end the pass.
    pub is_last_try: bool,
    /// Whether tasks read copies of their files, since the files themselves keep changing.
    pub copies_files: bool,
    /// Whether cached values are hashed before they count, since damage has been found.
    pub verifies_cache: bool,
}

/// Why a pass cannot go on, and another must start.
#[derive(Debug, PartialEq)]
pub enum Restart {
    FileChanged,
    StoreDamaged,
}

/// A node whose tasks are under way.
struct ActiveNode<'a> {
    basis: Basis,
    tasks: Vec<Task<'a>>,
    /// There is a place for each task.
    results: Vec<Option<Result<TaskRecord>>>,
    /// This counts the places that are still empty.
    pending: usize,
}

pub struct Scheduler<'a> {
    pass: Pass<'a>,
    ready: ReadyNodes,
    /// The key is the node's position in the graph.
    active: HashMap<usize, ActiveNode<'a>>,
    queue: TaskQueue,
    /// For each key that is queued or running, these tasks wait for it. So equal tasks run only once.
    waiting: HashMap<Digest, Vec<TaskId>>,
    /// There is a place for each node.
    ended: Vec<Option<EndedNode>>,
    outputs: NodeOutputs,
    is_worth_retrying: bool,
}

impl<'a> Scheduler<'a> {
    pub fn start(pass: Pass<'a>) -> Self {
        let graph = &pass.checked.graph;
        let mut scheduler = Self {
            ready: ReadyNodes::new(graph),
            active: HashMap::new(),
            queue: TaskQueue::new(graph),
            waiting: HashMap::new(),
            ended: graph.nodes.values().map(|_| None).collect(),
            outputs: NodeOutputs::default(),
            is_worth_retrying: false,
            pass,
        };
        scheduler.review_inherited_tasks();
        scheduler.pass.listener.on_event(&Event::Start(scheduler.pass.checked));
        scheduler
    }

    /// Cancels the tasks of an earlier pass that are already known to be of no use, and gives the others the
    /// timeouts that their nodes have now.
    fn review_inherited_tasks(&mut self) {
        let Pass { checked, cache, executor, .. } = &mut self.pass;
        let nodes = &checked.graph.nodes;
        let mut outdated = HashSet::new();
        for task in executor.running() {
            for (name, digest_then) in &task.files {
                if cache.file_digest(name) != *digest_then {
                    outdated.insert(task.key);
                }
            }
        }
        executor.cancel(&|task| !nodes.contains_key(&task.node) || outdated.contains(&task.key));
        executor.set_timeouts(&|node| nodes.get(node)?.timeout);
    }

    /// Does all that can be done without waiting for a task.
    pub fn advance(&mut self) {
        loop {
            while let Some(node) = self.ready.take_next() {
                self.begin_node(node);
            }
            self.dispatch();
            // A task that could not be started may have ended its node, and so made others ready.
            if self.ready.is_empty() {
                return;
            }
        }
    }

    /// Whether every node has ended.
    pub fn is_complete(&self) -> bool {
        self.ready.is_empty() && self.active.is_empty()
    }

    /// Waits for the executor's next update, and takes it in. It also returns if none has come by `until`, or
    /// if the executor is woken.
    pub fn wait(&mut self, until: Option<Instant>) -> Result<(), Restart> {
        match self.pass.executor.wait(until) {
            Some(Update::Finished { key, outcome }) => self.receive(key, &outcome)?,
            Some(Update::Progress { key, progress }) => self.report_progress_of_task(key, &progress),
            Some(Update::Printed(line)) => self.pass.listener.on_event(&Event::Printed(&line)),
            Some(Update::Reads { file: (name, digest), .. }) => {
                // Hashing the file also puts it in the snapshot, even if the task goes on to fail.
                let has_changed = self.pass.cache.file_digest(&name) != digest;
                if has_changed && !self.pass.options.is_last_try {
                    return Err(Restart::FileChanged);
                }
            }
            None => {}
        }
        Ok(())
    }

    /// Gives the files that have been looked at so far.
    pub fn snapshot(&mut self) -> &mut Snapshot {
        self.pass.cache.snapshot
    }

    pub fn finish(self) -> Computed {
        let nodes = self.ended.into_iter().flatten().collect();
        Computed { nodes, outputs: self.outputs, is_worth_retrying: self.is_worth_retrying }
    }

    fn node(&self, position: usize) -> &'a Node {
        &self.pass.checked.graph.nodes[position]
    }

    /// Splits a node whose inputs have all ended, and queues the tasks that the cache lacks.
    fn begin_node(&mut self, position: usize) {
        let node = self.node(position);
        let basis = Basis::of(node, self.pass.checked.pipeline.seed, |link| self.outputs.digest(link));
        let tasks = match self.tasks_of(node, &basis) {
            Ok(tasks) => tasks,
            Err(report) => {
                return self.end_node(position, EndedNode { report: *report, basis, keys: Vec::new() }, None);
            }
        };
        let results = self.cached_results(node, &tasks);
        let missing: Vec<usize> = (0..tasks.len()).filter(|task| results[*task].is_none()).collect();
        self.active.insert(position, ActiveNode { basis, tasks, results, pending: missing.len() });
        for task in missing {
            self.want(TaskId { node: position, task });
        }
        self.cancel_unwanted_tasks_of(node);
        self.update_node(position);
    }

    /// The error is the report of a node that cannot have any tasks.
    fn tasks_of(&self, node: &'a Node, basis: &Basis) -> Result<Vec<Task<'a>>, Box<NodeReport>> {
        let skipped = NodeReport { node: node.name.clone(), ..NodeReport::default() };
        let missing = self.outputs.missing_for(node);
        if !missing.is_empty() {
            let reason = format!("there is no result from {}", names::list(missing));
            return Err(Box::new(NodeReport { reason, ..skipped }));
        }
        split(node, basis, &self.outputs).map_err(|error| {
            Box::new(ending::failed(skipped, &place_at_node(&node.name, error), self.pass.checked))
        })
    }

    fn cached_results(&mut self, node: &Node, tasks: &[Task]) -> Vec<Option<Result<TaskRecord>>> {
        let is_forced = self.pass.options.forced.contains(&node.name);
        let records = self.pass.cache.look_up(tasks, self.pass.options.verifies_cache);
        let mut results = Vec::new();
        for (task, record) in tasks.iter().zip(records) {
            // A forced task runs only once, even if the run has to start over.
            let must_run = is_forced && !self.pass.fresh.contains(&task.key);
            results.push(if must_run { None } else { record.map(Ok) });
        }
        results
    }

    /// Has a task wait for its key, which is queued unless it is queued or running already.
    fn want(&mut self, id: TaskId) {
        let key = self.active[&id.node].tasks[id.task].key;
        let waiting = self.waiting.entry(key).or_default();
        if waiting.is_empty() && !self.pass.executor.is_running(key) {
            self.queue.push(id);
        }
        waiting.push(id);
    }

    /// Cancels what an earlier pass started for a node, unless this one waits for it.
    fn cancel_unwanted_tasks_of(&mut self, node: &Node) {
        self.pass.executor.cancel(&|task| task.node == node.name && !self.waiting.contains_key(&task.key));
    }

    /// Gives the executor as many of the queued tasks as it has room for, the most urgent first.
    fn dispatch(&mut self) {
        let mut is_full = false;
        for position in self.queue.nodes() {
            let resources = self.pass.checked.graph.cluster_resources(self.node(position));
            while self.queue.has_tasks_of(position) {
                if !is_full && self.pass.executor.room_for(resources.as_ref()) == 0 {
                    self.make_room_for(self.node(position));
                }
                let room = self.pass.executor.room_for(resources.as_ref());
                if room == 0 {
                    // A cluster may still take the tasks of a later node.
                    is_full = true;
                    break;
                }
                let tasks = self.queue.take(position, room);
                self.start_tasks(position, tasks, resources.as_ref());
            }
        }
        if !is_full && self.ready.is_empty() {
            self.pass.executor.share_threads();
        }
    }

    /// Cancels the tasks of an earlier pass that took the whole of an input which `node` is about to change.
    /// A task that took one part may well be wanted again, so it goes on.
    fn make_room_for(&mut self, node: &Node) {
        let graph = &self.pass.checked.graph;
        self.pass.executor.cancel(&|task| {
            !task.is_by_part
                && !self.waiting.contains_key(&task.key)
                && graph.upstream([task.node.as_str()]).contains(&node.name)
        });
    }

    fn start_tasks(&mut self, position: usize, tasks: Vec<usize>, resources: Option<&Resources>) {
        let node = self.node(position);
        let active = &self.active[&position];
        let PassOptions { number, copies_files, .. } = self.pass.options;
        let mut submissions = Vec::new();
        let mut not_started = Vec::new();
        for task in tasks.into_iter().map(|task| &active.tasks[task]) {
            match task.request(node, &active.basis, number, copies_files) {
                Ok(request) => submissions.push(Submission {
                    request,
                    node: node.name.clone(),
                    is_by_part: task.is_by_part(),
                    timeout: node.timeout,
                }),
                Err(error) => not_started.push((task.key, error)),
            }
        }
        not_started.extend(self.pass.executor.start(submissions, resources));
        for (key, error) in not_started {
            self.is_worth_retrying = true;
            for id in self.waiting.remove(&key).unwrap_or_default() {
                self.settle(id, Err(error.clone()));
            }
        }
    }

    /// Hands the outcome of a key to each task that waits for it.
    fn receive(&mut self, key: Digest, outcome: &Outcome) -> Result<(), Restart> {
        if matches!(outcome, Outcome::Done(_)) {
            self.pass.fresh.insert(key);
        }
        for (place, id) in self.waiting.remove(&key).unwrap_or_default().into_iter().enumerate() {
            match self.result_for(id, outcome, place == 0)? {
                Some(result) => self.settle(id, result),
                None => self.want(id),
            }
        }
        Ok(())
    }

    /// Says what an outcome means for one task. It is `None` if the task must run after all. The first task
    /// that waited for a key is the one that was run.
    fn result_for(
        &mut self,
        id: TaskId,
        outcome: &Outcome,
        is_first: bool,
    ) -> Result<Option<Result<TaskRecord>>, Restart> {
        let error = match outcome {
            Outcome::Done(record) => {
                let task = &self.active[&id.node].tasks[id.task];
                if self.pass.cache.holds(record, task, self.pass.options.verifies_cache) {
                    return Ok(Some(Ok(record.clone())));
                }
                if let Err(error) = self.pass.cache.probes.check_same_as(&record.dependencies) {
                    self.is_worth_retrying = true;
                    error
                } else if is_first {
                    self.restart_or_fail(
                        Restart::FileChanged,
                        "its files or the cache keep changing while it runs",
                    )?
                } else {
                    // An equal task of another node ran, and asked for the names of that node's inputs.
                    return Ok(None);
                }
            }
            Outcome::Failed(error) => error.clone(),
            Outcome::MachineFailed(error) => {
                self.is_worth_retrying = true;
                error.clone()
            }
            Outcome::FileChanged(file) => self
                .restart_or_fail(Restart::FileChanged, &format!("{file} keeps changing while it is read"))?,
            Outcome::StoreDamaged => {
                self.restart_or_fail(Restart::StoreDamaged, "the cache keeps losing files, or damaging them")?
            }
        };
        Ok(Some(Err(error)))
    }

    /// Asks for another pass or, if there will be none, gives the error that fails the task.
    fn restart_or_fail(&self, restart: Restart, message: &str) -> Result<Error, Restart> {
        if self.pass.options.is_last_try { Ok(Error::new(message)) } else { Err(restart) }
    }

    fn settle(&mut self, id: TaskId, result: Result<TaskRecord>) {
        let Some(active) = self.active.get_mut(&id.node) else { return };
        active.results[id.task] = Some(result);
        active.pending -= 1;
        self.update_node(id.node);
    }

    /// Ends an active node if all its tasks have ended, and otherwise reports its progress.
    fn update_node(&mut self, position: usize) {
        if self.active[&position].pending > 0 {
            return self.report_progress(position, 0.0, "");
        }
        let Some(ActiveNode { basis, tasks, results, .. }) = self.active.remove(&position) else { return };
        let node = self.node(position);
        let ending = NodeEnding {
            node,
            checked: self.pass.checked,
            store: self.pass.cache.store,
            fresh: self.pass.fresh,
            last_basis: self.pass.memory.basis(&node.name),
            is_forced: self.pass.options.forced.contains(&node.name),
        };
        let results: Vec<Result<TaskRecord>> = results.into_iter().flatten().collect();
        let (ended, outputs) = ending.conclude(basis, &tasks, &results);
        self.end_node(position, ended, outputs);
    }

    fn end_node(&mut self, position: usize, ended: EndedNode, outputs: Option<Vec<Output>>) {
        let node = self.node(position);
        self.cancel_unwanted_tasks_of(node);
        self.pass.listener.on_event(&Event::Node { report: &ended.report, outputs: outputs.as_deref() });
        if let Some(outputs) = outputs {
            self.outputs.insert(&node.name, outputs);
        }
        self.ended[position] = Some(ended);
        self.ready.end(position);
    }

    fn report_progress_of_task(&mut self, key: Digest, progress: &Progress) {
        // Nothing waits for a task that is left from an earlier pass.
        if let Some(waiting) = self.waiting.get(&key) {
            let share = (progress.done as f64 / progress.total.max(1) as f64).min(1.0);
            self.report_progress(waiting[0].node, share, &progress.label);
        }
    }

    fn report_progress(&mut self, position: usize, share_of_running_task: f64, label: &str) {
        let active = &self.active[&position];
        let tasks = active.tasks.len();
        let tasks_done = tasks - active.pending;
        let share = (tasks_done as f64 + share_of_running_task) / tasks as f64;
        let progress = NodeProgress { node: &self.node(position).name, share, tasks_done, tasks, label };
        self.pass.listener.on_event(&Event::Progress(progress));
    }
}
