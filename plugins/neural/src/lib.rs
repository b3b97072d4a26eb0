//! This plugin has the `learn.` operators that are neural networks on rows of numbers.
//!
//! An [`architecture::Architecture`] is written once, over the operations of a [`backend::Backend`]. There
//! are two backends. [`tape`] runs on burn, whose gradients train the network. [`lanes`] predicts: it is
//! several times as fast, and gives each row a result that does not depend on the other rows of its batch.

mod architecture;
mod arithmetic;
mod backend;
mod cnn;
mod cnn_lstm;
mod evolved;
mod fitting;
mod lanes;
mod layer;
mod lstm;
mod mlp;
mod network;
mod pinn;
mod recurrence;
mod schedule;
mod tape;
#[cfg(test)]
mod tests;
mod wide;

use pozzolan_allocator as _;
use pozzolan_sdk::prelude::*;

plugin!(
    "neural",
    [
        Entry::learner::<mlp::Mlp>(),
        Entry::learner::<wide::Wide>(),
        Entry::learner::<lstm::Lstm>(),
        Entry::learner::<cnn::Cnn>(),
        Entry::learner::<cnn_lstm::CnnLstm>(),
        Entry::learner::<evolved::Evolved>(),
        Entry::learner::<pinn::Pinn>(),
    ]
);
