//! This layer runs any optimizer on any evaluation, and keeps the history of what it found.
//!
//! It sees only points of the unit cube, with their objectives and violations. Every objective is minimised.

mod archive;
mod driver;
mod extent;
mod history;
mod start_points;
mod sweep;
mod weights;

pub use driver::{Driver, StartOptimizer};
pub use extent::Extent;
pub use history::History;
pub use start_points::best_first;
pub use weights::{Weights, choose_by_weights};
