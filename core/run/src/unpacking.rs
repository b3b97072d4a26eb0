//! A plugin is unpacked when one of its nodes is first planned, so a run that is fully cached unpacks none.
//!
//! A worker could do that by itself. But if the user's cache folder cannot hold plugins, every node would
//! then report it. Here the first such failure is kept, and the check ends with that one alone.

use pozzolan_pipeline::{Planner, Registry};
use pozzolan_sdk::protocol::{PlanReply, PlanRequest};
use pozzolan_sdk::{Error, Result};
use pozzolan_worker::plugins::{Embedded, unpack_missing};

pub struct UnpackingPlanner<'a> {
    pub planner: &'a mut dyn Planner,
    pub registry: &'a Registry,
    pub embedded: &'a [Embedded],
    pub failure: Option<Error>,
}

impl Planner for UnpackingPlanner<'_> {
    fn may_call(&self, operator: &str) -> bool {
        self.failure.is_none() && self.planner.may_call(operator)
    }

    fn plan(&mut self, request: &PlanRequest) -> Result<PlanReply> {
        if let Some(operator) = self.registry.get(&request.operator)
            && let Err(error) = unpack_missing(&[&operator.plugin.library], self.embedded)
        {
            self.failure = Some(error.clone());
            return Err(error);
        }
        self.planner.plan(request)
    }
}
