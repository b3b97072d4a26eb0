//! This client asks a worker what a plugin offers, and has it plan the nodes of a pipeline.

use std::sync::Arc;

use pozzolan_pipeline::{Library, Planner};
use pozzolan_sdk::description::PluginDescription;
use pozzolan_sdk::protocol::{PlanReply, PlanRequest};
use pozzolan_sdk::{Error, Result, bail};

use super::client::Client;
use crate::protocol::{Order, Reply, Setup};

/// It starts no worker until it is asked something, so a run that is fully cached loads no plugin.
#[derive(Default)]
pub struct PlanningClient {
    client: Client,
    /// If the user's cache folder cannot hold plugins, every node would report that. So the first such
    /// failure is kept, and no plugin is called until [`check_unpacking`](Self::check_unpacking) has told it.
    unpacking_failure: Option<Error>,
}

impl PlanningClient {
    /// Says which operators there are. Planning needs that, but describing does not.
    pub fn configure(&mut self, setup: &Arc<Setup>) {
        self.client.configure(setup);
    }

    pub fn describe(&mut self, library: &Library) -> Result<PluginDescription> {
        match self.ask(&Order::Describe(library.clone()))? {
            Reply::Described(description) => description,
            _ => bail!("the worker gave another answer than a description"),
        }
    }

    /// Takes the lines that plugins have printed since the last call.
    pub fn take_printed(&mut self) -> Vec<String> {
        self.client.take_printed()
    }

    /// Fails if a plugin could not be unpacked since the last call. Other errors then only follow from that.
    pub fn check_unpacking(&mut self) -> Result<()> {
        self.unpacking_failure.take().map_or(Ok(()), Err)
    }

    fn ask(&mut self, order: &Order) -> Result<Reply> {
        if let Some(error) = &self.unpacking_failure {
            return Err(error.clone());
        }
        match self.client.ask(order)? {
            Reply::CannotUnpack(error) => Err(self.unpacking_failure.insert(error).clone()),
            reply => Ok(reply),
        }
    }
}

impl Planner for PlanningClient {
    fn may_call(&self, operator: &str) -> bool {
        !self.client.setup().forbids(operator)
    }

    fn plan(&mut self, request: &PlanRequest) -> Result<PlanReply> {
        match self.ask(&Order::Plan(request.clone()))? {
            Reply::Planned(reply) => reply,
            _ => bail!("the worker gave another answer than a plan"),
        }
    }
}
