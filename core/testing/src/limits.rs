//! Checks that an operator itself refuses a value just outside each numeric limit in its schema.
//!
//! The host checks the settings of a pipeline, but not those that a tuner passes to a learner.

use pozzolan_sdk::protocol::SettingsJson;
use pozzolan_sdk::{Error, Result, schema};
use serde_json::Value as Json;

use crate::node::Node;

/// Changes one of the `sound` settings at a time, and fails for each value that the plan lets pass.
pub fn check_limits(node: &Node, sound: &SettingsJson) -> Result<()> {
    let Some(schemas) = node.description().settings["properties"].as_object() else { return Ok(()) };
    let mut faults = Vec::new();
    for (name, schema) in schemas {
        for value in values_outside_limits(schema, sound.get(name).unwrap_or(&Json::Null)) {
            let mut settings = sound.clone();
            settings.insert(name.clone(), value.clone());
            if node.ask_plugin_to_plan(settings).is_ok_and(|reply| reply.problems.is_empty()) {
                faults
                    .push(Error::new(format!("its plan takes `{name}: {value}`, which its schema forbids")));
            }
        }
    }
    Error::all(faults)
}

/// For each numeric limit anywhere in a schema, a value that breaks it and is otherwise like `sound`.
pub(crate) fn values_outside_limits(schema: &Json, sound: &Json) -> Vec<Json> {
    let mut values = numbers_outside_limits(schema);
    values.extend(values_outside_alternatives(schema, sound));
    values.extend(lists_outside_limits(schema, sound));
    values.extend(maps_outside_limits(schema, sound));
    values
}

fn numbers_outside_limits(schema: &Json) -> Vec<Json> {
    let is_whole = schema::takes_only_whole_numbers(schema) == Some(true);
    let mut numbers = Vec::new();
    // Beyond 2^53 a step of 1 is lost, and the next number is further away than that.
    if let Some(least) = schema["minimum"].as_f64() {
        numbers.push(if is_whole { least.next_down().min(least.ceil() - 1.0) } else { least.next_down() });
    }
    if let Some(most) = schema["maximum"].as_f64() {
        numbers.push(if is_whole { most.next_up().max(most.floor() + 1.0) } else { most.next_up() });
    }
    for keyword in ["exclusiveMinimum", "exclusiveMaximum"] {
        if let Some(limit) = schema[keyword].as_f64() {
            numbers.push(limit);
        }
    }
    let as_json = |number: f64| {
        if is_whole && number.abs() < i64::MAX as f64 {
            Json::from(number as i64)
        } else {
            Json::from(number)
        }
    };
    numbers.into_iter().filter(|number| number.is_finite()).map(as_json).collect()
}

/// A value that breaks a limit of one alternative is sound if another alternative takes it.
fn values_outside_alternatives(schema: &Json, sound: &Json) -> Vec<Json> {
    let Some(alternatives) = schema["anyOf"].as_array().or(schema["oneOf"].as_array()) else {
        return Vec::new();
    };
    let mut values = Vec::new();
    for alternative in alternatives {
        for value in values_outside_limits(alternative, sound) {
            let takes_it =
                |other: &Json| other != alternative && schema::check_value("", other, &value).is_ok();
            if !alternatives.iter().any(takes_it) {
                values.push(value);
            }
        }
    }
    values
}

fn lists_outside_limits(schema: &Json, sound: &Json) -> Vec<Json> {
    // A tuple has a schema for each position, and a list has one for all, of which the first item is tried.
    let item_schemas = match &schema["items"] {
        Json::Array(schemas) => schemas.as_slice(),
        schema @ Json::Object(_) => std::slice::from_ref(schema),
        _ => return Vec::new(),
    };
    let least_length = item_schemas.len().max(schema["minItems"].as_u64().unwrap_or(0) as usize);
    let mut lists = Vec::new();
    for (position, item_schema) in item_schemas.iter().enumerate() {
        for item in values_outside_limits(item_schema, &sound[position]) {
            let mut list = sound.as_array().cloned().unwrap_or_default();
            list.resize(list.len().max(least_length), item.clone());
            list[position] = item;
            lists.push(list.into());
        }
    }
    lists
}

fn maps_outside_limits(schema: &Json, sound: &Json) -> Vec<Json> {
    let sound_map = sound.as_object().cloned().unwrap_or_default();
    let mut members = schema["properties"].as_object().cloned().unwrap_or_default();
    // A map whose keys the user chooses has one schema for all its values.
    if schema["additionalProperties"].is_object() {
        let key = sound_map.keys().find(|key| !members.contains_key(*key)).map_or("name", String::as_str);
        members.insert(key.into(), schema["additionalProperties"].clone());
    }
    let mut maps = Vec::new();
    for (key, member) in &members {
        for value in values_outside_limits(member, &sound[key]) {
            let mut map = sound_map.clone();
            map.insert(key.clone(), value);
            maps.push(map.into());
        }
    }
    maps
}
