//! Optimizers: driving one from any plugin, and implementing one.
//!
//! An optimizer minimises over the unit cube. What the coordinates mean is the caller's business.

mod optimizer;
mod search;
pub(crate) mod searching;

pub use optimizer::Optimizer;
pub use search::{Evaluated, Outline, Search, Space};
pub use searching::Searching;
