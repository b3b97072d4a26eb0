//! What the host of a trial does for an operator. It stands in for a study and for the other plugins.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use pozzolan_sdk::abi::{self, Message};
use pozzolan_sdk::indexmap::IndexMap;
use pozzolan_sdk::protocol::{FitRequest, LoadRequest, Notice, OpenRequest, Probe, Versions};
use pozzolan_sdk::wire::{decode, encode};
use pozzolan_sdk::{Column, ColumnKind, Error, Model, Result, Signature, Table, Value, bail};

use crate::plugin::Object;
use crate::plugins::Plugins;

type LoadHook = dyn Fn(&LoadRequest) -> Result<Value> + Send + Sync;
type ProbeHook = dyn Fn(&Probe) -> Result<Option<Versions>> + Send + Sync;

#[derive(Clone)]
pub struct Services {
    pub plugins: Plugins,
    /// Where the paths in settings start.
    pub folder: PathBuf,
    /// The names of the nodes on each port.
    pub labels: IndexMap<String, Vec<String>>,
    pub load: Option<Arc<LoadHook>>,
    pub probe: Option<Arc<ProbeHook>>,
    /// The notices so far. All the hosts of one trial share them.
    pub notices: Arc<Mutex<BTreeSet<Notice>>>,
}

impl Services {
    pub fn new(plugins: Plugins) -> Self {
        Self {
            plugins,
            folder: ".".into(),
            labels: IndexMap::new(),
            load: None,
            probe: None,
            notices: Arc::default(),
        }
    }

    /// Serves a request by its name. `None` means that there is no such service.
    pub fn serve(
        &self,
        host: &'static abi::Host,
        name: &str,
        request: &mut Message,
    ) -> Result<Option<Message>> {
        let reply = match name {
            "fit" => encode(&self.fit(host, &decode(request)?)?)?,
            "describe" => encode(self.plugins.description(&decode::<String>(request)?)?)?,
            "file" => encode(&self.file(&decode::<String>(request)?)?)?,
            "folder" => encode(&self.folder)?,
            "labels" => encode(&self.labels.get(&decode::<String>(request)?).cloned().unwrap_or_default())?,
            "load" => {
                let Some(load) = &self.load else { return Err(lacks_hook("load a saved file", "on_load")) };
                encode(&load(&decode(request)?)?)?
            }
            "probe" => {
                let Some(probe) = &self.probe else { return Err(lacks_hook("start a program", "on_probe")) };
                encode(&probe(&decode(request)?)?)?
            }
            "notice" => {
                self.notices.lock().unwrap_or_else(PoisonError::into_inner).insert(decode(request)?);
                Message::empty()
            }
            _ => return Ok(None),
        };
        Ok(Some(reply))
    }

    fn file(&self, name: &str) -> Result<PathBuf> {
        let path = self.folder.join(name);
        if !path.is_file() {
            bail!("there is no file {}", path.display());
        }
        Ok(path)
    }

    fn fit(&self, host: &'static abi::Host, request: &FitRequest) -> Result<Model> {
        let learner = &request.learner.operator;
        let plugin = self.plugins.find(learner)?.plugin;
        let reply = plugin.fit(host, request).map_err(|error| nested_error(error, learner))?;
        let inputs = columns_of_signature(&request.data.features);
        let outputs = columns_of_signature(&request.data.targets);
        let signature = Signature { extras: reply.extras, ..Signature::new(inputs, outputs) };
        Ok(Model::from_payload(learner, reply.version, signature, reply.payload))
    }

    /// Loads a model or starts an optimizer, and returns it with its plugin's reply.
    pub fn open(
        &self,
        host: &'static abi::Host,
        request: &OpenRequest,
    ) -> Result<(Object, serde_json::Value)> {
        let operator = match request {
            OpenRequest::Model(model) => &model.operator,
            OpenRequest::Search { optimizer, .. } => &optimizer.operator,
        };
        self.plugins.find(operator)?.plugin.open(host, request).map_err(|error| nested_error(error, operator))
    }
}

fn lacks_hook(action: &str, hook: &str) -> Error {
    Error::new(format!("a trial cannot {action} by itself")).help(format!("say how with `Trial::{hook}`"))
}

/// The error of an operator that another one called. Its places would point into the wrong node.
fn nested_error(error: Error, operator: &str) -> Error {
    error.unplaced().context(format!("`{operator}`"))
}

/// A model takes numbers in a column that was empty when it was fitted.
fn columns_of_signature(table: &Table) -> Vec<Column> {
    let mut columns = table.layout().columns;
    for column in &mut columns {
        if column.kind == ColumnKind::Empty {
            column.kind = ColumnKind::Number;
        }
    }
    columns
}
