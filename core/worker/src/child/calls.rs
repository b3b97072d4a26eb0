//! The host's calls into plugins.

#![allow(unsafe_code)]

use std::ffi::{c_char, c_void};
use std::sync::{Mutex, PoisonError};

use pozzolan_sdk::abi::{self, Message, Status};
use pozzolan_sdk::description::PluginDescription;
use pozzolan_sdk::protocol::{FitReply, FitRequest, OpenRequest, PlanReply, PlanRequest, RunRequest};
use pozzolan_sdk::wire::exchange;
use pozzolan_sdk::{Column, ColumnKind, Error, Model, Outputs, Result, Signature, Table};

use super::state::Worker;
use crate::plugins::library::Library;

fn lacks(function: &str) -> Error {
    Error::new(format!("the plugin has no `{function}` for this"))
}

pub fn describe(worker: &Worker, library: &Library) -> Result<PluginDescription> {
    let describe = worker.load(library)?.describe.ok_or_else(|| lacks("describe"))?;
    // SAFETY: the function is the plugin's own, and the reply outlives the call.
    exchange(&(), |_, reply| unsafe { describe(reply) })?.ok_or_else(|| lacks("describe"))
}

pub fn plan(worker: &Worker, request: &PlanRequest) -> Result<PlanReply> {
    let Some(plan) = worker.reach(&request.operator)?.plan else { return Ok(PlanReply::default()) };
    // SAFETY: the function is the plugin's own, and both messages outlive the call.
    Ok(exchange(request, |request, reply| unsafe { plan(request, reply) })?.unwrap_or_default())
}

pub fn run(worker: &Worker, host: &'static abi::Host, request: &RunRequest) -> Result<Outputs> {
    let run = worker.reach(&request.operator)?.run.ok_or_else(|| lacks("run"))?;
    // SAFETY: the function is the plugin's own, and its arguments outlive the call.
    exchange(request, |request, reply| unsafe { run(host, request, reply) })?.ok_or_else(|| lacks("run"))
}

pub fn fit(worker: &Worker, host: &'static abi::Host, request: &FitRequest) -> Result<Model> {
    let operator = &request.learner.operator;
    let attempt = || {
        let fit = worker.reach(operator)?.fit.ok_or_else(|| lacks("fit"))?;
        // SAFETY: the function is the plugin's own, and its arguments outlive the call.
        exchange(request, |request, reply| unsafe { fit(host, request, reply) })?.ok_or_else(|| lacks("fit"))
    };
    let FitReply { version, payload, extras } = attempt().map_err(|error| nested(error, operator))?;
    let columns = |table: &Table| {
        let typed = |column: Column| match column.kind {
            ColumnKind::Empty => Column { kind: ColumnKind::Number, ..column },
            _ => column,
        };
        table.layout().columns.into_iter().map(typed).collect()
    };
    let signature = Signature::new(columns(&request.data.features), columns(&request.data.targets));
    Ok(Model::from_payload(operator, version, Signature { extras, ..signature }, payload))
}

/// An error of an operator that another one called.
fn nested(error: Error, operator: &str) -> Error {
    error.unplaced().context(format!("`{operator}`"))
}

/// A loaded model or a running optimizer.
pub struct Opened {
    plugin: &'static abi::Plugin,
    object: *mut c_void,
    /// Keeps the calls on an optimizer apart.
    turn: Option<Mutex<()>>,
}

impl Opened {
    /// Returns the plugin's reply too.
    pub fn new(
        worker: &Worker,
        host: &'static abi::Host,
        request: &OpenRequest,
    ) -> Result<(Self, serde_json::Value)> {
        let (operator, turn) = match request {
            OpenRequest::Model(model) => (&model.operator, None),
            OpenRequest::Search { optimizer, .. } => (&optimizer.operator, Some(Mutex::default())),
        };
        let plugin = worker.reach(operator)?;
        let mut object = std::ptr::null_mut();
        let mut attempt = || {
            let open = plugin.open.ok_or_else(|| lacks("open"))?;
            // SAFETY: the function is the plugin's own, and its arguments outlive the call.
            exchange(request, |request, reply| unsafe { open(host, request, &mut object, reply) })?
                .ok_or_else(|| lacks("open"))
        };
        let reply = attempt().map_err(|error| nested(error, operator))?;
        Ok((Self { plugin, object, turn }, reply))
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
        let _turn = self.turn.as_ref().map(|turn| turn.lock().unwrap_or_else(PoisonError::into_inner));
        // SAFETY: the plugin opened this object and has not closed it, and the other arguments outlive the call.
        self.plugin
            .call
            .map_or(abi::UNSUPPORTED, |call| unsafe { call(host, self.object, method, request, reply) })
    }
}

impl Drop for Opened {
    fn drop(&mut self) {
        if let Some(close) = self.plugin.close {
            // SAFETY: the plugin opened this object, and nothing uses it afterwards.
            unsafe { close(self.object) }
        }
    }
}
