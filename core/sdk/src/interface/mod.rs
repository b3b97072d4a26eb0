//! Both directions of the C interface, in safe Rust: a plugin's calls to the host, and the host's to a
//! plugin.
//!
//! Whatever is generic here is compiled again for each operator of each plugin. So the generic functions only
//! erase a type, and leave the work to plain functions that are compiled once, with the SDK.

mod dispatch;
mod entry;
mod erased;
#[doc(hidden)]
pub mod export;
pub(crate) mod host;
mod notice;
pub mod protocol;
mod services;
mod threads;
pub mod wire;

pub use entry::Entry;
pub use host::Host;
