//! The `section.` operators make use of a stress-strain law that `learn.pinn` has learned.

pub mod beam;
pub mod law;
mod law_model;
pub mod response;
