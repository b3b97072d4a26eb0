//! To *plan* a node is to have its plugin check the settings against the columns that will reach it, and
//! foretell the columns that it will give. The check reaches the plugins through this trait alone.

use pozzolan_sdk::Result;
use pozzolan_sdk::protocol::{PlanReply, PlanRequest};

pub trait Planner {
    /// Whether an operator may be called at all. One that runs code may not until the user has agreed.
    fn may_call(&self, operator: &str) -> bool;

    /// An error means that the plugin gave no answer. The mistakes that it found are in its reply.
    fn plan(&mut self, request: &PlanRequest) -> Result<PlanReply>;
}
