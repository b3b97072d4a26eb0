//! This is the host's side of a worker.
//!
//! A [`Process`] is one worker, and is what an executor runs tasks in. The [`PlanningClient`] and the
//! [`QuestionClient`] each keep a worker apart from those, so that they never wait for a task.

mod client;
mod planning;
mod printed;
mod process;
mod questions;

pub use planning::PlanningClient;
pub use process::{Exit, Process, ProcessEvent, Reaper};
pub use questions::QuestionClient;
