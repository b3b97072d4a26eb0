//! The `learn.` operators that are neural networks.
//!
//! An [`architecture::Architecture`] is written once, over the operations of a [`backend::Backend`]. [`tape`] runs
//! it on burn, whose gradients train it. [`lanes`] runs it to predict, several times as fast, and with a result for
//! each row that does not depend on its batch.

mod architecture;
mod arithmetic;
mod backend;
mod cnn;
mod cnn_lstm;
mod evolved;
mod lanes;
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
