//! This client asks a worker what a plugin offers, and has it plan the nodes of a pipeline.

use std::sync::Arc;

use pozzolan_pipeline::{Library, Planner};
use pozzolan_sdk::description::PluginDescription;
use pozzolan_sdk::protocol::{PlanReply, PlanRequest};
use pozzolan_sdk::{Result, bail};

use super::client::Client;
use crate::protocol::{Order, Reply, Setup};

/// It starts no worker until it is asked something, so a run that is fully cached loads no plugin.
#[derive(Default)]
pub struct PlanningClient(Client);

impl PlanningClient {
    /// Says which operators there are. Planning needs that, but describing does not.
    pub fn configure(&mut self, setup: &Arc<Setup>) {
        self.0.configure(setup);
    }

    pub fn describe(&mut self, library: &Library) -> Result<PluginDescription> {
        match self.0.ask(&Order::Describe(library.clone()))? {
            Reply::Described(description) => description,
            _ => bail!("the worker gave another answer than a description"),
        }
    }

    /// Takes the lines that plugins have printed since the last call.
    pub fn take_printed(&mut self) -> Vec<String> {
        self.0.take_printed()
    }
}

impl Planner for PlanningClient {
    fn may_call(&self, operator: &str) -> bool {
        !self.0.setup().forbids(operator)
    }

    fn plan(&mut self, request: &PlanRequest) -> Result<PlanReply> {
        match self.0.ask(&Order::Plan(request.clone()))? {
            Reply::Planned(reply) => reply,
            _ => bail!("the worker gave another answer than a plan"),
        }
    }
}
