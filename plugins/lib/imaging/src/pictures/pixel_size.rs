//! This module reads the setting `scale`, which says how large a photo's pixels are on the specimen.

use std::ops::RangeInclusive;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Quantity;

/// A pixel may be from a nanometre to a metre wide. A setting's schema can limit only a bare number, so one
/// with a unit is checked here, once it has been converted.
const MILLIMETRES: RangeInclusive<f64> = 1e-6..=1e3;

/// The millimetres in a pixel, from `0.05`, `50 µm` or `0.05 mm/px`.
pub fn pixel_size(scale: &Quantity) -> Result<f64> {
    let size = scale.in_unit(&Unit::named("mm")).or_else(|_| scale.in_unit(&Unit::named("mm/px")))?;
    if !MILLIMETRES.contains(&size) {
        bail!("a pixel must be from {} to {} mm wide", MILLIMETRES.start(), MILLIMETRES.end());
    }
    Ok(size)
}
