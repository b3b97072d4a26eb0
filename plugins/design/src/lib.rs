//! The `design.` operators, which look for the inputs that make models give the best outputs.
//!
//! A search's settings become a [`problem::Problem`] from the models' signatures alone. The training data
//! then gives it a [`domain::Domain`], [`trial`] scores designs in that, and [`drive`] lets an optimizer
//! choose them.

mod domain;
mod drive;
mod inputs;
mod problem;
mod record;
mod scope;
mod search;
mod surrogate;
#[cfg(test)]
mod tests;
mod trial;

use pozzolan_sdk::prelude::*;

plugin!("design", [Entry::operator::<search::DesignSearch>()]);
