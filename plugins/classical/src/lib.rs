//! The classical `learn.` operators, some of them fitted by linfa. What they store, and how they predict, is their
//! own.

mod clustered;
mod gaussians;
mod linear;
#[cfg(test)]
mod peer;
mod process;
mod smo;
mod svr;

use pozzolan_sdk::prelude::*;

plugin!(
    "classical",
    [
        Entry::learner::<linear::Linear>(),
        Entry::learner::<svr::Svr>(),
        Entry::learner::<process::GaussianProcess>(),
        Entry::learner::<clustered::Clustered>(),
    ]
);
