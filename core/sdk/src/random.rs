//! Seeded random numbers that are the same on every platform.

pub use rand::RngExt;
use rand::SeedableRng;
pub use rand::seq::SliceRandom;

/// The generator that operators draw from. Its algorithm is named, so that no new release changes a result.
pub type Random = rand::rngs::Xoshiro256PlusPlus;

/// A generator that starts from `seed`, which is usually that of the task.
pub fn seeded(seed: u64) -> Random {
    Random::seed_from_u64(seed)
}

/// A draw from the standard normal distribution, by Box and Muller's method.
pub fn normal(random: &mut Random) -> f64 {
    // A draw may be 0 but never 1, so this logarithm is finite.
    let radius = (-2.0 * (1.0 - random.random::<f64>()).ln()).sqrt();
    let angle = std::f64::consts::TAU * random.random::<f64>();
    radius * angle.cos()
}

/// An unrelated seed for each `index`. Give each parallel item its own, so that their order does not matter.
pub fn branch(seed: u64, index: u64) -> u64 {
    seeded(seeded(seed).random::<u64>() ^ index).random()
}
