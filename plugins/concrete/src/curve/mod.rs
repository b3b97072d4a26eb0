//! From a testing machine's records to the results of specimens.

pub mod metrics;
pub mod screen;
mod split;
pub mod stress;
mod verdicts;
