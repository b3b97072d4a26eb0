//! An executor runs the tasks that the scheduler gives it, and tells how they went.
//!
//! The [`LocalExecutor`] runs them in workers on this machine. The one in [`slurm`] sends the long ones to a
//! cluster, and keeps the quick ones here. Either way, a task's outputs reach the scheduler through the
//! store.

mod local;
pub mod slurm;

use std::sync::Arc;
use std::time::{Duration, Instant};

use pozzolan_pipeline::Resources;
use pozzolan_sdk::Error;
use pozzolan_store::Digest;
use pozzolan_worker::protocol::{FileRead, Outcome, Progress, Setup, TaskRequest};

pub use self::local::{LocalExecutor, Waker};

/// Wherever a method takes `resources`, they are what a node's tasks would ask of a cluster, or `None` for
/// tasks that are too quick for one. Dropping an executor cancels its tasks.
pub trait Executor {
    /// Sets what the tasks that start from now on may use. A running task is cancelled if a plugin that it
    /// has called has changed.
    fn configure(&mut self, setup: &Arc<Setup>);

    /// Says how many more tasks could be started now.
    fn room_for(&self, resources: Option<&Resources>) -> usize;

    /// Starts tasks of one node. It returns the key of each that could not be started, with the cause.
    fn start(&mut self, tasks: Vec<Submission>, resources: Option<&Resources>) -> Vec<(Digest, Error)>;

    /// Deals the free threads out among the running tasks. This is called when no task is waiting for one.
    fn share_threads(&mut self);

    fn running(&self) -> Vec<&RunningTask>;

    fn is_running(&self, key: Digest) -> bool;

    /// Nothing more is heard of a task that has been cancelled.
    fn cancel(&mut self, is_unwanted: &dyn Fn(&RunningTask) -> bool);

    /// Gives the running tasks new timeouts, by the names of their nodes, as far as that can still be done.
    fn set_timeouts(&mut self, timeout_of: &dyn Fn(&str) -> Option<Duration>);

    /// Waits for the next update. It returns `None` if there is none by `until`, or if it is woken.
    fn wait(&mut self, until: Option<Instant>) -> Option<Update>;
}

/// A task that is to be started.
pub struct Submission {
    pub request: TaskRequest,
    pub node: String,
    /// Whether it works on one file or one part, which a change to the others leaves alone.
    pub is_by_part: bool,
    pub timeout: Option<Duration>,
}

/// A task that has been started. It outlives the pass that started it, so that the next can take it over.
pub struct RunningTask {
    pub key: Digest,
    pub node: String,
    pub is_by_part: bool,
    /// These are the files that it has asked for so far.
    pub files: Vec<FileRead>,
    /// These are the operators that it is known to have called, in that order.
    pub operators: Vec<String>,
    /// It was started with this setup.
    pub setup: Arc<Setup>,
}

impl RunningTask {
    pub fn new(submission: &Submission, setup: Arc<Setup>) -> Self {
        Self {
            key: submission.request.key,
            node: submission.node.clone(),
            is_by_part: submission.is_by_part,
            files: Vec::new(),
            operators: Vec::new(),
            setup,
        }
    }

    /// Whether it has called an operator that has another plugin in the `new` setup.
    pub fn uses_replaced_plugin(&self, new: &Setup) -> bool {
        let plugin_of =
            |operator: &str, setup: &Setup| setup.operators.get(operator).map(|library| library.digest);
        self.operators.iter().any(|operator| plugin_of(operator, &self.setup) != plugin_of(operator, new))
    }
}

/// Something that has happened to a running task.
pub enum Update {
    Progress {
        key: Digest,
        progress: Progress,
    },
    /// This line is for the user. It starts with the name of its node, where that is known.
    Printed(String),
    Reads {
        key: Digest,
        file: FileRead,
    },
    Finished {
        key: Digest,
        outcome: Outcome,
    },
}
