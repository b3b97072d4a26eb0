//! What is known of the unit of a part of a formula.
//!
//! The hard case is a number such as the 1000 in `load * 1000 / area`: it may be a plain factor, or a conversion
//! made by hand. Such a result gets no unit unless it is given one, and is never converted a second time.

use crate::units::Conversion;
use crate::{Error, Result, Unit};

/// Factors within this of 1, such as 0.85, 4 or pi, are taken as plain, unless they are among `CONVERSIONS`.
const PLAIN: f64 = 9.0;
/// The small factors between units that labs use: psi, inches, lbf, lb, feet, lb/yd3.
const CONVERSIONS: [f64; 6] = [6.894_757, 2.54, 4.448_222, 2.204_623, 3.280_84, 1.685_555];

#[derive(Clone, Debug)]
pub(super) struct Quantity {
    /// `None` where it is not known, or where a bare number takes that of its neighbour.
    pub unit: Option<Unit>,
    /// The product of the bare factors that may be conversions made by hand.
    by_hand: f64,
    /// The product of all bare factors.
    factor: f64,
    /// Whether the unit came from multiplying two others, and may be a plain ratio in disguise, such as mm/m.
    mixed: bool,
}

fn near(a: f64, b: f64) -> bool {
    (a / b - 1.0).abs() < 3e-3
}

fn may_convert(factor: f64) -> bool {
    let size = factor.max(factor.recip());
    size > PLAIN || CONVERSIONS.iter().any(|&known| near(size, known))
}

pub(super) fn unclear(what: String) -> Error {
    Error::new(format!("it is unclear whether a number here converts {what}"))
        .help("units are converted for you: leave the factor out, and name the column `name [unit]`")
}

impl Quantity {
    pub fn of(unit: Option<Unit>) -> Self {
        Self { unit, by_hand: 1.0, factor: 1.0, mixed: false }
    }

    /// The quantity of a bare number in a product.
    pub fn number(value: f64) -> Self {
        let factor = if value == 0.0 { 1.0 } else { value.abs() };
        Self { by_hand: if may_convert(factor) { factor } else { 1.0 }, factor, ..Self::of(Some(Unit::ONE)) }
    }

    pub fn times(&self, other: &Self) -> Self {
        let both = self.unit.as_ref().zip(other.unit.as_ref());
        Self {
            unit: both.map(|(a, b)| a.times(b)),
            by_hand: self.by_hand * other.by_hand,
            factor: self.factor * other.factor,
            mixed: self.mixed || other.mixed || both.is_some_and(|(a, b)| *a != Unit::ONE && *b != Unit::ONE),
        }
    }

    pub fn power(&self, exponent: f64) -> Self {
        let unit = self.unit.as_ref().and_then(|unit| unit.power(exponent));
        Self {
            unit,
            by_hand: self.by_hand.powf(exponent),
            factor: self.factor.powf(exponent),
            mixed: self.mixed,
        }
    }

    /// The quantity as the result of a sum or a product. Temperature scales have different zeros, so after any
    /// arithmetic there is no telling how a temperature would convert.
    pub fn calculated(self) -> Self {
        if self.unit.as_ref().is_some_and(|unit| unit.converts_to(&Unit::named("K"))) {
            Self::of(None)
        } else {
            self
        }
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
            Some(conversion)
                if [self.by_hand, self.factor].iter().any(|&k| near(conversion.scale, k))
                    && !self.is_firm() =>
            {
                Ok(None)
            }
            Some(_) if !self.is_firm() => Err(unclear(format!("{unit} to {wanted}"))),
            conversion => Ok(conversion),
        }
    }
}
