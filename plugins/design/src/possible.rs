//! Values that no mix can have: a negative amount of a material, or an age of zero or less.

use pozzolan_mixes::materials::{Role, has_word};
use pozzolan_sdk::prelude::*;

use crate::scope::Source;

/// Fails if the column cannot hold one of the `values`.
pub fn check(column: &Column, values: &[f64], sources: &[Source]) -> Result<()> {
    let name = &column.name;
    let least = values.iter().copied().fold(f64::INFINITY, f64::min);
    // Other times, such as the hours of steam curing, may well be zero.
    if least <= 0.0 && pozzolan_mixes::is_age(column) && has_word(name, "age") {
        return Err(
            Error::new(format!("`{name}` cannot be {}", column.amount(least))).help("an age must be above 0")
        );
    }
    let mut listings = sources.iter().filter_map(Source::listing);
    let is_listed = listings.any(|listing| listing.materials().any(|material| material.name == *name));
    if least < 0.0 && (is_listed || Role::of(column).is_amount()) {
        return Err(Error::new(format!("`{name}` cannot be {}", column.amount(least)))
            .help("the amount of a material must be 0 or more"));
    }
    Ok(())
}
