//! This finds the study's models whose inputs a visitor can type.
//!
//! It runs for every request, and so reads only the models' headers and asks no worker.

use std::sync::Arc;

use pozzolan_sdk::{Column, ColumnKind, Result, Signature, Table, bail, names};
use pozzolan_store::choice::{self, Choice};
use pozzolan_store::{Header, ObjectRef, Stack, Store, ValueRef};

use crate::study::{NamedOutput, NodeState, StudyState};

/// Nobody types more inputs than this by hand.
const MOST_INPUTS: usize = 60;

pub struct StoredModel {
    pub node: String,
    /// This is the name of its output, followed by its choices where that holds several models.
    pub name: String,
    pub object: ObjectRef,
    pub signature: Arc<Signature>,
    /// Its node was given these tables, so its tests are likely among them.
    pub input_tables: Vec<Arc<Stack>>,
}

impl StoredModel {
    pub fn all(state: &StudyState, store: &Store) -> Vec<Self> {
        let mut models = Vec::new();
        for node in state.nodes.values() {
            for NamedOutput { name, output, .. } in node.named_outputs() {
                for (choices, value) in &output.values {
                    let ValueRef::Other(object) = value else { continue };
                    let Some(Header::Model(signature)) = store.header(object.header) else { continue };
                    if !can_be_typed(&signature.inputs) {
                        continue;
                    }
                    let mut name = name.clone();
                    if output.values.len() > 1 {
                        name += &format!(" ({})", choice::describe(choices));
                    }
                    let input_tables = input_tables(state, node, choices);
                    models.push(Self {
                        node: node.name.clone(),
                        name,
                        object: *object,
                        signature,
                        input_tables,
                    });
                }
            }
        }
        models
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.name == other.name && self.object.digest == other.object.digest
    }

    pub fn inputs(&self) -> &[Column] {
        &self.signature.inputs
    }

    /// Fails if the row lacks one of the model's inputs.
    pub fn check_inputs(&self, row: &Table) -> Result<()> {
        let layout = row.layout();
        let needed = self.inputs().iter().map(|input| &input.name);
        let missing: Vec<_> = needed.filter(|name| layout.get(name).is_none()).collect();
        if !missing.is_empty() {
            bail!("a value is needed for {}", names::list(missing));
        }
        Ok(())
    }
}

fn can_be_typed(inputs: &[Column]) -> bool {
    inputs.len() <= MOST_INPUTS
        && inputs.iter().all(|input| input.kind.is_numeric() || input.kind == ColumnKind::Text)
}

/// A node may make a model for each of several datasets. This finds the tables that went into one of them.
fn input_tables(state: &StudyState, node: &NodeState, model_choices: &[Choice]) -> Vec<Arc<Stack>> {
    let is_choice_of_model = |choice: &Choice| model_choices.iter().any(|made| made.value == choice.value);
    let mut tables = Vec::new();
    for (_, link) in &node.inputs {
        let Some(source) = state.nodes.get(&link.node) else { continue };
        let Some(output) = source.outputs.get(link.port.unwrap_or(0)) else { continue };
        for (choices, value) in &output.values {
            if let ValueRef::Table(stack) = value
                && choices.iter().all(is_choice_of_model)
            {
                tables.push(stack.clone());
            }
        }
    }
    tables
}
