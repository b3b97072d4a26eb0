//! Plugins are loaded only in a *worker*, which is a child process that runs the same binary. A plugin that
//! crashes or hangs then costs one task, and a rebuilt plugin needs only a new worker.
//!
//! [`child`] is the worker itself, and [`parent`] is the host's side of it. They share only the messages in
//! [`protocol`]. [`plugins`] finds the libraries on disk, and asks a worker what they offer.

pub mod child;
mod frame;
pub mod parent;
pub mod plugins;
pub mod probes;
pub mod protocol;
