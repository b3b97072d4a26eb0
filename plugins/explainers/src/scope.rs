//! Most explainers have the same two ports, and the same two settings for the inputs and the outputs to look
//! at. This file declares those, and finds the model's columns that the settings name.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, names};

use crate::chosen_outputs::ChosenOutputs;

pub const MODEL_AND_DATA: &[Port] = &[
    Port::model("model", "The model to explain."),
    Port::table("data", "The rows to explain it on. By default, those that it was fitted on.").optional(),
];

// An operator flattens this into its settings. A doc comment here would become part of each one's manual.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Scope {
    /// The model's inputs to look at. By default, all of them.
    pub inputs: OneOrMany<ColumnName>,
    /// The model's outputs to explain, or the classes whose probabilities are. By default, all of them.
    pub outputs: OneOrMany<ColumnName>,
}

impl Scope {
    /// Checks the data and both settings against the model. Returns the outputs to explain, if they are
    /// known.
    pub fn plan(&self, plan: &mut Plan) -> Option<ChosenOutputs> {
        let signature = plan.signature("model")?.in_numbers();
        check_table_on_port(plan, "data", &signature.inputs);
        plan.check(at!(), choose_inputs(&signature, &self.inputs));
        plan.check(at!(), choose_outputs(&signature, &self.outputs))
    }
}

/// Notes a problem if the table on a port is known to lack one of these columns.
pub fn check_table_on_port(plan: &mut Plan, port: &str, needed: &[Column]) {
    if let Some(layout) = plan.layout(port) {
        plan.check(Place::port(port), layout.supplies(needed));
    }
}

pub fn find_input(signature: &Signature, name: &str) -> Result<Column> {
    let position = position_of(name, &signature.inputs, "input")?;
    Ok(signature.inputs[position].clone())
}

/// Returns the inputs that the setting `inputs` names.
pub fn choose_inputs(signature: &Signature, setting: &OneOrMany<ColumnName>) -> Result<Vec<Column>> {
    choose(&signature.inputs, setting, at!("inputs"), "input")
}

/// Returns the outputs that the setting `outputs` names.
pub fn choose_outputs(signature: &Signature, setting: &OneOrMany<ColumnName>) -> Result<ChosenOutputs> {
    if signature.target_kind() != TargetKind::Number {
        let error = Error::new("the model gives no numbers or probabilities to explain");
        return Err(error.at(Place::port("model")));
    }
    let columns = choose(&signature.outputs, setting, at!("outputs"), "output")?;
    Ok(ChosenOutputs { columns })
}

/// Returns the columns that a setting names, in the model's order, or all of them if it names none. The error
/// has every wrong name, each at its place. `noun` is what the messages call a column.
fn choose(
    columns: &[Column],
    setting: &OneOrMany<ColumnName>,
    place: Place,
    noun: &str,
) -> Result<Vec<Column>> {
    if setting.is_empty() {
        return Ok(columns.to_vec());
    }
    let mut positions = Vec::new();
    let mut errors = Vec::new();
    for (place_of_name, name) in setting.placed(place) {
        match position_of(name, columns, noun) {
            Ok(position) => positions.push(position),
            Err(error) => errors.push(error.at(place_of_name)),
        }
    }
    Error::all(errors)?;
    positions.sort_unstable();
    positions.dedup();
    Ok(positions.into_iter().map(|position| columns[position].clone()).collect())
}

fn position_of(name: &str, columns: &[Column], noun: &str) -> Result<usize> {
    let known = columns.iter().map(|column| column.name.as_str());
    names::position(name, known.clone())
        .or_else(|| columns.iter().position(|column| column.class() == Some(name)))
        .ok_or_else(|| Error::new(format!("the model has no {noun} `{name}`")).suggest(name, known))
}
