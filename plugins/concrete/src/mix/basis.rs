//! An inventory's basis is the unit in which a mix gives its materials, such as kg/m3.
//!
//! This file brings the factors and the densities of the materials to that basis, and finds the units of
//! their sums: a price in USD/t and masses in kg/m3 give a cost in USD/m3.

use pozzolan_mixes::materials::VOLUME;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::units::Conversion;

/// A mass for each volume of concrete, or with no volume the plain mass of a batch.
pub struct Basis {
    mass: Unit,
    volume: Option<Unit>,
}

/// A column of the table of materials, and the output that is summed from it.
pub struct Factor {
    pub column: Column,
    /// It brings the column's numbers to the basis.
    pub conversion: Option<Conversion>,
    pub output: Column,
}

impl Basis {
    pub fn parse(text: &str) -> Result<Self> {
        let written = Unit::named(text).to_string();
        let (mass, volume) = match written.split_once('/') {
            Some((mass, volume)) => (Unit::named(mass), Some(Unit::named(volume))),
            None => (Unit::named(&written), None),
        };
        let is_volume = |unit: &Unit| unit.converts_to(&Unit::named("m3"));
        if !is_mass(&mass) || !volume.as_ref().is_none_or(is_volume) {
            return Err(Error::new(format!("`{text}` is not a mass, nor a mass over a volume"))
                .help("write a unit such as `kg/m3`, `lb/yd3` or `kg`"));
        }
        Ok(Self { mass, volume })
    }

    /// Returns the unit of an amount of material.
    pub fn amount_unit(&self) -> Unit {
        self.unit_of_sum(&self.mass)
    }

    /// Returns the unit of a mix's total of some quantity.
    fn unit_of_sum(&self, quantity: &Unit) -> Unit {
        match &self.volume {
            // The unit is written out, because dividing would cancel m3/m3.
            Some(volume) => Unit::named(&format!("{quantity}/{volume}")),
            None => quantity.clone(),
        }
    }

    /// Reads a column of something for each unit of mass. One without a unit is taken as it stands.
    pub fn factor(&self, column: &Column) -> Result<Factor> {
        let factor = |conversion, output_unit| Factor {
            column: column.clone(),
            conversion,
            output: Column::number(&column.name, output_unit),
        };
        let Some(unit) = &column.unit else { return Ok(factor(None, None)) };
        if let Some((quantity, mass)) = split_per_mass(unit) {
            return Ok(factor(self.mass.to(&mass)?, Some(self.unit_of_sum(&quantity))));
        }
        // A plain ratio, such as a percentage, is a share of the material's mass.
        if unit.converts_to(&Unit::ONE) {
            return Ok(factor(unit.to(&Unit::ONE)?, Some(self.amount_unit())));
        }
        Err(Error::new(format!("`{}` is not given per unit of mass", column.heading()))
            .help("a factor has a unit such as `USD/t`, `kg/kg` or `MJ/kg`"))
    }

    /// Reads a column of densities, from which the volume is summed. One without a unit is taken as kg/m3.
    pub fn density(&self, column: &Column) -> Result<Factor> {
        let volume = self.volume.clone().unwrap_or_else(|| Unit::named("m3"));
        let unit = column.unit.clone().unwrap_or_else(|| Unit::named("kg/m3"));
        let conversion = unit.to(&self.mass.per(&volume));
        Ok(Factor {
            column: column.clone(),
            conversion: conversion.map_err(|error| error.context(format!("column `{}`", column.name)))?,
            output: Column::number(VOLUME, Some(self.unit_of_sum(&volume))),
        })
    }
}

fn is_mass(unit: &Unit) -> bool {
    unit.converts_to(&Unit::named("kg"))
}

/// Splits `USD/t` into `USD` and `t`. A unit that is not per mass gives `None`.
fn split_per_mass(unit: &Unit) -> Option<(Unit, Unit)> {
    let written = unit.to_string();
    let (numerator, denominator) = written.rsplit_once('/')?;
    let denominator = Unit::named(denominator);
    if is_mass(&denominator) { Some((Unit::named(numerator), denominator)) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn factors_come_to_the_basis() {
        for (basis, factor_unit, scale, output_unit) in [
            ("kg/m3", "kg CO2e/kg", 1.0, "kg/m3"),
            ("kg/m3", "kg/t", 0.001, "kg/m3"),
            ("kg/m³", "USD/tonne", 0.001, "USD/m3"),
            ("kg/m3", "%", 0.01, "kg/m3"),
            ("lb/yd3", "MJ/kg", 0.453_592_37, "MJ/yd3"),
            ("g", "EUR/kg", 0.001, "EUR"),
        ] {
            let column = Column::number("factor", Unit::parse(factor_unit));
            let factor = Basis::parse(basis).unwrap().factor(&column).unwrap();
            assert_eq!(factor.conversion.map_or(1.0, |conversion| conversion.apply(1.0)), scale);
            assert_eq!(factor.output.unit, Unit::parse(output_unit));
        }
    }

    #[test]
    fn a_basis_is_a_mass_or_a_mass_over_a_volume() {
        for text in ["MPa", "kg/m2", "", "kg/m3/s"] {
            assert!(Basis::parse(text).is_err(), "{text}");
        }
    }
}
