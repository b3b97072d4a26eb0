//! Checking a node before it runs, from the columns of its inputs alone.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::value::nested_settings;
use crate::settings::SettingsJson;
use crate::{Declaration, Error, Layout, Parts, Place, Problem, Result, Signature, SourceFile, Value};

/// What is known of a value before it exists.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    /// Nothing is known until it is computed.
    #[default]
    Unknown,
    /// A table with these columns.
    Table(Layout),
    /// A model with these inputs and outputs.
    Model(Signature),
    /// A learner or an optimizer with these settings, named as in
    /// [`Recipe::all_settings`](crate::Recipe::all_settings).
    Recipe(SettingsJson),
}

impl Shape {
    /// The shape of a value that exists.
    pub fn of(value: &Value<Parts>) -> Self {
        match value {
            Value::Table(parts) => Self::Table(parts.layout()),
            Value::Model(model) => Self::Model(model.signature.clone()),
            // A recipe that an operator has put together need not list its defaults.
            Value::Learner(_) | Value::Optimizer(_) => Self::Unknown,
        }
    }
}

impl From<Layout> for Shape {
    fn from(layout: Layout) -> Self {
        Self::Table(layout)
    }
}

impl From<Signature> for Shape {
    fn from(signature: Signature) -> Self {
        Self::Model(signature)
    }
}

/// What is known of an input before it exists.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Planned {
    /// The node that it comes from, as the pipeline names it. It is empty while a task runs.
    pub label: String,
    /// Its columns or its settings.
    pub shape: Shape,
    /// For a learner or an optimizer: the targets and the settings that it takes, where the host knows them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub declaration: Option<Declaration>,
}

impl Planned {
    /// An input with no declaration.
    pub fn new(label: impl Into<String>, shape: Shape) -> Self {
        Self { label: label.into(), shape, declaration: None }
    }
}

/// A node's inputs as far as they are known, and the problems found so far.
pub struct Plan {
    inputs: IndexMap<String, Vec<Planned>>,
    file: Option<SourceFile>,
    problems: Vec<Problem>,
}

impl Plan {
    /// A plan over these inputs, with no problems yet.
    pub fn new(inputs: IndexMap<String, Vec<Planned>>, file: Option<SourceFile>) -> Self {
        Self { inputs, file, problems: Vec::new() }
    }

    /// Everything that is connected to a port. The labels are for messages, and are empty while a task runs.
    pub fn inputs(&self, port: &str) -> &[Planned] {
        self.inputs.get(port).map_or(&[], Vec::as_slice)
    }

    /// The columns of the table on a port, where they are known.
    pub fn layout(&self, port: &str) -> Option<Layout> {
        let Planned { label, shape: Shape::Table(layout), .. } = self.inputs(port).first()? else {
            return None;
        };
        let label = if label.is_empty() { None } else { Some(label.clone()) };
        Some(Layout { label, ..layout.clone() })
    }

    /// The inputs and outputs of the model on a port, where they are known.
    pub fn signature(&self, port: &str) -> Option<Signature> {
        let Shape::Model(signature) = &self.inputs(port).first()?.shape else { return None };
        Some(signature.clone())
    }

    /// The settings of the learner or optimizer on a port, where they are known.
    pub fn settings(&self, port: &str) -> Option<SettingsJson> {
        let Shape::Recipe(settings) = &self.inputs(port).first()?.shape else { return None };
        Some(settings.clone())
    }

    /// The targets and the settings that the learner or optimizer on a port takes, where they are known.
    /// While a task runs they are not: see [`Recipe::declaration`](crate::Recipe::declaration).
    pub fn declaration(&self, port: &str) -> Option<Declaration> {
        self.inputs(port).first()?.declaration.clone()
    }

    /// The shape of a recipe that has these settings of its own, and this plan's inputs. There is none if an
    /// input is unknown, since that may have further settings.
    pub(crate) fn shape_of_recipe(&self, mut settings: SettingsJson) -> Option<Shape> {
        for (port, values) in &self.inputs {
            for (position, value) in values.iter().enumerate() {
                match &value.shape {
                    Shape::Recipe(nested) => {
                        settings.extend(nested_settings(port, position, values.len(), nested.clone()));
                    }
                    Shape::Unknown => return None,
                    Shape::Table(_) | Shape::Model(_) => {}
                }
            }
        }
        Some(Shape::Recipe(settings))
    }

    /// For an operator with a [`Glob`](crate::setting::Glob): the file to look into. The host also plans once
    /// without a file, to check the settings.
    pub fn file(&self) -> Option<&SourceFile> {
        self.file.as_ref()
    }

    /// Notes a problem. The plan goes on, so that the user learns of all problems at once.
    pub fn problem(&mut self, place: Place, error: Error) {
        self.problems.extend(error.at(place).problems);
    }

    /// Notes a problem with the [`file`](Self::file), for which the pipeline is not to blame.
    pub fn trouble(&mut self, error: Error) {
        self.problems.extend(error.problems);
    }

    /// The value of `result`, or else its error as a [`problem`](Self::problem).
    pub fn check<T>(&mut self, place: Place, result: Result<T>) -> Option<T> {
        match result {
            Ok(value) => Some(value),
            Err(error) => {
                self.problem(place, error);
                None
            }
        }
    }

    /// Fails with the problems noted so far, if there are any.
    pub fn verdict(self) -> Result<()> {
        if self.problems.is_empty() { Ok(()) } else { Err(Error { problems: self.problems }) }
    }

    pub(crate) fn into_problems(self) -> Vec<Problem> {
        self.problems
    }
}
