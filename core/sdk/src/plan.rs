//! Checking a node before it runs, from the columns of its inputs alone.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::protocol::{Planned, SettingsJson};
use crate::value::nested_settings;
use crate::{Declaration, Error, Layout, Parts, Place, Problem, Result, Signature, SourceFile, Value};

/// What is known of a value before it exists.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    #[default]
    Unknown,
    Table(Layout),
    Model(Signature),
    /// See [`Recipe::all_settings`](crate::Recipe::all_settings).
    Recipe(SettingsJson),
}

impl Shape {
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

/// A node's inputs as far as they are known, and the problems found so far.
pub struct Plan {
    inputs: IndexMap<String, Vec<Planned>>,
    file: Option<SourceFile>,
    pub(crate) problems: Vec<Problem>,
}

impl Plan {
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
        Some(Layout { label: Some(label.clone()).filter(|label| !label.is_empty()), ..layout.clone() })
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

    /// The targets and the settings that the learner or optimizer on a port takes, where they are known. While a task
    /// runs they are not: see [`Recipe::declaration`](crate::Recipe::declaration).
    pub fn declaration(&self, port: &str) -> Option<Declaration> {
        self.inputs(port).first()?.declaration.clone()
    }

    /// The shape of a recipe that has these settings of its own, and this plan's inputs.
    pub(crate) fn recipe(&self, mut settings: SettingsJson) -> Option<Shape> {
        for (port, values) in &self.inputs {
            for (i, value) in values.iter().enumerate() {
                match &value.shape {
                    Shape::Recipe(own) => {
                        settings.extend(nested_settings(port, i, values.len(), own.clone()))
                    }
                    Shape::Unknown => return None,
                    _ => {}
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
        result.map_err(|error| self.problem(place, error)).ok()
    }

    /// Fails with the problems noted so far, if there are any.
    pub fn verdict(self) -> Result<()> {
        Error::all([Error { problems: self.problems }])
    }
}
