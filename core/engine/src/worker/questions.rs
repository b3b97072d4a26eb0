//! Questions that the live page asks of a stored model. Nothing of them is cached, and the model stays open.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use pozzolan_sdk::offers::{Coverage, Tested};
use pozzolan_sdk::protocol::RunRequest;
use pozzolan_sdk::{Model, Result, Table, Value, bail};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::state::Worker;
use super::{calls, services};
use crate::store::Stored;

/// So many rows of tests still fit in one of a worker's lines.
const MOST_TESTED: usize = 20_000;

#[derive(Serialize, Deserialize)]
pub enum Question {
    Assess(Carried),
    Explain { row: Carried, background: Carried },
    Tested,
    Coverage,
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

pub fn answer(worker: &'static Worker, stored: &Stored, question: Question) -> Result<Option<Carried>> {
    let (model, host) = (open(worker, stored)?, services::host(worker));
    let answer = match question {
        Question::Assess(row) => Some(model.assess(&row.table()?, host)?),
        Question::Tested => model.ask::<Tested>(&(), host)?.map(|tested| tested.head(MOST_TESTED)),
        Question::Coverage => {
            model.ask::<Coverage>(&(), host)?.map(|share| Table::new(1).with("coverage", vec![share]))
        }
        Question::Explain { row, background } => {
            // The learner behind it would fill the gap in, and so explain another mix.
            let assessed = model.assess(&row.table()?, host)?;
            if assessed.batch().columns().first().is_some_and(|own| own.logical_null_count() > 0) {
                bail!("there is no prediction to explain");
            }
            let inputs = [
                ("model", model.into()),
                ("data", row.table()?.into()),
                ("background", background.table()?.into()),
            ];
            let request = RunRequest {
                operator: "explain.shap".into(),
                // Exact for up to nine inputs, and quick enough to follow typing.
                settings: serde_json::from_value(
                    json!({ "over": "inputs", "background": 40, "evaluations": 24_000 }),
                )?,
                seed: 0,
                inputs: inputs.into_iter().map(|(port, value)| (port.into(), vec![value])).collect(),
                file: None,
            };
            match calls::run(worker, services::table(worker), &request)?.into_iter().next() {
                Some(Value::Table(values)) => Some(values.whole()?),
                _ => None,
            }
        }
    };
    answer.as_ref().map(Carried::new).transpose()
}
