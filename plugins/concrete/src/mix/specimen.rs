//! The shape and the size of a specimen for a compressive test, and what its strength is at the standard size.

use pozzolan_sdk::prelude::*;

/// Sizes that differ by less than this share are the same, as are 150 mm and 6 in, or a mould and its specimen.
const SAME_SIZE: f64 = 0.04;
/// A smaller number with no unit is not in mm.
const SMALLEST_IN_MM: f64 = 40.0;
/// A cylinder's diameter with no unit is in inches up to this, as in `6x12`, and above it in cm.
const LARGEST_IN_INCHES: f64 = 6.0;
/// ASTM C39 corrects the strength of a cylinder whose height over its diameter is this or less.
const SHORT_CYLINDER: f64 = 1.75;
/// A 150 mm cube's strength over that of a 100 mm one, from DIN 1045-2.
const FROM_100_MM_CUBE: f64 = 0.97;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Cube,
    Cylinder,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Specimen {
    pub form: Form,
    /// A cube's edge or a cylinder's diameter, in mm.
    pub width: Option<f64>,
    /// In mm.
    pub height: Option<f64>,
}

impl Specimen {
    /// Reads a text such as `Cube`, `cube 100`, `50 mm cube` or `cyl 4x8 in`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.to_lowercase();
        let form = [("cub", Form::Cube), ("cyl", Form::Cylinder)]
            .into_iter()
            .find(|(word, _)| text.contains(word))?
            .1;
        let sizes = sizes(&text, form);
        Some(Self { form, width: sizes.first().copied(), height: sizes.get(1).copied() })
    }

    /// What its strength is multiplied by for a 150 mm cube or a 150 by 300 mm cylinder, where a code says so.
    pub fn factor(&self) -> Option<f64> {
        let Some(width) = self.width else { return Some(1.0) };
        match self.form {
            Form::Cube if is_same(width, 150.0) => Some(1.0),
            Form::Cube if is_same(width, 100.0) => Some(FROM_100_MM_CUBE),
            Form::Cube => None,
            Form::Cylinder if self.height.is_some_and(|height| height / width <= SHORT_CYLINDER) => None,
            // ACI 318 takes both sizes as they are.
            Form::Cylinder => (is_same(width, 150.0) || is_same(width, 100.0)).then_some(1.0),
        }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        let heights_agree = self.height.zip(other.height).is_none_or(|(a, b)| is_same(a, b));
        self.form == other.form
            && self.width.zip(other.width).is_some_and(|(a, b)| is_same(a, b))
            && heights_agree
    }

    /// A text that [`parse`](Self::parse) reads as this specimen.
    pub fn name(&self) -> String {
        let width = self.width.unwrap_or_default();
        match (self.form, self.height) {
            (Form::Cube, _) => format!("cube {width:.0} mm"),
            (Form::Cylinder, None) => format!("cylinder {width:.0} mm"),
            (Form::Cylinder, Some(height)) => format!("cylinder {width:.0}x{height:.0} mm"),
        }
    }
}

fn is_same(a: f64, b: f64) -> bool {
    (a - b).abs() <= SAME_SIZE * b
}

/// The lengths in a text, in mm. A number that counts specimens or days is none.
fn sizes(text: &str, form: Form) -> Vec<f64> {
    let text = text.replace(',', ".").replace(['×', '*', '/'], "x").replace('"', "in");
    let is_digit = |letter: char| letter.is_ascii_digit() || letter == '.';
    let mut numbers = Vec::new();
    let mut rest = text.as_str();
    let mut unit = None;
    while let Some(start) = rest.find(|letter: char| letter.is_ascii_digit()) {
        let end = rest[start..].find(|letter| !is_digit(letter)).map_or(rest.len(), |length| start + length);
        let number = rest[start..end].parse::<f64>().ok();
        rest = rest[end..].trim_start_matches([' ', '-', '_']);
        let word = rest.split(|letter: char| !letter.is_alphabetic()).next().unwrap_or_default();
        let is_followed_by_another = word.ends_with('x');
        let given = Unit::parse(word.trim_end_matches('x'));
        if given.as_ref().is_some_and(Unit::is_time) {
            continue;
        }
        numbers.extend(number);
        unit = given.and_then(|given| given.to(&Unit::named("mm")).ok()).or(unit);
        if is_followed_by_another {
            continue;
        }
        if unit.is_some() || numbers.len() > 1 || numbers.iter().any(|number| *number >= SMALLEST_IN_MM) {
            break;
        }
        numbers.clear();
    }
    let scale = match (unit, numbers.first()) {
        (Some(conversion), _) => conversion.map_or(1.0, |conversion| conversion.scale),
        (None, Some(&first)) if form == Form::Cylinder && first <= LARGEST_IN_INCHES => 25.4,
        (None, Some(&first)) if first < SMALLEST_IN_MM => 10.0,
        (None, _) => 1.0,
    };
    numbers.into_iter().map(|number| number * scale).collect()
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
            let specimen = Specimen::parse(text).unwrap();
            assert_eq!((specimen.name().as_str(), specimen.factor()), (name, factor), "{text}");
            assert!(Specimen::parse(name).unwrap().is_like(&specimen), "{text}");
        }
        for text in ["cube", "Cube 2", "cube at 90 days"] {
            assert_eq!(Specimen::parse(text).unwrap().width, None, "{text}");
        }
    }
}
