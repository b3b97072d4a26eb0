//! A setting that is a number, with or without a unit.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value as Json;

use crate::units::{self, Conversion};
use crate::{Column, ColumnKind, Error, Result, Unit};

/// No number that a user types has more characters than this.
const LONGEST_NUMBER: usize = 40;

/// A number such as `28`, or text such as `28 d` and `50 MPa`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Quantity {
    /// The number, as it was typed.
    pub number: f64,
    /// `None` for a bare number, which is in the unit of the column that it meets.
    pub unit: Option<Unit>,
}

impl Quantity {
    /// Reads `28` or `28 d`. `None` means that the text is neither a number, nor one with a known unit.
    pub fn parse(text: &str) -> Option<Self> {
        let (number, rest) = split_leading_number(text.trim())?;
        let unit = if rest.is_empty() { None } else { Some(Unit::parse(rest)?) };
        Some(Self { number, unit })
    }

    /// Like [`parse`](Self::parse), for a setting that may also hold other things.
    pub fn from_json(value: &Json) -> Option<Self> {
        match value {
            Json::String(text) => Self::parse(text),
            other => other.as_f64().map(Self::from),
        }
    }

    /// The number in `unit`, for an operator that works in a fixed one. A bare number is taken to be in it.
    pub fn in_unit(&self, unit: &Unit) -> Result<f64> {
        Ok(self.conversion_to(unit)?.map_or(self.number, |conversion| conversion.apply_to_typed(self.number)))
    }

    /// The number in a column's unit.
    ///
    /// It fails if the units do not convert, if only this has one, or if this is a bare number and the
    /// column's files disagree on its unit.
    pub fn in_unit_of(&self, column: &Column) -> Result<f64> {
        let is_temperature = column.unit.as_ref().is_some_and(Unit::is_temperature);
        match self.unit_to_meet(column, is_temperature)? {
            Some(unit) => self.in_unit(unit),
            None => Ok(self.number),
        }
    }

    /// Like [`in_unit_of`](Self::in_unit_of), for a step, a width or a tolerance: 9 °F is then 5 °C.
    pub fn difference_in_unit_of(&self, column: &Column) -> Result<f64> {
        let Some(unit) = self.unit_to_meet(column, false)? else { return Ok(self.number) };
        let scale = self.conversion_to(unit)?.map_or(1.0, |conversion| conversion.scale);
        Ok(Conversion { scale, shift: 0.0 }.apply_to_typed(self.number))
    }

    fn conversion_to(&self, wanted: &Unit) -> Result<Option<Conversion>> {
        let Some(unit) = &self.unit else { return Ok(None) };
        unit.to(wanted).map_err(|error| error.context(format!("`{self}`")))
    }

    /// The unit to convert to, if there is anything to convert.
    ///
    /// A bare 0 is the same in every unit, except on a scale of temperature. There `zero_has_a_unit` is true.
    fn unit_to_meet<'a>(&self, column: &'a Column, zero_has_a_unit: bool) -> Result<Option<&'a Unit>> {
        match (&self.unit, &column.unit) {
            (Some(_), Some(wanted)) => Ok(Some(wanted)),
            (Some(unit), None) if column.kind != ColumnKind::Empty => {
                let error = Error::new(format!("`{}` has no unit to convert `{self}` to", column.name));
                let setting = units::units_setting(&column.name, unit);
                Err(error.help(format!(
                    "give `table.read` the column's unit, as in `{setting}`, or write a bare number"
                )))
            }
            (None, Some(unit)) if self.number != 0.0 || zero_has_a_unit => {
                let Some(disagreement) = unit.disagreement() else { return Ok(None) };
                let candidates = disagreement.candidates(unit);
                let rewritten: Vec<String> = candidates.iter().map(|unit| format!("{self} {unit}")).collect();
                Err(disagreement.error(&format!("the unit of {self}"), &rewritten))
            }
            _ => Ok(None),
        }
    }
}

/// The longest start of `text` that is a finite number, and what follows it. So `2.8e1days` is 28 days.
fn split_leading_number(text: &str) -> Option<(f64, &str)> {
    for end in (1..=text.len().min(LONGEST_NUMBER)).rev() {
        if let Some((start, rest)) = text.split_at_checked(end)
            && let Ok(number) = start.parse::<f64>()
            && number.is_finite()
        {
            return Some((number, rest.trim()));
        }
    }
    None
}

impl From<f64> for Quantity {
    fn from(number: f64) -> Self {
        Self { number, unit: None }
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.unit {
            Some(unit) => write!(formatter, "{} {unit}", self.number),
            None => write!(formatter, "{}", self.number),
        }
    }
}

impl Serialize for Quantity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.unit.is_some() { serializer.collect_str(self) } else { serializer.serialize_f64(self.number) }
    }
}

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Json::deserialize(deserializer)?;
        Self::from_json(&value).ok_or_else(|| {
            serde::de::Error::custom(format!("{value} is not a number, nor a number with a known unit"))
        })
    }
}

impl JsonSchema for Quantity {
    fn schema_name() -> Cow<'static, str> {
        "Quantity".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["number", "string"], "format": "quantity" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn meet(text: &str, column: &Column) -> Result<f64, String> {
        Quantity::parse(text).unwrap().in_unit_of(column).map_err(|error| error.to_string())
    }

    #[test]
    fn a_quantity_comes_to_the_unit_of_its_column() {
        let age = Column::number("age", Unit::parse("h"));
        assert_eq!(meet("28 d", &age), Ok(672.0));
        assert_eq!(meet("2.8e1days", &age), Ok(672.0));
        assert_eq!(meet("28", &age), Ok(28.0));
        assert_eq!(meet("45 %", &Column::ratio("w/c")), Ok(0.45));
        assert!(meet("28 MPa", &age).unwrap_err().contains("MPa cannot be converted to h"));
        assert!(meet("28 d", &Column::number("age", None)).unwrap_err().contains("`units: { age: d }`"));
        let step = Quantity::parse("9 °F").unwrap();
        assert_eq!(step.difference_in_unit_of(&Column::number("t", Unit::parse("°C"))), Ok(5.0));
    }

    #[test]
    fn a_bare_number_cannot_meet_files_that_disagree_even_after_they_are_stored() {
        let found = ["d", "h"].map(|unit| Column::number("age", Unit::parse(unit)));
        let unit = units::common_unit("age", ["ours.csv", "theirs.csv"].into_iter().zip(&found)).unwrap();
        let age = Column::number("age", unit);
        let from_json: Column = serde_json::from_value(serde_json::json!(age)).unwrap();
        let from_field = Column::of(&age.field(arrow_schema::DataType::Float64));
        for column in [from_json, from_field] {
            let error = meet("28", &column).unwrap_err();
            assert!(error.contains("is in h in theirs.csv") && error.contains("`28 d` or `28 h`"), "{error}");
            assert_eq!(meet("48 h", &column), Ok(2.0));
            assert_eq!(meet("0", &column), Ok(0.0));
            assert_eq!(meet("28", &column.settled()), Ok(28.0));
        }
    }
}
