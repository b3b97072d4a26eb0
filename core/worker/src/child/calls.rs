//! These are the host's calls into plugins, through the C interface.
//!
//! An operator may hand a learner or an optimizer settings that no check has seen, as a tuner does. The SDK
//! checks those for a plugin in Rust. They are checked here too, so that a plugin in C is protected as well.

#![allow(unsafe_code)]

use std::ffi::{c_char, c_void};
use std::sync::{Arc, Mutex, PoisonError};

use pozzolan_pipeline::Library;
use pozzolan_sdk::abi::{self, Message, Status};
use pozzolan_sdk::description::{Description, PluginDescription, Role};
use pozzolan_sdk::protocol::{
    FitReply, FitRequest, OpenRequest, PlanReply, PlanRequest, RunRequest, SettingsJson,
};
use pozzolan_sdk::wire::exchange;
use pozzolan_sdk::{Column, ColumnKind, Error, Model, Outputs, Result, Signature, Table, schema};
use serde_json::Value as Json;

use super::state::Worker;

fn lacks(function: &str) -> Error {
    Error::new(format!("the plugin has no `{function}` for this"))
}

/// Marks an error as that of an operator which another one called. Its places would point into the wrong
/// node.
fn from_nested(error: Error, operator: &str) -> Error {
    error.unplaced().context(format!("`{operator}`"))
}

pub fn describe(worker: &Worker, library: &Library) -> Result<PluginDescription> {
    describe_plugin(worker.load(library)?)
}

fn describe_plugin(plugin: &abi::Plugin) -> Result<PluginDescription> {
    let describe = plugin.describe.ok_or_else(|| lacks("describe"))?;
    // SAFETY: the function comes from the plugin's table, and the reply outlives the call.
    exchange(&(), |_, reply| unsafe { describe(reply) })?.ok_or_else(|| lacks("describe"))
}

/// Describes one operator. The running task's result then depends on its plugin, which is asked only once.
pub fn describe_operator(worker: &Worker, operator: &str) -> Result<Arc<Description>> {
    let plugin = worker.use_operator(operator)?;
    let mut descriptions = worker.descriptions();
    if !descriptions.contains_key(operator) {
        for description in describe_plugin(plugin)?.operators {
            descriptions.insert(description.name.clone(), Arc::new(description));
        }
    }
    descriptions.get(operator).cloned().ok_or_else(|| lacks("describe"))
}

/// Fails unless the settings satisfy the operator's schema, and brings them to the units that it names.
pub fn check_settings(description: &Description, settings: &mut SettingsJson) -> Result<()> {
    *settings = schema::checked(&description.name, &description.settings, std::mem::take(settings))?;
    Ok(())
}

/// A plugin need not plan. Nothing is then known of the node's outputs until it has run.
pub fn plan(worker: &Worker, request: &PlanRequest) -> Result<PlanReply> {
    let Some(plan) = worker.use_operator(&request.operator)?.plan else { return Ok(PlanReply::default()) };
    // SAFETY: the function comes from the plugin's table, and both messages outlive the call.
    Ok(exchange(request, |request, reply| unsafe { plan(request, reply) })?.unwrap_or_default())
}

pub fn run(worker: &Worker, host: &'static abi::Host, request: &RunRequest) -> Result<Outputs> {
    let run = worker.use_operator(&request.operator)?.run.ok_or_else(|| lacks("run"))?;
    // SAFETY: the function comes from the plugin's table, and its arguments outlive the call.
    exchange(request, |request, reply| unsafe { run(host, request, reply) })?.ok_or_else(|| lacks("run"))
}

/// Fits a learner. The plugin gives only the payload, and the model's signature comes from the training data.
pub fn fit(worker: &Worker, host: &'static abi::Host, mut request: FitRequest) -> Result<Model> {
    let operator = request.learner.operator.clone();
    let FitReply { version, payload, extras } =
        check_and_fit(worker, host, &mut request).map_err(|error| from_nested(error, &operator))?;
    let inputs = signature_columns(&request.data.features);
    let outputs = signature_columns(&request.data.targets);
    Ok(Model::from_payload(
        &operator,
        version,
        Signature { extras, ..Signature::new(inputs, outputs) },
        payload,
    ))
}

fn check_and_fit(worker: &Worker, host: &'static abi::Host, request: &mut FitRequest) -> Result<FitReply> {
    let description = describe_operator(worker, &request.learner.operator)?;
    if description.role != Role::Learner {
        return Err(lacks("fit"));
    }
    check_settings(&description, &mut request.learner.settings)?;
    request.data.target_kind().check_taken_by(&description.name, &description.targets)?;
    let fit = worker.use_operator(&description.name)?.fit.ok_or_else(|| lacks("fit"))?;
    // SAFETY: the function comes from the plugin's table, and its arguments outlive the call.
    exchange(&*request, |request, reply| unsafe { fit(host, request, reply) })?.ok_or_else(|| lacks("fit"))
}

/// A column that has no values at all in the training data is taken to hold numbers.
fn signature_columns(table: &Table) -> Vec<Column> {
    let mut columns = table.layout().columns;
    for column in columns.iter_mut().filter(|column| column.kind == ColumnKind::Empty) {
        column.kind = ColumnKind::Number;
    }
    columns
}

/// A loaded model or a running optimizer, which lives in its plugin until this is dropped.
pub struct OpenObject {
    plugin: &'static abi::Plugin,
    pointer: *mut c_void,
    /// The interface promises an optimizer one call at a time. A model takes several at once.
    exclusive_access: Option<Mutex<()>>,
}

impl OpenObject {
    /// Opens a model or starts a search, and returns the plugin's reply too.
    pub fn open(worker: &Worker, host: &'static abi::Host, mut request: OpenRequest) -> Result<(Self, Json)> {
        let operator = match &request {
            OpenRequest::Model(model) => model.operator.clone(),
            OpenRequest::Search { optimizer, .. } => optimizer.operator.clone(),
        };
        let plugin = worker.use_operator(&operator)?;
        Self::check_and_open(worker, host, plugin, &mut request)
            .map_err(|error| from_nested(error, &operator))
    }

    fn check_and_open(
        worker: &Worker,
        host: &'static abi::Host,
        plugin: &'static abi::Plugin,
        request: &mut OpenRequest,
    ) -> Result<(Self, Json)> {
        let mut exclusive_access = None;
        if let OpenRequest::Search { optimizer, .. } = request {
            let description = describe_operator(worker, &optimizer.operator)?;
            check_settings(&description, &mut optimizer.settings)?;
            exclusive_access = Some(Mutex::new(()));
        }
        let open = plugin.open.ok_or_else(|| lacks("open"))?;
        let mut pointer = std::ptr::null_mut();
        // SAFETY: the function comes from the plugin's table, and its arguments outlive the call.
        let reply =
            exchange(&*request, |request, reply| unsafe { open(host, request, &mut pointer, reply) })?;
        let reply = reply.ok_or_else(|| lacks("open"))?;
        Ok((Self { plugin, pointer, exclusive_access }, reply))
    }

    /// Passes a call straight through, so that tables are neither copied nor parsed on the way.
    ///
    /// # Safety
    /// `method` must be a terminated string.
    pub unsafe fn call(
        &self,
        host: &'static abi::Host,
        method: *const c_char,
        request: &mut Message,
        reply: &mut Message,
    ) -> Status {
        let Some(call) = self.plugin.call else { return abi::UNSUPPORTED };
        let _access = self
            .exclusive_access
            .as_ref()
            .map(|access| access.lock().unwrap_or_else(PoisonError::into_inner));
        // SAFETY: the plugin opened this object and has not closed it. The other arguments outlive the call.
        unsafe { call(host, self.pointer, method, request, reply) }
    }
}

impl Drop for OpenObject {
    fn drop(&mut self) {
        if let Some(close) = self.plugin.close {
            // SAFETY: the plugin opened this object, and nothing uses it afterwards.
            unsafe { close(self.pointer) }
        }
    }
}
