//! What a setting's schema allows, as lists and in words.

use serde_json::Value as Json;

pub fn alternatives(schema: &Json) -> Option<&Vec<Json>> {
    schema["anyOf"].as_array().or(schema["oneOf"].as_array())
}

pub fn types(schema: &Json) -> Vec<&str> {
    match &schema["type"] {
        Json::Array(types) => types.iter().filter_map(Json::as_str).collect(),
        single => single.as_str().into_iter().collect(),
    }
}

/// The values that a schema lists, if it lists any.
pub fn choices(schema: &Json) -> Vec<&Json> {
    let own = schema["enum"].as_array().into_iter().flatten().chain(schema.get("const"));
    own.chain(alternatives(schema).into_iter().flatten().flat_map(choices))
        .filter(|value| !value.is_null())
        .collect()
}

/// `None` means that the schema does not say that it takes numbers.
pub fn takes_only_whole_numbers(schema: &Json) -> Option<bool> {
    let mut kinds = types(schema);
    for alternative in alternatives(schema).into_iter().flatten() {
        kinds.extend(types(alternative));
    }
    if kinds.contains(&"number") { Some(false) } else { kinds.contains(&"integer").then_some(true) }
}

/// A value as cells and messages show it: text without its quotes, and a whole number without a decimal point.
pub fn plain(value: &Json) -> String {
    match value {
        Json::String(text) => text.clone(),
        Json::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        other => other.to_string(),
    }
}

/// What a schema allows, in words: `a number`, `a list of columns`.
pub fn describe(schema: &Json) -> String {
    describe_as(schema, false)
}

fn describe_as(schema: &Json, plural: bool) -> String {
    if let Some([many, one]) = alternatives(schema).map(Vec::as_slice)
        && many["items"] == *one
        && !plural
    {
        return format!("{}, or a list of them", describe_as(one, false));
    }
    let mut words: Vec<String> = match (alternatives(schema), choices(schema)) {
        (Some(alternatives), _) => alternatives.iter().map(|schema| describe_as(schema, plural)).collect(),
        (None, choices) if !choices.is_empty() => choices.iter().map(|c| format!("`{}`", plain(c))).collect(),
        _ if types(schema).is_empty() => vec![if plural { "values" } else { "any value" }.into()],
        _ => types(schema).into_iter().map(|kind| describe_type(schema, kind, plural)).collect(),
    };
    words.retain(|word| !word.is_empty());
    words.dedup();
    words.join(" or ")
}

fn describe_type(schema: &Json, kind: &str, plural: bool) -> String {
    let noun = |noun: &str| if plural { format!("{noun}s") } else { format!("a {noun}") };
    match (kind, schema["format"].as_str()) {
        ("null", _) => String::new(),
        (_, Some(format @ ("column" | "formula" | "file" | "program" | "unit"))) => noun(format),
        (_, Some("quantity")) => noun("number") + &range(schema) + ", with or without a unit",
        (_, Some("glob")) => "a path or a pattern, or a list of them".into(),
        ("string", _) => "text".into(),
        ("boolean", _) => "true or false".into(),
        ("integer", _) => noun("whole number") + &range(schema),
        ("number", _) if schema["unit"] == "1" => noun("number") + &range(schema) + ", or a percentage",
        ("number", _) => noun("number") + &range(schema),
        ("array", _) if schema["items"].is_object() => {
            format!("{} of {}", noun("list"), describe_as(&schema["items"], true))
        }
        ("array", _) => noun("list"),
        _ if schema["additionalProperties"].is_object() => {
            format!("{} of names to {}", noun("map"), describe_as(&schema["additionalProperties"], true))
        }
        _ => noun("map"),
    }
}

fn range(schema: &Json) -> String {
    let bound = |keyword: &str| schema[keyword].as_f64();
    if let (Some(low), Some(high)) = (bound("minimum"), bound("maximum")) {
        return format!(" from {low} to {high}");
    }
    let words = [
        ("minimum", "at least"),
        ("exclusiveMinimum", "above"),
        ("maximum", "at most"),
        ("exclusiveMaximum", "below"),
    ];
    let limits: Vec<String> =
        words.iter().filter_map(|(key, word)| Some(format!("{word} {}", bound(key)?))).collect();
    if limits.is_empty() { String::new() } else { format!(" ({})", limits.join(" and ")) }
}
