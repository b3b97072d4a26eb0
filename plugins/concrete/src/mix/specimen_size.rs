//! This file reads the shape and the size of a compressive specimen from a text such as `cyl 4x8 in`.
//!
//! Strength depends on size, so it also has the codes' factors that bring a strength to the standard size.

use pozzolan_sdk::prelude::*;

/// Sizes within this share of each other are the same, as are 150 mm and 6 in, or a mould and its specimen.
const SAME_SIZE: f64 = 0.04;
/// A smaller number with no unit is not in mm.
const SMALLEST_IN_MM: f64 = 40.0;
/// A cylinder's diameter with no unit is in inches up to this, as in `6x12`, and above it in cm.
const LARGEST_IN_INCHES: f64 = 6.0;
const MM_IN_INCH: f64 = 25.4;
const MM_IN_CM: f64 = 10.0;
/// ASTM C39 corrects the strength of a cylinder whose height over its diameter is this or less.
const SHORT_CYLINDER: f64 = 1.75;
/// This is a 150 mm cube's strength over that of a 100 mm one, from DIN 1045-2.
const FROM_100_MM_CUBE: f64 = 0.97;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SpecimenShape {
    Cube,
    Cylinder,
}

/// A specimen's shape, with as much of its size as is known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SpecimenSize {
    pub shape: SpecimenShape,
    /// A cube's edge or a cylinder's diameter, in mm.
    pub width: Option<f64>,
    /// The second dimension that was given, in mm.
    pub height: Option<f64>,
}

impl SpecimenSize {
    /// Reads a text such as `Cube`, `cube 100`, `50 mm cube` or `cyl 4x8 in`. It must name a shape.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.to_lowercase();
        let shape = if text.contains("cub") {
            SpecimenShape::Cube
        } else if text.contains("cyl") {
            SpecimenShape::Cylinder
        } else {
            return None;
        };
        let lengths = lengths_in_mm(&text, shape);
        Some(Self { shape, width: lengths.first().copied(), height: lengths.get(1).copied() })
    }

    /// Returns what the strength is multiplied by for a 150 mm cube or a 150 by 300 mm cylinder, where a code
    /// says so. A specimen of unknown size is taken as one of those.
    pub fn factor_to_standard(&self) -> Option<f64> {
        let Some(width) = self.width else { return Some(1.0) };
        let is_short = self.height.is_some_and(|height| height / width <= SHORT_CYLINDER);
        match self.shape {
            SpecimenShape::Cube if is_same_size(width, 150.0) => Some(1.0),
            SpecimenShape::Cube if is_same_size(width, 100.0) => Some(FROM_100_MM_CUBE),
            SpecimenShape::Cylinder if is_short => None,
            // ACI 318 takes both sizes as they are.
            SpecimenShape::Cylinder if is_same_size(width, 150.0) || is_same_size(width, 100.0) => Some(1.0),
            SpecimenShape::Cube | SpecimenShape::Cylinder => None,
        }
    }

    /// Whether both have one shape and one known width. Their heights count only if both are known.
    pub fn is_like(&self, other: &Self) -> bool {
        let agree = |(size, other_size)| is_same_size(size, other_size);
        self.shape == other.shape
            && self.width.zip(other.width).is_some_and(agree)
            && self.height.zip(other.height).is_none_or(agree)
    }

    /// Returns a text that [`parse`](Self::parse) reads as this specimen.
    pub fn name(&self) -> String {
        let width = self.width.unwrap_or_default();
        match (self.shape, self.height) {
            (SpecimenShape::Cube, _) => format!("cube {width:.0} mm"),
            (SpecimenShape::Cylinder, None) => format!("cylinder {width:.0} mm"),
            (SpecimenShape::Cylinder, Some(height)) => format!("cylinder {width:.0}x{height:.0} mm"),
        }
    }
}

fn is_same_size(size: f64, reference: f64) -> bool {
    (size - reference).abs() <= SAME_SIZE * reference
}

/// A number in a text, with what the letters after it say.
struct WrittenNumber {
    /// It is `None` for digits and points that are no number, as in `1.2.3`.
    value: Option<f64>,
    unit: Option<Unit>,
    /// Whether an `x` joins it to a further dimension.
    is_followed_by_another: bool,
}

/// Returns the numbers in a text of lower case.
fn written_numbers(text: &str) -> Vec<WrittenNumber> {
    let text = text.replace(',', ".").replace(['×', '*', '/'], "x").replace('"', "in");
    let mut numbers = Vec::new();
    let mut rest = text.as_str();
    while let Some(start) = rest.find(|letter: char| letter.is_ascii_digit()) {
        rest = &rest[start..];
        let length =
            rest.find(|letter: char| !letter.is_ascii_digit() && letter != '.').unwrap_or(rest.len());
        let value = rest[..length].parse().ok();
        rest = rest[length..].trim_start_matches([' ', '-', '_']);
        let word = rest.split(|letter: char| !letter.is_alphabetic()).next().unwrap_or_default();
        let unit = Unit::parse(word.trim_end_matches('x'));
        numbers.push(WrittenNumber { value, unit, is_followed_by_another: word.ends_with('x') });
    }
    numbers
}

/// Returns the first run of dimensions in a text. A number that counts specimens or days is none.
fn lengths_in_mm(text: &str, shape: SpecimenShape) -> Vec<f64> {
    let mut lengths = Vec::new();
    let mut written_scale = None;
    for number in written_numbers(text) {
        if number.unit.as_ref().is_some_and(Unit::is_time) {
            continue;
        }
        if let Some(value) = number.value {
            lengths.push(value);
        }
        if let Some(unit) = number.unit
            && let Ok(conversion) = unit.to(&Unit::named("mm"))
        {
            written_scale = Some(conversion.map_or(1.0, |conversion| conversion.scale));
        }
        if number.is_followed_by_another {
            continue;
        }
        if written_scale.is_some()
            || lengths.len() > 1
            || lengths.iter().any(|&length| length >= SMALLEST_IN_MM)
        {
            break;
        }
        // A small number that stands alone with no unit counts the specimens, as in `cube 3`.
        lengths.clear();
    }
    let Some(&width) = lengths.first() else { return lengths };
    let scale = written_scale.unwrap_or_else(|| likely_scale(width, shape));
    lengths.into_iter().map(|length| length * scale).collect()
}

/// For a width with no unit, returns the length in mm of the unit that makes it a usual specimen's.
fn likely_scale(width: f64, shape: SpecimenShape) -> f64 {
    if shape == SpecimenShape::Cylinder && width <= LARGEST_IN_INCHES {
        MM_IN_INCH
    } else if width < SMALLEST_IN_MM {
        MM_IN_CM
    } else {
        1.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_is_read_in_any_usual_form_and_only_standard_ones_have_a_factor() {
        for (text, name, factor) in [
            ("Cube 150", "cube 150 mm", Some(1.0)),
            ("cube 15x15x15", "cube 150 mm", Some(1.0)),
            ("100mm cube, 28 d", "cube 100 mm", Some(0.97)),
            ("cube 50", "cube 50 mm", None),
            ("2\" cube", "cube 51 mm", None),
            ("cube 3: 70,7 mm", "cube 71 mm", None),
            ("cyl 4x8", "cylinder 102x203 mm", Some(1.0)),
            ("cylinder Ø150 × 300", "cylinder 150x300 mm", Some(1.0)),
            ("cylinder 100mmx100mm", "cylinder 100x100 mm", None),
            ("cylinder 75/150", "cylinder 75x150 mm", None),
        ] {
            let specimen = SpecimenSize::parse(text).unwrap();
            assert_eq!(specimen.name(), name, "{text}");
            assert_eq!(specimen.factor_to_standard(), factor, "{text}");
            assert!(SpecimenSize::parse(name).unwrap().is_like(&specimen), "{text}");
        }
    }

    #[test]
    fn a_count_or_an_age_is_no_size() {
        for text in ["cube", "Cube 2", "cube at 90 days"] {
            assert_eq!(SpecimenSize::parse(text).unwrap().width, None, "{text}");
        }
    }
}
