//! This plugin has the `learn.` operators that are neural networks on rows of numbers.
//!
//! An [`architecture::Architecture`] is written once, over the operations of a [`backend::Backend`]. There
//! are two backends. [`tape`] records the operations on burn's gradient tape, for training. [`lanes`]
//! predicts, with one row in each lane of the processor's vectors. It is several times as fast, and gives
//! each row a result that does not depend on the other rows of its batch.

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

// Linking this crate is what makes it the allocator.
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
