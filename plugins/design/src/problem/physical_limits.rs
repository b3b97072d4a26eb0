//! This refuses values that no mix can have: a negative amount of a material, or an age of zero or less.

use pozzolan_mixes::materials::{Role, has_word};
use pozzolan_sdk::prelude::*;

use super::model_info::ModelInfo;

/// Fails if the column cannot hold one of the `values`. NaN among them is passed over.
pub fn check_physical_limits(column: &Column, values: &[f64], models: &[ModelInfo]) -> Result<()> {
    let least = values.iter().copied().fold(f64::INFINITY, f64::min);
    let impossible = || Error::new(format!("`{}` cannot be {}", column.name, column.amount(least)));

    // The name must say "age", because other times, such as the hours of steam curing, may well be zero.
    if least <= 0.0 && pozzolan_mixes::is_age(column) && has_word(&column.name, "age") {
        return Err(impossible().help("an age must be above 0"));
    }
    if least < 0.0 && (is_in_an_inventory(column, models) || Role::of(column).is_amount()) {
        return Err(impossible().help("the amount of a material must be 0 or more"));
    }
    Ok(())
}

fn is_in_an_inventory(column: &Column, models: &[ModelInfo]) -> bool {
    let mut listings = models.iter().filter_map(ModelInfo::listing);
    listings.any(|listing| listing.materials().any(|material| material.name == column.name))
}
