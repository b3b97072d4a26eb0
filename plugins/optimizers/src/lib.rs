//! The `optimize.` operators. Each minimises over the unit cube, and knows nothing of what it is searching.

mod nsga2;
mod population;
#[cfg(test)]
mod problems;
mod variation;

use pozzolan_sdk::prelude::*;

plugin!("optimizers", [Entry::optimizer::<nsga2::Nsga2>()]);
