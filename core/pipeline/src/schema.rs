//! This makes the JSON Schema of a pipeline file, from which editors give completion and documentation.
//!
//! It is wider than the operators' schemas, because a `$name` may stand in the place of any value.

use pozzolan_sdk::description::Description;
use serde_json::{Map, Value as Json, json};

use crate::pipeline::FORMAT_VERSION;
use crate::resources::Resources;

const PARAMETER: &str = "#/definitions/parameter";
const REFERENCES: &str = "#/definitions/references";

pub fn generate(operators: &[&Description]) -> Json {
    let seed = json!({ "description": "Seeds every node.", "type": "integer", "minimum": 0 });
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Pozzolan pipeline",
        "type": "object",
        "required": ["pozzolan", "nodes"],
        "additionalProperties": false,
        "properties": {
            "pozzolan": { "description": "The version of the format.", "const": FORMAT_VERSION },
            "title": { "description": "The heading of the report.", "type": "string" },
            "caveat": {
                "description": "What a reader of the report must know before its answer.",
                "type": "string",
            },
            "seed": or_parameter(seed),
            "params": {
                "description": "Values that `$name` stands for, and that --set can change.",
                "type": "object",
            },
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
            "node": any_node(operators),
        },
    })
}

fn or_parameter(schema: Json) -> Json {
    json!({ "anyOf": [schema, { "$ref": PARAMETER }] })
}

fn any_node(operators: &[&Description]) -> Json {
    let names: Vec<&str> = operators.iter().map(|operator| operator.name.as_str()).collect();
    let rules: Vec<Json> = operators.iter().copied().map(rule_for_operator).collect();
    json!({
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
            "timeout": {
                "description": "The longest that a task may take, such as `10min`.",
                "type": ["string", "number"],
            },
            "resources": widened(Resources::schema()),
        },
        "allOf": rules,
    })
}

/// Says which ports and settings a node has if it uses this operator.
fn rule_for_operator(operator: &Description) -> Json {
    let mut ports = Map::new();
    for port in &operator.inputs {
        let schema = json!({ "description": port.documentation, "allOf": [{ "$ref": REFERENCES }] });
        ports.insert(port.name.to_string(), schema);
    }
    let mut settings = operator.settings.as_object().cloned().unwrap_or_default();
    // A required setting may stand under `matrix`, and not under `with`.
    settings.shift_remove("required");
    json!({
        "if": { "required": ["uses"], "properties": { "uses": { "const": operator.name } } },
        "then": {
            "description": operator.documentation.split("\n\n").next(),
            "properties": {
                "in": { "properties": ports, "additionalProperties": false },
                "with": widened(settings.into()),
            },
        },
    })
}

/// Lets `$name` stand in the place of any value in a schema, and a quantity such as `30 L` in the place of a
/// number that has a `unit`.
fn widened(schema: Json) -> Json {
    let Json::Object(mut keywords) = schema else { return schema };
    let unit = keywords.shift_remove("unit");
    if let Some(unit) = &unit
        && let Some(Json::Object(items)) = keywords.get_mut("items")
    {
        items.insert("unit".into(), unit.clone());
    }
    for (keyword, value) in &mut keywords {
        for inner in subschemas(keyword, value) {
            *inner = widened(inner.take());
        }
    }
    if takes_any_text(&keywords) {
        return keywords.into();
    }

    // The description moves outwards, where editors look for it.
    let mut wrapper: Map<String, Json> = keywords.shift_remove_entry("description").into_iter().collect();
    let mut allowed = vec![keywords.into(), json!({ "$ref": PARAMETER })];
    if unit.is_some() {
        allowed.push(json!({ "type": "string", "pattern": "^[-+.0-9]" }));
    }
    wrapper.insert("anyOf".into(), Json::Array(allowed));
    wrapper.into()
}

/// Lists the schemas that the value of a keyword holds.
fn subschemas<'a>(keyword: &str, value: &'a mut Json) -> Vec<&'a mut Json> {
    match (keyword, value) {
        ("properties", Json::Object(properties)) => properties.values_mut().collect(),
        ("items" | "anyOf", Json::Array(schemas)) => schemas.iter_mut().collect(),
        ("items" | "additionalProperties", schema) => vec![schema],
        _ => Vec::new(),
    }
}

/// Such a schema already allows a `$name`.
fn takes_any_text(keywords: &Map<String, Json>) -> bool {
    let takes_text = match keywords.get("type") {
        Some(Json::Array(types)) => types.contains(&"string".into()),
        Some(only_type) => only_type == "string",
        None => false,
    };
    takes_text && !keywords.contains_key("enum") && !keywords.contains_key("const")
}
