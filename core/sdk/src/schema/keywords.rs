//! Reads the keywords of a JSON Schema, each of which may be absent or have several forms.

use serde_json::Value as Json;

/// The schemas of which a value must fit one, if this one is made of such.
pub fn alternatives(schema: &Json) -> Option<&Vec<Json>> {
    schema["anyOf"].as_array().or(schema["oneOf"].as_array())
}

/// The JSON types that a schema allows. There are none if it does not say.
pub fn types(schema: &Json) -> Vec<&str> {
    match &schema["type"] {
        Json::Array(types) => types.iter().filter_map(Json::as_str).collect(),
        Json::String(single) => vec![single],
        _ => Vec::new(),
    }
}

/// The values that a schema lists, if it lists any.
pub fn choices(schema: &Json) -> Vec<&Json> {
    let mut listed = Vec::new();
    if let Some(values) = schema["enum"].as_array() {
        listed.extend(values);
    }
    if let Some(value) = schema.get("const") {
        listed.push(value);
    }
    if let Some(alternatives) = alternatives(schema) {
        listed.extend(alternatives.iter().flat_map(choices));
    }
    // Null only says that the setting may be left out.
    listed.retain(|value| !value.is_null());
    listed
}

/// Whether the numbers that a schema takes must be whole. `None` means that it does not say that it takes
/// numbers.
pub fn takes_only_whole_numbers(schema: &Json) -> Option<bool> {
    let mut allowed = types(schema);
    if let Some(alternatives) = alternatives(schema) {
        allowed.extend(alternatives.iter().flat_map(types));
    }
    if allowed.contains(&"number") {
        Some(false)
    } else if allowed.contains(&"integer") {
        Some(true)
    } else {
        None
    }
}

/// The keys that the schema of a map names.
pub fn properties(schema: &Json) -> Vec<&str> {
    match schema["properties"].as_object() {
        Some(properties) => properties.keys().map(String::as_str).collect(),
        None => Vec::new(),
    }
}

/// The keys that a map must have.
pub fn required(schema: &Json) -> Vec<&str> {
    match schema["required"].as_array() {
        Some(keys) => keys.iter().filter_map(Json::as_str).collect(),
        None => Vec::new(),
    }
}

/// The schema of an entry of a map, if the map may have it.
pub fn member<'a>(schema: &'a Json, key: &str) -> Option<&'a Json> {
    if let Some(named) = schema["properties"].get(key) {
        return Some(named);
    }
    let others = &schema["additionalProperties"];
    if *others == false { None } else { Some(others) }
}
