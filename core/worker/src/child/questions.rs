//! Questions that the live page asks. Nothing of them is cached, and their models stay open.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use pozzolan_sdk::offers::{Coverage, Tested};
use pozzolan_sdk::protocol::RunRequest;
use pozzolan_sdk::{Model, Parts, Result, Table, Value, bail};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::state::Worker;
use super::{calls, services};
use crate::store::Stored;

/// So many rows of tests still fit in one of a worker's lines.
const MOST_TESTED: usize = 20_000;

#[derive(Serialize, Deserialize)]
pub enum Question {
    Assess(Stored, Carried),
    Explain { model: Stored, row: Carried, background: Carried },
    Tested(Stored),
    Coverage(Stored),
    Batch { design: Carried, litres: f64 },
}

/// A small table, as text.
#[derive(Clone, Serialize, Deserialize)]
pub struct Carried(String);

impl Carried {
    pub fn new(table: &Table) -> Result<Self> {
        Ok(Self(STANDARD.encode(table.to_stream()?)))
    }

    pub fn table(&self) -> Result<Table> {
        Table::from_stream(&STANDARD.decode(&self.0)?)
    }
}

fn open(worker: &Worker, stored: &Stored) -> Result<Model> {
    if let Some(model) = worker.models().get(&stored.digest) {
        return Ok(model.clone());
    }
    let Value::Model(model) = worker.store.read(stored)? else { bail!("it is not a model") };
    worker.models().insert(stored.digest, model.clone());
    Ok(model)
}

pub fn answer(worker: &'static Worker, question: Question) -> Result<Option<Carried>> {
    let host = services::host(worker);
    let answer = match question {
        Question::Assess(model, row) => Some(open(worker, &model)?.assess(&row.table()?, host)?),
        Question::Tested(model) => {
            open(worker, &model)?.ask::<Tested>(&(), host)?.map(|tested| tested.head(MOST_TESTED))
        }
        Question::Coverage(model) => open(worker, &model)?
            .ask::<Coverage>(&(), host)?
            .map(|share| Table::new(1).with("coverage", vec![share])),
        Question::Explain { model, row, background } => {
            // The learner behind it would fill the gap in, and so explain another mix.
            let (model, row) = (open(worker, &model)?, row.table()?);
            let assessed = model.assess(&row, host)?;
            if assessed.batch().columns().first().is_some_and(|own| own.logical_null_count() > 0) {
                bail!("there is no prediction to explain");
            }
            let inputs =
                [("model", model.into()), ("data", row.into()), ("background", background.table()?.into())];
            // Exact for up to nine inputs, and quick enough to follow typing.
            let settings = json!({ "over": "inputs", "background": 40, "evaluations": 24_000 });
            run(worker, "explain.shap", settings, inputs)?
        }
        Question::Batch { design, litres } => {
            let design = design.table()?;
            let settings =
                json!({ "ingredients": Vec::from_iter(design.layout().names()), "litres": litres });
            run(worker, "mix.batch", settings, [("data", design.into())])?
        }
    };
    answer.as_ref().map(Carried::new).transpose()
}

/// An operator's first output, if that is a table.
fn run<const N: usize>(
    worker: &'static Worker,
    operator: &str,
    settings: serde_json::Value,
    inputs: [(&str, Value<Parts>); N],
) -> Result<Option<Table>> {
    let request = RunRequest {
        operator: operator.into(),
        settings: serde_json::from_value(settings)?,
        seed: 0,
        inputs: inputs.into_iter().map(|(port, value)| (port.into(), vec![value])).collect(),
        file: None,
    };
    match calls::run(worker, services::table(worker), &request)?.into_iter().next() {
        Some(Value::Table(values)) => values.whole().map(Some),
        _ => Ok(None),
    }
}
