//! The `learn.` operators that are fitted by linfa. What they store, and how they predict, is their own.

mod gaussians;
mod linear;
#[cfg(test)]
mod peer;
mod scaling;
mod svr;

use pozzolan_sdk::prelude::*;

plugin!("classical", [Entry::learner::<linear::Linear>(), Entry::learner::<svr::Svr>()]);
