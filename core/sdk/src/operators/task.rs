//! What an operator is given for one run, and a learner or an optimizer for one fit or search.

use std::sync::{Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;

use super::plan::Planned;
use crate::{Error, FromValue, Host, Parts, Plan, Result, Shape, SourceFile, Value, random};

/// The values on each port.
type Inputs = IndexMap<String, Vec<Value<Parts>>>;

/// The inputs of one task, or of one recipe.
pub struct Task {
    /// The way to other plugins, to further threads and to the user.
    pub host: Host,
    /// Where all the task's random numbers must come from.
    pub seed: u64,
    file: Option<SourceFile>,
    /// A table is a stream that can be read once, so taking an input removes it, even from a shared task.
    inputs: Mutex<Inputs>,
}

impl Task {
    /// A task with no inputs yet.
    pub fn new(host: Host, seed: u64) -> Self {
        Self { host, seed, file: None, inputs: Mutex::default() }
    }

    fn inputs(&self) -> MutexGuard<'_, Inputs> {
        self.inputs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Connects one more value to a port.
    pub fn with(self, port: &str, value: impl Into<Value<Parts>>) -> Self {
        self.connect(port, value.into());
        self
    }

    #[inline(never)]
    fn connect(&self, port: &str, value: Value<Parts>) {
        self.inputs().entry(port.into()).or_default().push(value);
    }

    /// Gives the task the file that [`file`](Self::file) returns.
    pub fn with_file(self, file: Option<SourceFile>) -> Self {
        Self { file, ..self }
    }

    /// A task for one of several fits, with a seed of its own. It shares this one's learners and optimizers.
    pub fn branch(&self, index: u64) -> Self {
        let task = Self::new(self.host, random::branch(self.seed, index));
        for (port, values) in self.inputs().iter() {
            for value in values {
                match value {
                    Value::Learner(recipe) => task.connect(port, Value::Learner(recipe.clone())),
                    Value::Optimizer(recipe) => task.connect(port, Value::Optimizer(recipe.clone())),
                    Value::Table(_) | Value::Model(_) => {}
                }
            }
        }
        task
    }

    /// For an operator with a [`Glob`](crate::setting::Glob): the one file that this task reads.
    pub fn file(&self) -> Result<&SourceFile> {
        self.file.as_ref().ok_or_else(|| Error::new("the task was given no file"))
    }

    /// Takes the value on a port. Each port can be taken once.
    pub fn input<T: FromValue>(&self, port: &str) -> Result<T> {
        match self.take_first(port) {
            Some(value) => T::from_value(value),
            None => Err(unconnected(port)),
        }
    }

    /// Takes the value on an [`optional`](crate::Port::optional) port.
    pub fn optional<T: FromValue>(&self, port: &str) -> Result<Option<T>> {
        self.take_first(port).map(T::from_value).transpose()
    }

    /// Takes the values on a port that takes [`many`](crate::Port::many).
    pub fn list<T: FromValue>(&self, port: &str) -> Result<Vec<T>> {
        let mut list = Vec::new();
        for value in self.take_all(port) {
            list.push(T::from_value(value)?);
        }
        Ok(list)
    }

    #[inline(never)]
    fn take_all(&self, port: &str) -> Vec<Value<Parts>> {
        self.inputs().shift_remove(port).unwrap_or_default()
    }

    #[inline(never)]
    fn take_first(&self, port: &str) -> Option<Value<Parts>> {
        self.take_all(port).into_iter().next()
    }

    /// A plan over the inputs that have not been taken yet.
    pub fn plan(&self) -> Plan {
        let mut inputs = IndexMap::new();
        for (port, values) in self.inputs().iter() {
            let planned = values.iter().map(|value| Planned::new("", Shape::of(value))).collect();
            inputs.insert(port.clone(), planned);
        }
        Plan::new(inputs, None)
    }
}

#[inline(never)]
fn unconnected(port: &str) -> Error {
    Error::new(format!("nothing is connected to the port `{port}`"))
}
