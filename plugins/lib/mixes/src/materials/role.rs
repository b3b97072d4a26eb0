//! This file tells what a column is to a mix: a material, a total of several, a share, or something else.
//!
//! The unit counts first, since an amount in kg/m3 is a material under nearly any name. Without a unit, only
//! the name can tell.

use pozzolan_sdk::{Column, ColumnKind, Unit};

use crate::materials::words::{self, Family, Group};

/// How a unit measures a material.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// An example is kg/m3.
    MassPerVolume,
    /// An example is L/m3.
    VolumePerVolume,
    /// An example is kg, for a batch.
    Mass,
    /// An example is mL/kg.
    VolumePerMass,
    /// An example is %.
    Share,
}

impl Measure {
    /// Returns `None` for a unit that measures no material, such as MPa.
    pub fn of(unit: &Unit) -> Option<Self> {
        let is_like = |other: &str| unit.converts_to(&Unit::named(other));
        if is_like("kg/m3") {
            return Some(Self::MassPerVolume);
        }
        if is_like("kg") {
            return Some(Self::Mass);
        }
        if is_like("L/kg") {
            return Some(Self::VolumePerMass);
        }
        if !unit.converts_to(&Unit::ONE) {
            return None;
        }
        // L/m3 and % are both plain ratios, so only the spelling tells them apart.
        let written = unit.to_string();
        let numerator = written.split_once('/').map(|(numerator, _)| Unit::named(numerator));
        let is_volume = numerator.is_some_and(|numerator| numerator.converts_to(&Unit::named("L")));
        Some(if is_volume { Self::VolumePerVolume } else { Self::Share })
    }
}

/// What a column is to a mix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The amount of a material, whose family is known if it has a usual name.
    Material(Option<Family>),
    /// The amount of several materials together.
    Total(Group),
    /// A ratio, or a dose that is relative to something else.
    Share(Option<Family>),
    /// Numbers with no unit, under a name that says nothing.
    Unclear,
    /// An age, a temperature, a density or a label.
    Other,
}

impl Role {
    pub fn of(column: &Column) -> Self {
        if column.kind != ColumnKind::Number {
            return Self::Other;
        }
        let name = column.name.as_str();
        let Some(unit) = &column.unit else { return Self::by_name_alone(name) };
        match Measure::of(unit) {
            Some(Measure::MassPerVolume | Measure::VolumePerVolume | Measure::Mass) => {
                if words::is_property_by_mass(name) {
                    Self::Other
                } else {
                    Self::of_amount(name)
                }
            }
            Some(Measure::VolumePerMass | Measure::Share) => {
                if words::is_property(name) {
                    Self::Other
                } else {
                    Self::Share(Family::of(name))
                }
            }
            None => Self::Other,
        }
    }

    fn by_name_alone(name: &str) -> Self {
        if words::is_property(name) {
            return Self::Other;
        }
        if words::is_ratio(name) {
            return Self::Share(Family::of(name));
        }
        match Self::of_amount(name) {
            Self::Material(None) => Self::Unclear,
            known => known,
        }
    }

    /// Tells a total from a single material.
    fn of_amount(name: &str) -> Self {
        match Group::of(name) {
            Some(group) => Self::Total(group),
            None => Self::Material(Family::of(name)),
        }
    }

    /// Says whether it is an amount of one material or of several, which cannot be below zero.
    pub fn is_amount(self) -> bool {
        matches!(self, Self::Material(_) | Self::Total(_))
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::units::split_heading;

    use super::*;

    #[test]
    fn materials_are_told_from_totals_ratios_and_properties() {
        let material = |family| Role::Material(Some(family));
        for (heading, expected) in [
            ("Blast Furnace Slag", material(Family::Slag)),
            ("FlyAsh", material(Family::FlyAsh)),
            ("coarseagg", material(Family::Aggregate)),
            ("silica sand [lb/yd3]", material(Family::Aggregate)),
            ("water reducer [L/m3]", material(Family::Admixture)),
            ("air entraining agent [kg/m3]", material(Family::Admixture)),
            ("high strength cement [kg/m3]", material(Family::Cement)),
            ("WFC [kg/m3]", Role::Material(None)),
            ("Total Binder Content [kg/m3]", Role::Total(Group::Binders)),
            ("Total aggregates", Role::Total(Group::Only(Family::Aggregate))),
            ("water_binder", Role::Share(Some(Family::Water))),
            ("w/c", Role::Share(None)),
            ("replacement", Role::Share(None)),
            ("RCA [%]", Role::Share(Some(Family::Aggregate))),
            ("fresh density [kg/m3]", Role::Other),
            ("CO2 [kg/m3]", Role::Other),
            ("air [%]", Role::Other),
            ("cement_strength", Role::Other),
            ("water [°C]", Role::Other),
            ("Age", Role::Other),
            ("x7", Role::Unclear),
        ] {
            let (name, unit) = split_heading(heading);
            assert_eq!(Role::of(&Column::number(name, unit)), expected, "{heading}");
        }
    }
}
