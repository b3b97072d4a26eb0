//! These functions make the columns and the values of the tables that the tests draw.

use pozzolan_sdk::{Column, units};

/// Makes a column of numbers from a heading such as `strength [MPa]`.
pub fn column(heading: &str) -> Column {
    let (name, unit) = units::split_heading(heading);
    Column::number(name, unit)
}

/// Gives values between 0 and 1 that look random, and differ with the seed.
pub fn scattered(count: usize, seed: usize) -> Vec<f64> {
    (0..count).map(|i| ((i as f64 * 12.9898 + seed as f64).sin() * 43758.5453).rem_euclid(1.0)).collect()
}
