//! The `optimize.` operators minimise over the unit cube, and know nothing of what its coordinates mean.
//!
//! A caller asks for a generation of points, evaluates them, and tells the optimizer their objectives and how
//! much each violates the constraints. Each operator has a file, and rests on one of two loops:
//! [`evolution`] for the genetic algorithms, and [`single_objective`] for the others.

mod alo;
mod budget;
mod evolution;
mod ga;
mod grid;
mod member;
mod mvo;
mod nsga2;
mod population;
mod pso;
mod random;
mod ranking;
mod rapso;
mod single_objective;
mod swarm;
#[cfg(test)]
mod tests;
mod variation;

// Linking this crate is what makes it the allocator.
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
