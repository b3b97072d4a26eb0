//! The `design.` operators look for the inputs that make models give the best outputs.
//!
//! A *design* is one value for each input of the models, such as the amounts of a mix. The crate has layers,
//! and each uses only those above it in this list:
//!
//! 1. [`problem`] reads the design variables, objectives and constraints from the settings.
//! 2. [`models`] asks the models for their predictions, their tested inputs and their uncertainty.
//! 3. [`checks`] finds the problems that the models cannot answer soundly, and [`setup`] gives an operator a
//!    checked problem, with the [`proportions`] that turn shares into amounts.
//! 4. [`space`] turns an optimizer's points, which lie in the unit cube, into designs.
//! 5. [`castable`] holds the rules of a mix that can be cast. [`evaluation`] gives designs their objectives,
//!    and measures how far they are from being feasible.
//! 6. [`optimization`] runs any optimizer on an evaluation, and keeps the history of what it found.
//! 7. [`search`], [`suggest`], [`first_round`] and [`pick`] are the operators. [`comparison`] sets real tests
//!    beside their results, and [`summary`] puts those in words.

mod castable;
mod checks;
mod comparison;
mod evaluation;
mod first_round;
mod models;
mod optimization;
mod pick;
mod problem;
mod proportions;
mod search;
mod setup;
mod space;
mod suggest;
mod summary;
#[cfg(test)]
mod tests;

// Linking this crate is what makes it the allocator.
use pozzolan_allocator as _;
use pozzolan_sdk::prelude::*;

plugin!(
    "design",
    [
        Entry::model::<search::DesignSearch, proportions::Proportions>(),
        Entry::operator::<first_round::FirstRound>(),
        Entry::operator::<pick::Pick>().quick(),
        Entry::operator::<suggest::Suggest>()
    ]
);
