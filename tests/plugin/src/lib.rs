//! The end-to-end tests load this plugin, which the binary does not carry. It uses only the public SDK, as
//! a plugin by an outside author would.

mod intervals;
mod learners;
mod operators;

use pozzolan_sdk::{Entry, plugin};

plugin!(
    "stranger",
    [
        Entry::learner::<learners::Nearest>(),
        Entry::learner::<learners::Average>(),
        Entry::learner::<intervals::Proportional>(),
        Entry::optimizer::<learners::Darts>(),
        Entry::operator::<operators::Step>(),
        Entry::operator::<operators::Total>(),
        Entry::operator::<operators::Pictures>(),
        Entry::operator::<intervals::Reserve>(),
    ]
);
