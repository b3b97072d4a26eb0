//! Checks the value of one setting against its schema, down into its lists and maps.
//!
//! Keywords that are not known here are left to the plugin.

use serde_json::{Map, Value as Json};

use super::keywords::{alternatives, choices, member, properties, required, types};
use super::wording::{describe, plain};
use crate::{Error, Place, names};

/// The mistakes in a value that messages call `name`.
///
/// It also turns a number such as `1e3` into the whole number that the schema asks for.
pub fn check(schema: &Json, value: &mut Json, name: &str, place: &Place) -> Vec<Error> {
    let refusal = |value: &Json| vec![wrong_value(schema, value, name, place)];
    if !has_type(schema, value) {
        return refusal(value);
    }
    if let Some(alternatives) = alternatives(schema) {
        let fitting: Vec<&Json> = alternatives.iter().filter(|other| has_type(other, value)).collect();
        // Where only one alternative can be meant, its own messages are the more exact.
        if let [only] = fitting[..] {
            return check(only, value, name, place);
        }
        let is_sound = fitting.iter().any(|alternative| check(alternative, value, name, place).is_empty());
        return if is_sound { Vec::new() } else { refusal(value) };
    }
    let choices = choices(schema);
    if !choices.is_empty() && !value.is_null() && !choices.contains(&&*value) {
        return refusal(value);
    }
    match value {
        Json::Number(written) => {
            let number = written.as_f64().unwrap_or_default();
            let types = types(schema);
            if written.is_f64() && types.contains(&"integer") && !types.contains(&"number") {
                *written = (number as i64).into();
            }
            if is_within_limits(schema, number) { Vec::new() } else { refusal(value) }
        }
        Json::Array(items) => check_list(schema, items, name, place),
        Json::Object(entries) => check_map(schema, entries, name, place),
        _ => Vec::new(),
    }
}

fn check_list(schema: &Json, items: &mut [Json], name: &str, place: &Place) -> Vec<Error> {
    let count = items.len();
    let wrong_count = |words: &str, limit: u64| {
        let limit = names::count(limit as usize, "value");
        vec![Error::new(format!("`{name}` takes {words} {limit}, not {count}")).at(place.clone())]
    };
    if let Some(fewest) = schema["minItems"].as_u64()
        && (count as u64) < fewest
    {
        return wrong_count("at least", fewest);
    }
    if let Some(most) = schema["maxItems"].as_u64()
        && count as u64 > most
    {
        return wrong_count("at most", most);
    }
    let mut errors = Vec::new();
    for (position, item) in items.iter_mut().enumerate() {
        // A tuple has a schema for each position, and a list has one for all.
        let item_schema = schema["items"].get(position).unwrap_or(&schema["items"]);
        errors.extend(check(item_schema, item, name, &place.join(position)));
    }
    errors
}

fn check_map(schema: &Json, entries: &mut Map<String, Json>, name: &str, place: &Place) -> Vec<Error> {
    let mut errors = Vec::new();
    for key in required(schema) {
        if !entries.contains_key(key) {
            errors.push(Error::new(format!("`{name}` needs `{key}`")).at(place.clone()));
        }
    }
    for (key, value) in entries {
        match member(schema, key) {
            Some(member) => errors.extend(check(member, value, key, &place.join(key))),
            None => errors.push(unknown_setting(name, key, &properties(schema)).at(place.join(key).key())),
        }
    }
    errors
}

fn has_type(schema: &Json, value: &Json) -> bool {
    if let Some(alternatives) = alternatives(schema) {
        return alternatives.iter().any(|alternative| has_type(alternative, value));
    }
    let types = types(schema);
    types.is_empty() || types.iter().any(|json_type| is_of_type(value, json_type))
}

fn is_of_type(value: &Json, json_type: &str) -> bool {
    match value {
        Json::Null => json_type == "null",
        Json::Bool(_) => json_type == "boolean",
        Json::Number(number) => {
            let is_whole = number.as_f64().is_some_and(|number| number.fract() == 0.0);
            json_type == "number" || (json_type == "integer" && is_whole)
        }
        Json::String(_) => json_type == "string",
        Json::Array(_) => json_type == "array",
        Json::Object(_) => json_type == "object",
    }
}

fn is_within_limits(schema: &Json, number: f64) -> bool {
    let limit = |keyword: &str| schema[keyword].as_f64();
    limit("minimum").is_none_or(|limit| number >= limit)
        && limit("exclusiveMinimum").is_none_or(|limit| number > limit)
        && limit("maximum").is_none_or(|limit| number <= limit)
        && limit("exclusiveMaximum").is_none_or(|limit| number < limit)
}

/// The error for a value that its schema does not allow, with help for the usual slips.
fn wrong_value(schema: &Json, value: &Json, name: &str, place: &Place) -> Error {
    let found = match value {
        Json::Array(_) => "a list".into(),
        Json::Object(_) => "a map".into(),
        Json::Null => "empty".into(),
        scalar => format!("`{}`", plain(scalar)),
    };
    let error = Error::new(format!("`{name}` must be {}, not {found}", describe(schema))).at(place.clone());
    // The path of a whole setting is `with` and its name.
    let is_whole_setting = place.path.len() == 2;
    match value {
        Json::String(text) if text.replace(',', ".").parse::<f64>().is_ok() => {
            error.help("write a number with a decimal point, and without quotes")
        }
        Json::String(text) => error.suggest(text, choices(schema).into_iter().filter_map(Json::as_str)),
        Json::Array(_) if is_whole_setting => {
            error.help("to try several values, put the list under `matrix`")
        }
        _ => error,
    }
}

/// The error for a setting that `owner`, which is an operator or a map of settings, does not have.
pub fn unknown_setting(owner: &str, name: &str, known: &[&str]) -> Error {
    let error = Error::new(format!("`{owner}` has no setting `{name}`"));
    // In YAML, `{ rate: 0,05 }` has the two keys `rate` and `05`.
    if name.bytes().all(|byte| byte.is_ascii_digit()) {
        error.help("write decimals with a point: a comma starts the next setting")
    } else if known.is_empty() {
        error.help("it has no settings")
    } else {
        error.suggest(name, known)
    }
}
