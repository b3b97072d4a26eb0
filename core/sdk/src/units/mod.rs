//! Units of measure: reading them, converting between them, and multiplying them.

mod abbreviation;
mod disagreement;
mod heading;
mod parse;
mod symbols;

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub use self::disagreement::{Disagreement, common_unit};
pub use self::heading::{split_heading, with_plain_brackets};
use crate::{Error, Result};

/// Numbers that differ by less than this share differ only by the rounding errors of converting them.
const ROUNDING_ERROR: f64 = 2e-13;

/// Testing machines give loads in tons, so these masses are forces where a force is needed.
const TONS: [&str; 4] = ["t", "ton", "short ton", "long ton"];

/// A product of powers of symbols, such as `kg/m3`.
#[derive(Clone, Debug)]
pub struct Unit {
    /// A symbol may stand both above and below the line, as in `kg/kg`.
    terms: Vec<(String, i32)>,
    /// It is kept here, so that it goes wherever an operator passes a column's unit on.
    disagreement: Option<Arc<Disagreement>>,
}

/// Units are equal if their symbols are, whatever files they come from.
impl PartialEq for Unit {
    fn eq(&self, other: &Self) -> bool {
        self.terms == other.terms
    }
}

impl Eq for Unit {}

/// Orders two numbers, and takes them as equal where only rounding errors tell them apart. So a value that lies on
/// a limit still does once its unit has been converted.
pub fn compare(a: f64, b: f64) -> Option<Ordering> {
    let is_near = (a - b).abs() <= ROUNDING_ERROR * a.abs().min(b.abs());
    // Whole numbers may be long identifiers, in which the last digit counts.
    if is_near && (a.fract() != 0.0 || b.fract() != 0.0) { Some(Ordering::Equal) } else { a.partial_cmp(&b) }
}

/// The setting of `table.read` that gives a column its unit, ready to paste: `units: { strength: MPa }`.
pub fn units_setting(column: &str, unit: &Unit) -> String {
    format!("units: {{ {}: {} }}", crate::names::in_yaml(column), crate::names::in_yaml(&unit.to_string()))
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
        let scaled = if whole { value / inverse } else { value * self.scale };
        if self.shift == 0.0 {
            return scaled + 0.0;
        }
        // A temperature is rounded to a nanokelvin, so that 32 °F is 0 °C and not a hair less.
        ((scaled + self.shift) * 1e9).round() / 1e9 + 0.0
    }

    /// Like [`apply`](Self::apply), for a number that a user typed: 0.45 MN is 450 kN and not a hair more.
    pub(crate) fn apply_to_typed(self, value: f64) -> f64 {
        without_noise(self.apply(value))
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
    pub const ONE: Self = Self::of(Vec::new());

    const fn of(terms: Vec<(String, i32)>) -> Self {
        Self { terms, disagreement: None }
    }

    /// Reads a unit such as `kN`, `kg/m³`, `N mm^-2` or `kg CO2e/t`. `None` means that the text is no unit.
    pub fn parse(text: &str) -> Option<Self> {
        parse::terms(text).map(Self::of)
    }

    /// Reads a setting that must be a unit. There `1` and `-` stand for [`Unit::ONE`].
    pub fn from_setting(text: &str) -> Result<Self> {
        if matches!(text.trim(), "1" | "-") {
            return Ok(Self::ONE);
        }
        Self::parse(text).ok_or_else(|| Error::new(format!("`{text}` is not a unit that is known")))
    }

    /// Reads a unit, and takes any other text as a unit that converts only to itself.
    pub fn named(text: &str) -> Self {
        Self::from_setting(text).unwrap_or_else(|_| Self::of(vec![(text.to_string(), 1)]))
    }

    /// Each symbol as it is written, with its power. `mL/100 kg` has `("mL", 1)` and `("100 kg", -1)`.
    pub fn symbols(&self) -> impl Iterator<Item = (&str, i32)> {
        self.terms.iter().map(|(name, power)| (name.as_str(), *power))
    }

    /// Where the files of a column disagree on its unit, what they say. A bare number cannot be in such a unit.
    pub fn disagreement(&self) -> Option<&Disagreement> {
        self.disagreement.as_deref()
    }

    /// The same unit without its [`disagreement`](Self::disagreement).
    pub fn settled(&self) -> Self {
        Self::of(self.terms.clone())
    }

    pub(crate) fn with_disagreement(self, disagreement: Option<Disagreement>) -> Self {
        Self { disagreement: disagreement.map(Arc::new), ..self }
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

    pub fn is_temperature(&self) -> bool {
        self.measure() == Measure { dimension: symbols::TEMPERATURE, standalone: BTreeMap::new() }
    }

    pub fn converts_to(&self, other: &Unit) -> bool {
        self.ratio_to(other).is_some()
    }

    /// How many of `other` make one of this unit, if they measure the same thing.
    fn ratio_to(&self, other: &Unit) -> Option<f64> {
        let ratio = |a: &Unit, b: &Unit| (a.measure() == b.measure()).then(|| a.size() / b.size());
        let share = |unit: &Unit| symbols::SHARES.iter().position(|share| unit.symbols().eq([(*share, 1)]));
        if share(self).zip(share(other)).is_some_and(|(a, b)| a != b) {
            return None;
        }
        ratio(self, other)
            .or_else(|| ratio(&self.weighing(&TONS), other))
            .or_else(|| ratio(self, &other.weighing(&TONS)))
    }

    /// With the weight of each mass in its place, as `kg/cm2` and `lb` are often meant.
    pub fn as_force(&self) -> Self {
        self.weighing(&["kg", "lb"]).weighing(&TONS)
    }

    fn weighing(&self, masses: &[&str]) -> Self {
        let weight = |(name, power): (&str, i32)| {
            let is_weighed = power > 0 && masses.contains(&name);
            let force = is_weighed.then(|| symbols::exact_spelling(&format!("{name}f"))).flatten();
            (force.unwrap_or(name).to_string(), power)
        };
        Self::of(self.symbols().map(weight).collect())
    }

    /// What a message calls it.
    pub fn called(&self) -> String {
        if *self == Self::ONE { "a plain ratio".into() } else { self.to_string() }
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
        let Some(ratio) = self.ratio_to(other) else {
            let error = Error::new(format!("{} cannot be converted to {}", self.called(), other.called()));
            let weighed =
                [(self, other), (other, self)].into_iter().find(|(a, b)| a.as_force().converts_to(b));
            let Some((mass, _)) = weighed else { return Err(error) };
            let force = mass.as_force();
            let setting = units_setting(column, &force);
            return Err(
                error.help(format!("if {mass} means {force}, say so where the file is read: `{setting}`"))
            );
        };
        let zero = |unit: &Unit| match unit.terms.as_slice() {
            [(name, 1)] => symbols::zero(name),
            _ => 0.0,
        };
        // The sizes carry rounding errors, which would make N/mm2 differ from MPa.
        let scale = without_noise(ratio);
        let shift = without_noise((zero(self) - zero(other)) / other.size());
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
        // A ratio of like things is the same in any unit.
        if terms.is_empty() {
            return Self::ONE;
        }
        Self { terms, disagreement: self.disagreement.clone().or_else(|| other.disagreement.clone()) }
    }

    pub fn per(&self, other: &Unit) -> Self {
        let terms = other.terms.iter().map(|(name, power)| (name.clone(), -power)).collect();
        self.times(&Self { terms, disagreement: other.disagreement.clone() })
    }

    /// The unit raised to a power, if every symbol is left with a small whole one.
    pub fn power(&self, exponent: f64) -> Option<Self> {
        let raise = |(name, power): &(String, i32)| {
            let raised = f64::from(*power) * exponent;
            (raised.fract() == 0.0 && raised.abs() <= 9.0).then(|| (name.clone(), raised as i32))
        };
        let terms = self.terms.iter().map(raise).collect::<Option<_>>()?;
        Some(Self { terms, disagreement: self.disagreement.clone() }.times(&Self::ONE))
    }

    /// `None` for the unit of a plain number, which no column shows.
    pub fn shown(self) -> Option<Self> {
        (self != Self::ONE).then_some(self)
    }
}

/// A number to 14 significant digits, which is without the errors of a few multiplications.
fn without_noise(value: f64) -> f64 {
    format!("{value:.13e}").parse().unwrap_or(value)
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
    fn what_labs_type_is_read() {
        let spellings = "deg C=°C|° C=°C|oC=°C|℃=°C|Degrees Celsius=°C|deg. F=°F|deg C/min=°C/min|T=t|Tons=ton|\
            tonf=tf|N/sq.mm=N/mm2|N per square millimetre=N/mm2|㎫=MPa|㎏/㎥=kg/m3|ＭＰａ=MPa|МПа=MPa|кН=kN|\
            кг/м3=kg/m3|ue=µε|µe=µε|Micro strains=µε|mε=‰|mstrain=‰|o/oo=‰|per mille=‰|Per cent=%|g/cc=g/cm3|gm=g|\
            kgs=kg|kg/cum=kg/m3|Kg/Cu.m=kg/m3|lb/cu yd=lb/yd3|ltr=L|wt%=wt%|wt.%=wt%|Vol.-%=vol%|% bwoc=% bwoc|\
            oz/cwt=oz/cwt|fl. oz/yd3=fl oz/yd3|ml/100kg=mL/100 kg|µs=µs|months=month|kNmm=kNmm|KN-M=kN·m|\
            mPa.s=mPa·s|mW/g=mW/g|Coulombs=coulomb|$/ton=$/ton|sq in=in2|Newtons=N|VOLTS=V|millimetres=mm|\
            kilo newtons=kN|mS/cm=mS/cm|kohm-cm=kΩ·cm|KN/S=kN/s|Mpa=MPa|metres per second squared=m/s2";
        for case in spellings.split('|') {
            let (typed, written) = case.split_once('=').unwrap();
            assert_eq!(Unit::parse(typed).map(|unit| unit.to_string()).as_deref(), Some(written), "{typed}");
            assert_eq!(Unit::parse(written), Unit::parse(typed), "{written}");
        }
        for text in ["mPa", "of", "US", "S", "S/C", "100 kg", "T2", "sq", "1", "-m", "MAX"] {
            assert_eq!(Unit::parse(text), None, "{text}");
        }
    }

    #[test]
    fn doses_strains_and_tonnes_convert() {
        for (from, to, factor) in [
            ("T", "kN", 9.806_65),
            ("ton", "kg", 1000.0),
            ("t/m2", "kPa", 9.806_65),
            ("short ton", "kg", 907.184_74),
            ("fl oz", "mL", 29.573_53),
            ("fl oz/cwt", "mL/100 kg", 65.198_47),
            ("mS/cm", "S/m", 0.1),
            ("mPa s", "cP", 1.0),
            ("mm/m", "µε", 1000.0),
            ("% bwoc", "%", 1.0),
        ] {
            assert!((convert(1.0, from, to) / factor - 1.0).abs() < 1e-6, "{from} to {to}");
        }
        assert_eq!(convert(32.0, "deg F", "deg C"), 0.0);
        assert_eq!(Unit::named("1").to(&Unit::named("‰")).unwrap().unwrap().apply(0.002), 2.0);
        assert!(!Unit::named("wt%").converts_to(&Unit::named("vol%")));
    }

    #[test]
    fn only_rounding_errors_are_ignored_in_a_comparison() {
        assert_eq!(compare(0.1 + 0.2, 0.3), Some(Ordering::Equal));
        assert_eq!(compare(0.300_000_001, 0.3), Some(Ordering::Greater));
        assert_eq!(compare(900_000_000_000_001.0, 900_000_000_000_002.0), Some(Ordering::Less));
    }

    #[test]
    fn products_cancel() {
        assert_eq!(Unit::named("kg/m3").times(&Unit::named("USD/kg")).to_string(), "USD/m3");
        assert_eq!(Unit::named("kg/m3").times(&Unit::named("kg/kg")).to_string(), "kg/m3");
        assert_eq!(Unit::named("kg/m3").per(&Unit::named("kg/m3")).shown(), None);
    }
}
