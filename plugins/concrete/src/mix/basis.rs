//! The unit in which a mix gives its materials, and the units of what is summed over them.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::units::Conversion;

/// A mass for each volume of concrete, such as kg/m3, or the plain mass of a batch.
pub struct Basis {
    mass: Unit,
    volume: Option<Unit>,
}

/// A column of the table of materials, and the output that is summed from it.
pub struct Factor {
    pub column: Column,
    /// Brings the column's numbers to the basis.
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

    /// The unit of an amount of material.
    pub fn amount(&self) -> Unit {
        self.total(&self.mass)
    }

    fn total(&self, of: &Unit) -> Unit {
        // Written out, because dividing would cancel m3/m3.
        self.volume.as_ref().map_or_else(|| of.clone(), |volume| Unit::named(&format!("{of}/{volume}")))
    }

    /// A column of something for each unit of mass. One without a unit is taken to be for the basis's own.
    pub fn factor(&self, column: &Column) -> Result<Factor> {
        let (conversion, unit) = match &column.unit {
            None => (None, None),
            Some(unit) => match per_mass(unit) {
                Some((of, mass)) => (self.mass.to(&mass)?, Some(self.total(&of))),
                None if unit.converts_to(&Unit::ONE) => (unit.to(&Unit::ONE)?, Some(self.amount())),
                None => {
                    return Err(Error::new(format!("`{}` is not given per unit of mass", column.heading()))
                        .help("a factor has a unit such as `USD/t`, `kg/kg` or `MJ/kg`"));
                }
            },
        };
        Ok(Factor { column: column.clone(), conversion, output: Column::number(&column.name, unit) })
    }

    /// A column of densities. One without a unit is taken to be in kg/m3.
    pub fn density(&self, column: &Column) -> Result<Factor> {
        let volume = self.volume.clone().unwrap_or_else(|| Unit::named("m3"));
        let unit = column.unit.clone().unwrap_or_else(|| Unit::named("kg/m3"));
        let conversion = unit.to(&self.mass.per(&volume));
        Ok(Factor {
            column: column.clone(),
            conversion: conversion.map_err(|error| error.context(format!("column `{}`", column.name)))?,
            output: Column::number("volume", Some(self.total(&volume))),
        })
    }
}

fn is_mass(unit: &Unit) -> bool {
    unit.converts_to(&Unit::named("kg"))
}

/// Splits `USD/t` into `USD` and `t`.
fn per_mass(unit: &Unit) -> Option<(Unit, Unit)> {
    let written = unit.to_string();
    let (of, mass) = written.rsplit_once('/')?;
    Some((Unit::named(of), Unit::named(mass))).filter(|(_, mass)| is_mass(mass))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn factors_come_to_the_basis() {
        for (basis, factor, scale, total) in [
            ("kg/m3", "kg CO2e/kg", 1.0, "kg/m3"),
            ("kg/m3", "kg/t", 0.001, "kg/m3"),
            ("kg/m³", "USD/tonne", 0.001, "USD/m3"),
            ("kg/m3", "%", 0.01, "kg/m3"),
            ("lb/yd3", "MJ/kg", 0.453_592_37, "MJ/yd3"),
            ("g", "EUR/kg", 0.001, "EUR"),
        ] {
            let factor =
                Basis::parse(basis).unwrap().factor(&Column::number("x", Unit::parse(factor))).unwrap();
            assert_eq!(factor.conversion.map_or(1.0, |conversion| conversion.apply(1.0)), scale);
            assert_eq!(factor.output.unit, Unit::parse(total));
        }
        assert!(["MPa", "kg/m2", "", "kg/m3/s"].iter().all(|text| Basis::parse(text).is_err()));
    }
}
