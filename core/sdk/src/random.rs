//! Seeded random numbers that are the same on every platform.

pub use rand::RngExt;
use rand::SeedableRng;
pub use rand::seq::SliceRandom;

pub type Random = rand::rngs::Xoshiro256PlusPlus;

pub fn seeded(seed: u64) -> Random {
    Random::seed_from_u64(seed)
}

/// A draw from the standard normal distribution, by Box and Muller's method.
pub fn normal(random: &mut Random) -> f64 {
    let (u, v): (f64, f64) = (random.random(), random.random());
    (-2.0 * (1.0 - u).ln()).sqrt() * (std::f64::consts::TAU * v).cos()
}

/// An unrelated seed for each `index`. Give each parallel item its own, so that their order does not matter.
pub fn branch(seed: u64, index: u64) -> u64 {
    seeded(seeded(seed).random::<u64>() ^ index).random()
}
