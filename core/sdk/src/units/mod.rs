//! Units of measure: reading them, converting between them, and multiplying them.

mod heading;
mod symbols;

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub use self::heading::split_heading;
use crate::{Error, Result};

/// A product of powers of symbols, such as `kg/m3`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unit {
    /// A symbol may stand both above and below the line, as in `kg/kg`.
    terms: Vec<(String, i32)>,
}

/// `x * scale + shift`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Conversion {
    pub scale: f64,
    pub shift: f64,
}

impl Conversion {
    pub fn apply(self, value: f64) -> f64 {
        // Dividing by 1000 is exact where multiplying by 0.001 is not: 9 g is 0.009 kg, not 0.009000000000000001.
        let inverse = self.scale.recip().round();
        let whole = inverse > 1.0 && (inverse * self.scale - 1.0).abs() < 1e-14;
        (if whole { value / inverse } else { value * self.scale }) + self.shift
    }

    pub fn apply_all(self, mut values: Vec<f64>) -> Vec<f64> {
        values.iter_mut().for_each(|value| *value = self.apply(*value));
        values
    }
}

/// What a unit measures. Symbols that convert to nothing else are dimensions of their own.
#[derive(PartialEq)]
struct Measure<'a> {
    dimension: symbols::Dimension,
    standalone: BTreeMap<&'a str, i32>,
}

impl Unit {
    /// The unit of a plain number.
    pub const ONE: Self = Self { terms: Vec::new() };

    /// Reads a unit such as `kN`, `kg/m³`, `N mm^-2` or `kg CO2e/t`. `None` means that the text is no unit.
    pub fn parse(text: &str) -> Option<Self> {
        if text.len() > 60 {
            return None;
        }
        let mut text = text.replace('²', "2").replace('³', "3").replace('⁴', "4").replace('₂', "2");
        text = text.replace('¹', "1").replace(['⁻', '−'], "-").replace("**", "^").replace(" per ", "/");
        // `kg in a m^3 mixture`, `micro_m/m`.
        if let Some((above, below)) = text.split_once(" in a ") {
            text = format!("{above}/{}", below.split(' ').next()?);
        }
        for micro in ["micro_", "micro-", "Micro-"] {
            text = text.replace(micro, "micro");
        }
        // `MPa, megapascals`.
        if let Some((first, again)) = text.split_once(',') {
            return Self::parse(first).filter(|unit| Self::parse(again).as_ref() == Some(unit));
        }
        // What a mass is a mass of does not change the unit.
        for gas in ["CO2-eq.", "CO2-eq", "CO2 eq.", "CO2 eq", "CO2eq", "CO2-e", "CO2e", "eCO2", "CO2"] {
            text = text.replace(gas, " ");
        }
        let mut terms = Vec::new();
        for (i, side) in text.split('/').enumerate() {
            let side = side.trim().trim_start_matches('(').trim_end_matches(')');
            if i == 0 && side == "1" {
                continue;
            }
            let before = terms.len();
            for factor in side.split([' ', '*', '·', '⋅', '.']).filter(|factor| !factor.is_empty()) {
                let (names, power) = split_power(factor)?;
                for name in names.split('-') {
                    // A lone `M3` is a mix, but in `KG/M3` it can only be the metre.
                    let shouted = || symbols::spelling(&name.to_lowercase()).filter(|_| i > 0);
                    terms.push((
                        symbols::spelling(name).or_else(shouted)?.to_string(),
                        if i == 0 { power } else { -power },
                    ));
                }
            }
            if terms.len() == before {
                return None;
            }
        }
        (!terms.is_empty()).then_some(Self { terms })
    }

    /// Reads a unit, and takes any other text as a unit that converts only to itself.
    pub fn named(text: &str) -> Self {
        Self::parse(text).unwrap_or_else(|| Self { terms: vec![(text.to_string(), 1)] })
    }

    fn size(&self) -> f64 {
        let size = |name| symbols::find(name).map_or(1.0, |symbol| symbol.size);
        self.terms.iter().map(|(name, power)| size(name).powi(*power)).product()
    }

    fn measure(&self) -> Measure<'_> {
        let mut measure = Measure { dimension: symbols::NONE, standalone: BTreeMap::new() };
        for (name, power) in &self.terms {
            match symbols::find(name) {
                Some(symbol) => {
                    measure
                        .dimension
                        .iter_mut()
                        .zip(symbol.dimension)
                        .for_each(|(sum, own)| *sum += own * power);
                }
                None => *measure.standalone.entry(name).or_default() += power,
            }
        }
        measure.standalone.retain(|_, power| *power != 0);
        measure
    }

    pub fn is_time(&self) -> bool {
        self.measure() == Measure { dimension: symbols::TIME, standalone: BTreeMap::new() }
    }

    pub fn converts_to(&self, other: &Unit) -> bool {
        self.measure() == other.measure()
    }

    /// With the weight of each mass in its place, as `kg/cm2` and `lb` are often meant.
    fn as_force(&self) -> Self {
        let weight = |(name, power): &(String, i32)| match name.as_str() {
            "kg" | "t" | "lb" => (format!("{name}f"), *power),
            _ => (name.clone(), *power),
        };
        Self { terms: self.terms.iter().map(weight).collect() }
    }

    /// How numbers in this unit become numbers in `other`. `None` means that they stay as they are.
    pub fn to(&self, other: &Unit) -> Result<Option<Conversion>> {
        if self == other {
            return Ok(None);
        }
        if !self.converts_to(other) {
            let error = Error::new(format!("{self} cannot be converted to {other}"));
            let weighed =
                [(self, other), (other, self)].into_iter().find(|(a, b)| a.as_force().converts_to(b));
            return Err(match weighed {
                Some((mass, _)) => error.help(format!(
                    "if {mass} means {0}, say so where the file is read: `units: {{ COLUMN: {0} }}`",
                    mass.as_force()
                )),
                None => error,
            });
        }
        let zero = |unit: &Unit| match unit.terms.as_slice() {
            [(name, 1)] => symbols::zero(name),
            _ => 0.0,
        };
        // The sizes carry rounding errors, which would make N/mm2 differ from MPa.
        let tidy = |value: f64| format!("{value:.13e}").parse().unwrap_or(value);
        let scale = tidy(self.size() / other.size());
        let shift = tidy((zero(self) - zero(other)) / other.size());
        Ok((scale != 1.0 || shift != 0.0).then_some(Conversion { scale, shift }))
    }

    /// The product, in which equal symbols cancel.
    pub fn times(&self, other: &Unit) -> Self {
        let mut terms: Vec<(String, i32)> = Vec::new();
        for (name, power) in self.terms.iter().chain(&other.terms) {
            match terms.iter_mut().find(|(known, _)| known == name) {
                Some((_, sum)) => *sum += power,
                None => terms.push((name.clone(), *power)),
            }
        }
        terms.retain(|(_, power)| *power != 0);
        Self { terms }
    }

    pub fn per(&self, other: &Unit) -> Self {
        self.times(&Self { terms: other.terms.iter().map(|(name, power)| (name.clone(), -power)).collect() })
    }

    /// The unit raised to a power, if every symbol is left with a small whole one.
    pub fn power(&self, exponent: f64) -> Option<Self> {
        let raise = |(name, power): &(String, i32)| {
            let raised = f64::from(*power) * exponent;
            (raised.fract() == 0.0 && raised.abs() <= 9.0).then(|| (name.clone(), raised as i32))
        };
        Some(Self { terms: self.terms.iter().map(raise).collect::<Option<_>>()? }.times(&Self::ONE))
    }

    /// `None` for the unit of a plain number, which no column shows.
    pub fn shown(self) -> Option<Self> {
        (self != Self::ONE).then_some(self)
    }
}

/// `m^-2` and `m-2` are `m` and -2.
fn split_power(factor: &str) -> Option<(&str, i32)> {
    let name = factor.trim_end_matches(|c: char| c.is_ascii_digit());
    if name.len() == factor.len() {
        return Some((factor, 1));
    }
    let name = name.strip_suffix('-').unwrap_or(name);
    let power: i32 = factor[name.len()..].parse().ok()?;
    // `(M1)` and `(L1)` are labels. Nobody writes a first power.
    (power != 0 && power != 1 && power.abs() <= 9).then_some((name.strip_suffix('^').unwrap_or(name), power))
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let side = |sign: i32| -> Vec<String> {
            let terms = self.terms.iter().filter(|(_, power)| power.signum() == sign);
            terms
                .map(
                    |(name, power)| {
                        if power.abs() == 1 { name.clone() } else { format!("{name}{}", power.abs()) }
                    },
                )
                .collect()
        };
        let above = side(1);
        f.write_str(&if above.is_empty() { "1".to_string() } else { above.join("·") })?;
        side(-1).iter().try_for_each(|term| write!(f, "/{term}"))
    }
}

impl Serialize for Unit {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Unit {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self::named(&String::deserialize(deserializer)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn convert(value: f64, from: &str, to: &str) -> f64 {
        let conversion = Unit::parse(from).unwrap().to(&Unit::parse(to).unwrap()).unwrap();
        conversion.map_or(value, |conversion| conversion.apply(value))
    }

    #[test]
    fn conversions_match_the_published_factors() {
        // NIST Special Publication 811, appendix B.
        for (from, to, factor) in [
            ("psi", "kPa", 6.894_757),
            ("kgf/cm2", "MPa", 0.098_066_5),
            ("lb/yd3", "kg/m3", 0.593_276_4),
            ("kip", "kN", 4.448_222),
            ("kN m", "J", 1000.0),
            ("USD/t", "USD/kg", 0.001),
        ] {
            assert!((convert(1.0, from, to) / factor - 1.0).abs() < 1e-6, "{from} to {to}");
        }
        assert!((convert(212.0, "°F", "C") - 100.0).abs() < 1e-9);
        assert_eq!(convert(9.0, "g", "kg"), 0.009);
        assert_eq!(Unit::named("N/mm²").to(&Unit::named("Mpa")).unwrap(), None);
        let weighed = Unit::named("MPa").to(&Unit::named("kg/cm2")).unwrap_err();
        assert!(weighed.to_string().contains("COLUMN: kgf/cm2"), "{weighed}");
        assert!(Unit::named("USD/kg").to(&Unit::named("EUR/kg")).is_err());
    }

    #[test]
    fn every_spelling_is_written_one_way_and_reads_back() {
        for (typed, written) in [
            ("kg/m^3", "kg/m3"),
            ("KG m⁻³", "kg/m3"),
            ("kg CO2-eq/kg", "kg/kg"),
            ("kN-m", "kN·m"),
            ("W/(m K)", "W/m/K"),
            ("1/mm", "1/mm"),
            ("Days", "d"),
            ("kg in a m^3 mixture", "kg/m3"),
            ("MPa, megapascals", "MPa"),
            ("micro_m/m", "µm/m"),
        ] {
            assert_eq!(Unit::parse(typed).unwrap().to_string(), written);
            assert_eq!(Unit::parse(written), Unit::parse(typed));
        }
    }

    #[test]
    fn products_cancel() {
        assert_eq!(Unit::named("kg/m3").times(&Unit::named("USD/kg")).to_string(), "USD/m3");
        assert_eq!(Unit::named("kg/m3").times(&Unit::named("kg/kg")).to_string(), "kg/m3");
        assert_eq!(Unit::named("kg/m3").per(&Unit::named("kg/m3")).shown(), None);
    }
}
