//! Sums of regression trees: what the tree learners fit, and what explainers may look into.
//!
//! How trees are grown is left to the learners.

mod ensemble;
mod predict;
mod stored;
mod tree;

pub use ensemble::{Ensemble, Trees};
pub use tree::{MOST_DEPTH, Node, Tree};
