//! The scheduler's side of the workers: starting them, giving them tasks and threads, and replacing them.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use pozzolan_sdk::description::PluginDescription;
use pozzolan_sdk::protocol::{PlanReply, PlanRequest};
use pozzolan_sdk::{Error, Result, Table, bail, names};

use super::GRACE;
use super::process::Process;
use super::protocol::{Job, Order, Outcome, Progress, Report, Setup};
use super::questions::Question;
use crate::Digest;
use crate::cluster::Cluster;
use crate::pipeline::Resources;
use crate::plugins::library::Library;
use crate::store::Store;

/// How long a plugin may take to describe itself or to plan a node.
const PATIENCE: Duration = Duration::from_secs(60);

pub(super) enum Signal {
    Cluster(News),
    Report(u64, Box<Report>),
    Printed(u64, String),
    Closed(u64),
    Wake,
    Stop,
}

/// Ends a [`Pool::wait`] from another thread.
#[derive(Clone)]
pub struct Waker(Sender<Signal>);

impl Waker {
    pub(crate) fn wake(&self) {
        _ = self.0.send(Signal::Wake);
    }

    /// Ends the run or the watch.
    pub fn stop(&self) {
        _ = self.0.send(Signal::Stop);
    }
}

/// Something that happened to the task with that key.
pub enum News {
    Progress(Digest, Progress),
    Printed(String),
    /// It has asked for this file, which had that hash.
    Reached(Digest, String, Option<Digest>),
    Finished(Digest, Outcome),
    Woken,
}

/// A task to be started.
pub struct Errand {
    pub job: Job,
    pub node: String,
    pub by_part: bool,
    pub timeout: Option<Duration>,
}

/// A task in a worker or on the cluster. It outlives the run that started it, so that the next run can take it over.
pub struct Running {
    pub key: Digest,
    pub node: String,
    /// Whether it works on one file or part, which a change to another leaves alone.
    pub by_part: bool,
    /// The files that it has asked for, with their hashes.
    pub files: Vec<(String, Option<Digest>)>,
    /// The operators that it is known to have called.
    entered: Vec<String>,
    setup: Arc<Setup>,
}

struct Local {
    task: Running,
    process: Process,
    threads: usize,
    started: Instant,
    timeout: Option<Duration>,
}

pub struct Pool {
    jobs: usize,
    setup: Arc<Setup>,
    idle: Vec<Process>,
    running: BTreeMap<u64, Local>,
    cluster: Option<Cluster>,
    /// The tasks that are on the cluster.
    remote: HashMap<Digest, Running>,
    pass: u64,
    /// The threads that see to the end of dismissed workers.
    reapers: Vec<JoinHandle<()>>,
    signals: (Sender<Signal>, Receiver<Signal>),
    spawned: u64,
    stopped: bool,
}

impl Pool {
    pub fn new(jobs: usize) -> Self {
        let (setup, idle, running, cluster, remote, pass, reapers) = Default::default();
        Self {
            jobs: jobs.max(1),
            setup,
            idle,
            running,
            cluster,
            remote,
            pass,
            reapers,
            signals: mpsc::channel(),
            spawned: 0,
            stopped: false,
        }
    }

    /// Makes [`submit`](Self::submit) possible.
    pub fn join_cluster(&mut self, store: &Store) -> Result<()> {
        let signals = self.signals.0.clone();
        self.cluster =
            Some(Cluster::start(store.clone(), move |news| _ = signals.send(Signal::Cluster(news)))?);
        Ok(())
    }

    pub fn has_cluster(&self) -> bool {
        self.cluster.is_some()
    }

    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    pub fn waker(&self) -> Waker {
        Waker(self.signals.0.clone())
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped
    }

    /// Replaces the workers if the plugins have changed, and cancels the tasks that used one of those that did.
    pub fn configure(&mut self, setup: Arc<Setup>) {
        if setup != self.setup {
            let digest =
                |setup: &Setup, operator: &str| setup.operators.get(operator).map(|library| library.digest);
            self.cancel(|task| task.entered.iter().any(|op| digest(&task.setup, op) != digest(&setup, op)));
            self.setup = setup;
            std::mem::take(&mut self.idle).into_iter().for_each(|process| self.dismiss(process));
        }
    }

    pub fn describe(&mut self, library: &Library) -> Result<PluginDescription> {
        match self.ask(&Order::Describe(library.clone()))? {
            Report::Described(description) => description,
            _ => bail!("the worker gave another answer than a description"),
        }
    }

    pub fn plan(&mut self, request: &PlanRequest) -> Result<PlanReply> {
        match self.ask(&Order::Plan(request.clone()))? {
            Report::Planned(reply) => reply,
            _ => bail!("the worker gave another answer than a plan"),
        }
    }

    /// For a pool that runs no tasks. `None` means that the model has nothing to say to this.
    pub fn question(&mut self, question: Question) -> Result<Option<Table>> {
        let answer = self.ask(&Order::Ask(question));
        // What the plugin has printed meanwhile would pile up.
        self.signals.1.try_iter().for_each(drop);
        match answer? {
            Report::Answered(answer) => answer?.map(|carried| carried.table()).transpose(),
            _ => bail!("the worker gave another answer than a table"),
        }
    }

    /// Waits for the answer to an order that takes little time, and so needs no share of the threads.
    fn ask(&mut self, order: &Order) -> Result<Report> {
        let process = self.send(order)?;
        match process.answers.recv_timeout(PATIENCE) {
            Ok(answer) => {
                self.idle.push(process);
                Ok(answer)
            }
            Err(RecvTimeoutError::Timeout) => {
                self.dismiss(process);
                bail!("the plugin gave no answer in {} s", PATIENCE.as_secs());
            }
            Err(RecvTimeoutError::Disconnected) => bail!("the plugin crashed ({})", process.end()),
        }
    }

    fn send(&mut self, order: &Order) -> Result<Process> {
        // An idle worker may have been killed meanwhile.
        while let Some(mut process) = self.idle.pop() {
            match process.send(order) {
                Ok(()) => return Ok(process),
                Err(_) => self.dismiss(process),
            }
        }
        self.spawned += 1;
        let started = Process::spawn(self.spawned, self.setup.clone(), self.signals.0.clone());
        let sent = started.and_then(|mut process| process.send(order).map(|()| process));
        sent.map_err(|error| Error::new(format!("cannot start a worker: {error}")))
    }

    pub fn free_threads(&self) -> usize {
        self.jobs.saturating_sub(self.running.values().map(|task| task.threads).sum())
    }

    pub fn running(&self) -> impl Iterator<Item = &Running> {
        self.running.values().map(|local| &local.task).chain(self.remote.values())
    }

    pub fn is_running(&self, key: Digest) -> bool {
        self.remote.contains_key(&key) || self.running.values().any(|local| local.task.key == key)
    }

    fn task(&self, errand: &Errand, entered: Vec<String>) -> Running {
        let (key, node, by_part) = (errand.job.key, errand.node.clone(), errand.by_part);
        Running { key, node, by_part, files: Vec::new(), entered, setup: self.setup.clone() }
    }

    pub fn start(&mut self, errand: Errand) -> Result<()> {
        let task = self.task(&errand, Vec::new());
        let process = self.send(&Order::Run(Box::new(errand.job)))?;
        let local = Local { task, process, threads: 1, started: Instant::now(), timeout: errand.timeout };
        self.running.insert(local.process.id, local);
        Ok(())
    }

    /// Sends tasks of one node to the cluster.
    pub fn submit(&mut self, errands: Vec<Errand>, resources: Resources) {
        for errand in &errands {
            self.remote.insert(errand.job.key, self.task(errand, vec![errand.job.operator.clone()]));
        }
        if let Some(cluster) = &self.cluster {
            cluster.submit(errands, resources, self.setup.clone());
        }
    }

    /// Starts a pass over the graph, and gives the running tasks the timeouts that their nodes have now.
    pub fn begin_pass(&mut self, timeout: impl Fn(&str) -> Option<Duration>) {
        self.pass += 1;
        self.running.values_mut().for_each(|local| local.timeout = timeout(&local.task.node));
    }

    pub fn pass(&self) -> u64 {
        self.pass
    }

    /// Deals the free threads out among the running tasks. For when no task is waiting for one.
    pub fn share_threads(&mut self) {
        let (mut free, mut tasks) = (self.free_threads(), self.running.len());
        for task in self.running.values_mut() {
            let share = free.div_ceil(tasks);
            if share > 0 && task.process.send(&Order::Threads(share as u32)).is_ok() {
                task.threads += share;
            }
            (free, tasks) = (free - share, tasks - 1);
        }
    }

    pub fn cancel(&mut self, unwanted: impl Fn(&Running) -> bool) {
        let cancelled: Vec<_> = self.running.extract_if(.., |_, local| unwanted(&local.task)).collect();
        cancelled.into_iter().for_each(|(_, local)| self.dismiss(local.process));
        let withdrawn: Vec<Digest> =
            self.remote.extract_if(|_, task| unwanted(task)).map(|(key, _)| key).collect();
        if let Some(cluster) = self.cluster.as_ref().filter(|_| !withdrawn.is_empty()) {
            cluster.withdraw(withdrawn);
        }
    }

    fn dismiss(&mut self, mut process: Process) {
        _ = process.send(&Order::Cancel);
        self.reapers.retain(|reaper| !reaper.is_finished());
        self.reapers.push(thread::spawn(move || {
            // The channel closes with the worker's output.
            _ = process.answers.recv_timeout(2 * GRACE);
            process.end();
        }));
    }

    /// Waits for news, and returns `None` if there is none by `until`.
    pub fn wait(&mut self, until: Option<Instant>) -> Option<News> {
        loop {
            let deadlines = self.running.iter().filter_map(|(id, task)| {
                Some(((task.started.checked_add(task.timeout?)?, task.timeout?), *id))
            });
            let first_due = deadlines.min().filter(|((due, _), _)| until.is_none_or(|until| *due < until));
            // A task that reports without pause must time out too.
            let overdue = first_due.is_some_and(|((due, _), _)| due <= Instant::now());
            let signal = match first_due.map(|((due, _), _)| due).or(until) {
                _ if overdue => None,
                Some(limit) => {
                    self.signals.1.recv_timeout(limit.saturating_duration_since(Instant::now())).ok()
                }
                None => self.signals.1.recv().ok(),
            };
            let news = match (signal, first_due) {
                (Some(signal), _) => self.receive(signal),
                (None, Some(((_, timeout), id))) => self.time_out(id, timeout),
                (None, None) => return None,
            };
            if news.is_some() {
                return news;
            }
        }
    }

    fn time_out(&mut self, id: u64, timeout: Duration) -> Option<News> {
        let Local { task, process, .. } = self.running.remove(&id)?;
        self.dismiss(process);
        let error = Error::new(format!("it ran past its timeout of {}", humantime::format_duration(timeout)));
        Some(News::Finished(task.key, Outcome::Failed(error)))
    }

    fn receive(&mut self, signal: Signal) -> Option<News> {
        match signal {
            Signal::Cluster(News::Finished(key, outcome)) => {
                self.remote.remove(&key).map(|_| News::Finished(key, outcome))
            }
            Signal::Cluster(News::Reached(key, name, digest)) => {
                if let Some(task) = self.remote.get_mut(&key) {
                    task.files.push((name.clone(), digest));
                }
                Some(News::Reached(key, name, digest))
            }
            Signal::Cluster(news) => Some(news),
            Signal::Wake => Some(News::Woken),
            Signal::Stop => {
                self.stopped = true;
                Some(News::Woken)
            }
            Signal::Printed(id, line) => Some(News::Printed(match self.running.get(&id) {
                Some(local) => format!("{}: {line}", local.task.node),
                None => line,
            })),
            Signal::Closed(id) => {
                let Local { task, process, .. } = self.running.remove(&id)?;
                let (status, entered) = (process.end(), names::list(&task.entered));
                if status.contains("SIGKILL") {
                    let error = Error::new(format!("the worker was killed while it ran {entered}"));
                    return Some(News::Finished(
                        task.key,
                        Outcome::Mishap(error.help("the machine may be short of memory")),
                    ));
                }
                let error = Error::new(format!("the worker crashed ({status}) while it ran {entered}"));
                let foreign =
                    task.entered.iter().rev().find_map(|name| task.setup.operators.get(name)?.path.as_ref());
                let error = foreign
                    .iter()
                    .fold(error, |error, path| error.help(format!("look to the plugin {}", path.display())));
                Some(News::Finished(task.key, Outcome::Failed(error)))
            }
            Signal::Report(id, report) => match *report {
                Report::Entered(operator) => {
                    self.running.get_mut(&id)?.task.entered.push(operator);
                    None
                }
                Report::Reached(name, digest) => {
                    let task = &mut self.running.get_mut(&id)?.task;
                    task.files.push((name.clone(), digest));
                    Some(News::Reached(task.key, name, digest))
                }
                Report::Progress(progress) => Some(News::Progress(self.running.get(&id)?.task.key, progress)),
                Report::Finished(outcome) => {
                    let Local { task: Running { key, .. }, process, .. } = self.running.remove(&id)?;
                    if process.setup == self.setup {
                        self.idle.push(process)
                    } else {
                        self.dismiss(process)
                    }
                    Some(News::Finished(key, outcome))
                }
                Report::Described(_) | Report::Planned(_) | Report::Answered(_) => None,
            },
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.remote.clear();
        self.cancel(|_| true);
        std::mem::take(&mut self.idle).into_iter().for_each(|process| self.dismiss(process));
        self.reapers.drain(..).for_each(|reaper| _ = reaper.join());
    }
}
