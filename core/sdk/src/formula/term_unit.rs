//! What is known of the unit of a part of a formula.
//!
//! The hard case is a number such as the 1000 in `load * 1000 / area`: it may be a plain factor, or a
//! conversion made by hand. Such a result gets no unit unless it is given one, and is never converted a
//! second time.

use crate::units::{Conversion, Disagreement};
use crate::{Error, Result, Unit};

/// A factor from 1/9 to 9, such as 0.85, 4 or pi, is taken as plain unless it is one of the
/// [`SMALL_CONVERSIONS`]. The limit lies just below 10, which converts between metric units.
const LARGEST_PLAIN_FACTOR: f64 = 9.0;
/// The small factors between units that labs use: those of psi, inches, lbf, lb, feet and lb/yd3.
const SMALL_CONVERSIONS: [f64; 6] = [6.894_757, 2.54, 4.448_222, 2.204_623, 3.280_84, 1.685_555];
/// Factors within this share of each other count as the same, since users round them: 2.2 for 2.204623. It
/// was chosen by trial. A larger one would take more plain coefficients for conversions.
const FACTOR_TOLERANCE: f64 = 3e-3;

#[derive(Clone, Debug)]
pub(super) struct TermUnit {
    /// It is `None` where the unit is not known, or where a bare number takes that of its neighbour.
    pub known: Option<Unit>,
    /// The product of the bare factors that may be conversions made by hand.
    doubtful_factor: f64,
    /// The product of all bare factors.
    whole_factor: f64,
    /// Whether the unit came from multiplying two others, and may be a plain ratio in disguise, such as mm/m.
    is_product_of_units: bool,
    /// Whether a column of plain ratios went into it. In an empirical law, its coefficient may have any unit.
    has_ratio_column: bool,
    /// The disagreements between files that its numbers depend on, each with the power of that column.
    disagreements: Vec<(Disagreement, f64)>,
}

fn are_same_factor(left: f64, right: f64) -> bool {
    (left / right - 1.0).abs() < FACTOR_TOLERANCE
}

fn may_be_conversion(factor: f64) -> bool {
    let size = factor.max(factor.recip());
    size > LARGEST_PLAIN_FACTOR || SMALL_CONVERSIONS.iter().any(|&known| are_same_factor(size, known))
}

/// The error for a bare factor that may or may not convert these `units`.
pub(super) fn unclear_factor(units: String) -> Error {
    Error::new(format!("it is unclear whether a number here converts {units}"))
        .help("units are converted for you: leave the factor out, and name the column `name [unit]`")
}

impl TermUnit {
    pub const UNKNOWN: Self = Self {
        known: None,
        doubtful_factor: 1.0,
        whole_factor: 1.0,
        is_product_of_units: false,
        has_ratio_column: false,
        disagreements: Vec::new(),
    };

    /// That of numbers which are surely in `unit`.
    pub fn of(unit: &Unit) -> Self {
        let mut disagreements = Vec::new();
        if let Some(disagreement) = unit.disagreement() {
            disagreements.push((disagreement.clone(), 1.0));
        }
        Self { known: Some(unit.settled()), disagreements, ..Self::UNKNOWN }
    }

    pub fn of_column(unit: Option<&Unit>) -> Self {
        match unit {
            Some(unit) => Self { has_ratio_column: *unit == Unit::ONE, ..Self::of(unit) },
            None => Self::UNKNOWN,
        }
    }

    /// That of a bare number in a product.
    pub fn of_bare_factor(value: f64) -> Self {
        let whole_factor = if value == 0.0 { 1.0 } else { value.abs() };
        let doubtful_factor = if may_be_conversion(whole_factor) { whole_factor } else { 1.0 };
        Self { doubtful_factor, whole_factor, ..Self::of(&Unit::ONE) }
    }

    pub fn times(&self, other: &Self) -> Self {
        let mut disagreements = self.disagreements.clone();
        for (disagreement, power) in &other.disagreements {
            // Columns that change their unit together, as the masses of a mix do, cancel in a ratio.
            match disagreements.iter_mut().find(|(known, _)| known.has_units_of(disagreement)) {
                Some((_, sum)) => *sum += power,
                None => disagreements.push((disagreement.clone(), *power)),
            }
        }
        disagreements.retain(|(_, power)| *power != 0.0);

        let mut known = None;
        let mut is_product_of_units = self.is_product_of_units || other.is_product_of_units;
        if let (Some(left), Some(right)) = (&self.known, &other.known) {
            known = Some(left.times(right));
            is_product_of_units |= *left != Unit::ONE && *right != Unit::ONE;
        }
        Self {
            known,
            doubtful_factor: self.doubtful_factor * other.doubtful_factor,
            whole_factor: self.whole_factor * other.whole_factor,
            is_product_of_units,
            has_ratio_column: self.has_ratio_column || other.has_ratio_column,
            disagreements,
        }
    }

    pub fn power(&self, exponent: f64) -> Self {
        let mut disagreements = self.disagreements.clone();
        for (_, power) in &mut disagreements {
            *power *= exponent;
        }
        Self {
            known: self.known.as_ref().and_then(|unit| unit.power(exponent)),
            doubtful_factor: self.doubtful_factor.powf(exponent),
            whole_factor: self.whole_factor.powf(exponent),
            is_product_of_units: self.is_product_of_units,
            has_ratio_column: self.has_ratio_column,
            disagreements,
        }
    }

    /// The unit as the result of a sum or a product. Temperature scales have different zeros, so after any
    /// arithmetic there is no telling how a temperature would convert.
    pub fn after_arithmetic(self) -> Self {
        if self.known.as_ref().is_some_and(Unit::is_temperature) { self.forgotten() } else { self }
    }

    /// The numbers still depend on any disagreement, though their unit is no longer known.
    fn forgotten(self) -> Self {
        Self { disagreements: self.disagreements, ..Self::UNKNOWN }
    }

    /// Forgets the unit if it does not convert to `wanted`, and the coefficient of a ratio may make up the
    /// difference.
    pub fn yielding_to(self, wanted: &Unit) -> Self {
        let differs = self.known.as_ref().is_some_and(|unit| !unit.converts_to(wanted));
        if self.has_ratio_column && differs { self.forgotten() } else { self }
    }

    pub fn has_ratio_column(&self) -> bool {
        self.has_ratio_column
    }

    /// The unit once the numbers are divided by one of it. Their bare factors stay in doubt.
    pub fn as_plain_number(&self) -> Self {
        Self {
            doubtful_factor: self.doubtful_factor,
            whole_factor: self.whole_factor,
            ..Self::of(&Unit::ONE)
        }
    }

    /// The first of the disagreements between files that its numbers depend on.
    pub fn disagreement(&self) -> Option<&Disagreement> {
        self.disagreements.first().map(|(disagreement, _)| disagreement)
    }

    /// The unit of a column of these numbers. There is none unless it is sure.
    pub fn for_column(&self) -> Option<Unit> {
        if !self.is_sure() {
            return None;
        }
        Some(self.known.clone()?.with_disagreement(self.disagreement().cloned()))
    }

    /// Whether the unit is known, and no bare factor may have converted the numbers out of it.
    pub fn is_sure(&self) -> bool {
        self.known.is_some() && are_same_factor(self.doubtful_factor, 1.0)
    }

    /// Whether it is a product in which different units of one thing cancel, such as mm/m.
    pub fn is_disguised_ratio(&self) -> bool {
        self.is_product_of_units && self.known.as_ref().is_some_and(|unit| unit.converts_to(&Unit::ONE))
    }

    /// What is left to do to have the numbers in `wanted`. Numbers of no known unit are taken to be in it.
    pub fn conversion_to(&self, wanted: &Unit) -> Result<Option<Conversion>> {
        let Some(unit) = &self.known else { return Ok(None) };
        let Some(conversion) = unit.to(wanted)? else { return Ok(None) };
        if self.is_sure() {
            return Ok(Some(conversion));
        }
        let is_made_by_hand = are_same_factor(conversion.scale, self.doubtful_factor)
            || are_same_factor(conversion.scale, self.whole_factor);
        if is_made_by_hand { Ok(None) } else { Err(unclear_factor(format!("{unit} to {wanted}"))) }
    }
}
