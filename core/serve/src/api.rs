//! What each address of the page answers.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use hyper::StatusCode;
use pozzolan_publish::history::History;
use pozzolan_publish::report;
use pozzolan_publish::text::write_csv;
use pozzolan_sdk::protocol::SettingsJson;
use pozzolan_sdk::{Error, Result};
use pozzolan_store::Store;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::board::Board;
use crate::form::{Form, Offered};
use crate::outputs::{Named, Pager};
use crate::reply::{Call, Refusal, Reply};
use crate::{typed, views};

/// How long `/api/state` waits for a change.
const LONGEST_WAIT: Duration = Duration::from_secs(15);
const MOST_RUNS: usize = 100;

macro_rules! files {
    ($($name:literal),+) => { &[$((concat!("/", $name), include_str!(concat!("page/", $name)))),+] };
}

const SCRIPTS: &[(&str, &str)] = files!(
    "calls.js",
    "controls.js",
    "dom.js",
    "form.js",
    "front.js",
    "history.js",
    "main.js",
    "nodes.js",
    "plot.js",
    "table.js",
    "waterfall.js"
);
const POSTED: [&str; 4] = ["/api/params", "/api/predict", "/api/explain", "/api/nearest"];

pub struct Api {
    board: Arc<Board>,
    store: Store,
    history: History,
    pager: Pager,
    form: Mutex<Option<Arc<Form>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Mix {
    inputs: SettingsJson,
    model: Option<String>,
}

impl Api {
    pub fn new(board: Arc<Board>, store: Store, history: History) -> Self {
        Self { board, store, history, pager: Pager::default(), form: Mutex::default() }
    }

    pub fn answer(&self, call: &Call) -> Result<Reply, Refusal> {
        let (path, store) = (call.path.as_str(), &self.store);
        if POSTED.contains(&path) != call.body.is_some() {
            let message = format!("POST is for {}, and GET for the rest", POSTED.join(", "));
            return Err(Refusal::new(StatusCode::METHOD_NOT_ALLOWED, message));
        }
        let named = || Named::by(call, &self.board.seen());
        Ok(match path {
            "/" => Reply::new("text/html; charset=utf-8", include_str!("page/index.html")),
            "/style.css" => Reply::new("text/css", [report::STYLE, include_str!("page/style.css")].concat()),
            "/report.html" => {
                Reply::new("text/html", self.board.seen().report.clone()).saved_as("report.html")
            }
            "/view/graph" => views::graph(&self.board.seen()).into(),
            "/view/summary" => views::summary(&self.board).into(),
            "/view/node" => views::node(&self.board, &call.required::<String>("name")?, store)?.into(),
            "/api/state" => self.board.seen_after(call.optional("after")?, LONGEST_WAIT).state().into(),
            "/api/params" => {
                self.board.choose(&call.json()?).map_err(Refusal::mistake)?;
                self.board.seen().state().into()
            }
            "/api/table" => self.pager.page(&named()?, call, store)?.into(),
            "/api/picture" => named()?.picture(call, store)?,
            "/api/download" => named()?.download(call, store)?,
            "/api/batch" => self.batch(&named()?, call)?,
            "/api/design" => self.form()?.inputs_in(&named()?.row(call.required("row")?, store)?)?.into(),
            "/api/history" => self.runs().into(),
            "/api/form" => self.form()?.describe().into(),
            "/api/predict" | "/api/explain" | "/api/nearest" => self.try_mix(path, &call.json()?)?.into(),
            _ => match SCRIPTS.iter().find(|(own, _)| *own == path) {
                Some((_, script)) => Reply::new("text/javascript; charset=utf-8", *script),
                None => return Err(Refusal::missing(Error::new("there is no such address"))),
            },
        })
    }

    /// The form for the models that the study has now.
    fn form(&self) -> Result<Arc<Form>> {
        let mut last = self.form.lock().unwrap_or_else(PoisonError::into_inner);
        let (models, setup) = {
            let seen = self.board.seen();
            (Offered::all(&seen, &self.store), seen.setup.clone())
        };
        match last.clone().filter(|form| form.key == Offered::key(&models, &setup)) {
            Some(form) => Ok(form),
            None => Ok(last.insert(Form::new(models, setup, &self.store)?.into()).clone()),
        }
    }

    fn try_mix(&self, path: &str, Mix { inputs, model }: &Mix) -> Result<Json, Refusal> {
        let form = self.form()?;
        let answer = form.row(inputs).and_then(|row| match path {
            "/api/explain" => form.explain(&row, model.as_deref()),
            "/api/nearest" => form.nearest(&row, model.as_deref()),
            _ => form.predict(&row, model.as_deref(), |node| self.board.seen().is_up_to_date(node)),
        });
        answer.map_err(Refusal::mistake)
    }

    fn batch(&self, named: &Named, call: &Call) -> Result<Reply, Refusal> {
        let row: usize = call.required("row")?;
        let (design, form) = (named.row(row, &self.store)?, self.form()?);
        let litres = typed::number(&call.required::<String>("litres")?.into(), None)
            .map_err(|error| error.context("the volume"));
        let sheet = litres.and_then(|litres| form.batch(&design, litres)).map_err(Refusal::mistake)?;
        let mut file = Vec::new();
        write_csv(&|| sheet.clone().into(), &mut file)?;
        Ok(Reply::new("text/csv; charset=utf-8", file).saved_as(&format!(
            "batch-{}-{}.csv",
            named.name,
            row + 1
        )))
    }

    fn runs(&self) -> Json {
        let ids = self.history.ids();
        let records =
            ids[ids.len().saturating_sub(MOST_RUNS)..].iter().filter_map(|id| self.history.read(id).ok());
        records.map(|own| json!({ "run": own.id, "started": own.started, "ok": own.ok, "params": own.params, "scores": own.scores })).collect()
    }
}
