//! The host: it checks a pipeline, runs what is out of date in worker processes, and publishes the results.
//!
//! It knows the kinds of value, and leaves every method to the plugins. [`Study`] is the way in.

mod check;
pub mod cluster;
mod diagnostic;
mod digest;
mod disk;
mod fingerprint;
mod glob;
mod memory;
mod notices;
mod outline;
mod pipeline;
pub mod plugins;
mod probes;
mod rehearsal;
mod report;
pub mod results;
pub mod saved;
mod schedule;
mod serve;
mod show;
mod stack;
mod status;
mod store;
mod study;
mod survey;
pub mod trust;
mod watch;
mod wording;
pub mod worker;

pub use diagnostic::{Diagnostic, Failure};
pub use digest::Digest;
pub use outline::Outline;
pub use pipeline::schema::generate as pipeline_schema;
pub use pipeline::setting_from;
pub use pozzolan_sdk::schema::describe as describe_setting;
pub use rehearsal::Verdict;
pub use schedule::event::{Event, NodeReport, State};
pub use serve::Listen;
pub use show::Shown;
pub use status::{NodeStatus, Outlook, Status};
pub use store::gc;
pub use study::{Options, Request, Study};
pub use watch::Audience;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
