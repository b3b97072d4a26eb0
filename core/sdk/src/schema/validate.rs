//! Checks all of a node's settings against its operator's JSON Schema, with messages in a user's terms.
//!
//! It goes on past a mistake, and takes a misspelled setting for the one that was meant. So the user learns
//! of every mistake at once, and of each only once.

use serde_json::Value as Json;

use super::check::{check, unknown_setting};
use super::keywords::{member, properties, required};
use crate::setting::Quantity;
use crate::settings::SettingsJson;
use crate::{Error, Result, Unit, at, names};

/// Settings as far as they are sound.
#[derive(Default)]
pub struct Validated {
    /// The settings without the ones that are wrong, so that the rest can be checked further.
    pub settings: SettingsJson,
    /// Whether every required setting is among them.
    pub complete: bool,
    /// Each setting that is misspelled or has a wrong value, as `(meant, typed)`.
    pub respelled: Vec<(String, String)>,
    /// The mistakes, each with its place.
    pub errors: Vec<Error>,
}

/// The settings in the units that their schema names, or else every mistake in them.
pub fn checked(operator: &str, schema: &Json, given: SettingsJson) -> Result<SettingsJson> {
    let validated = validate(operator, schema, given);
    Error::all(validated.errors)?;
    Ok(validated.settings)
}

/// Checks one value against the schema of its setting. The error has no place.
pub fn check_value(name: &str, schema: &Json, value: &Json) -> Result<()> {
    Error::all(convert_and_check(schema, &mut value.clone(), name)).map_err(Error::unplaced)
}

/// Sorts the settings into those that are sound and the mistakes in the others.
pub fn validate(operator: &str, schema: &Json, given: SettingsJson) -> Validated {
    let mut validated = Validated::default();
    let known = properties(schema);
    let not_given: Vec<&str> = known.iter().copied().filter(|name| !given.contains_key(*name)).collect();
    for (typed, value) in given {
        let mut meant = typed.clone();
        if member(schema, &typed).is_none() {
            validated.errors.push(unknown_setting(operator, &typed, &known).at(at!(typed).key()));
            let Some(closest) = names::closest(&typed, not_given.iter().copied()) else { continue };
            meant = closest.into();
            validated.respelled.push((meant.clone(), typed.clone()));
        }
        // An empty value, often that of a parameter, means the default.
        if !value.is_null() {
            validated.add_setting(schema, meant, typed, value);
        }
    }
    validated.check_required(operator, schema);
    validated.settings.sort_keys();
    validated
}

impl Validated {
    fn add_setting(&mut self, schema: &Json, meant: String, typed: String, mut value: Json) {
        let setting = member(schema, &meant).unwrap_or(&Json::Null);
        let errors = convert_and_check(setting, &mut value, &typed);
        if errors.is_empty() {
            self.settings.insert(meant, value);
        } else {
            self.errors.extend(errors);
            self.respelled.push((meant, typed));
        }
    }

    fn check_required(&mut self, operator: &str, schema: &Json) {
        self.complete = true;
        for name in required(schema) {
            if self.settings.contains_key(name) {
                continue;
            }
            self.complete = false;
            let is_reported = self.respelled.iter().any(|(meant, _)| meant == name);
            if !is_reported {
                let error = Error::new(format!("`{operator}` needs the setting `{name}`"))
                    .help(format!("add it under `with`; see `pozzolan operators {operator}`"));
                self.errors.push(error.at(at!()));
            }
        }
    }
}

/// Brings a setting's value to its unit first, since its limits are in that unit.
fn convert_and_check(setting: &Json, value: &mut Json, name: &str) -> Vec<Error> {
    if let Some(unit) = setting["unit"].as_str()
        && let Err(error) = convert(value, unit)
    {
        return vec![error.at(at!(name))];
    }
    check(setting, value, name, &at!(name))
}

/// Turns text such as `0.03 m3`, also within a list, into a number in `unit`.
fn convert(value: &mut Json, unit: &str) -> Result<()> {
    if let Json::Array(items) = value {
        for item in items {
            convert(item, unit)?;
        }
    } else if let Some(quantity) = Quantity::from_json(value)
        && quantity.unit.is_some()
    {
        *value = quantity.in_unit(&Unit::from_setting(unit)?)?.into();
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn validated(settings: Json) -> Validated {
        let schema = json!({
            "additionalProperties": false,
            "required": ["target"],
            "properties": {
                "target": { "type": "string" },
                "trees": { "type": "integer", "minimum": 1, "maximum": 5000 },
                "litres": { "type": "number", "maximum": 100, "unit": "L" },
                "strains": { "type": "array", "items": { "type": "number" }, "unit": "1" },
                "over": { "oneOf": [
                    { "type": "string", "const": "features" },
                    { "type": "string", "const": "inputs" },
                ] },
                "vary": { "anyOf": [
                    { "type": "array", "items": { "type": "string" } },
                    { "type": "object" },
                ] },
            },
        });
        validate("op", &schema, serde_json::from_value(settings).unwrap())
    }

    #[test]
    fn reports_every_mistake_once_and_keeps_what_is_sound() {
        let result = validated(json!({ "taget": "y", "trees": 0, "over": "input", "vary": ["a", true] }));
        let messages: Vec<String> = result.errors.iter().map(ToString::to_string).collect();
        let expected = [
            "`op` has no setting `taget` (did you mean `target`?)",
            "`trees` must be a whole number from 1 to 5000, not `0`",
            "`over` must be `features` or `inputs`, not `input` (did you mean `inputs`?)",
            "`vary` must be text, not `true`",
        ];
        assert_eq!(messages, expected);
        assert!(result.complete);
        assert_eq!(Json::from(result.settings), json!({ "target": "y" }));
    }

    #[test]
    fn a_quantity_comes_to_the_unit_of_its_setting_before_its_limits_are_checked() {
        let result = validated(json!({ "target": "y", "litres": "0.03 m3", "strains": [0, "-3.5 ‰"] }));
        assert_eq!(
            Json::from(result.settings),
            json!({ "litres": 30.0, "strains": [0, -0.0035], "target": "y" })
        );
        let refusal = |litres| validated(json!({ "target": "y", "litres": litres })).errors[0].to_string();
        assert!(refusal("1 m3").contains("at most 100"));
        assert!(refusal("30 kg").contains("cannot be converted"));
    }

    #[test]
    fn a_whole_float_is_an_integer_and_null_is_the_default() {
        let result = validated(json!({ "target": "y", "trees": 1e3, "over": null }));
        assert!(result.errors.is_empty());
        assert_eq!(Json::from(result.settings).to_string(), r#"{"target":"y","trees":1000}"#);
    }
}
