//! This reads the values that a visitor has typed, with a decimal comma or a unit where they have one.

use pozzolan_sdk::schema::{plain, takes_only_whole_numbers};
use pozzolan_sdk::setting::Quantity;
use pozzolan_sdk::{Column, Error, Result, bail};
use serde_json::Value as Json;

/// An error quotes at most this many characters of what was typed.
const LONGEST_QUOTE: usize = 40;
/// Below this, a float holds every whole number exactly.
const LARGEST_WHOLE_NUMBER: f64 = 1e15;

pub fn is_blank(value: &Json) -> bool {
    value.is_null() || plain(value).trim().is_empty()
}

/// A comma is a decimal mark. Where it might part thousands, as in `1,040`, the `range` must settle that.
pub fn number(value: &Json, range: Option<[f64; 2]>) -> Result<f64> {
    if is_blank(value) {
        bail!("it is empty");
    }
    let text = plain(value).trim().replace('−', "-");
    let Some(as_decimal) = parse_finite(&text.replace(',', ".")) else {
        let quote: String = text.chars().take(LONGEST_QUOTE).collect();
        return Err(Error::new(format!("`{quote}` is not a number")).help("write it like 1040.5 or 1040,5"));
    };
    if !comma_might_part_thousands(&text) {
        return Ok(as_decimal);
    }
    let as_thousands: f64 = text.replace(',', "").parse()?;
    let is_in_range = |number: f64| range.is_some_and(|[low, high]| (low..=high).contains(&number));
    if is_in_range(as_decimal) == is_in_range(as_thousands) {
        let error = Error::new(format!("`{text}` can be read in two ways"));
        return Err(error.help(format!("write {as_decimal} or {as_thousands}")));
    }
    Ok(if is_in_range(as_decimal) { as_decimal } else { as_thousands })
}

fn parse_finite(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

fn comma_might_part_thousands(text: &str) -> bool {
    let Some((before, after)) = text.trim_start_matches(['-', '+']).split_once(',') else { return false };
    (1..=3).contains(&before.len())
        && !before.starts_with('0')
        && after.len() == 3
        && after.bytes().all(|byte| byte.is_ascii_digit())
}

/// Writes a whole number without a decimal point, so that a setting which counts things takes it.
pub fn number_to_json(number: f64) -> Json {
    let is_whole = number.fract() == 0.0 && number.abs() < LARGEST_WHOLE_NUMBER;
    if is_whole { (number as i64).into() } else { number.into() }
}

/// Gives a number in a column's unit. It may be typed with another unit, as in `4 weeks`.
pub fn amount(value: &Json, column: &Column, range: Option<[f64; 2]>) -> Result<f64> {
    match value.as_str().and_then(Quantity::parse) {
        Some(quantity) if quantity.unit.is_some() && column.unit.is_some() => quantity.in_unit_of(column),
        _ => number(value, range),
    }
}

pub fn flag(value: &Json) -> Result<bool> {
    match plain(value).trim().to_lowercase().as_str() {
        "true" | "yes" | "1" => Ok(true),
        "false" | "no" | "0" => Ok(false),
        _ => bail!("it must be true or false"),
    }
}

/// Gives what was typed as a pipeline would give it to a setting with that schema.
///
/// A number with a unit stays text, with a point for its comma. The check of the settings converts it.
pub fn setting(value: &Json, schema: &Json) -> Result<Json> {
    let Some(text) = value.as_str().map(str::trim) else { return Ok(value.clone()) };
    if schema["type"] == "boolean" {
        return Ok(flag(value)?.into());
    }
    let takes_numbers = takes_only_whole_numbers(schema).is_some();
    let rest = text.trim_start_matches(|character: char| "0123456789.,+-−".contains(character));
    let digits = &text[..text.len() - rest.len()];
    if !takes_numbers || digits.is_empty() {
        return Ok(text.into());
    }
    let with_point = format!("{}{rest}", number(&digits.into(), None)?);
    Ok(match parse_finite(&with_point) {
        Some(number) => number_to_json(number),
        None => with_point.into(),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_quantity_comes_to_the_unit_of_its_field() {
        let duration = Column::number("duration", pozzolan_sdk::Unit::parse("d"));
        assert_eq!(amount(&"4 weeks".into(), &duration, None).ok(), Some(28.0));
        assert!(amount(&"4 kg".into(), &duration, None).is_err());
    }

    #[test]
    fn a_comma_is_a_decimal_mark_unless_the_range_says_thousands() {
        let read = |text: &str, range| number(&text.into(), range).ok();
        assert_eq!(
            [" 350,5 ", "0,125", "1040,125", "−2,5", "1,5e3"].map(|text| read(text, None)),
            [350.5, 0.125, 1040.125, -2.5, 1500.0].map(Some)
        );
        assert_eq!(read("1,040", Some([800.0, 1200.0])), Some(1040.0));
        assert_eq!(read("1,040", Some([0.0, 30.0])), Some(1.04));
        for text in ["1,040", "1.040,5", "", "NaN", "1e999", "5 kg"] {
            assert_eq!(read(text, Some([0.0, 2000.0])), None, "{text}");
        }
    }

    #[test]
    fn an_answer_takes_the_type_of_its_setting() {
        let read = |text: &str, kind: &str| setting(&text.into(), &json!({ "type": kind })).ok();
        assert_eq!(read("12", "integer"), Some(json!(12)));
        assert_eq!(read("1,5e3", "number"), Some(json!(1500)));
        assert_eq!(read("0,03 m3", "number"), Some(json!("0.03 m3")));
        assert_eq!(read("1,040", "number"), None);
        assert_eq!(read("1,5", "string"), Some(json!("1,5")));
        assert_eq!(read("yes", "boolean"), Some(json!(true)));
    }
}
