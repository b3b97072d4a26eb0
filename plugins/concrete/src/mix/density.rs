//! This file has the densities that the `mix.` operators know, in kg/m3, and checks those that users give.

use pozzolan_sdk::prelude::*;

pub const WATER: f64 = 1000.0;
pub const STEEL: f64 = 7850.0;
/// No material has a specific gravity above this, so a smaller density is one whose unit was left out.
pub const LEAST_PLAUSIBLE: f64 = 25.0;

/// Fails for a density that must be a specific gravity. One that is not known, as NaN, passes.
pub fn check(density: f64) -> Result<()> {
    if density < LEAST_PLAUSIBLE {
        return Err(Error::new(format!("a density of {density} kg/m3 is too small"))
            .help("give a specific gravity the unit `g/cm3`"));
    }
    Ok(())
}
