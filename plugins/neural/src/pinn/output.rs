//! How the user's target follows from the law. The law works in N, mm and MPa, with tension positive, while
//! the target has the user's unit and sign.

use pozzolan_sdk::prelude::*;
use pozzolan_section::Section;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Output {
    /// The stress at a row's strain.
    Stress {
        /// This is -1 where the user counts compression as positive, and otherwise 1.
        sign: f64,
        /// The size of one MPa in the target's unit.
        per_mpa: f64,
    },
    /// The bending of a row's section.
    Beam {
        target: BeamTarget,
        /// Whether the law was fitted to the section's equilibrium. If not, it was fitted to give the
        /// flexural stress from the strain at the top.
        is_balanced: bool,
    },
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum BeamTarget {
    /// It holds the size of one MPa in the target's unit.
    FlexuralStress(f64),
    /// It holds the size of one N mm in the target's unit.
    Moment(f64),
}

impl BeamTarget {
    /// Tells a stress from a moment by the target's unit.
    pub fn of(target: &Column) -> Result<Self> {
        if target.unit.is_some() {
            if let Ok(size) = size_in_unit_of(target, "MPa") {
                return Ok(Self::FlexuralStress(size));
            }
            if let Ok(size) = size_in_unit_of(target, "N*mm") {
                return Ok(Self::Moment(size));
            }
        }
        bail!("`{}` must have the unit of a moment or a stress", target.heading())
    }

    /// The target's value for a moment of one N mm on this section.
    pub fn per_moment(self, section: &Section) -> f64 {
        match self {
            Self::FlexuralStress(size) => size / section.modulus(),
            Self::Moment(size) => size,
        }
    }
}

/// The size of one `unit` in the target's unit. It is 1 for a target that has none.
pub fn size_in_unit_of(target: &Column, unit: &str) -> Result<f64> {
    let conversion = Column::number("", Unit::parse(unit)).conversion_to(target)?;
    Ok(conversion.map_or(1.0, |conversion| conversion.scale))
}
