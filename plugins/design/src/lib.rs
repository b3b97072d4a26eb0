//! The `design.` operators, which look for the inputs that make models give the best outputs.
//!
//! A [`brief::Brief`] becomes a [`problem::Problem`] from the models' signatures alone. The training data then gives
//! it a [`domain::Domain`], a [`judge::Judge`] scores designs in that, and [`drive`] lets an optimizer choose them.

mod brief;
mod chain;
mod dataless;
mod domain;
mod drive;
mod equations;
mod inputs;
mod judge;
mod materials;
mod pick;
mod possible;
mod problem;
mod record;
mod scope;
mod search;
mod suggest;
mod surrogate;
#[cfg(test)]
mod tests;
mod trial;
mod untested;
mod weights;

use pozzolan_allocator as _;
use pozzolan_sdk::prelude::*;

plugin!(
    "design",
    [
        Entry::operator::<search::DesignSearch>(),
        Entry::operator::<pick::Pick>().quick(),
        Entry::operator::<suggest::Suggest>()
    ]
);
