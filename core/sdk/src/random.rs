//! Seeded random numbers that are the same on every platform.

pub use rand::RngExt;
use rand::SeedableRng;
pub use rand::seq::SliceRandom;

pub type Random = rand::rngs::Xoshiro256PlusPlus;

pub fn seeded(seed: u64) -> Random {
    Random::seed_from_u64(seed)
}

/// An unrelated seed for each `index`. Give each parallel item its own, so that their order does not matter.
pub fn branch(seed: u64, index: u64) -> u64 {
    seeded(seeded(seed).random::<u64>() ^ index).random()
}
