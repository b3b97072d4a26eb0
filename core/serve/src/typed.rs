//! A number as someone has typed it into the page.

use pozzolan_sdk::schema::plain;
use pozzolan_sdk::setting::Quantity;
use pozzolan_sdk::{Column, Error, Result, bail};
use serde_json::Value as Json;

/// A comma is a decimal mark. Where it might part thousands, as in `1,040`, the `range` must settle that.
pub fn number(value: &Json, range: Option<[f64; 2]>) -> Result<f64> {
    let text = match value {
        Json::String(text) => text.trim().replace('−', "-"),
        Json::Null => String::new(),
        other => other.to_string(),
    };
    if text.is_empty() {
        bail!("it is empty");
    }
    let Some(decimal) = text.replace(',', ".").parse().ok().filter(|own: &f64| own.is_finite()) else {
        let shown: String = text.chars().take(40).collect();
        return Err(Error::new(format!("`{shown}` is not a number")).help("write it like 1040.5 or 1040,5"));
    };
    let might_group = text.trim_start_matches(['-', '+']).split_once(',').is_some_and(|(whole, rest)| {
        (1..=3).contains(&whole.len())
            && !whole.starts_with('0')
            && rest.len() == 3
            && rest.bytes().all(|own| own.is_ascii_digit())
    });
    if !might_group {
        return Ok(decimal);
    }
    let grouped: f64 = text.replace(',', "").parse()?;
    match [decimal, grouped].map(|own| range.is_some_and(|[low, high]| (low..=high).contains(&own))) {
        [true, false] => Ok(decimal),
        [false, true] => Ok(grouped),
        _ => Err(Error::new(format!("`{text}` can be read in two ways"))
            .help(format!("write {decimal} or {grouped}"))),
    }
}

/// A number in a column's unit, which may be typed with a unit of its own, as in `4 weeks`.
pub fn amount(value: &Json, column: &Column, range: Option<[f64; 2]>) -> Result<f64> {
    match value.as_str().and_then(Quantity::parse).filter(|quantity| quantity.unit.is_some()) {
        Some(quantity) if column.unit.is_some() => quantity.in_unit_of(column),
        _ => number(value, range),
    }
}

/// True or false, as a model takes it.
pub fn flag(value: &Json) -> Result<f64> {
    match plain(value).trim().to_lowercase().as_str() {
        "true" | "yes" | "1" => Ok(1.0),
        "false" | "no" | "0" => Ok(0.0),
        _ => bail!("it must be true or false"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quantity_comes_to_the_unit_of_its_field() {
        let age = Column::number("age", pozzolan_sdk::Unit::parse("d"));
        assert_eq!(amount(&"4 weeks".into(), &age, None).ok(), Some(28.0));
        assert!(amount(&"4 kg".into(), &age, None).is_err());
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
        assert_eq!(
            ["1,040", "1.040,5", "", "NaN", "1e999", "5 kg"].map(|text| read(text, Some([0.0, 2000.0]))),
            [None; 6]
        );
    }
}
