//! This module keeps lengths in the unit of a field's positions, be they an operator's settings or its
//! results. That unit is usually the millimetre, or the pixel where the images had no scale.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Quantity;

/// A column in the unit of the field's positions.
pub fn length_column(name: &str, field: &Layout) -> Column {
    Column::number(name, pozzolan_fields::length_unit(field))
}

/// The value of an optional setting that is a size, in the unit of the field's positions.
pub fn size_setting(name: &str, setting: Option<&Quantity>, field: &Layout) -> Result<Option<f64>> {
    let Some(setting) = setting else { return Ok(None) };
    let size = setting.in_unit_of(&length_column("x", field)).map_err(|error| error.at(at!(name)))?;
    // The setting's schema limits only a bare number, and not text such as `-5 mm`.
    if size < 0.0 {
        return Err(Error::new(format!("`{name}` must not be below zero")).at(at!(name)));
    }
    Ok(Some(size))
}
