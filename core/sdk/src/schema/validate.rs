//! Checks a node's settings against its operator's JSON Schema, with messages in a user's terms.
//!
//! Keywords that are not known here are left to the plugin.

use crate::protocol::SettingsJson;
use crate::setting::Quantity;
use crate::{Error, Place, Result, Unit, at, names};
use serde_json::Value as Json;

use super::allowed::{alternatives, choices, describe, plain, types};

/// Settings as far as they are sound.
#[derive(Default)]
pub struct Validated {
    /// Without the ones that are wrong, so that the rest can be checked further.
    pub settings: SettingsJson,
    /// Whether every required setting is among them.
    pub complete: bool,
    /// Misspelled settings that were taken for the ones that were meant: `(meant, typed)`.
    pub respelled: Vec<(String, String)>,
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
    let mut value = value.clone();
    convert(schema, &mut value)?;
    Error::all(check(schema, &mut value, name, &at!(name))).map_err(Error::unplaced)
}

/// Goes on past a mistake, so that a check can report all of them.
pub fn validate(operator: &str, schema: &Json, given: SettingsJson) -> Validated {
    let mut validated = Validated::default();
    let known = properties(schema);
    let typed: Vec<String> = given.keys().cloned().collect();
    for (name, mut value) in given {
        let mut meant = name.clone();
        if member(schema, &name).is_none() {
            validated.errors.push(unknown(&format!("`{operator}`"), &name, &known).at(at!(name).key()));
            let unused = known.iter().copied().filter(|known| typed.iter().all(|typed| typed != known));
            let Some(closest) = names::closest(&name, unused) else { continue };
            meant = closest.into();
            validated.respelled.push((meant.clone(), name.clone()));
        }
        // An empty value, often that of a parameter, means the default.
        if !value.is_null() {
            let setting = member(schema, &meant).unwrap_or(&Json::Null);
            let errors = match convert(setting, &mut value) {
                Ok(()) => check(setting, &mut value, &name, &at!(name)),
                Err(error) => vec![error.at(at!(name))],
            };
            match errors {
                errors if errors.is_empty() => _ = validated.settings.insert(meant, value),
                errors => {
                    validated.errors.extend(errors);
                    validated.respelled.push((meant, name));
                }
            }
        }
    }
    let missing: Vec<&str> =
        required(schema).filter(|name| !validated.settings.contains_key(*name)).collect();
    validated.complete = missing.is_empty();
    for name in missing.into_iter().filter(|name| validated.respelled.iter().all(|(meant, _)| meant != name))
    {
        let error = Error::new(format!("`{operator}` needs the setting `{name}`"));
        validated
            .errors
            .push(error.help(format!("add it under `with`; see `pozzolan operators {operator}`")).at(at!()));
    }
    validated.settings.sort_keys();
    validated
}

/// Turns text such as `0.03 m3` into a number, where the schema says which `unit` the setting's numbers are in.
fn convert(setting: &Json, value: &mut Json) -> Result<()> {
    let Some(unit) = setting["unit"].as_str() else { return Ok(()) };
    if let Json::Array(items) = value {
        return items.iter_mut().try_for_each(|item| convert(setting, item));
    }
    if let Some(quantity) = Quantity::from_json(value).filter(|quantity| quantity.unit.is_some()) {
        *value = quantity.in_unit(&Unit::from_setting(unit)?)?.into();
    }
    Ok(())
}

fn properties(schema: &Json) -> Vec<&str> {
    schema["properties"].as_object().into_iter().flatten().map(|(name, _)| name.as_str()).collect()
}

fn required(schema: &Json) -> impl Iterator<Item = &str> {
    schema["required"].as_array().into_iter().flatten().filter_map(Json::as_str)
}

/// The schema of an entry of a map, if the map may have it.
fn member<'a>(schema: &'a Json, name: &str) -> Option<&'a Json> {
    schema["properties"].get(name).or(Some(&schema["additionalProperties"]).filter(|other| *other != false))
}

fn unknown(owner: &str, name: &str, known: &[&str]) -> Error {
    let error = Error::new(format!("{owner} has no setting `{name}`"));
    match name.bytes().all(|byte| byte.is_ascii_digit()) {
        true => error.help("write decimals with a point: a comma starts the next setting"),
        false if known.is_empty() => error.help("it has no settings"),
        false => error.suggest(name, known),
    }
}

fn has_type(schema: &Json, value: &Json) -> bool {
    let fits = |kind: &&str| match value {
        Json::Null => *kind == "null",
        Json::Bool(_) => *kind == "boolean",
        Json::Number(number) => {
            *kind == "number" || (*kind == "integer" && number.as_f64().is_some_and(|x| x.fract() == 0.0))
        }
        Json::String(_) => *kind == "string",
        Json::Array(_) => *kind == "array",
        Json::Object(_) => *kind == "object",
    };
    match alternatives(schema) {
        Some(alternatives) => alternatives.iter().any(|schema| has_type(schema, value)),
        None => types(schema).is_empty() || types(schema).iter().any(fits),
    }
}

fn in_range(schema: &Json, x: f64) -> bool {
    let holds = |keyword: &str, test: fn(&f64, &f64) -> bool| {
        schema[keyword].as_f64().is_none_or(|bound| test(&x, &bound))
    };
    holds("minimum", f64::ge)
        && holds("exclusiveMinimum", f64::gt)
        && holds("maximum", f64::le)
        && holds("exclusiveMaximum", f64::lt)
}

/// Checks a value, and makes `1e3` the whole number that the schema asks for.
fn check(schema: &Json, value: &mut Json, name: &str, place: &Place) -> Vec<Error> {
    let wrong = |value: &Json| {
        let found = match value {
            Json::Array(_) => "a list".into(),
            Json::Object(_) => "a map".into(),
            Json::Null => "empty".into(),
            scalar => format!("`{}`", plain(scalar)),
        };
        let error = Error::new(format!("`{name}` must be {}, not {found}", describe(schema)));
        let error = match value {
            Json::String(text) if text.replace(',', ".").parse::<f64>().is_ok() => {
                error.help("write a number with a decimal point, and without quotes")
            }
            Json::String(text) => error.suggest(text, choices(schema).into_iter().filter_map(Json::as_str)),
            Json::Array(_) if place.path.len() == 2 => {
                error.help("to try several values, put the list under `matrix`")
            }
            _ => error,
        };
        vec![error.at(place.clone())]
    };
    if !has_type(schema, value) {
        return wrong(value);
    }
    if let Some(alternatives) = alternatives(schema) {
        let fitting: Vec<&Json> = alternatives.iter().filter(|schema| has_type(schema, value)).collect();
        return match fitting[..] {
            [only] => check(only, value, name, place),
            _ if fitting.iter().any(|schema| check(schema, value, name, place).is_empty()) => Vec::new(),
            _ => wrong(value),
        };
    }
    let listed = choices(schema);
    if !listed.is_empty() && !value.is_null() && !listed.contains(&&*value) {
        return wrong(value);
    }
    match value {
        Json::Number(number) => {
            let x = number.as_f64().unwrap_or_default();
            if number.is_f64() && !types(schema).contains(&"number") && types(schema).contains(&"integer") {
                *number = (x as i64).into();
            }
            if in_range(schema, x) { Vec::new() } else { wrong(value) }
        }
        Json::Array(items) => {
            let (fewest, most) =
                (schema["minItems"].as_u64().unwrap_or(0), schema["maxItems"].as_u64().unwrap_or(u64::MAX));
            if !(fewest..=most).contains(&(items.len() as u64)) {
                let (word, limit) =
                    if (items.len() as u64) < fewest { ("least", fewest) } else { ("most", most) };
                let limit = names::count(limit as usize, "value");
                return vec![
                    Error::new(format!("`{name}` takes at {word} {limit}, not {}", items.len()))
                        .at(place.clone()),
                ];
            }
            let item = |(i, item)| {
                check(schema["items"].get(i).unwrap_or(&schema["items"]), item, name, &place.join(i))
            };
            items.iter_mut().enumerate().flat_map(item).collect()
        }
        Json::Object(entries) => {
            let lacking = |key| Error::new(format!("`{name}` needs `{key}`")).at(place.clone());
            let mut errors: Vec<Error> =
                required(schema).filter(|key| !entries.contains_key(*key)).map(lacking).collect();
            for (key, value) in entries {
                match member(schema, key) {
                    Some(schema) => errors.extend(check(schema, value, key, &place.join(key))),
                    None => errors.push(
                        unknown(&format!("`{name}`"), key, &properties(schema)).at(place.join(key).key()),
                    ),
                }
            }
            errors
        }
        _ => Vec::new(),
    }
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
                "over": { "oneOf": [{ "type": "string", "const": "features" }, { "type": "string", "const": "inputs" }] },
                "vary": { "anyOf": [{ "type": "array", "items": { "type": "string" } }, { "type": "object" }] },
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
