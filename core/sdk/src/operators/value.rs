//! The values that pass between nodes: tables, models, and learners and optimizers with their settings.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::settings::SettingsJson;
use crate::{Kind, Model, Parts, Result, Table, bail};

/// One value. Its tables are whole in a recipe, and streams of [`Parts`] on their way in and out of a task.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Value<T = Table> {
    /// A table.
    Table(T),
    /// A learner, which any operator can fit.
    Learner(Recipe),
    /// An optimizer, which any operator can start.
    Optimizer(Recipe),
    /// A fitted model.
    Model(Model),
}

/// A learner or an optimizer: an operator with its settings, and whatever is connected to its ports.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recipe {
    /// The operator's name.
    pub operator: String,
    /// Its own settings, without those of the recipes nested in it.
    pub settings: SettingsJson,
    /// The values on each of its ports.
    #[serde(default)]
    pub inputs: IndexMap<String, Vec<Value>>,
}

impl Recipe {
    /// An operator with its defaults.
    pub fn new(operator: &str) -> Self {
        Self { operator: operator.into(), settings: serde_json::Map::new(), inputs: IndexMap::new() }
    }

    /// Its settings, with those of each nested recipe under `port.`, or `port.1.` and so on in a list.
    pub fn all_settings(&self) -> SettingsJson {
        let mut all = self.settings.clone();
        for (port, values) in &self.inputs {
            for (position, value) in values.iter().enumerate() {
                if let Value::Learner(nested) | Value::Optimizer(nested) = value {
                    all.extend(nested_settings(port, position, values.len(), nested.all_settings()));
                }
            }
        }
        all
    }

    /// Changes one of [`all_settings`](Self::all_settings). It is checked when the recipe is used.
    pub fn set(&mut self, name: &str, new: serde_json::Value) {
        for (port, values) in &mut self.inputs {
            let count = values.len();
            for (position, value) in values.iter_mut().enumerate() {
                if let Value::Learner(nested) | Value::Optimizer(nested) = value
                    && let Some(nested_name) = name.strip_prefix(&prefix(port, position, count))
                {
                    nested.set(nested_name, new);
                    return;
                }
            }
        }
        self.settings.insert(name.into(), new);
    }
}

/// What stands before the names of the settings of one of the `count` recipes on a port.
fn prefix(port: &str, position: usize, count: usize) -> String {
    if count == 1 { format!("{port}.") } else { format!("{port}.{}.", position + 1) }
}

/// The settings of one of the `count` recipes on a port, as the recipe that has that port calls them.
pub(super) fn nested_settings(
    port: &str,
    position: usize,
    count: usize,
    settings: SettingsJson,
) -> SettingsJson {
    settings.into_iter().map(|(name, value)| (prefix(port, position, count) + &name, value)).collect()
}

impl<T> Value<T> {
    /// Which of the four kinds of value this is.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Table(_) => Kind::Table,
            Self::Learner(_) => Kind::Learner,
            Self::Optimizer(_) => Kind::Optimizer,
            Self::Model(_) => Kind::Model,
        }
    }

    /// Changes how a table is held, and leaves the other kinds alone.
    pub fn map_table<U>(self, change: impl FnOnce(T) -> Result<U>) -> Result<Value<U>> {
        Ok(match self {
            Self::Table(table) => Value::Table(change(table)?),
            Self::Learner(recipe) => Value::Learner(recipe),
            Self::Optimizer(recipe) => Value::Optimizer(recipe),
            Self::Model(model) => Value::Model(model),
        })
    }
}

impl From<Table> for Value<Parts> {
    fn from(table: Table) -> Self {
        Self::Table(table.into())
    }
}

impl From<Parts> for Value<Parts> {
    fn from(parts: Parts) -> Self {
        Self::Table(parts)
    }
}

impl From<Model> for Value<Parts> {
    fn from(model: Model) -> Self {
        Self::Model(model)
    }
}

/// What an input can be taken as: [`Table`], [`Parts`], [`Recipe`] or [`Model`].
pub trait FromValue: Sized {
    /// Fails if the value is of another kind.
    fn from_value(value: Value<Parts>) -> Result<Self>;
}

impl FromValue for Parts {
    fn from_value(value: Value<Parts>) -> Result<Self> {
        match value {
            Value::Table(parts) => Ok(parts),
            other => bail!("this is {}, not a table", other.kind().noun()),
        }
    }
}

impl FromValue for Table {
    fn from_value(value: Value<Parts>) -> Result<Self> {
        Parts::from_value(value)?.whole()
    }
}

impl FromValue for Recipe {
    fn from_value(value: Value<Parts>) -> Result<Self> {
        match value {
            Value::Learner(recipe) | Value::Optimizer(recipe) => Ok(recipe),
            other => bail!("this is {}, not a learner or an optimizer", other.kind().noun()),
        }
    }
}

impl FromValue for Model {
    fn from_value(value: Value<Parts>) -> Result<Self> {
        match value {
            Value::Model(model) => Ok(model),
            other => bail!("this is {}, not a model", other.kind().noun()),
        }
    }
}
