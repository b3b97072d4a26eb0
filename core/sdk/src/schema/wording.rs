//! Says in words what a setting's schema allows, for the manual and for messages.

use serde_json::Value as Json;

use super::keywords::{alternatives, choices, types};

/// Each keyword that limits a number, with the words for it.
const LIMITS: [(&str, &str); 4] = [
    ("minimum", "at least"),
    ("exclusiveMinimum", "above"),
    ("maximum", "at most"),
    ("exclusiveMaximum", "below"),
];

/// The items of a list are described in the plural, as in `a list of columns`.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Singular,
    Plural,
}

impl Form {
    fn of(self, noun: &str) -> String {
        match self {
            Self::Singular => format!("a {noun}"),
            Self::Plural => format!("{noun}s"),
        }
    }
}

/// A value as cells and messages show it: text without its quotes, and a whole number without a decimal
/// point.
pub fn plain(value: &Json) -> String {
    match value {
        Json::String(text) => text.clone(),
        Json::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        other => other.to_string(),
    }
}

/// What a schema allows, in words: `a number`, `a list of columns`.
pub fn describe(schema: &Json) -> String {
    describe_in(schema, Form::Singular)
}

fn describe_in(schema: &Json, form: Form) -> String {
    // This is the schema of a `OneOrMany`.
    if form == Form::Singular
        && let Some([list, item]) = alternatives(schema).map(Vec::as_slice)
        && list["items"] == *item
    {
        return format!("{}, or a list of them", describe(item));
    }
    let mut phrases = possibilities(schema, form);
    phrases.retain(|phrase| !phrase.is_empty());
    phrases.dedup();
    phrases.join(" or ")
}

/// A phrase for each alternative, each listed value or each type that a schema allows.
fn possibilities(schema: &Json, form: Form) -> Vec<String> {
    if let Some(alternatives) = alternatives(schema) {
        return alternatives.iter().map(|alternative| describe_in(alternative, form)).collect();
    }
    let choices = choices(schema);
    if !choices.is_empty() {
        return choices.iter().map(|choice| format!("`{}`", plain(choice))).collect();
    }
    let types = types(schema);
    if types.is_empty() {
        let anything = if form == Form::Plural { "values" } else { "any value" };
        return vec![anything.into()];
    }
    types.into_iter().map(|json_type| describe_type(schema, json_type, form)).collect()
}

fn describe_type(schema: &Json, json_type: &str, form: Form) -> String {
    let limited = |noun: &str| form.of(noun) + &describe_limits(schema);
    match (json_type, schema["format"].as_str()) {
        // Null only says that the setting may be left out.
        ("null", _) => String::new(),
        (_, Some(format @ ("column" | "formula" | "file" | "program" | "unit"))) => form.of(format),
        (_, Some("quantity")) => limited("number") + ", with or without a unit",
        (_, Some("glob")) => "a path or a pattern, or a list of them".into(),
        ("string", _) => "text".into(),
        ("boolean", _) => "true or false".into(),
        ("integer", _) => limited("whole number"),
        ("number", _) if schema["unit"] == "1" => limited("number") + ", or a percentage",
        ("number", _) => limited("number"),
        ("array", _) if schema["items"].is_object() => {
            format!("{} of {}", form.of("list"), describe_in(&schema["items"], Form::Plural))
        }
        ("array", _) => form.of("list"),
        _ if schema["additionalProperties"].is_object() => {
            let values = describe_in(&schema["additionalProperties"], Form::Plural);
            format!("{} of names to {values}", form.of("map"))
        }
        _ => form.of("map"),
    }
}

/// The words that follow `a number`, with their space. There are none if it has no limits.
fn describe_limits(schema: &Json) -> String {
    if let (Some(least), Some(most)) = (schema["minimum"].as_f64(), schema["maximum"].as_f64()) {
        return format!(" from {least} to {most}");
    }
    let mut phrases = Vec::new();
    for (keyword, words) in LIMITS {
        if let Some(limit) = schema[keyword].as_f64() {
            phrases.push(format!("{words} {limit}"));
        }
    }
    if phrases.is_empty() { String::new() } else { format!(" ({})", phrases.join(" and ")) }
}
