//! Comparing points by several objectives at once. Every objective is finite, and lower is better.
//!
//! A set of points is a slice of rows of equal length, and results are positions in that slice.

mod crowding;
mod dominance;
mod hypervolume;

pub use crowding::{crowding, thin};
pub use dominance::{covers, dominates, fronts, non_dominated};
pub use hypervolume::{gain, hypervolume};
