//! What is known of the unit of a part of a formula.
//!
//! The hard case is a number such as the 1000 in `load * 1000 / area`: it may be a plain factor, or a conversion
//! made by hand. Such a result gets no unit unless it is given one, and is never converted a second time.

use crate::units::{Conversion, Disagreement};
use crate::{Error, Result, Unit};

/// Factors within this of 1, such as 0.85, 4 or pi, are taken as plain, unless they are among `CONVERSIONS`.
const PLAIN: f64 = 9.0;
/// The small factors between units that labs use: psi, inches, lbf, lb, feet, lb/yd3.
const CONVERSIONS: [f64; 6] = [6.894_757, 2.54, 4.448_222, 2.204_623, 3.280_84, 1.685_555];

#[derive(Clone, Debug)]
pub(super) struct TermUnit {
    /// `None` where it is not known, or where a bare number takes that of its neighbour.
    pub unit: Option<Unit>,
    /// The product of the bare factors that may be conversions made by hand.
    by_hand: f64,
    /// The product of all bare factors.
    factor: f64,
    /// Whether the unit came from multiplying two others, and may be a plain ratio in disguise, such as mm/m.
    mixed: bool,
    /// Whether a column of plain ratios went into it. In an empirical law, its coefficient may have any unit.
    has_ratio_column: bool,
    /// The disagreements between files that its numbers depend on, each with the power of that column.
    disagreements: Vec<(Disagreement, f64)>,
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

impl TermUnit {
    pub fn of(unit: Option<Unit>) -> Self {
        let disagreement = unit.as_ref().and_then(Unit::disagreement);
        Self {
            disagreements: disagreement.map(|disagreement| (disagreement.clone(), 1.0)).into_iter().collect(),
            unit: unit.as_ref().map(Unit::settled),
            by_hand: 1.0,
            factor: 1.0,
            mixed: false,
            has_ratio_column: false,
        }
    }

    pub fn of_column(unit: Option<Unit>) -> Self {
        Self { has_ratio_column: unit == Some(Unit::ONE), ..Self::of(unit) }
    }

    /// That of a bare number in a product.
    pub fn number(value: f64) -> Self {
        let factor = if value == 0.0 { 1.0 } else { value.abs() };
        Self { by_hand: if may_convert(factor) { factor } else { 1.0 }, factor, ..Self::of(Some(Unit::ONE)) }
    }

    pub fn times(&self, other: &Self) -> Self {
        let both = self.unit.as_ref().zip(other.unit.as_ref());
        let mut disagreements = self.disagreements.clone();
        for (disagreement, power) in &other.disagreements {
            // Columns that change their unit together, as the masses of a mix do, cancel in a ratio.
            match disagreements.iter_mut().find(|(known, _)| known.has_units_of(disagreement)) {
                Some((_, sum)) => *sum += power,
                None => disagreements.push((disagreement.clone(), *power)),
            }
        }
        disagreements.retain(|(_, power)| *power != 0.0);
        Self {
            disagreements,
            has_ratio_column: self.has_ratio_column || other.has_ratio_column,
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
            has_ratio_column: self.has_ratio_column,
            disagreements: self
                .disagreements
                .iter()
                .map(|(of, power)| (of.clone(), power * exponent))
                .collect(),
        }
    }

    /// As the result of a sum or a product. Temperature scales have different zeros, so after any arithmetic there
    /// is no telling how a temperature would convert.
    pub fn calculated(self) -> Self {
        if self.unit.as_ref().is_some_and(Unit::is_temperature) { self.unknown() } else { self }
    }

    fn unknown(self) -> Self {
        Self { disagreements: self.disagreements, ..Self::of(None) }
    }

    /// Forgets the unit if it is not that of `wanted`, and the coefficient of a ratio may make up the difference.
    pub fn yielding_to(self, wanted: &Unit) -> Self {
        let differs = self.unit.as_ref().is_some_and(|unit| !unit.converts_to(wanted));
        if self.has_ratio_column && differs { self.unknown() } else { self }
    }

    pub fn has_ratio_column(&self) -> bool {
        self.has_ratio_column
    }

    /// Once it is divided by one of its unit. Its bare factors stay in doubt.
    pub fn as_plain_number(&self) -> Self {
        Self { by_hand: self.by_hand, factor: self.factor, ..Self::of(Some(Unit::ONE)) }
    }

    /// The first of the disagreements between files that its numbers depend on.
    pub fn disagreement(&self) -> Option<&Disagreement> {
        self.disagreements.first().map(|(disagreement, _)| disagreement)
    }

    /// The unit of a column of these numbers.
    pub fn for_column(&self) -> Option<Unit> {
        let unit = self.unit.clone().filter(|_| self.is_firm())?;
        Some(unit.with_disagreement(self.disagreement().cloned()))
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
