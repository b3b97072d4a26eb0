//! These functions answer the calls that concern the study. `routes.rs` gives each its address.
//!
//! Each reads its arguments, asks another module, and says whom an error is blamed on.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use pozzolan_publish::history::History;
use pozzolan_publish::text::write_csv;
use pozzolan_sdk::action::Subject;
use pozzolan_sdk::protocol::SettingsJson;
use pozzolan_sdk::{Error, Result};
use pozzolan_store::Store;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::actions::{DESIGN_ARGUMENTS, OfferedAction};
use crate::form::{Form, StoredModel};
use crate::http::{Call, Refusal, Reply};
use crate::outputs::NamedValue;
use crate::paging::Pager;
use crate::study::LiveStudy;
use crate::views;

/// `/api/state` waits this long for a change.
const LONGEST_WAIT: Duration = Duration::from_secs(15);
/// `/api/history` gives this many of the latest runs.
const MOST_RUNS: usize = 100;

pub struct Api {
    study: Arc<LiveStudy>,
    store: Store,
    history: History,
    pager: Pager,
    /// The form is kept for as long as the study has the same models, since its workers hold those open.
    last_form: Mutex<Option<Arc<Form>>>,
}

/// This is the body of a prediction, and of an action on one.
#[derive(Deserialize)]
struct TypedValues {
    inputs: SettingsJson,
    model: Option<String>,
    /// Every other key must answer one of the action's questions.
    #[serde(flatten)]
    answers: SettingsJson,
}

impl Api {
    pub fn new(study: Arc<LiveStudy>, store: Store, history: History) -> Self {
        Self { study, store, history, pager: Pager::default(), last_form: Mutex::default() }
    }

    pub fn report(&self, _: &Call) -> Result<Reply, Refusal> {
        Ok(Reply::new("text/html", self.study.state().report.clone()).saved_as("report.html"))
    }

    pub fn graph_view(&self, _: &Call) -> Result<Reply, Refusal> {
        Ok(views::graph(&self.study.state()).into())
    }

    pub fn summary_view(&self, _: &Call) -> Result<Reply, Refusal> {
        let record = self.study.state().record.clone();
        Ok(views::summary(record.as_deref()).into())
    }

    pub fn node_view(&self, call: &Call) -> Result<Reply, Refusal> {
        let name: String = call.required("name")?;
        let state = self.study.state();
        let node = state.node(&name).map_err(Refusal::not_found)?.clone();
        let is_up_to_date = state.is_up_to_date(&name);
        // The run must not wait for the lock while the view reads the store.
        drop(state);
        Ok(views::node(&node, is_up_to_date, &self.store)?.into())
    }

    pub fn state(&self, call: &Call) -> Result<Reply, Refusal> {
        Ok(self.study.state_after(call.optional("after")?, LONGEST_WAIT).to_json().into())
    }

    pub fn set_params(&self, call: &Call) -> Result<Reply, Refusal> {
        self.study.set_params(&call.json()?).map_err(Refusal::mistake)?;
        Ok(self.study.state().to_json().into())
    }

    pub fn table(&self, call: &Call) -> Result<Reply, Refusal> {
        Ok(self.pager.page(&self.named_value(call)?, call, &self.store)?.into())
    }

    pub fn picture(&self, call: &Call) -> Result<Reply, Refusal> {
        self.named_value(call)?.picture(call, &self.store)
    }

    pub fn download(&self, call: &Call) -> Result<Reply, Refusal> {
        self.named_value(call)?.download(call, &self.store)
    }

    pub fn design(&self, call: &Call) -> Result<Reply, Refusal> {
        let design = self.named_value(call)?.row(call.required("row")?, &self.store)?;
        Ok(json!({ "inputs": self.form()?.fields.values_in(&design)? }).into())
    }

    pub fn history(&self, _: &Call) -> Result<Reply, Refusal> {
        let ids = self.history.ids();
        let mut runs = Vec::new();
        for id in &ids[ids.len().saturating_sub(MOST_RUNS)..] {
            // One damaged record should not hide the others.
            let Ok(record) = self.history.read(id) else { continue };
            runs.push(json!({
                "run": record.id,
                "started": record.started,
                "ok": record.ok,
                "params": record.params,
                "scores": record.scores,
            }));
        }
        Ok(Json::Array(runs).into())
    }

    pub fn describe_form(&self, _: &Call) -> Result<Reply, Refusal> {
        let mut description = self.form()?.describe();
        description["actions"] = self.study.state().actions.values().map(OfferedAction::describe).collect();
        Ok(description.into())
    }

    pub fn predict(&self, call: &Call) -> Result<Reply, Refusal> {
        let typed: TypedValues = call.json()?;
        if let Some(key) = typed.answers.keys().next() {
            return Err(Refusal::bad(format!("the body may have `inputs` and `model`, but not `{key}`")));
        }
        let is_up_to_date = |node: &str| self.study.state().is_up_to_date(node);
        let predictions = self.form()?.predict(&typed.inputs, typed.model.as_deref(), &is_up_to_date);
        Ok(predictions.map_err(Refusal::mistake)?.into())
    }

    pub fn act_on_prediction(&self, call: &Call) -> Result<Reply, Refusal> {
        let action = self.action(&call.name, Subject::Prediction)?;
        let typed: TypedValues = call.json()?;
        let model = typed.model.as_deref();
        let result = self.form()?.act_on_prediction(&action, &typed.answers, &typed.inputs, model);
        Ok(result.map_err(Refusal::mistake)?.into())
    }

    pub fn act_on_design(&self, call: &Call) -> Result<Reply, Refusal> {
        let action = self.action(&call.name, Subject::Design)?;
        let front = self.named_value(call)?;
        let row: usize = call.required("row")?;
        let design = front.row(row, &self.store)?;
        let mut answers = SettingsJson::new();
        for (name, text) in &call.query {
            if !DESIGN_ARGUMENTS.contains(&name.as_str()) {
                answers.insert(name.clone(), text.as_str().into());
            }
        }
        let result = self.form()?.act_on_design(&action, &answers, &design).map_err(Refusal::mistake)?;
        let mut file = Vec::new();
        write_csv(&|| result.clone().into(), &mut file)?;
        let file_name = format!("{}-{}-{}.csv", call.name, front.name, row + 1);
        Ok(Reply::new("text/csv; charset=utf-8", file).saved_as(&file_name))
    }

    fn named_value(&self, call: &Call) -> Result<NamedValue, Refusal> {
        NamedValue::find(call, &self.study.state())
    }

    fn action(&self, name: &str, subject: Subject) -> Result<OfferedAction, Refusal> {
        let state = self.study.state();
        match state.actions.get(name) {
            Some(offered) if offered.action.subject == subject => Ok(offered.clone()),
            Some(_) => Err(Refusal::wrong_method()),
            None => {
                let error = Error::new(format!("there is no call or action `{name}`"));
                Err(Refusal::not_found(error.suggest(name, state.actions.keys())))
            }
        }
    }

    /// Gives the form for the models that the study has now.
    fn form(&self) -> Result<Arc<Form>> {
        let mut last_form = self.last_form.lock().unwrap_or_else(PoisonError::into_inner);
        let state = self.study.state();
        let models = StoredModel::all(&state, &self.store);
        let setup = state.setup.clone();
        // The run must not wait for the lock while a new form asks its worker.
        drop(state);
        if let Some(form) = last_form.as_ref()
            && form.is_for(&models, &setup)
        {
            return Ok(form.clone());
        }
        let form = Arc::new(Form::new(models, setup, &self.store)?);
        *last_form = Some(form.clone());
        Ok(form)
    }
}
