//! This finds the plugins on a machine, learns what they offer, and installs and removes the user's.
//!
//! Nothing here loads a plugin. Where one must speak for itself, a worker is asked.

pub(crate) mod copies;
mod discovery;
pub mod installed;
mod sources;

pub use copies::{Embedded, unused_copies};
pub use discovery::{discover, load_registry};
pub use sources::PluginSources;
