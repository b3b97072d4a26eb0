//! What a column is to a mix, by its unit and its name.

use pozzolan_sdk::{Column, ColumnKind, Unit};

use crate::materials::words::{self, Family, Group};

/// How a unit measures a material.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// Such as kg/m3.
    MassPerVolume,
    /// Such as L/m3.
    VolumePerVolume,
    /// Such as kg, for a batch.
    Mass,
    /// Such as mL/kg.
    VolumePerMass,
    /// Such as %.
    Share,
}

impl Measure {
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
        let above = written.split_once('/').map(|(above, _)| Unit::named(above));
        let is_volume = above.is_some_and(|above| above.converts_to(&Unit::named("L")));
        Some(if is_volume { Self::VolumePerVolume } else { Self::Share })
    }
}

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
        let name = column.name.as_str();
        if column.kind != ColumnKind::Number {
            return Self::Other;
        }
        let family = Family::of(name);
        let amount = || Group::of(name).map_or(Self::Material(family), Self::Total);
        match column.unit.as_ref().map(Measure::of) {
            Some(None) => Self::Other,
            Some(Some(Measure::MassPerVolume | Measure::VolumePerVolume | Measure::Mass)) => {
                if words::is_property_by_mass(name) {
                    Self::Other
                } else {
                    amount()
                }
            }
            _ if words::is_property(name) => Self::Other,
            Some(Some(Measure::VolumePerMass | Measure::Share)) => Self::Share(family),
            None if words::is_ratio(name) => Self::Share(family),
            None if amount() == Self::Material(None) => Self::Unclear,
            None => amount(),
        }
    }

    /// Whether it cannot be below zero.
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
