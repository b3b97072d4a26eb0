//! The trait of an ordinary operator, which is any that is neither a learner nor an optimizer.

use crate::action::Action;
use crate::{Parts, Plan, Port, Result, Settings, Shape, Task, Value};

/// One value for each output port, in their order.
pub type Outputs = Vec<Value<Parts>>;

/// An operator that turns its inputs into tables and models.
///
/// The same settings, seed and inputs must give the same bytes, however many threads there are.
pub trait Operator: Settings {
    /// The name that pipelines use, such as `table.derive`.
    const NAME: &str;
    /// The ports on which it takes values.
    const INPUTS: &[Port];
    /// The ports on which it gives values. The first is the one that a node's bare name stands for.
    const OUTPUTS: &[Port];
    /// A node in YAML. Those of the standard operators may use the nodes of a shipped study.
    const EXAMPLE: &str;
    /// The start of the example's first output. See
    /// [`Description::example_result`](crate::description::Description::example_result).
    const EXAMPLE_RESULT: &str = "";
    /// The publications that the method comes from.
    const CITATIONS: &[&str] = &[];

    /// What the page and the commands may do with this operator.
    fn actions() -> Vec<Action> {
        Vec::new()
    }

    /// Notes the node's problems in `plan`, and returns the shapes of its outputs where they can be known.
    ///
    /// It is called again with the real columns just before [`run`](Self::run), which is reached only if
    /// there are no problems.
    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>>;

    /// Computes the outputs of one task.
    fn run(&self, task: &Task) -> Result<Outputs>;
}
