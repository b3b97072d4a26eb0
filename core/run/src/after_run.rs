//! Whoever starts a run or a watch says through this trait what is to become of each run, such as that its
//! results are published.

use std::time::SystemTime;

use pozzolan_pipeline::{Checked, Failure};
use pozzolan_store::{Snapshot, Store};

use crate::event::Listener;
use crate::memory::{LastOutputs, StudyMemory};
use crate::request::Request;
use crate::schedule::Computed;

pub trait AfterRun: Listener {
    /// Takes a run in which every node has ended, though perhaps by failing. If this fails on damage in the
    /// store, the run computes again what was damaged, and calls this once more.
    fn deliver(&mut self, run: FinishedRun) -> Result<Delivery, Failure>;

    /// Hears how a run ended. It is not called for one that a watch has given up for a newer one.
    fn conclude(&mut self, end: RunEnd);
}

pub struct FinishedRun<'a> {
    pub request: &'a Request,
    pub checked: &'a Checked,
    pub computed: &'a Computed,
    /// The run began at this time, perhaps with passes that had to start over.
    pub began: SystemTime,
    /// The last pass began at this time, and its results have the files as they were from then on.
    pub started: SystemTime,
    /// The run was allowed this many threads.
    pub jobs: usize,
    /// These are the outputs of this run and, for the nodes that have none in it, those of earlier runs.
    pub last_outputs: Option<&'a LastOutputs>,
    pub store: &'a Store,
    /// This has the files that the run has looked at.
    pub snapshot: &'a mut Snapshot,
}

pub enum Delivery {
    Accepted,
    /// The results have been overtaken by newer ones, so the run is to start over.
    Outdated,
}

pub struct RunEnd<'a> {
    pub ending: Ending,
    pub is_watched: bool,
    /// This is what is remembered of the last run that was delivered, which may be this one.
    pub memory: &'a StudyMemory,
    pub last_outputs: Option<&'a LastOutputs>,
    pub store: &'a Store,
    pub snapshot: &'a mut Snapshot,
}

pub enum Ending {
    /// [`AfterRun::deliver`] has accepted the run.
    Delivered,
    /// The run could not start, as for a mistake in the pipeline, or it could not be delivered.
    Failed(Failure),
    /// The user has stopped the run.
    Stopped,
}
