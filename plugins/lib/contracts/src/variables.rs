//! A search or a tuning varies some variables, each within a range or among some choices.
//!
//! A variable goes through three forms. It is [`Written`] in a pipeline. It is [`Wanted`] once its numbers
//! are in the right unit, though an end may still be missing. It is a [`Variable`] once both ends are known,
//! and then maps an optimizer's coordinate from 0 to 1 to its values.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Quantity;
use serde_json::Value as Json;

/// The low and the high end of a range. An end that is missing is for the caller to find.
pub type Ends = [Option<f64>; 2];
type WrittenEnds = [Option<Quantity>; 2];

// A doc comment on these two types would become part of the reference page of each operator that uses them.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Written {
    Linear(WrittenEnds),
    Other(Other),
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Other {
    /// A range in which each factor of ten gets as much attention.
    log: Option<WrittenEnds>,
    /// A range of whole numbers.
    integer: Option<WrittenEnds>,
    /// The values to choose from.
    choice: Option<Vec<Json>>,
}

/// How the values of a range are spread over it.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Spacing {
    /// Whether equal steps of the coordinate are equal factors of the value.
    pub log: bool,
    /// Whether the range has only whole numbers.
    pub whole: bool,
}

/// What was written, checked as far as it can be with an end missing.
#[derive(Clone)]
pub enum Wanted {
    Range(Ends, Spacing),
    Choice(Vec<Json>),
}

impl Written {
    /// Returns the unit of its first end or choice that has one.
    pub fn unit(&self) -> Option<Unit> {
        match self {
            Self::Linear(ends)
            | Self::Other(Other { log: Some(ends), .. } | Other { integer: Some(ends), .. }) => {
                ends.iter().flatten().find_map(|end| end.unit.clone())
            }
            Self::Other(other) => {
                other.choice.iter().flatten().find_map(|value| Quantity::from_json(value)?.unit)
            }
        }
    }

    /// Converts what was written for a column to the unit of that column.
    pub fn wanted(&self, column: &Column) -> Result<Wanted> {
        match self {
            Self::Linear(ends) => wanted_range(ends, Spacing::default(), column),
            Self::Other(Other { log: Some(ends), integer: None, choice: None }) => {
                wanted_range(ends, Spacing { log: true, whole: false }, column)
            }
            Self::Other(Other { log: None, integer: Some(ends), choice: None }) => {
                wanted_range(ends, Spacing { log: false, whole: true }, column)
            }
            Self::Other(Other { log: None, integer: None, choice: Some(values) }) => {
                wanted_choice(values, column)
            }
            Self::Other(_) => bail!("`{}` takes one of `log`, `integer` and `choice`", column.name),
        }
    }
}

fn wanted_range([low, high]: &WrittenEnds, spacing: Spacing, column: &Column) -> Result<Wanted> {
    let convert = |end: &Option<Quantity>| end.as_ref().map(|end| end.in_unit_of(column)).transpose();
    let ends = [convert(low)?, convert(high)?];
    if let [Some(low), Some(high)] = ends {
        Variable::range(&column.name, low, high, spacing)?;
    }
    Ok(Wanted::Range(ends, spacing))
}

fn wanted_choice(values: &[Json], column: &Column) -> Result<Wanted> {
    if values.is_empty() {
        bail!("`{}` has nothing to choose from", column.name);
    }
    let mut converted = Vec::new();
    for value in values {
        // For a column with no unit, a choice stays as it is written, since it may be a label or any setting
        // of a learner.
        converted.push(match Quantity::from_json(value) {
            Some(quantity) if column.unit.is_some() => quantity.in_unit_of(column)?.into(),
            _ => value.clone(),
        });
    }
    Ok(Wanted::Choice(converted))
}

/// The values that a variable may take, each at some coordinate from 0 to 1.
#[derive(Clone)]
pub enum Variable {
    Range { low: f64, high: f64, spacing: Spacing },
    Choice(Vec<Json>),
}

impl Variable {
    /// Makes a range, and fails if it has no values. One of whole numbers shrinks to those within its ends.
    pub fn range(name: &str, low: f64, high: f64, spacing: Spacing) -> Result<Self> {
        if low > high {
            let error = Error::new(format!("the range of `{name}` runs from {low} down to {high}"));
            return Err(error.help("write `[low, high]`"));
        }
        if spacing.log && low <= 0.0 {
            bail!("the range of `{name}` starts at {low}, but a logarithmic one must lie above 0");
        }
        if !spacing.whole {
            return Ok(Self::Range { low, high, spacing });
        }
        if low.ceil() > high.floor() {
            bail!("the range of `{name}`, from {low} to {high}, holds no whole number");
        }
        Ok(Self::Range { low: low.ceil(), high: high.floor(), spacing })
    }

    /// Returns the number of evenly spaced values, or 0 for a continuous coordinate. See [`Space::steps`].
    #[inline]
    pub fn steps(&self) -> usize {
        match self {
            Self::Range { low, high, .. } if low == high => 1,
            Self::Range { low, high, spacing: Spacing { whole: true, log: false } } => {
                (high - low + 1.0) as usize
            }
            Self::Range { .. } => 0,
            Self::Choice(values) => values.len(),
        }
    }

    /// Returns the step at a coordinate. Each step has an equal share of the way from 0 to 1.
    fn step_at(&self, coordinate: f64) -> usize {
        ((coordinate * self.steps() as f64) as usize).min(self.steps() - 1)
    }

    /// Returns the coordinate in the middle of a step's share.
    fn middle_of(&self, step: f64) -> f64 {
        (step + 0.5) / self.steps() as f64
    }

    /// Returns the value at a coordinate, or NaN for a choice that is no number.
    #[inline]
    pub fn number(&self, coordinate: f64) -> f64 {
        match self {
            Self::Choice(values) => number(&values[self.step_at(coordinate)]).unwrap_or(f64::NAN),
            Self::Range { low, .. } if self.steps() > 0 => low + self.step_at(coordinate) as f64,
            Self::Range { low, high, spacing } => {
                let mut value = if spacing.log {
                    low.powf(1.0 - coordinate) * high.powf(coordinate)
                } else {
                    low * (1.0 - coordinate) + high * coordinate
                };
                if spacing.whole {
                    value = rounded(value);
                }
                value.clamp(*low, *high)
            }
        }
    }

    /// Returns the value at a coordinate, as a setting or a cell holds it.
    pub fn value(&self, coordinate: f64) -> Json {
        match self {
            Self::Choice(values) => values[self.step_at(coordinate)].clone(),
            Self::Range { spacing, .. } if spacing.whole => (self.number(coordinate) as i64).into(),
            Self::Range { .. } => self.number(coordinate).into(),
        }
    }

    /// Says whether a value lies within the range, or is among the choices.
    pub fn spans(&self, value: &Json) -> bool {
        match self {
            Self::Range { low, high, .. } => {
                number(value).is_some_and(|value| (*low..=*high).contains(&value))
            }
            Self::Choice(choices) => choices.iter().any(|choice| difference(choice, value) == Some(0.0)),
        }
    }

    /// Returns the coordinate that comes nearest to a value, if any does.
    pub fn coordinate(&self, value: &Json) -> Option<f64> {
        let coordinate = match self {
            Self::Choice(choices) => self.middle_of(nearest_choice(choices, value)? as f64),
            Self::Range { low, .. } if self.steps() > 0 => self.middle_of((number(value)? - low).round()),
            Self::Range { low, high, spacing } if spacing.log => {
                (number(value)?.max(*low) / low).ln() / (high / low).ln()
            }
            Self::Range { low, high, .. } => (number(value)? - low) / (high - low),
        };
        if !coordinate.is_finite() {
            return None;
        }
        // Clamping leaves a negative zero as it is.
        Some(coordinate.clamp(0.0, 1.0).abs())
    }
}

/// Returns how far apart two values are. Those that are not equal have a difference only if both are numbers.
fn difference(first: &Json, second: &Json) -> Option<f64> {
    if first == second {
        return Some(0.0);
    }
    Some((number(first)? - number(second)?).abs())
}

/// Returns the position of the first of the choices that differ least from a value.
fn nearest_choice(choices: &[Json], value: &Json) -> Option<usize> {
    let differences = (0..choices.len()).filter_map(|i| Some((i, difference(&choices[i], value)?)));
    let (position, _) = differences.min_by(|(_, first), (_, second)| first.total_cmp(second))?;
    Some(position)
}

/// This is kept out of line, or the compiler rounds every coordinate in case it is needed.
#[inline(never)]
fn rounded(value: f64) -> f64 {
    value.round()
}

/// Returns a value as a number. True is 1 and false is 0.
pub fn number(value: &Json) -> Option<f64> {
    value.as_f64().or(value.as_bool().map(f64::from))
}

/// Returns a value as a cell or a message shows it.
pub fn text(value: &Json) -> String {
    match value {
        Json::String(text) => text.clone(),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Reads what a user has written for a column in days.
    fn variable(written: Json) -> Result<Variable> {
        let written: Written = serde_json::from_value(written)?;
        match written.wanted(&Column::number("age", Unit::parse("d")))? {
            Wanted::Range([low, high], spacing) => {
                Variable::range("age", low.unwrap(), high.unwrap(), spacing)
            }
            Wanted::Choice(values) => Ok(Variable::Choice(values)),
        }
    }

    #[test]
    fn each_kind_spans_its_values_evenly_and_finds_them_again() {
        for (written, expected) in [
            (json!([2, 6]), json!([2.0, 4.0, 6.0])),
            (json!(["48 h", "6 d"]), json!([2.0, 4.0, 6.0])),
            (json!({ "log": [1, 16] }), json!([1.0, 4.0, 16.0])),
            (json!({ "integer": [1.5, 4] }), json!([2, 3, 4])),
            (json!({ "choice": ["a", [8, 8], "1 week"] }), json!(["a", [8, 8], 7.0])),
        ] {
            let variable = variable(written).unwrap();
            let values = [0.0, 0.5, 1.0].map(|coordinate| variable.value(coordinate));
            assert_eq!(json!(values), expected);
            for value in values {
                assert!(variable.spans(&value));
                assert_eq!(variable.value(variable.coordinate(&value).unwrap()), value);
            }
        }
    }

    #[test]
    fn the_last_whole_number_is_as_likely_as_any_other() {
        let die = variable(json!({ "integer": [1, 6] })).unwrap();
        let sixes = (0..600).filter(|i| die.number((f64::from(*i) + 0.5) / 600.0) == 6.0);
        assert_eq!(sixes.count(), 100);
    }

    #[test]
    fn an_empty_or_mixed_range_is_refused() {
        for written in [
            json!([2, 1]),
            json!({ "log": [0, 1] }),
            json!({ "integer": [0.2, 0.8] }),
            json!({ "choice": [] }),
            json!({}),
        ] {
            assert!(variable(written).is_err());
        }
    }
}
