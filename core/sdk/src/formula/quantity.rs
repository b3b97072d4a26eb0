//! What is known of the unit of a part of a formula.
//!
//! The hard case is a number such as the 1000 in `load * 1000 / area`: it may be a plain factor, or a conversion
//! made by hand. Such a result gets no unit unless it is given one, and is never converted a second time.

use crate::units::Conversion;
use crate::{Error, Result, Unit};

/// The leading digits of the factors between the units that labs use: psi, inches, kgf, lbf, lb, feet, lb/yd3,
/// lb/ft3.
const CONVERSIONS: [f64; 9] =
    [1.0, 6.894_757, 2.54, 9.806_65, 4.448_222, 4.535_924, 3.048, 5.932_764, 1.601_846];
/// Hours, minutes and seconds.
const CLOCK: [f64; 4] = [24.0, 60.0, 3600.0, 86_400.0];

#[derive(Clone, Debug)]
pub(super) struct Quantity {
    /// `None` where it is not known, or where a bare number takes that of its neighbour.
    pub unit: Option<Unit>,
    /// The product of the factors that may be conversions made by hand.
    by_hand: f64,
    /// Whether the unit came from multiplying two others, and may be a plain ratio in disguise, such as mm/m.
    mixed: bool,
}

fn near(a: f64, b: f64) -> bool {
    (a / b - 1.0).abs() < 1e-3
}

fn may_convert(factor: f64) -> bool {
    let either = [factor.abs(), factor.abs().recip()];
    let digits = |x: f64, known: f64| near(x / known, 10f64.powf((x / known).log10().round()));
    either.iter().any(|&x| CLOCK.iter().any(|&c| near(x, c)) || CONVERSIONS.iter().any(|&c| digits(x, c)))
}

impl Quantity {
    pub fn of(unit: Option<Unit>) -> Self {
        Self { unit, by_hand: 1.0, mixed: false }
    }

    pub fn scaled(self, factor: f64) -> Self {
        if may_convert(factor) { Self { by_hand: self.by_hand * factor.abs(), ..self } } else { self }
    }

    pub fn times(&self, other: &Self) -> Self {
        let both = self.unit.as_ref().zip(other.unit.as_ref());
        Self {
            unit: both.map(|(a, b)| a.times(b)),
            by_hand: self.by_hand * other.by_hand,
            mixed: self.mixed || other.mixed || both.is_some_and(|(a, b)| *a != Unit::ONE && *b != Unit::ONE),
        }
    }

    pub fn power(&self, exponent: f64) -> Self {
        let unit = self.unit.as_ref().and_then(|unit| unit.power(exponent));
        Self { unit, by_hand: self.by_hand.powf(exponent), mixed: self.mixed }
    }

    /// Whether the numbers are surely in `unit`.
    pub fn is_firm(&self) -> bool {
        self.unit.is_some() && near(self.by_hand, 1.0)
    }

    pub fn is_disguised_ratio(&self) -> bool {
        self.mixed && self.unit.as_ref().is_some_and(|unit| unit.converts_to(&Unit::ONE))
    }

    /// What is left to do to have the numbers in `wanted`.
    pub fn to(&self, wanted: &Unit) -> Result<Option<Conversion>> {
        let Some(unit) = &self.unit else { return Ok(None) };
        match unit.to(wanted)? {
            Some(conversion) if !self.is_firm() && near(conversion.scale, self.by_hand) => Ok(None),
            Some(_) if !self.is_firm() => {
                Err(Error::new(format!("it is unclear whether a number here converts {unit} to {wanted}"))
                    .help("units are converted for you: convert in a column of its own, named `name [unit]`"))
            }
            conversion => Ok(conversion),
        }
    }
}
