//! The values that a search or a tuning may give a variable: as users write them, and as a coordinate from 0 to 1.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Quantity;
use serde_json::Value as Json;

/// An end that is missing is for the caller to find.
pub type Ends = [Option<f64>; 2];
type WrittenEnds = [Option<Quantity>; 2];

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

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Spacing {
    pub log: bool,
    pub whole: bool,
}

/// What was written, checked as far as it can be with an end missing.
#[derive(Clone)]
pub enum Wanted {
    Range(Ends, Spacing),
    Choice(Vec<Json>),
}

impl Written {
    /// The unit of its first end or choice that has one.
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

    /// What was written for a column, in the unit of that.
    pub fn wanted(&self, column: &Column) -> Result<Wanted> {
        let name = &column.name;
        let plain = Spacing::default();
        let (written, spacing) = match self {
            Self::Linear(ends) => (ends, plain),
            Self::Other(Other { log: Some(ends), integer: None, choice: None }) => {
                (ends, Spacing { log: true, ..plain })
            }
            Self::Other(Other { log: None, integer: Some(ends), choice: None }) => {
                (ends, Spacing { whole: true, ..plain })
            }
            Self::Other(Other { log: None, integer: None, choice: Some(values) }) => {
                if values.is_empty() {
                    bail!("`{name}` has nothing to choose from");
                }
                let choices = values.iter().map(|value| choice_in_unit_of(column, value));
                return choices.collect::<Result<_>>().map(Wanted::Choice);
            }
            Self::Other(_) => bail!("`{name}` takes one of `log`, `integer` and `choice`"),
        };
        let convert = |end: &Option<Quantity>| end.as_ref().map(|end| end.in_unit_of(column)).transpose();
        let ends = [convert(&written[0])?, convert(&written[1])?];
        if let [Some(low), Some(high)] = ends {
            Variable::range(name, low, high, spacing)?;
        }
        Ok(Wanted::Range(ends, spacing))
    }
}

/// For a column with no unit, a choice stays as it is written, since it may be a label or any setting of a learner.
fn choice_in_unit_of(column: &Column, value: &Json) -> Result<Json> {
    match Quantity::from_json(value) {
        Some(quantity) if column.unit.is_some() => Ok(quantity.in_unit_of(column)?.into()),
        _ => Ok(value.clone()),
    }
}

#[derive(Clone)]
pub enum Variable {
    Range { low: f64, high: f64, spacing: Spacing },
    Choice(Vec<Json>),
}

impl Variable {
    pub fn range(name: &str, low: f64, high: f64, spacing: Spacing) -> Result<Self> {
        if low > high {
            return Err(Error::new(format!("the range of `{name}` runs from {low} down to {high}"))
                .help("write `[low, high]`"));
        }
        if spacing.log && low <= 0.0 {
            bail!("the range of `{name}` starts at {low}, but a logarithmic one must lie above 0");
        }
        if spacing.whole && low.ceil() > high.floor() {
            bail!("the range of `{name}`, from {low} to {high}, holds no whole number");
        }
        let (low, high) = if spacing.whole { (low.ceil(), high.floor()) } else { (low, high) };
        Ok(Self::Range { low, high, spacing })
    }

    /// See [`Space::steps`].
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

    fn step(&self, coordinate: f64) -> usize {
        ((coordinate * self.steps() as f64) as usize).min(self.steps() - 1)
    }

    /// The value at a coordinate, or NaN for a choice that is no number.
    #[inline]
    pub fn number(&self, coordinate: f64) -> f64 {
        match self {
            Self::Choice(values) => number(&values[self.step(coordinate)]).unwrap_or(f64::NAN),
            Self::Range { low, .. } if self.steps() > 0 => low + self.step(coordinate) as f64,
            Self::Range { low, high, spacing } => {
                let value = match spacing.log {
                    true => low.powf(1.0 - coordinate) * high.powf(coordinate),
                    false => low * (1.0 - coordinate) + high * coordinate,
                };
                (if spacing.whole { rounded(value) } else { value }).clamp(*low, *high)
            }
        }
    }

    pub fn value(&self, coordinate: f64) -> Json {
        match self {
            Self::Choice(values) => values[self.step(coordinate)].clone(),
            Self::Range { spacing, .. } if spacing.whole => (self.number(coordinate) as i64).into(),
            Self::Range { .. } => self.number(coordinate).into(),
        }
    }

    /// Whether a value lies within the range, or is among the choices.
    pub fn spans(&self, value: &Json) -> bool {
        match self {
            Self::Range { low, high, .. } => {
                number(value).is_some_and(|value| (*low..=*high).contains(&value))
            }
            Self::Choice(values) => values
                .iter()
                .any(|own| own == value || number(own).is_some_and(|own| Some(own) == number(value))),
        }
    }

    /// The coordinate that comes nearest to a value, if any does.
    pub fn coordinate(&self, value: &Json) -> Option<f64> {
        let of_step = |step: f64| (step + 0.5) / self.steps() as f64;
        let share = match self {
            Self::Choice(values) => {
                let gap = |own: &Json| {
                    if own == value { Some(0.0) } else { Some((number(own)? - number(value)?).abs()) }
                };
                let gaps = values.iter().enumerate().filter_map(|(i, own)| Some((gap(own)?, i)));
                of_step(gaps.min_by(|a, b| a.0.total_cmp(&b.0))?.1 as f64)
            }
            Self::Range { low, .. } if self.steps() > 0 => of_step((number(value)? - low).round()),
            Self::Range { low, high, spacing } if spacing.log => {
                (number(value)?.max(*low) / low).ln() / (high / low).ln()
            }
            Self::Range { low, high, .. } => (number(value)? - low) / (high - low),
        };
        share.is_finite().then(|| share.clamp(0.0, 1.0).abs())
    }
}

/// Out of line, or the compiler rounds every coordinate in case it is needed.
#[inline(never)]
fn rounded(value: f64) -> f64 {
    value.round()
}

/// True is 1 and false is 0.
pub fn number(value: &Json) -> Option<f64> {
    value.as_f64().or(value.as_bool().map(f64::from))
}

/// A value as a cell or a message shows it.
pub fn text(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn variable(json: Json) -> Result<Variable> {
        match serde_json::from_value::<Written>(json)?.wanted(&Column::number("x", Unit::parse("d")))? {
            Wanted::Range(ends, spacing) => Variable::range("x", ends[0].unwrap(), ends[1].unwrap(), spacing),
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
            assert!(values.iter().all(|value| variable.value(variable.coordinate(value).unwrap()) == *value));
        }
        let die = variable(json!({ "integer": [1, 6] })).unwrap();
        assert_eq!((0..600).filter(|i| die.number((f64::from(*i) + 0.5) / 600.0) == 6.0).count(), 100);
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
