//! Learners that are sums of regression trees.

mod boosting;
mod fitted;
mod forest;
mod limits;
mod sorted;
#[cfg(test)]
mod tests;

use pozzolan_sdk::prelude::*;

plugin!("trees", [Entry::learner::<forest::Forest>(), Entry::learner::<boosting::Boosting>()]);
