//! This crate serves the live page of a study, and the JSON calls behind it. `docs/page.md` specifies them.
//!
//! The [`Page`] listens to a watch, and keeps the study's state from its events. Requests read only that
//! state and the cache, and none names a file. The crate names no operator either: it offers the actions
//! that the loaded plugins declare.

mod actions;
mod api;
mod controls;
mod form;
mod http;
mod listen;
mod outputs;
mod paging;
mod routes;
mod server;
mod study;
mod typed;
mod views;

pub use listen::Listen;
pub use server::Page;
