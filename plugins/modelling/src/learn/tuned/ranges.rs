//! This file reads what the user has written under `vary` for one setting of a learner.
//!
//! The setting's schema says whether it takes whole numbers, and which values it allows. A range that goes
//! beyond those is refused at once, since every fit out there would fail and waste the budget.

use pozzolan_contracts::variables::{Spacing, Variable, Wanted, Written};
use pozzolan_sdk::Declaration;
use pozzolan_sdk::prelude::*;
use serde_json::Value as Json;

/// What is known of a setting that is to be tuned.
pub struct TunedSetting<'a> {
    /// Its name among all the settings of the learner, such as `learner.depth`.
    pub name: &'a str,
    /// The value that it has in the learner, if that is known.
    pub value: Option<&'a Json>,
    /// What the learner declares. Where that is not known, this declares nothing.
    pub declaration: &'a Declaration,
}

impl TunedSetting<'_> {
    /// Returns the values to try, and fails if the learner would refuse any of them.
    pub fn variable(&self, written: &Written) -> Result<Variable> {
        let name = self.name;
        let value = self.value.filter(|value| !value.is_null());
        let variable = match written.wanted(&Column::number(name, None))? {
            Wanted::Choice(values) => Variable::Choice(values),
            Wanted::Range(..) if value.is_some_and(|value| !value.is_number()) => {
                let error = Error::new(format!("`{name}` is no number, and has no range"));
                return Err(error.help("list its values as `{ choice: [a, b] }`"));
            }
            Wanted::Range([Some(low), Some(high)], spacing) => {
                let is_whole =
                    self.declaration.is_whole(name).unwrap_or_else(|| seems_whole(value, low, high));
                Variable::range(name, low, high, Spacing { whole: spacing.whole || is_whole, ..spacing })?
            }
            Wanted::Range(..) => bail!("the range of `{name}` needs both its ends"),
        };
        self.check_limits(&variable)?;
        Ok(variable)
    }

    fn check_limits(&self, variable: &Variable) -> Result<()> {
        match *variable {
            Variable::Choice(ref choices) => {
                // An empty value stands for the default, which is always allowed.
                let given = choices.iter().filter(|choice| !choice.is_null());
                Error::all(given.filter_map(|choice| self.check(choice).err()))
            }
            Variable::Range { low, high, spacing } if spacing.whole || low == high => {
                self.check(&variable.value(0.0))?;
                self.check(&variable.value(1.0))
            }
            Variable::Range { low, high, .. } => {
                self.check_end(low, low.next_up())?;
                self.check_end(high, high.next_down())
            }
        }
    }

    /// An end may lie on a limit that is itself excluded, as in `[0, 1]` for a rate above 0. Every other
    /// value of the range is then allowed.
    fn check_end(&self, end: f64, just_inside: f64) -> Result<()> {
        if self.check(&just_inside.into()).is_ok() { Ok(()) } else { self.check(&end.into()) }
    }

    fn check(&self, value: &Json) -> Result<()> {
        self.declaration.check_setting(self.name, value)
    }
}

/// A setting of a learner in Python has no schema. It is whole if its value is. If it has none, the ends must
/// look like counts.
fn seems_whole(value: Option<&Json>, low: f64, high: f64) -> bool {
    match value {
        Some(value) => value.is_u64() || value.is_i64(),
        None => low >= 1.0 && low.fract() == 0.0 && high.fract() == 0.0,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Returns the value in the middle of what is written for a setting that has this `value` in the learner.
    fn middle(name: &str, value: Json, written: Json) -> Result<Json> {
        let description = json!({ "name": "learn.net", "role": "learner", "settings": { "properties": {
            "dropout": { "type": "number", "minimum": 0, "exclusiveMaximum": 1 },
            "gamma": { "type": ["number", "null"], "exclusiveMinimum": 0 },
            "depth": { "type": ["integer", "null"], "minimum": 0, "maximum": 32 },
            "layers": { "type": "array", "items": { "type": "integer", "minimum": 1 } },
        } } });
        let declaration = Declaration::new(&serde_json::from_value(description)?, IndexMap::new());
        let setting = TunedSetting { name, value: Some(&value), declaration: &declaration };
        Ok(setting.variable(&serde_json::from_value(written)?)?.value(0.5))
    }

    #[test]
    fn a_range_or_a_choice_beyond_a_limit_is_refused() {
        let refusal = middle("dropout", json!(0.1), json!([1.1, 1.5])).unwrap_err();
        assert_eq!(refusal.to_string(), "`dropout` must be a number (at least 0 and below 1), not `1.1`");
        for (name, written) in [
            ("dropout", json!([0.5, 1.001])),
            ("dropout", json!([-0.1, 0.5])),
            ("dropout", json!([1, 1])),
            ("dropout", json!({ "integer": [0, 1] })),
            ("dropout", json!({ "choice": [0.5, 1] })),
            ("depth", json!({ "log": [1, 33] })),
            ("layers", json!({ "choice": [[8], [8, 0]] })),
            ("layers", json!([1, 8])),
        ] {
            assert!(middle(name, Json::Null, written.clone()).is_err(), "{name}: {written}");
        }
    }

    #[test]
    fn an_end_may_touch_a_limit_and_a_choice_may_be_the_default() {
        assert_eq!(middle("dropout", json!(0.1), json!([0, 1])), Ok(json!(0.5)));
        assert_eq!(middle("gamma", Json::Null, json!([0, 1])), Ok(json!(0.5)));
        assert_eq!(middle("depth", Json::Null, json!([29.5, 32.5])), Ok(json!(31)));
        assert_eq!(middle("dropout", json!(0.1), json!({ "choice": [null, 0.3] })), Ok(json!(0.3)));
    }

    #[test]
    fn the_schema_says_whether_a_setting_is_whole_whatever_its_value_and_ends() {
        assert_eq!(middle("gamma", Json::Null, json!([1, 2])), Ok(json!(1.5)));
        assert_eq!(middle("gamma", json!(1), json!([1, 2])), Ok(json!(1.5)));
        assert_eq!(middle("depth", Json::Null, json!([0, 3])), Ok(json!(2)));
    }

    #[test]
    fn a_setting_without_a_schema_goes_by_its_value_or_else_by_its_ends() {
        assert_eq!(middle("max_depth", json!(3), json!([0, 3])), Ok(json!(2)));
        assert_eq!(middle("alpha", json!(0.5), json!([1, 2])), Ok(json!(1.5)));
        assert_eq!(middle("max_depth", Json::Null, json!([1, 4])), Ok(json!(3)));
        assert_eq!(middle("alpha", Json::Null, json!([0, 3])), Ok(json!(1.5)));
    }
}
