//! The scheduler runs a checked graph: each node as soon as its inputs are there, and of its tasks only those
//! that the cache lacks.
//!
//! A node is [`split`] into tasks, which are looked up in the [`TaskCache`]. The missing ones go to an
//! executor. When all have ended, [`assemble`] puts their results together into the node's outputs.

mod assembly;
mod computed;
mod ending;
mod order;
mod repeats;
mod scheduler;
mod task_cache;
mod tasks;
#[cfg(test)]
mod tests;

pub(crate) use assembly::assemble;
pub use computed::{Computed, EndedNode, NodeOutputs};
pub(crate) use scheduler::{Pass, PassOptions, Restart, Scheduler};
pub(crate) use task_cache::TaskCache;
pub(crate) use tasks::{Task, split};
