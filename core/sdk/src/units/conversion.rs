//! Converts numbers from one unit to another, with no more rounding error than must be.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use super::symbols::{self, Dimension};
use super::unit::{Unit, units_setting};
use crate::{Error, Result};

/// Numbers that differ by less than this share differ only by the rounding errors of converting them. It
/// covers a scale that is kept to 14 digits.
const ROUNDING_ERROR: f64 = 2e-13;
/// A scale is one over a whole number if their product is this close to 1.
const INVERSE_TOLERANCE: f64 = 1e-14;
const NANOKELVINS_PER_DEGREE: f64 = 1e9;

/// Testing machines give loads in tons, so these masses are forces where a force is needed.
const TONS: [&str; 4] = ["t", "ton", "short ton", "long ton"];

/// Orders two numbers, and takes them as equal where only rounding errors tell them apart.
///
/// So a value that lies on a limit still does once its unit has been converted.
pub fn compare(left: f64, right: f64) -> Option<Ordering> {
    let is_near = (left - right).abs() <= ROUNDING_ERROR * left.abs().min(right.abs());
    // Whole numbers may be long identifiers, in which the last digit counts.
    if is_near && (left.fract() != 0.0 || right.fract() != 0.0) {
        Some(Ordering::Equal)
    } else {
        left.partial_cmp(&right)
    }
}

/// How a number changes with its unit: it becomes `number * scale + shift`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Conversion {
    /// How many of the new unit make one of the old.
    pub scale: f64,
    /// It is zero except between scales of temperature.
    pub shift: f64,
}

impl Conversion {
    /// One number in the new unit.
    pub fn apply(self, value: f64) -> f64 {
        // Dividing by 1000 is exact where multiplying by 0.001 is not: 9 g is 0.009 kg, and not
        // 0.009000000000000001.
        let inverse = self.scale.recip().round();
        let has_whole_inverse = inverse > 1.0 && (inverse * self.scale - 1.0).abs() < INVERSE_TOLERANCE;
        let scaled = if has_whole_inverse { value / inverse } else { value * self.scale };
        // Adding zero, here and below, turns -0 into 0.
        if self.shift == 0.0 {
            return scaled + 0.0;
        }
        // A temperature is rounded to a nanokelvin, so that 32 °F is 0 °C and not a hair less.
        ((scaled + self.shift) * NANOKELVINS_PER_DEGREE).round() / NANOKELVINS_PER_DEGREE + 0.0
    }

    /// Like [`apply`](Self::apply), for a number that a user typed: 0.45 MN is 450 kN and not a hair more.
    pub(crate) fn apply_to_typed(self, value: f64) -> f64 {
        without_noise(self.apply(value))
    }

    /// All the numbers in the new unit.
    pub fn apply_all(self, mut values: Vec<f64>) -> Vec<f64> {
        for value in &mut values {
            *value = self.apply(*value);
        }
        values
    }
}

/// A number to 14 significant digits, which is without the errors of a few multiplications.
fn without_noise(value: f64) -> f64 {
    format!("{value:.13e}").parse().unwrap_or(value)
}

/// What a unit measures. Two units convert to each other if this is the same.
#[derive(PartialEq)]
pub(super) struct Measure<'a> {
    pub dimension: Dimension,
    /// The power of each symbol that converts to nothing else, and so is a dimension of its own.
    standalone: BTreeMap<&'a str, i32>,
}

impl Measure<'_> {
    fn of(dimension: Dimension) -> Self {
        Self { dimension, standalone: BTreeMap::new() }
    }
}

impl Unit {
    /// Whether it measures time, as `d` and `h` do.
    pub fn is_time(&self) -> bool {
        self.measure() == Measure::of(symbols::TIME)
    }

    /// Whether it measures temperature, as `°C` and `K` do.
    pub fn is_temperature(&self) -> bool {
        self.measure() == Measure::of(symbols::TEMPERATURE)
    }

    /// Whether [`to`](Self::to) would succeed.
    pub fn converts_to(&self, other: &Unit) -> bool {
        self.ratio_to(other).is_some()
    }

    /// The unit with the weight of each mass in its place, as `kg/cm2` and `lb` are often meant.
    pub fn as_force(&self) -> Self {
        self.with_weights_of(&["kg", "lb"]).with_weights_of(&TONS)
    }

    /// How numbers in this unit become numbers in `other`. `None` means that they stay as they are.
    pub fn to(&self, other: &Unit) -> Result<Option<Conversion>> {
        self.to_for_column(other, "COLUMN")
    }

    /// Like [`to`](Self::to), with the column's name in the help.
    pub(crate) fn to_for_column(&self, other: &Unit, column: &str) -> Result<Option<Conversion>> {
        if self == other {
            return Ok(None);
        }
        let Some(ratio) = self.ratio_to(other) else { return Err(self.inconvertible(other, column)) };
        // The sizes carry rounding errors, which would make N/mm2 differ from MPa.
        let scale = without_noise(ratio);
        let shift = without_noise((self.zero_in_kelvin() - other.zero_in_kelvin()) / other.size());
        if scale == 1.0 && shift == 0.0 { Ok(None) } else { Ok(Some(Conversion { scale, shift })) }
    }

    /// The error for two units that do not convert. It helps where one has a mass in place of a force.
    fn inconvertible(&self, other: &Unit, column: &str) -> Error {
        let error = Error::new(format!("{} cannot be converted to {}", self.called(), other.called()));
        let with_mass = if self.as_force().converts_to(other) {
            self
        } else if other.as_force().converts_to(self) {
            other
        } else {
            return error;
        };
        let with_force = with_mass.as_force();
        let setting = units_setting(column, &with_force);
        error.help(format!("if {with_mass} means {with_force}, say so where the file is read: `{setting}`"))
    }

    /// How many of `other` make one of this unit, if they measure the same thing.
    fn ratio_to(&self, other: &Unit) -> Option<f64> {
        if let (Some(share), Some(other_share)) = (self.kind_of_share(), other.kind_of_share())
            && share != other_share
        {
            return None;
        }
        self.strict_ratio_to(other)
            .or_else(|| self.with_weights_of(&TONS).strict_ratio_to(other))
            .or_else(|| self.strict_ratio_to(&other.with_weights_of(&TONS)))
    }

    /// Like [`ratio_to`](Self::ratio_to), without taking a ton for a force.
    fn strict_ratio_to(&self, other: &Unit) -> Option<f64> {
        if self.measure() == other.measure() { Some(self.size() / other.size()) } else { None }
    }

    /// The symbol of a unit that is only a percentage of something, such as `wt%`.
    fn kind_of_share(&self) -> Option<&str> {
        match self.terms.as_slice() {
            [(symbol, 1)] if symbols::SHARES.contains(&symbol.as_str()) => Some(symbol),
            _ => None,
        }
    }

    /// The unit in which each of these masses above the line is its force, as `kgf` is that of `kg`.
    fn with_weights_of(&self, masses: &[&str]) -> Self {
        let mut terms = self.terms.clone();
        for (symbol, power) in &mut terms {
            if *power > 0
                && masses.contains(&symbol.as_str())
                && let Some(force) = symbols::exact_spelling(&format!("{symbol}f"))
            {
                *symbol = force.into();
            }
        }
        Self::of(terms)
    }

    /// Only a bare temperature has a zero of its own. In `°C/min` it is a difference.
    fn zero_in_kelvin(&self) -> f64 {
        match self.terms.as_slice() {
            [(symbol, 1)] => symbols::zero(symbol),
            _ => 0.0,
        }
    }

    /// One of this unit in SI units.
    fn size(&self) -> f64 {
        let size_of = |spelling| symbols::find(spelling).map_or(1.0, |symbol| symbol.size);
        self.symbols().map(|(spelling, power)| size_of(spelling).powi(power)).product()
    }

    pub(super) fn measure(&self) -> Measure<'_> {
        let mut measure = Measure::of(symbols::NONE);
        for (spelling, power) in self.symbols() {
            let Some(symbol) = symbols::find(spelling) else {
                *measure.standalone.entry(spelling).or_default() += power;
                continue;
            };
            for (sum, exponent) in measure.dimension.iter_mut().zip(symbol.dimension) {
                *sum += exponent * power;
            }
        }
        measure.standalone.retain(|_, power| *power != 0);
        measure
    }
}
