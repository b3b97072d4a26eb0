//! The trait of an ordinary operator, and what one of its tasks is given.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::action::Action;
use crate::protocol::Planned;
use crate::{Error, FromValue, Host, Parts, Plan, Port, Result, Shape, Value, random};

/// A struct of settings. Its doc comment documents the operator, and those of its fields the settings.
pub trait Settings: Serialize + DeserializeOwned + JsonSchema + Sync + 'static {}

impl<T: Serialize + DeserializeOwned + JsonSchema + Sync + 'static> Settings for T {}

/// One value for each output port, in their order.
pub type Outputs = Vec<Value<Parts>>;

/// An operator that turns its inputs into tables and models.
///
/// The same settings, seed and inputs must give the same bytes, however many threads there are.
pub trait Operator: Settings {
    const NAME: &str;
    const INPUTS: &[Port];
    const OUTPUTS: &[Port];
    /// A node in YAML. Those of the standard operators may use the nodes of a shipped study.
    const EXAMPLE: &str;
    const CITATIONS: &[&str] = &[];

    /// What the page and the commands may do with this operator.
    fn actions() -> Vec<Action> {
        Vec::new()
    }

    /// Notes the node's problems in `plan`, and returns the shapes of its outputs where they can be known.
    ///
    /// It is called again with the real columns just before [`run`](Self::run), which is reached only if there
    /// are no problems.
    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>>;

    fn run(&self, task: &Task) -> Result<Outputs>;
}

/// One of the files that a [`Glob`](crate::setting::Glob) matched.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceFile {
    /// Where to open it. This must not reach a result, which would then depend on where the study lies.
    pub path: PathBuf,
    /// Its path from the pipeline's folder, with `/` between the folders.
    pub name: String,
}

/// The inputs of one task, or of one recipe.
pub struct Task {
    pub host: Host,
    pub seed: u64,
    file: Option<SourceFile>,
    inputs: Mutex<IndexMap<String, Vec<Value<Parts>>>>,
}

impl Task {
    pub fn new(host: Host, seed: u64) -> Self {
        Self { host, seed, file: None, inputs: Mutex::default() }
    }

    /// Connects one more value to a port.
    pub fn with(mut self, port: &str, value: impl Into<Value<Parts>>) -> Self {
        let inputs = self.inputs.get_mut().unwrap_or_else(PoisonError::into_inner);
        inputs.entry(port.into()).or_default().push(value.into());
        self
    }

    /// A task for one of several fits, with a seed of its own. It shares this one's learners and optimizers.
    pub fn branch(&self, index: u64) -> Self {
        let inputs = self.inputs.lock().unwrap_or_else(PoisonError::into_inner);
        let mut task = Self::new(self.host, random::branch(self.seed, index));
        for (port, value) in
            inputs.iter().flat_map(|(port, values)| values.iter().map(move |value| (port, value)))
        {
            task = match value {
                Value::Learner(recipe) => task.with(port, Value::Learner(recipe.clone())),
                Value::Optimizer(recipe) => task.with(port, Value::Optimizer(recipe.clone())),
                _ => task,
            };
        }
        task
    }

    pub fn with_file(self, file: Option<SourceFile>) -> Self {
        Self { file, ..self }
    }

    /// For an operator with a [`Glob`](crate::setting::Glob): the one file that this task reads.
    pub fn file(&self) -> Result<&SourceFile> {
        self.file.as_ref().ok_or_else(|| Error::new("the task was given no file"))
    }

    /// Takes the value on a port. Each port can be taken once.
    pub fn input<T: FromValue>(&self, port: &str) -> Result<T> {
        self.optional(port)?.ok_or_else(|| Error::new(format!("nothing is connected to the port `{port}`")))
    }

    /// Takes the value on an [`optional`](Port::optional) port.
    pub fn optional<T: FromValue>(&self, port: &str) -> Result<Option<T>> {
        Ok(self.list(port)?.into_iter().next())
    }

    /// Takes the values on a port that takes [`many`](Port::many).
    pub fn list<T: FromValue>(&self, port: &str) -> Result<Vec<T>> {
        let values = self.inputs.lock().unwrap_or_else(PoisonError::into_inner).shift_remove(port);
        values.into_iter().flatten().map(T::from_value).collect()
    }

    /// A plan over the inputs that have not been taken yet.
    pub fn plan(&self) -> Plan {
        let planned = |value| Planned::new("", Shape::of(value));
        let inputs = self.inputs.lock().unwrap_or_else(PoisonError::into_inner);
        let inputs = inputs.iter().map(|(port, values)| (port.clone(), values.iter().map(planned).collect()));
        Plan::new(inputs.collect(), None)
    }
}
