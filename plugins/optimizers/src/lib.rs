//! The `optimize.` operators. Each minimises over the unit cube, and knows nothing of what it is searching.

mod alo;
mod budget;
mod evolution;
mod ga;
mod grid;
mod mvo;
mod nsga2;
mod population;
#[cfg(test)]
mod problems;
mod pso;
mod random;
mod rapso;
mod single;
mod swarm;
#[cfg(test)]
mod tests;
mod variation;

use pozzolan_allocator as _;
use pozzolan_sdk::prelude::*;

plugin!(
    "optimizers",
    [
        Entry::optimizer::<nsga2::Nsga2>(),
        Entry::optimizer::<pso::Pso>(),
        Entry::optimizer::<rapso::Rapso>(),
        Entry::optimizer::<ga::Ga>(),
        Entry::optimizer::<alo::Alo>(),
        Entry::optimizer::<mvo::Mvo>(),
        Entry::optimizer::<grid::Grid>(),
        Entry::optimizer::<random::RandomSearch>(),
    ]
);
