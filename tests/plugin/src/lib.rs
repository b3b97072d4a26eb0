//! A plugin that the binary does not carry. It uses the SDK alone, as a stranger's would.

mod learners;
mod operators;

use pozzolan_sdk::{Entry, plugin};

plugin!(
    "stranger",
    [
        Entry::learner::<learners::Nearest>(),
        Entry::learner::<learners::Average>(),
        Entry::optimizer::<learners::Darts>(),
        Entry::operator::<operators::Step>(),
        Entry::operator::<operators::Total>(),
        Entry::operator::<operators::Pictures>(),
    ]
);
