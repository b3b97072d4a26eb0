//! Which of a pipeline's parameters the page may change, and to what.
//!
//! A parameter is free only if every one of its uses is known to be harmless. No text of a visitor's own ever
//! reaches the pipeline: a value is a number, or one from a list.

use pozzolan_pipeline::{Operator, ParamUse, Pipeline, Registry};
use pozzolan_sdk::description::Role;
use pozzolan_sdk::protocol::SettingsJson;
use pozzolan_sdk::schema::{choices, plain};
use pozzolan_sdk::{Error, Kind, Result, bail};
use serde::Serialize;
use serde_json::Value as Json;

use crate::typed;

/// The formats of the settings that say what is read or run.
const LOCKED: &[&str] = &["file", "glob", "program", "consent"];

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
    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Number, Self::Number) => Self::Number,
            (Self::Menu(own), Self::Menu(others)) => {
                Self::Menu(own.into_iter().filter(|own| others.contains(own)).collect())
            }
            _ => Self::Fixed,
        }
    }
}

impl Control {
    pub fn accept(&self, value: &Json) -> Result<Json> {
        let name = &self.name;
        match &self.allowed {
            _ if *value == self.default => Ok(value.clone()),
            Allowed::Fixed => {
                Err(Error::new(format!("`{name}` cannot be changed from the page"))
                    .help("start it with --set"))
            }
            Allowed::Menu(options) => match options.iter().find(|own| plain(own) == plain(value)) {
                Some(option) => Ok(option.clone()),
                None => bail!(
                    "`{name}` must be one of {}",
                    options.iter().map(plain).collect::<Vec<_>>().join(", ")
                ),
            },
            Allowed::Number => {
                let number =
                    typed::number(value, None).map_err(|error| error.context(format!("`{name}`")))?;
                Ok(if number.fract() == 0.0 && number.abs() < 1e15 {
                    (number as i64).into()
                } else {
                    number.into()
                })
            }
        }
    }
}

/// As `--set` takes them.
pub fn assignments(chosen: &SettingsJson) -> impl Iterator<Item = String> {
    chosen.iter().map(|(name, value)| format!("{name}={}", plain(value)))
}

pub fn of(pipeline: &Pipeline, registry: &Registry) -> Vec<Control> {
    let control = |(name, default): (&String, &Json)| {
        let uses = pipeline
            .param_uses
            .iter()
            .filter(|own| own.name == *name && !["title", "caveat"].contains(&own.path[0].as_str()));
        let allowed = uses
            .map(|own| allowed(own, default, pipeline, registry).unwrap_or(Allowed::Fixed))
            .reduce(Allowed::and);
        let allowed = allowed
            .filter(|own| !matches!(own, Allowed::Menu(options) if options.iter().all(|own| own == default)));
        Control { name: name.clone(), default: default.clone(), allowed: allowed.unwrap_or(Allowed::Fixed) }
    };
    pipeline.params.iter().map(control).collect()
}

fn mentions(schema: &Json, formats: &[&str]) -> bool {
    match schema {
        Json::Object(entries) => {
            formats.iter().any(|format| schema["format"] == *format)
                || entries.values().any(|own| mentions(own, formats))
        }
        Json::Array(items) => items.iter().any(|own| mentions(own, formats)),
        _ => false,
    }
}

/// Whether an operator's bare name can stand for a node.
fn stands_alone(Operator { description, .. }: &Operator) -> bool {
    description.role != Role::Operator
        && description.inputs.iter().all(|port| port.optional || port.default.is_some())
        && description.settings["required"].as_array().is_none_or(Vec::is_empty)
}

fn allowed(used: &ParamUse, default: &Json, pipeline: &Pipeline, registry: &Registry) -> Option<Allowed> {
    let operator_of = |node: &str| registry.get(pipeline.nodes.get(node)?.uses.as_deref()?);
    let is_whole = used.around.as_ref().is_some_and(|(before, after)| before.is_empty() && after.is_empty());
    let menu = |names: Vec<&str>| {
        let (before, after) = used.around.as_ref().filter(|_| default.is_string())?;
        let options = names.iter().filter_map(|name| name.strip_prefix(before)?.strip_suffix(after));
        Some(Allowed::Menu(options.map(Json::from).collect()))
    };
    let bare = |kind: Kind| {
        let fitting = registry
            .operators()
            .filter(move |own| stands_alone(own) && own.description.outputs[0].kind == kind);
        fitting.map(|own| own.description.name.as_str())
    };
    match used.path.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["seed"] => default.is_number().then_some(Allowed::Number),
        ["nodes", node, "in", port, ..] => {
            let kind = operator_of(node)?.description.inputs.iter().find(|own| own.name == port)?.kind;
            let gives = |own: &&str| {
                operator_of(own)
                    .and_then(|own| own.description.outputs.first())
                    .is_some_and(|port| port.kind == kind)
            };
            let declared = pipeline.nodes.keys().map(String::as_str).filter(|own| *own != node).filter(gives);
            menu(declared.chain(bare(kind)).collect())
        }
        // Another operator might take one of the node's settings for a path.
        ["nodes", node, "uses"] => {
            let reads_files = |name: &&str| {
                registry.get(name).is_some_and(|own| mentions(&own.description.settings, LOCKED))
            };
            menu(
                bare(operator_of(node)?.description.outputs.first()?.kind)
                    .filter(|name| !reads_files(name))
                    .collect(),
            )
        }
        ["nodes", node, "with" | "matrix", setting, ..] => {
            let schema = operator_of(node)?.description.settings["properties"].get(setting)?;
            let choices: Vec<Json> = choices(schema).into_iter().cloned().collect();
            match default {
                _ if mentions(schema, LOCKED) => None,
                Json::Number(_)
                    if mentions(schema, &["formula"]) || (is_whole && schema["type"] != "string") =>
                {
                    Some(Allowed::Number)
                }
                Json::Bool(_) if is_whole => Some(Allowed::Menu(vec![false.into(), true.into()])),
                Json::String(_) if is_whole && choices.contains(default) => Some(Allowed::Menu(choices)),
                _ => None,
            }
        }
        _ => None,
    }
}
