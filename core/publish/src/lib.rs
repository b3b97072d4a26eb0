//! This crate publishes a run: it writes the result files, the record `run.json` and the report.
//!
//! The [`Publisher`] is handed each finished run, and tells an [`Audience`] what came of it. If a run fails,
//! the last good results stay, and are marked as out of date.

mod claim;
mod describe;
pub mod diff;
pub mod export;
mod folder;
pub mod grid;
pub mod history;
mod methods;
mod pictures;
mod publisher;
pub mod record;
pub mod report;
mod seal;
mod stale;
pub mod text;
pub mod workbook;
mod writing;

pub use claim::{Claimant, OutOfDate};
pub use publisher::{Audience, Conclusion, Outcome, Publisher};
pub use writing::Published;
