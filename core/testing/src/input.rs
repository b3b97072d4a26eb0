//! A value that a trial connects to a port. Unlike a stream of parts, it can be read for each of several
//! runs.

use pozzolan_sdk::arrow_array::RecordBatch;
use pozzolan_sdk::{Error, Model, Parts, Result, Table, Value};

/// What [`Trial::input`](crate::Trial::input) takes. It is made from a [`Table`], a [`Model`], any [`Value`],
/// or a `Vec<Table>` of the parts of one table.
#[derive(Clone, Debug)]
pub struct Input(pub(crate) Value<Vec<Table>>);

impl From<Vec<Table>> for Input {
    fn from(parts: Vec<Table>) -> Self {
        Self(Value::Table(parts))
    }
}

impl From<Table> for Input {
    fn from(table: Table) -> Self {
        vec![table].into()
    }
}

impl From<Model> for Input {
    fn from(model: Model) -> Self {
        Self(Value::Model(model))
    }
}

impl From<Value> for Input {
    fn from(value: Value) -> Self {
        match value {
            Value::Table(table) => table.into(),
            Value::Model(model) => model.into(),
            Value::Learner(recipe) => Self(Value::Learner(recipe)),
            Value::Optimizer(recipe) => Self(Value::Optimizer(recipe)),
        }
    }
}

/// Reads all the parts of a table, and keeps them apart.
impl TryFrom<Value<Parts>> for Input {
    type Error = Error;

    fn try_from(value: Value<Parts>) -> Result<Self> {
        Ok(Self(value.map_table(read_parts)?))
    }
}

fn read_parts(stream: Parts) -> Result<Vec<Table>> {
    let schema = stream.schema().clone();
    let mut parts: Vec<Table> = stream.collect::<Result<_>>()?;
    // A part of no rows keeps the columns of a stream that has no parts.
    if parts.is_empty() {
        parts.push(RecordBatch::new_empty(schema).into());
    }
    Ok(parts)
}

impl Input {
    /// The value as a task gets it.
    pub(crate) fn streamed(&self) -> Result<Value<Parts>> {
        self.0.clone().map_table(stream_of)
    }

    /// The value as a recipe holds it.
    pub(crate) fn whole(&self) -> Result<Value> {
        self.streamed()?.map_table(Parts::whole)
    }
}

/// The parts of one table as a stream. It fails unless there are some, and all have the same columns.
pub(crate) fn stream_of(parts: Vec<Table>) -> Result<Parts> {
    let Some(first) = parts.first() else { return Err(Error::new("a table needs at least one part")) };
    let schema = first.batch().schema();
    if let Some(position) =
        parts.iter().position(|part| part.batch().schema_ref().fields() != schema.fields())
    {
        let message = format!("part {} of a table has other columns or types than the first", position + 1);
        return Err(Error::new(message));
    }
    Ok(Parts::new(schema, parts.into_iter().map(Ok)))
}
