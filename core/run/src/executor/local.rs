//! This executor runs each task in a worker process on this machine, within a budget of threads.
//!
//! A worker serves many tasks, one after the other. It is replaced after a crash, a cancellation or a change
//! of plugins. Each task starts with one thread, and is lent more whenever no other task is waiting.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use pozzolan_pipeline::Resources;
use pozzolan_sdk::{Error, Result, names};
use pozzolan_store::Digest;
use pozzolan_worker::parent::{Exit, Process, ProcessEvent, Reaper};
use pozzolan_worker::protocol::{Order, Outcome, Report, Setup, TaskReport};

use super::{Executor, RunningTask, Submission, Update};

/// Workers are numbered in the order in which they were started.
type WorkerId = u64;

/// All that can end a wait comes through one channel.
enum Signal {
    Worker(WorkerId, ProcessEvent),
    Wake,
}

/// Ends the executor's current or next [`wait`](Executor::wait), from another thread.
#[derive(Clone)]
pub struct Waker(Sender<Signal>);

impl Waker {
    pub fn wake(&self) {
        // If the executor is gone, nothing is waiting.
        self.0.send(Signal::Wake).ok();
    }
}

struct BusyWorker {
    process: Process,
    task: RunningTask,
    threads: usize,
    started: Instant,
    timeout: Option<Duration>,
}

impl BusyWorker {
    fn deadline(&self) -> Option<Instant> {
        self.started.checked_add(self.timeout?)
    }
}

pub struct LocalExecutor {
    /// All tasks together may use this many threads.
    jobs: usize,
    setup: Arc<Setup>,
    idle: Vec<(WorkerId, Process)>,
    busy: BTreeMap<WorkerId, BusyWorker>,
    last_id: WorkerId,
    sender: Sender<Signal>,
    signals: Receiver<Signal>,
    reaper: Reaper,
}

impl LocalExecutor {
    pub fn new(jobs: usize) -> Self {
        let (sender, signals) = mpsc::channel();
        Self {
            jobs: jobs.max(1),
            setup: Arc::default(),
            idle: Vec::new(),
            busy: BTreeMap::new(),
            last_id: 0,
            sender,
            signals,
            reaper: Reaper::default(),
        }
    }

    pub fn waker(&self) -> Waker {
        Waker(self.sender.clone())
    }

    fn free_threads(&self) -> usize {
        self.jobs.saturating_sub(self.busy.values().map(|worker| worker.threads).sum())
    }

    pub fn start_task(&mut self, submission: Submission) -> Result<()> {
        let task = RunningTask::new(&submission, self.setup.clone());
        let (id, process) = self.send_to_free_worker(&Order::Run(Box::new(submission.request)))?;
        let worker =
            BusyWorker { process, task, threads: 1, started: Instant::now(), timeout: submission.timeout };
        self.busy.insert(id, worker);
        Ok(())
    }

    fn send_to_free_worker(&mut self, order: &Order) -> Result<(WorkerId, Process)> {
        while let Some((id, mut process)) = self.idle.pop() {
            if process.send(order).is_ok() {
                return Ok((id, process));
            }
            // The worker was killed while it was idle.
            self.reaper.dismiss(process);
        }
        self.last_id += 1;
        let id = self.last_id;
        let sender = self.sender.clone();
        let process = Process::start(self.setup.clone(), order, move |event| {
            // A worker's last words may come after the executor is gone.
            sender.send(Signal::Worker(id, event)).ok();
        })?;
        Ok((id, process))
    }

    fn dismiss_idle_workers(&mut self) {
        for (_, process) in self.idle.drain(..) {
            self.reaper.dismiss(process);
        }
    }

    /// Gives the earliest time at which a task will have run past its timeout, and that task's worker.
    fn next_deadline(&self) -> Option<(Instant, WorkerId)> {
        self.busy.iter().filter_map(|(id, worker)| Some((worker.deadline()?, *id))).min()
    }

    fn time_out(&mut self, id: WorkerId) -> Option<Update> {
        let BusyWorker { process, task, timeout, .. } = self.busy.remove(&id)?;
        self.reaper.dismiss(process);
        let error =
            Error::new(format!("it ran past its timeout of {}", humantime::format_duration(timeout?)));
        Some(Update::Finished { key: task.key, outcome: Outcome::Failed(error) })
    }

    /// Apart from what it prints, nothing counts of a worker that has been dismissed or is idle.
    fn receive(&mut self, id: WorkerId, event: ProcessEvent) -> Option<Update> {
        match event {
            ProcessEvent::Printed(line) => Some(Update::Printed(match self.busy.get(&id) {
                Some(worker) => format!("{}: {line}", worker.task.node),
                None => line,
            })),
            ProcessEvent::Closed => {
                let BusyWorker { process, task, .. } = self.busy.remove(&id)?;
                Some(Update::Finished {
                    key: task.key,
                    outcome: outcome_of_lost_worker(&task, &process.end()),
                })
            }
            ProcessEvent::Report(report) => match *report {
                Report::Task(report) => self.receive_report(id, report),
                Report::Reply(_) => None,
            },
        }
    }

    fn receive_report(&mut self, id: WorkerId, report: TaskReport) -> Option<Update> {
        let task = &mut self.busy.get_mut(&id)?.task;
        let key = task.key;
        match report {
            TaskReport::Calls(operator) => {
                task.operators.push(operator);
                None
            }
            TaskReport::Reads(file) => {
                task.files.push(file.clone());
                Some(Update::Reads { key, file })
            }
            TaskReport::Progress(progress) => Some(Update::Progress { key, progress }),
            TaskReport::Finished(outcome) => {
                let process = self.busy.remove(&id)?.process;
                if *process.setup() == self.setup {
                    self.idle.push((id, process));
                } else {
                    self.reaper.dismiss(process);
                }
                Some(Update::Finished { key, outcome })
            }
        }
    }
}

/// Says what became of a task whose worker has ended without a word.
fn outcome_of_lost_worker(task: &RunningTask, exit: &Exit) -> Outcome {
    let operators = names::list(&task.operators);
    if exit.was_killed() {
        let error = Error::new(format!("the worker was killed while it ran {operators}"));
        return Outcome::MachineFailed(error.help("the machine may be short of memory"));
    }
    let error = Error::new(format!("the worker crashed ({exit}) while it ran {operators}"));
    // The likeliest cause is the last plugin that was called and is not a standard one.
    let suspect = task.operators.iter().rev().find_map(|name| task.setup.operators.get(name)?.path.as_ref());
    Outcome::Failed(match suspect {
        Some(path) => error.help(format!("look to the plugin {}", path.display())),
        None => error,
    })
}

impl Executor for LocalExecutor {
    fn configure(&mut self, setup: &Arc<Setup>) {
        if *setup != self.setup {
            self.cancel(&|task| task.uses_replaced_plugin(setup));
            self.setup = setup.clone();
            self.dismiss_idle_workers();
        }
    }

    fn room_for(&self, _resources: Option<&Resources>) -> usize {
        self.free_threads()
    }

    fn start(&mut self, tasks: Vec<Submission>, _resources: Option<&Resources>) -> Vec<(Digest, Error)> {
        let mut not_started = Vec::new();
        for task in tasks {
            let key = task.request.key;
            if let Err(error) = self.start_task(task) {
                not_started.push((key, error));
            }
        }
        not_started
    }

    fn share_threads(&mut self) {
        let mut free = self.free_threads();
        let mut tasks_left = self.busy.len();
        for worker in self.busy.values_mut() {
            let share = free.div_ceil(tasks_left);
            if share > 0 && worker.process.send(&Order::LendThreads(share as u32)).is_ok() {
                worker.threads += share;
            }
            free -= share;
            tasks_left -= 1;
        }
    }

    fn running(&self) -> Vec<&RunningTask> {
        self.busy.values().map(|worker| &worker.task).collect()
    }

    fn is_running(&self, key: Digest) -> bool {
        self.busy.values().any(|worker| worker.task.key == key)
    }

    fn cancel(&mut self, is_unwanted: &dyn Fn(&RunningTask) -> bool) {
        for (_, worker) in self.busy.extract_if(.., |_, worker| is_unwanted(&worker.task)) {
            self.reaper.dismiss(worker.process);
        }
    }

    fn set_timeouts(&mut self, timeout_of: &dyn Fn(&str) -> Option<Duration>) {
        for worker in self.busy.values_mut() {
            worker.timeout = timeout_of(&worker.task.node);
        }
    }

    fn wait(&mut self, until: Option<Instant>) -> Option<Update> {
        loop {
            // Deadlines are looked at first, since a task that reports without pause must time out too.
            let deadline = self.next_deadline();
            if let Some((time, id)) = deadline
                && time <= Instant::now()
            {
                return self.time_out(id);
            }
            let limit = [deadline.map(|(time, _)| time), until].into_iter().flatten().min();
            let signal = match limit {
                Some(limit) => {
                    self.signals.recv_timeout(limit.saturating_duration_since(Instant::now())).ok()
                }
                None => self.signals.recv().ok(),
            };
            match signal {
                Some(Signal::Worker(id, event)) => {
                    if let Some(update) = self.receive(id, event) {
                        return Some(update);
                    }
                }
                Some(Signal::Wake) => return None,
                None if limit == until => return None,
                // A task's deadline has come.
                None => {}
            }
        }
    }
}

impl Drop for LocalExecutor {
    /// The reaper is dropped after this, and waits until the workers have ended.
    fn drop(&mut self) {
        self.cancel(&|_| true);
        self.dismiss_idle_workers();
    }
}
