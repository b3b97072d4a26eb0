//! What a mix is made of, and what its strengths are worth under another test.

mod basis;
pub mod batch;
pub mod convert;
mod dose;
pub mod inventory;
pub mod proportion;
mod specimen;

use pozzolan_sdk::prelude::*;

/// In kg/m3.
const WATER_DENSITY: f64 = 1000.0;
/// A density below this, in kg/m3, is a specific gravity whose unit was left out.
const GREATEST_GRAVITY: f64 = 25.0;

/// Fails for a density in kg/m3 that no material has. One that is not known, as NaN, passes.
fn check_density(density: f64) -> Result<()> {
    if density < GREATEST_GRAVITY {
        return Err(Error::new(format!("a density of {density} kg/m3 is too small"))
            .help("give a specific gravity the unit `g/cm3`"));
    }
    Ok(())
}
