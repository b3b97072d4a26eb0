//! The JSON Schema of a pipeline file, which gives editors completion and documentation.

use pozzolan_sdk::description::Description;
use serde_json::{Map, Value as Json, json};

use super::{Resources, VERSION};

const PARAMETER: &str = "#/definitions/parameter";
const REFERENCES: &str = "#/definitions/references";

pub fn generate(operators: &[&Description]) -> Json {
    let or_parameter = |schema: Json| json!({ "anyOf": [schema, { "$ref": PARAMETER }] });
    let names: Vec<&str> = operators.iter().map(|operator| operator.name.as_str()).collect();
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Pozzolan pipeline",
        "type": "object",
        "required": ["pozzolan", "nodes"],
        "additionalProperties": false,
        "properties": {
            "pozzolan": { "description": "The version of the format.", "const": VERSION },
            "title": { "description": "The heading of the report.", "type": "string" },
            "caveat": { "description": "What a reader of the report must know before its answer.", "type": "string" },
            "seed": or_parameter(json!({ "description": "Seeds every node.", "type": "integer", "minimum": 0 })),
            "params": { "description": "Values that `$name` stands for, and that --set can change.", "type": "object" },
            "nodes": { "type": "object", "additionalProperties": { "$ref": "#/definitions/node" } },
            "outputs": { "$ref": REFERENCES },
        },
        "definitions": {
            "parameter": { "type": "string", "pattern": "^\\$" },
            "references": {
                "description": "A node, `node.port` or an operator, or a list of them.",
                "type": ["string", "array"],
                "items": { "type": "string" },
            },
            "node": {
                "type": "object",
                "required": ["uses"],
                "additionalProperties": false,
                "properties": {
                    "uses": { "description": "The operator.", "anyOf": [{ "enum": names }, { "type": "string" }] },
                    "in": { "description": "What is connected to each port.", "type": "object" },
                    "with": { "description": "The operator's settings.", "type": ["object", "string"] },
                    "matrix": {
                        "description": "Settings with a list of values, for a task with each.",
                        "type": "object",
                        "additionalProperties": or_parameter(json!({ "type": "array", "minItems": 1 })),
                    },
                    "timeout": { "description": "The longest that a task may take, such as `10min`.", "type": ["string", "number"] },
                    "resources": allowing_parameters(Resources::schema()),
                },
                "allOf": operators.iter().map(|operator| node(operator)).collect::<Vec<_>>(),
            },
        },
    })
}

fn node(operator: &Description) -> Json {
    let port = |port: &pozzolan_sdk::Port| {
        (
            port.name.to_string(),
            json!({ "description": port.documentation, "allOf": [{ "$ref": REFERENCES }] }),
        )
    };
    let ports: Map<String, Json> = operator.inputs.iter().map(port).collect();
    let mut settings = if operator.settings.is_object() { operator.settings.clone() } else { json!({}) };
    // A required setting may stand under `matrix`.
    settings.as_object_mut().map(|schema| schema.shift_remove("required"));
    json!({
        "if": { "required": ["uses"], "properties": { "uses": { "const": operator.name } } },
        "then": {
            "description": operator.documentation.split("\n\n").next(),
            "properties": {
                "in": { "properties": ports, "additionalProperties": false },
                "with": allowing_parameters(settings),
            },
        },
    })
}

/// Lets `$name` stand in place of any value in a schema, and a quantity in place of a number that has a `unit`.
fn allowing_parameters(mut schema: Json) -> Json {
    let Some(keywords) = schema.as_object_mut() else { return schema };
    let unit = keywords.shift_remove("unit");
    if let (Some(unit), Some(Json::Object(items))) = (&unit, keywords.get_mut("items")) {
        items.insert("unit".into(), unit.clone());
    }
    for (keyword, value) in keywords.iter_mut() {
        let widen = |inner: &mut Json| *inner = allowing_parameters(inner.take());
        match (keyword.as_str(), value) {
            ("properties", Json::Object(properties)) => properties.values_mut().for_each(widen),
            ("items" | "anyOf", Json::Array(schemas)) => schemas.iter_mut().for_each(widen),
            ("items" | "additionalProperties", value) => widen(value),
            _ => {}
        }
    }
    let is_text = |kind: &Json| {
        kind == "string" || kind.as_array().is_some_and(|kinds| kinds.contains(&"string".into()))
    };
    if keywords.get("type").is_some_and(is_text)
        && !keywords.contains_key("enum")
        && !keywords.contains_key("const")
    {
        return schema;
    }
    let mut widened: Map<String, Json> = keywords.shift_remove_entry("description").into_iter().collect();
    let mut allowed = vec![schema, json!({ "$ref": PARAMETER })];
    allowed.extend(unit.map(|_| json!({ "type": "string", "pattern": "^[-+.0-9]" })));
    widened.insert("anyOf".into(), allowed.into());
    widened.into()
}
