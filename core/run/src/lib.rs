//! This crate runs a study: once, or again whenever its files change.
//!
//! A [`Study`] loads and checks its pipeline. A [`Runner`] has the scheduler look each task up in the cache,
//! and give the missing ones to an executor, which runs them in local workers or on a cluster.
//!
//! Nothing here knows what becomes of a run. All that happens is sent to one [`Listener`] as [`Event`]s, and
//! the finished run is handed to an [`AfterRun`].

mod after_run;
pub mod basis;
mod cache;
mod control;
mod event;
mod executor;
mod loader;
mod memory;
mod node_report;
mod paths;
mod rehearsal;
mod request;
mod runner;
mod schedule;
mod show;
mod status;
mod study;
pub mod trust;
mod watch;

pub use after_run::{AfterRun, Delivery, Ending, FinishedRun, RunEnd};
pub use control::RunControl;
pub use event::{Event, Listener, NodeProgress};
pub use executor::slurm::{JOB_ARGUMENT, work_as_job};
pub use loader::Loaded;
pub use memory::{LastOutputs, StudyMemory};
pub use node_report::{NodeReport, State};
pub use paths::StudyPaths;
pub use rehearsal::{CheckReport, check};
pub use request::Request;
pub use runner::{Execution, Runner};
pub use schedule::{Computed, EndedNode, NodeOutputs};
pub use show::{Shown, TableReader, show};
pub use status::{CachedOutput, Freshness, NodeStatus, Status, status};
pub use study::{Options, Study};
pub use watch::watch;
