//! This plugin holds the classical learners: ridge regression, support vector regression, Gaussian processes,
//! one of those that knows concrete, and k-means clusters round any other learner.
//!
//! linfa fits some of them. The stored models and their predictions are the plugin's alone, so that a saved
//! model does not depend on linfa's version.

mod clustered;
mod concrete;
mod exp2;
mod gaussian_process;
#[cfg(test)]
mod learner_checks;
mod linear;
mod logistic;
mod svr;

pub use concrete::prior_fitting;
// Linking this crate is what makes it the allocator. It keeps the large matrices of a fit for the next step.
use pozzolan_allocator as _;
use pozzolan_sdk::prelude::*;

plugin!(
    "classical",
    [
        Entry::learner::<linear::Linear>(),
        Entry::learner::<svr::Svr>(),
        Entry::learner::<gaussian_process::GaussianProcess>(),
        Entry::learner::<concrete::Concrete>(),
        Entry::learner::<clustered::Clustered>(),
    ]
);
