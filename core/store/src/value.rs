//! Nodes hand each other references to values in the store, and never the values themselves.

use std::sync::Arc;

use pozzolan_sdk::origins::{Origin, Origins};
use pozzolan_sdk::{Parts, Result, Value};
use serde::{Deserialize, Serialize};

use crate::choice::Alternatives;
use crate::digest::Digest;
use crate::record::ObjectRef;
use crate::stack::Stack;
use crate::store::Store;

/// Names a value in the store.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ValueRef {
    Table(Arc<Stack>),
    /// A model, a learner or an optimizer is always one object.
    Other(ObjectRef),
}

impl ValueRef {
    /// Hashes the value's content. The keys of the tasks that take the value cover this hash.
    pub fn digest(&self) -> Digest {
        match self {
            Self::Table(stack) => Digest::of(&stack.part_digests()),
            Self::Other(object) => object.digest,
        }
    }

    pub fn read(&self, store: &Store) -> Result<Value<Parts>> {
        match self {
            Self::Table(stack) => Ok(Value::Table(stack.read(store))),
            Self::Other(object) => store.read(object),
        }
    }

    /// Says which file each row of a table comes from.
    pub fn origins(&self) -> Origins {
        let Self::Table(stack) = self else { return Origins::default() };
        let mut origins = Vec::new();
        let mut start = 0;
        for part in &stack.parts {
            let rows = start..start + part.object.rows;
            start = rows.end;
            origins.push(Origin {
                file: part.origin.clone(),
                rows,
                is_whole: part.is_whole_file,
                places: Vec::new(),
            });
        }
        Origins(origins)
    }

    /// Lists the objects that the value is made of.
    pub fn objects(&self) -> Vec<ObjectRef> {
        match self {
            Self::Table(stack) => stack.parts.iter().map(|part| part.object).collect(),
            Self::Other(object) => vec![*object],
        }
    }
}

/// What one output port of a finished node holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Output {
    pub values: Alternatives<ValueRef>,
    /// This hash covers all the values, with their choices.
    pub digest: Digest,
}

impl Output {
    pub fn new(values: Alternatives<ValueRef>) -> Self {
        let hashed: Vec<_> = values.iter().map(|(choices, value)| (choices, value.digest())).collect();
        Self { digest: Digest::of(&hashed), values }
    }
}
