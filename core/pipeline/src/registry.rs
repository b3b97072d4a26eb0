//! The registry lists the operators that a pipeline may use, each with the plugin that offers it.
//!
//! It holds only what the plugins have said of themselves. Nothing here loads one.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use pozzolan_sdk::description::{Description, PluginDescription, Role};
use pozzolan_sdk::{Error, Kind, Port, Result, bail, names};
use pozzolan_store::Digest;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::pipeline::{DeclaredNode, Pipeline};

/// The shared library of a plugin, which is known by its content.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Library {
    pub digest: Digest,
    /// A standard plugin has no path, since the binary carries it.
    pub path: Option<PathBuf>,
}

impl Library {
    /// Says where it comes from, for messages.
    pub fn origin(&self) -> String {
        self.path.as_ref().map_or("a standard plugin".into(), |path| path.display().to_string())
    }
}

#[derive(Debug)]
pub struct Plugin {
    pub name: String,
    pub version: String,
    pub library: Library,
}

#[derive(Debug)]
pub struct Operator {
    pub description: Description,
    pub plugin: Arc<Plugin>,
}

impl Operator {
    /// Completes a description, and checks what the scheduler relies on.
    fn new(mut description: Description, plugin: Arc<Plugin>) -> Result<Self> {
        match description.role {
            Role::Learner => {
                description.outputs = vec![Port::learner("learner", "The learner, not yet fitted.")]
            }
            Role::Optimizer => description.outputs = vec![Port::optimizer("optimizer", "The optimizer.")],
            Role::Operator => {}
        }
        let operator = Self { description, plugin };
        let Description { name, inputs, outputs, .. } = &operator.description;
        if !name.split('.').all(is_word) || !inputs.iter().chain(outputs).all(|port| is_word(&port.name)) {
            bail!("the names of `{name}` and its ports may have only letters, digits and `_`");
        }
        if outputs.is_empty() {
            bail!("`{name}` has no output");
        }
        if !operator.splits_soundly() {
            bail!(
                "`{name}` may go part by part through one table or one pattern of files, and must give tables"
            );
        }
        Ok(operator)
    }

    /// The host can split a node's work in only one way, and can put only tables together again from parts.
    fn splits_soundly(&self) -> bool {
        let by_part: Vec<&Port> = self.description.inputs.iter().filter(|port| port.by_part).collect();
        if by_part.len() + self.settings_with_format("glob").count() > 1 {
            return false;
        }
        let is_one_table = |port: &Port| port.kind == Kind::Table && !port.many;
        by_part.iter().all(|input| is_one_table(input) && self.description.outputs.iter().all(is_one_table))
    }

    /// Names the setting that makes the operator run file by file.
    pub fn glob_setting(&self) -> Option<&str> {
        self.settings_with_format("glob").next()
    }

    /// Names the settings whose schemas have this `format`.
    pub(crate) fn settings_with_format(&self, format: &'static str) -> impl Iterator<Item = &str> {
        let properties = self.description.settings["properties"].as_object().into_iter().flatten();
        properties.filter(move |(_, schema)| schema["format"] == format).map(|(name, _)| name.as_str())
    }

    /// Names the placeholders that the glob setting's schema lists under `counts`, as standing for numbers.
    pub(crate) fn counting_placeholders(&self) -> Vec<&str> {
        let Some(setting) = self.glob_setting() else { return Vec::new() };
        let listed = self.description.settings["properties"][setting]["counts"].as_array();
        listed.into_iter().flatten().filter_map(Json::as_str).collect()
    }
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|character| character.is_alphanumeric() || character == '_')
}

#[derive(Default)]
pub struct Registry {
    operators: BTreeMap<String, Arc<Operator>>,
}

impl Registry {
    /// Adds the operators of a plugin. It fails if another plugin already offers one of their names.
    pub fn add(&mut self, library: &Library, plugin: PluginDescription) -> Result<()> {
        let PluginDescription { name, version, operators } = plugin;
        let plugin = Arc::new(Plugin { name, version, library: library.clone() });
        for description in operators {
            let name = description.name.clone();
            if let Some(first) = self.get(&name) {
                let origin = first.plugin.library.origin();
                let message =
                    format!("the operator `{name}` is already offered by `{}` ({origin})", first.plugin.name);
                return Err(Error::new(message).help("`pozzolan plugin list` shows where each comes from"));
            }
            self.operators.insert(name, Arc::new(Operator::new(description, plugin.clone())?));
        }
        Ok(())
    }

    pub fn get(&self, name: &str) -> Option<&Arc<Operator>> {
        self.operators.get(name)
    }

    /// This is like [`get`](Self::get), with an error that suggests the name that was meant.
    pub fn find(&self, name: &str) -> Result<&Arc<Operator>> {
        self.get(name).ok_or_else(|| {
            let error = Error::new(format!("there is no operator `{name}`"));
            match names::closest(name, self.operators.keys().map(String::as_str)) {
                Some(meant) => error.help(format!("did you mean `{meant}`?")),
                None => error.help("`pozzolan operators` lists them"),
            }
        })
    }

    /// Lists the operators in the order of their names.
    pub fn operators(&self) -> impl Iterator<Item = &Arc<Operator>> {
        self.operators.values()
    }

    /// Gives the hash of the plugin that offers an operator.
    pub fn digest(&self, operator: &str) -> Option<Digest> {
        self.get(operator).map(|operator| operator.plugin.library.digest)
    }

    /// Says of each operator that runs code whether a pipeline asks for it, by using it or by trusting a
    /// file. A cache that came with somebody's study could otherwise bring code into a pipeline that has
    /// none.
    pub fn code_asked_for(&self, pipeline: &Pipeline) -> BTreeMap<String, bool> {
        let is_asked_for = |name: &String| {
            pipeline.nodes.values().any(|node| node.uses.as_ref() == Some(name) || self.trusts_a_file(node))
        };
        let with_code = self.operators.iter().filter(|(_, operator)| operator.description.runs_code);
        with_code.map(|(name, _)| (name.clone(), is_asked_for(name))).collect()
    }

    /// Names the nodes that run code, or that let the code in a file run.
    pub fn nodes_with_code(&self, pipeline: &Pipeline) -> Vec<String> {
        let has_code = |node: &DeclaredNode| {
            self.operator_of(node).is_some_and(|operator| operator.description.runs_code)
                || self.trusts_a_file(node)
        };
        pipeline.nodes.iter().filter(|(_, node)| has_code(node)).map(|(name, _)| name.clone()).collect()
    }

    fn operator_of(&self, node: &DeclaredNode) -> Option<&Arc<Operator>> {
        self.get(node.uses.as_deref()?)
    }

    fn trusts_a_file(&self, node: &DeclaredNode) -> bool {
        let Some(operator) = self.operator_of(node) else { return false };
        let mut consents = operator.settings_with_format("consent");
        consents.any(|setting| node.settings.get(setting) == Some(&Json::Bool(true)))
    }
}
