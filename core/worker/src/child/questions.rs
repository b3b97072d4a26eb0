//! This answers the questions of the live page, which must keep up with somebody who is typing.
//!
//! So nothing is cached or written, and a model stays open once it has been asked about.

use indexmap::IndexMap;
use pozzolan_sdk::offers::{Assess, Beyond, Coverage, Offer, Ranges, Tested};
use pozzolan_sdk::protocol::{RunRequest, SettingsJson};
use pozzolan_sdk::wire::Packed;
use pozzolan_sdk::{FromValue, Model, Result, Table, bail};
use pozzolan_store::ObjectRef;

use super::state::Worker;
use super::{calls, services};
use crate::protocol::{Question, QuestionInput};

pub fn answer(worker: &Worker, question: Question) -> Result<Option<Packed>> {
    match question {
        Question::Offer { model, name, request } => ask_model(&open_model(worker, &model)?, &name, &request),
        Question::Run { operator, settings, inputs } => run_operator(worker, operator, settings, inputs),
    }
}

fn open_model(worker: &Worker, object: &ObjectRef) -> Result<Model> {
    Model::from_value(worker.read_object(object)?)
}

/// The rows of a request need only have the model's inputs among their columns, in units that convert.
fn ask_model(model: &Model, offer: &str, request: &Packed) -> Result<Option<Packed>> {
    let host = services::host();
    match offer {
        // Every model can be assessed. For one without extras, that is just its prediction.
        Assess::NAME => Ok(Some(Packed::new(&model.assess(&request.unpack::<Table>()?, host)?)?)),
        Beyond::NAME => ask::<Beyond>(model, &model.inputs_of(&request.unpack::<Table>()?, host)?),
        Coverage::NAME => ask::<Coverage>(model, &()),
        Ranges::NAME => ask::<Ranges>(model, &()),
        Tested::NAME => ask::<Tested>(model, &()),
        _ => bail!("a saved model cannot be asked for `{offer}`"),
    }
}

fn ask<O: Offer>(model: &Model, request: &O::Request) -> Result<Option<Packed>> {
    model.ask::<O>(request, services::host())?.map(|reply| Packed::new(&reply)).transpose()
}

/// Gives the operator's first output. The settings may come from a visitor, so they are checked first.
fn run_operator(
    worker: &Worker,
    operator: String,
    mut settings: SettingsJson,
    inputs: Vec<(String, QuestionInput)>,
) -> Result<Option<Packed>> {
    let description = calls::describe_operator(worker, &operator)?;
    calls::check_settings(&description, &mut settings)?;
    let mut request = RunRequest { operator, settings, seed: 0, inputs: IndexMap::new(), file: None };
    for (port, input) in inputs {
        let value = match input {
            QuestionInput::Model(object) => open_model(worker, &object)?.into(),
            QuestionInput::Table(table) => table.into(),
        };
        request.inputs.entry(port).or_default().push(value);
    }
    calls::run(worker, services::table(), &request)?.first().map(Packed::new).transpose()
}
