//! Puts together the small pipeline that `new`, `inspect`, `predict` or `share` runs in a study's place.
//!
//! It knows nothing of the operators beforehand. Ports are connected by their kinds, and the settings for a
//! path and for the user's consent are found by the formats in their schemas.

use pozzolan_pipeline::{Failure, Operator, Registry};
use pozzolan_run::Shown;
use pozzolan_sdk::draft::Request;
use pozzolan_sdk::protocol::SettingsJson;
use pozzolan_sdk::{Error, Kind, Result};
use pozzolan_worker::plugins::load_registry;
use serde_json::{Map, Value as Json, json};

use crate::actions::{self, Step};
use crate::flags::Global;
use crate::progress::show_output;

/// The name of the node that reads the data files.
pub const DATA_NODE: &str = "data";
const MODEL_NODE: &str = "model";
/// A reader that has a switch of this name says, when it is on, how it has read each file.
const EXPLAIN_SETTING: &str = "explain";

/// The data files that a command is given, and how to read them.
pub struct Reading<'a> {
    pub paths: &'a [String],
    /// Each is a `NAME=VALUE` for one of the reader's settings.
    pub assignments: &'a [String],
    /// Whether the reader is to say how it has read the files, if it can.
    pub explains: bool,
}

pub struct InlinePipeline<'a> {
    global: &'a Global,
    registry: Registry,
    params: Map<String, Json>,
    nodes: Map<String, Json>,
}

impl<'a> InlinePipeline<'a> {
    pub fn new(global: &'a Global) -> Result<Self, Failure> {
        let registry = load_registry(&global.sources())?;
        Ok(Self { global, registry, params: Map::new(), nodes: Map::new() })
    }

    /// Adds the node that reads the data files.
    pub fn read_data(&mut self, reading: Reading) -> Result<(), Failure> {
        let reader = actions::reader(&self.registry, reading.paths)?;
        let mut node = Node::of(reader);
        node.settings.insert(path_setting(reader.operator)?, reading.paths.into());
        let schemas = &reader.operator.description.settings["properties"];
        if reading.explains && schemas[EXPLAIN_SETTING]["type"] == "boolean" {
            node.settings.insert(EXPLAIN_SETTING.into(), true.into());
        }
        // A setting that the reader lacks is reported when the pipeline is checked, as in any study.
        for assignment in reading.assignments {
            let (name, value) = pozzolan_pipeline::setting_from(assignment).map_err(Failure::mistake)?;
            node.settings.insert(name.into(), value);
        }
        self.add(DATA_NODE, node);
        Ok(())
    }

    /// Adds the node that drafts a study.
    pub fn draft_study(&mut self, request: &Request, name: &str) -> Result<(), Failure> {
        let mut node = Node::of(actions::drafter(&self.registry)?);
        if let Json::Object(settings) = json!(request) {
            node.settings.extend(settings);
        }
        self.add(name, node);
        Ok(())
    }

    /// Adds the node that loads a saved model. Any code in the file may run only if it `is_trusted`.
    pub fn load_model(&mut self, path: &str, is_trusted: bool) -> Result<(), Failure> {
        let loader = actions::model_step(&self.registry, "load")?;
        let mut node = Node::of(loader);
        node.settings.insert(path_setting(loader.operator)?, path.into());
        for (name, schema) in
            loader.operator.description.settings["properties"].as_object().into_iter().flatten()
        {
            if schema["format"] == "consent" {
                node.settings.insert(name.clone(), is_trusted.into());
            }
        }
        self.add(MODEL_NODE, node);
        Ok(())
    }

    /// Adds a node that does `step` with the model, and with the data if any have been read.
    pub fn apply(&mut self, step: &str, name: &str) -> Result<(), Failure> {
        let step = actions::model_step(&self.registry, step)?;
        let mut node = Node::of(step);
        for (kind, source) in [(Kind::Model, MODEL_NODE), (Kind::Table, DATA_NODE)] {
            if self.nodes.contains_key(source)
                && let Some(port) = step.operator.description.inputs.iter().find(|port| port.kind == kind)
            {
                node.inputs.insert(port.name.to_string(), source.into());
            }
        }
        self.add(name, node);
        Ok(())
    }

    /// The settings are passed as a parameter, because a `$` in a parameter's value means nothing, and so a
    /// file's name may have one.
    fn add(&mut self, name: &str, node: Node) {
        self.params.insert(name.into(), json!(node.settings));
        let declared = json!({ "uses": node.operator, "in": node.inputs, "with": format!("${name}") });
        self.nodes.insert(name.into(), declared);
    }

    /// Runs a node in a temporary cache, and hands its first output to `take`.
    pub fn run(self, node: &str, take: impl FnMut(Shown) -> Result<()>) -> Result<(), Failure> {
        let pipeline = json!({ "pozzolan": 1, "params": self.params, "nodes": self.nodes });
        let cache = tempfile::tempdir()?;
        show_output(self.global.inline_runner(pipeline, cache.path())?, node, take)
    }
}

struct Node {
    operator: String,
    inputs: Map<String, Json>,
    settings: SettingsJson,
}

impl Node {
    /// Starts a node with the settings that its action always has.
    fn of(step: Step) -> Self {
        Self {
            operator: step.operator.description.name.clone(),
            inputs: Map::new(),
            settings: step.action.settings.clone(),
        }
    }
}

fn path_setting(operator: &Operator) -> Result<String> {
    let Some(setting) = operator.glob_setting() else {
        let name = &operator.description.name;
        let error = Error::new(format!("`{name}` offers to read a file, but has no setting for its path"));
        return Err(error.help("its plugin must give it a setting of the format `glob`"));
    };
    Ok(setting.into())
}
