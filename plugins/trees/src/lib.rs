//! This plugin holds the learners whose models are sums of regression trees: forests and boosted trees.
//!
//! Only the growing of trees is here. Storing them and predicting with them is left to
//! [`pozzolan_sdk::trees`], so that explainers can look into the same trees.

mod boosting;
mod column_share;
mod fitted;
mod forest;
mod partition;
mod sorted;
mod target;
#[cfg(test)]
mod tests;

use pozzolan_sdk::prelude::*;

plugin!("trees", [Entry::learner::<forest::Forest>(), Entry::learner::<boosting::Boosting>()]);
