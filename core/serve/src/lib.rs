//! This crate serves the live page of a study, and the JSON calls behind it. `docs/page.md` specifies them.
//!
//! The [`Page`] listens to a watch, and keeps what it hears on a board. Requests read only that and the
//! cache, and none names a file.

mod api;
mod board;
mod controls;
mod form;
mod gate;
mod http;
mod listen;
mod outputs;
mod reply;
mod server;
mod typed;
mod views;

pub use listen::Listen;
pub use server::Page;
