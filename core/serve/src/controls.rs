//! This works out which of a pipeline's parameters the page may change, and to what.
//!
//! A parameter is free only if every one of its uses is known to be harmless. No text that a visitor has
//! written ever reaches the pipeline: a value is a number, or one from a list.

use pozzolan_pipeline::{Operator, ParamUse, Pipeline, Registry};
use pozzolan_sdk::description::{Description, Role};
use pozzolan_sdk::protocol::SettingsJson;
use pozzolan_sdk::schema::{choices, plain};
use pozzolan_sdk::{Error, Kind, Result, bail};
use serde::Serialize;
use serde_json::Value as Json;

use crate::typed;

/// A setting with one of these formats says what is read or run.
const FILE_AND_CODE_FORMATS: &[&str] = &["file", "glob", "program", "consent"];
/// These keys of a pipeline are only shown, so a use in them neither frees a parameter nor fixes it.
const SHOWN_KEYS: &[&str] = &["title", "caveat"];

/// A parameter, with the values that a visitor may give it.
#[derive(Serialize)]
pub struct Control {
    pub name: String,
    pub default: Json,
    #[serde(flatten)]
    allowed: Allowed,
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(tag = "control", content = "options", rename_all = "snake_case")]
enum Allowed {
    Fixed,
    Number,
    Menu(Vec<Json>),
}

impl Allowed {
    /// Gives what both of two uses allow.
    fn intersect(self, other: Self) -> Self {
        match (self, other) {
            (Self::Number, Self::Number) => Self::Number,
            (Self::Menu(mut options), Self::Menu(other_options)) => {
                options.retain(|option| other_options.contains(option));
                Self::Menu(options)
            }
            _ => Self::Fixed,
        }
    }
}

impl Control {
    /// Gives the value that the pipeline gets for a visitor's, if that is allowed.
    pub fn accept(&self, value: &Json) -> Result<Json> {
        if *value == self.default {
            return Ok(value.clone());
        }
        let name = &self.name;
        match &self.allowed {
            Allowed::Fixed => {
                let error = Error::new(format!("`{name}` cannot be changed from the page"));
                Err(error.help("start it with --set"))
            }
            Allowed::Menu(options) => {
                if let Some(option) = options.iter().find(|option| plain(option) == plain(value)) {
                    return Ok(option.clone());
                }
                let listed: Vec<String> = options.iter().map(plain).collect();
                bail!("`{name}` must be one of {}", listed.join(", "))
            }
            Allowed::Number => {
                let number =
                    typed::number(value, None).map_err(|error| error.context(format!("`{name}`")))?;
                Ok(typed::number_to_json(number))
            }
        }
    }
}

/// Writes values as `--set` takes them.
pub fn assignments(values: &SettingsJson) -> Vec<String> {
    values.iter().map(|(name, value)| format!("{name}={}", plain(value))).collect()
}

pub fn for_pipeline(pipeline: &Pipeline, registry: &Registry) -> Vec<Control> {
    let mut controls = Vec::new();
    for (name, default) in &pipeline.params {
        let allowed = Parameter { name, default, pipeline, registry }.allowed();
        controls.push(Control { name: name.clone(), default: default.clone(), allowed });
    }
    controls
}

/// Whether a schema has, at any depth, a setting that says what is read or run.
pub fn names_file_or_code(schema: &Json) -> bool {
    has_format(schema, FILE_AND_CODE_FORMATS)
}

fn has_format(schema: &Json, formats: &[&str]) -> bool {
    match schema {
        Json::Object(entries) => {
            formats.iter().any(|format| schema["format"] == *format)
                || entries.values().any(|entry| has_format(entry, formats))
        }
        Json::Array(items) => items.iter().any(|item| has_format(item, formats)),
        _ => false,
    }
}

/// Whether an operator's bare name can stand for a node.
fn stands_alone(description: &Description) -> bool {
    description.role != Role::Operator
        && description.inputs.iter().all(|port| port.optional || port.default.is_some())
        && description.settings["required"].as_array().is_none_or(Vec::is_empty)
}

/// A parameter whose uses are being judged. A method that gives `None` has found no harmless values.
struct Parameter<'a> {
    name: &'a str,
    default: &'a Json,
    pipeline: &'a Pipeline,
    registry: &'a Registry,
}

impl Parameter<'_> {
    fn allowed(&self) -> Allowed {
        let uses = self.pipeline.param_uses.iter();
        let allowed = uses
            .filter(|usage| usage.name == self.name && !SHOWN_KEYS.contains(&usage.path[0].as_str()))
            .map(|usage| self.allowed_by(usage).unwrap_or(Allowed::Fixed))
            .reduce(Allowed::intersect);
        match allowed {
            Some(Allowed::Menu(options)) if options.iter().all(|option| option == self.default) => {
                Allowed::Fixed
            }
            Some(allowed) => allowed,
            None => Allowed::Fixed,
        }
    }

    fn allowed_by(&self, usage: &ParamUse) -> Option<Allowed> {
        let path: Vec<&str> = usage.path.iter().map(String::as_str).collect();
        match path[..] {
            ["seed"] if self.default.is_number() => Some(Allowed::Number),
            ["nodes", node, "in", port, ..] => self.menu(usage, self.names_that_fit_port(node, port)?),
            ["nodes", node, "uses"] => self.menu(usage, self.operators_that_can_replace(node)?),
            ["nodes", node, "with" | "matrix", setting, ..] => self
                .allowed_in_setting(usage, self.description_of(node)?.settings["properties"].get(setting)?),
            _ => None,
        }
    }

    fn allowed_in_setting(&self, usage: &ParamUse, schema: &Json) -> Option<Allowed> {
        if names_file_or_code(schema) {
            return None;
        }
        let is_whole_value =
            matches!(&usage.around, Some((before, after)) if before.is_empty() && after.is_empty());
        let options: Vec<Json> = choices(schema).into_iter().cloned().collect();
        match self.default {
            Json::Number(_) if has_format(schema, &["formula"]) => Some(Allowed::Number),
            Json::Number(_) if is_whole_value && schema["type"] != "string" => Some(Allowed::Number),
            Json::Bool(_) if is_whole_value => Some(Allowed::Menu(vec![false.into(), true.into()])),
            Json::String(_) if is_whole_value && options.contains(self.default) => {
                Some(Allowed::Menu(options))
            }
            _ => None,
        }
    }

    /// The parameter may be a part of a name, as in `tuner_$budget`. The menu then has that part of each.
    fn menu(&self, usage: &ParamUse, names: Vec<&str>) -> Option<Allowed> {
        if !self.default.is_string() {
            return None;
        }
        let (before, after) = usage.around.as_ref()?;
        let options = names.iter().filter_map(|name| name.strip_prefix(before)?.strip_suffix(after));
        Some(Allowed::Menu(options.map(Json::from).collect()))
    }

    fn names_that_fit_port(&self, node: &str, port: &str) -> Option<Vec<&str>> {
        let kind = self.description_of(node)?.inputs.iter().find(|input| input.name == port)?.kind;
        let other_nodes = self.pipeline.nodes.keys().map(String::as_str).filter(|other| *other != node);
        let mut names: Vec<&str> =
            other_nodes.filter(|other| self.kind_given_by(other) == Some(kind)).collect();
        names.extend(self.standalone_operators(kind).map(|description| description.name.as_str()));
        Some(names)
    }

    /// One that reads files is left out, because it might take one of the node's settings for a path.
    fn operators_that_can_replace(&self, node: &str) -> Option<Vec<&str>> {
        let candidates = self.standalone_operators(self.kind_given_by(node)?);
        let harmless = candidates.filter(|description| !names_file_or_code(&description.settings));
        Some(harmless.map(|description| description.name.as_str()).collect())
    }

    fn standalone_operators(&self, kind: Kind) -> impl Iterator<Item = &Description> {
        let descriptions = self.registry.operators().map(|operator| &operator.description);
        descriptions
            .filter(move |description| stands_alone(description) && description.outputs[0].kind == kind)
    }

    fn kind_given_by(&self, node: &str) -> Option<Kind> {
        Some(self.description_of(node)?.outputs.first()?.kind)
    }

    fn description_of(&self, node: &str) -> Option<&Description> {
        let operator: &Operator = self.registry.get(self.pipeline.nodes.get(node)?.uses.as_deref()?)?;
        Some(&operator.description)
    }
}
