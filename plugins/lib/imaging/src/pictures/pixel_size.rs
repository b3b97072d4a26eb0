//! The setting that gives a photo its scale.

use std::ops::RangeInclusive;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Quantity;

/// From a nanometre to a metre.
const MILLIMETRES: RangeInclusive<f64> = 1e-6..=1e3;

/// The millimetres in a pixel, from `0.05`, `50 µm` or `0.05 mm/px`.
pub fn pixel_size(scale: &Quantity) -> Result<f64> {
    let size = scale.in_unit(&Unit::named("mm")).or_else(|_| scale.in_unit(&Unit::named("mm/px")))?;
    if !MILLIMETRES.contains(&size) {
        bail!("a pixel must be from {} to {} mm wide", MILLIMETRES.start(), MILLIMETRES.end());
    }
    Ok(size)
}
