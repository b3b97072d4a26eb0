//! This settles the range or the choices of each design variable, from the settings and the models' data.
//!
//! The data fill in what the settings leave open. Unless extrapolation is allowed, they also narrow a range
//! that is too wide, and a fixed value or a choice beyond them is refused.

use pozzolan_contracts::variables::{self, Variable, Wanted};
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;
use serde_json::Value as Json;

use crate::checks::missing_data;
use crate::models::{Range, TestedInputs};
use crate::problem::FixedValue;

/// This says whether a design may have values beyond those in the models' data.
#[derive(Clone, Copy, PartialEq)]
pub enum Extrapolation {
    Allowed,
    Refused,
}

impl Extrapolation {
    /// This ends the help of each error that extrapolation would lift.
    pub const HOW_TO_ALLOW: &str = "set `extrapolate: true` to search outside the data all the same";
}

pub struct Bounds<'a> {
    pub tested: &'a TestedInputs,
    pub extrapolation: Extrapolation,
    pub host: Host,
}

impl Bounds<'_> {
    /// Returns the values that a variable may take.
    pub fn of_variable(&self, input: &Column, wanted: &Wanted) -> Result<Variable> {
        let is_text = input.kind == ColumnKind::Text;
        let choices: Vec<Json> = match wanted {
            // A label may have been written as a number.
            Wanted::Choice(values) if is_text => {
                values.iter().map(|value| variables::text(value).into()).collect()
            }
            Wanted::Choice(values) => values.clone(),
            Wanted::Range(..) if is_text => self.labels_that_all_models_know(input)?,
            Wanted::Range(ends, spacing) => {
                let range = self.range(input, *ends)?;
                return Variable::range(&input.name, range.low, range.high, *spacing);
            }
        };
        if choices.is_empty() {
            return Err(missing_data::no_labels(&input.name));
        }
        if self.extrapolation == Extrapolation::Refused {
            for choice in &choices {
                self.check_value(input, &FixedValue::deserialize(choice)?)?;
            }
        }
        Ok(Variable::Choice(choices))
    }

    /// Fails if a value lies outside some model's data, unless extrapolation is allowed.
    pub fn check_value(&self, input: &Column, value: &FixedValue) -> Result<()> {
        if self.extrapolation == Extrapolation::Allowed {
            return Ok(());
        }
        let data_without_it = if let Some(number) = value.number() {
            let ranges = self.tested.ranges(input)?;
            ranges.iter().find(|range| !range.contains(number)).map(|range| range.describe(input))
        } else {
            let labels = self.tested.labels(input)?;
            labels.iter().find(|labels| !labels.contains(&value.to_string())).map(names::list)
        };
        let Some(data) = data_without_it else { return Ok(()) };
        let message = format!("`{}` at {value} is outside the data, which has {data}", input.name);
        Err(Error::new(message).help(Extrapolation::HOW_TO_ALLOW))
    }

    fn labels_that_all_models_know(&self, input: &Column) -> Result<Vec<Json>> {
        let labels_of_models = self.tested.labels(input)?;
        let common = labels_of_models.into_iter().reduce(|common, labels| &common & &labels);
        Ok(common.unwrap_or_default().into_iter().map(Json::from).collect())
    }

    /// Returns a variable's range, given the ends that the settings have.
    fn range(&self, input: &Column, [low, high]: [Option<f64>; 2]) -> Result<Range> {
        let name = &input.name;
        let tested_ranges = self.tested.ranges(input)?;
        let Some(data) = tested_ranges.iter().copied().reduce(Range::intersection) else {
            return match (low, high) {
                (Some(low), Some(high)) => Ok(Range { low, high }),
                _ => Err(missing_data::no_range(name)),
            };
        };
        if let Some(constant) = tested_ranges.iter().find(|range| range.is_one_value()) {
            let value = constant.describe(input);
            self.host.warn(format!(
                "`{name}` is {value} in all of a model's data, so the model cannot know its effect"
            ));
        }

        let wanted = Range { low: low.unwrap_or(data.low), high: high.unwrap_or(data.high) };
        if self.extrapolation == Extrapolation::Allowed && !wanted.is_empty() {
            return Ok(wanted);
        }
        let inside = wanted.intersection(data);
        if inside.is_empty() {
            return Err(no_overlap(input, data));
        }
        if inside != wanted {
            let range = inside.describe(input);
            self.host.note(format!(
                "`{name}` is kept inside the data, at {range}: `extrapolate: true` lifts that"
            ));
        }
        Ok(inside)
    }
}

/// `data` is the range that all the models' data have in common.
fn no_overlap(input: &Column, data: Range) -> Error {
    let name = &input.name;
    let message = if data.is_empty() {
        format!("the models' data have no range of `{name}` in common")
    } else {
        format!("the range of `{name}` lies outside the data, which has {}", data.describe(input))
    };
    Error::new(message).help(format!("give both ends of a range, and {}", Extrapolation::HOW_TO_ALLOW))
}
