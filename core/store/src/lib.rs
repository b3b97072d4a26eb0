//! What Pozzolan keeps on disk, and what it knows of the user's files.
//!
//! The [`Store`] is a cache of values that are named by their content. A table in it is a [`Stack`] of parts,
//! one for each file or task. A [`Snapshot`] remembers the user's files as a run saw them. Nothing here knows
//! of pipelines or plugins.

pub mod choice;
pub mod codec;
mod digest;
pub mod disk;
mod fingerprint;
pub mod gc;
pub mod glob;
pub mod notices;
pub mod paths;
pub mod reconcile;
mod record;
pub mod results_list;
pub mod saved;
mod snapshot;
mod stack;
mod store;
mod value;
pub mod wording;

pub use choice::{Alternatives, Choice};
pub use digest::Digest;
pub use fingerprint::{Fingerprint, Fingerprints, Stamp};
pub use record::{Dependencies, Header, ObjectRef, TaskRecord};
pub use snapshot::{Differences, Snapshot};
pub use stack::{NewPart, Part, Stack};
pub use store::{RUNS_FOLDER, Section, Store};
pub use value::{Output, ValueRef};

/// The version of the host. The key of every task covers it.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
