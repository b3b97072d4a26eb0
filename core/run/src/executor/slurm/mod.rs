//! This executor runs tasks as Slurm jobs, on a store that the cluster's nodes share with this machine.
//!
//! A node's tasks make a *batch*, which gets an array with a job for each. The jobs are all alike, and take
//! whichever task is free. So the first few jobs do all the tasks that are short, and the rest are cancelled,
//! with no guess at a task's length. Tasks that would take less time than the queue stay on this machine.

mod agent;
mod batch;
mod commands;
mod folder;
mod job;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use pozzolan_pipeline::Resources;
use pozzolan_sdk::{Error, Result};
use pozzolan_store::{Digest, Store};
use pozzolan_worker::protocol::Setup;

use self::agent::AgentThread;
pub use self::commands::JOB_ARGUMENT;
use self::folder::Manifest;
pub use self::job::work_as_job;
use super::{Executor, LocalExecutor, RunningTask, Submission, Update};

pub struct SlurmExecutor {
    /// This runs the quick tasks.
    local: LocalExecutor,
    agent: AgentThread,
    cluster_updates: Receiver<Update>,
    on_cluster: HashMap<Digest, RunningTask>,
    setup: Arc<Setup>,
}

impl SlurmExecutor {
    pub fn new(local: LocalExecutor, store: Store) -> Result<Self> {
        let (sender, cluster_updates) = mpsc::channel();
        let waker = local.waker();
        // All waiting is done in the local executor, so that is woken for each update from the cluster.
        let agent = AgentThread::start(store, move |update| {
            sender.send(update).ok();
            waker.wake();
        })?;
        Ok(Self { local, agent, cluster_updates, on_cluster: HashMap::new(), setup: Arc::default() })
    }

    fn cancel_on_cluster(&mut self, is_unwanted: &dyn Fn(&RunningTask) -> bool) {
        let keys: Vec<Digest> =
            self.on_cluster.extract_if(|_, task| is_unwanted(task)).map(|(key, _)| key).collect();
        if !keys.is_empty() {
            self.agent.withdraw(keys);
        }
    }

    fn next_cluster_update(&mut self) -> Option<Update> {
        for update in self.cluster_updates.try_iter() {
            match &update {
                // The task was cancelled while its result was on its way.
                Update::Finished { key, .. } if !self.on_cluster.contains_key(key) => continue,
                Update::Finished { key, .. } => {
                    self.on_cluster.remove(key);
                }
                Update::Reads { key, file } => {
                    if let Some(task) = self.on_cluster.get_mut(key) {
                        task.files.push(file.clone());
                    }
                }
                Update::Progress { .. } | Update::Printed(_) => {}
            }
            return Some(update);
        }
        None
    }
}

impl Executor for SlurmExecutor {
    fn configure(&mut self, setup: &Arc<Setup>) {
        self.local.configure(setup);
        self.cancel_on_cluster(&|task| task.uses_replaced_plugin(setup));
        self.setup = setup.clone();
    }

    /// Slurm has a queue, so it takes any number of tasks at once.
    fn room_for(&self, resources: Option<&Resources>) -> usize {
        if resources.is_some() { usize::MAX } else { self.local.room_for(None) }
    }

    fn start(&mut self, tasks: Vec<Submission>, resources: Option<&Resources>) -> Vec<(Digest, Error)> {
        let Some(resources) = resources else { return self.local.start(tasks, None) };
        let Some(first) = tasks.first() else { return Vec::new() };
        for submission in &tasks {
            let mut task = RunningTask::new(submission, self.setup.clone());
            // A job does not say which further operators its task calls.
            task.operators.push(submission.request.operator.clone());
            self.on_cluster.insert(task.key, task);
        }
        let manifest = Manifest {
            node: first.node.clone(),
            setup: self.setup.clone(),
            resources: resources.clone(),
            timeout: first.timeout,
            keys: tasks.iter().map(|task| task.request.key).collect(),
        };
        self.agent.submit(manifest, tasks.into_iter().map(|task| task.request).collect());
        Vec::new()
    }

    fn share_threads(&mut self) {
        self.local.share_threads();
    }

    fn running(&self) -> Vec<&RunningTask> {
        self.local.running().into_iter().chain(self.on_cluster.values()).collect()
    }

    fn is_running(&self, key: Digest) -> bool {
        self.on_cluster.contains_key(&key) || self.local.is_running(key)
    }

    fn cancel(&mut self, is_unwanted: &dyn Fn(&RunningTask) -> bool) {
        self.local.cancel(is_unwanted);
        self.cancel_on_cluster(is_unwanted);
    }

    /// A task on the cluster keeps the timeout that it was submitted with.
    fn set_timeouts(&mut self, timeout_of: &dyn Fn(&str) -> Option<Duration>) {
        self.local.set_timeouts(timeout_of);
    }

    fn wait(&mut self, until: Option<Instant>) -> Option<Update> {
        self.next_cluster_update().or_else(|| self.local.wait(until))
    }
}
