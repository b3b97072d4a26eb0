//! The values that pass between nodes.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::{Kind, Model, Parts, Result, Table, bail};

/// One value. Its tables are whole in a recipe, and streams of [`Parts`] on their way in and out of a task.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Value<T = Table> {
    Table(T),
    Learner(Recipe),
    Optimizer(Recipe),
    Model(Model),
}

/// A learner or an optimizer: an operator with its settings, and whatever is connected to its ports.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recipe {
    pub operator: String,
    pub settings: serde_json::Map<String, serde_json::Value>,
    #[serde(default)]
    pub inputs: IndexMap<String, Vec<Value>>,
}

impl<T> Value<T> {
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
