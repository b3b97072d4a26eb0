//! The trait that a plugin implements for each of its optimizers.

use crate::{Plan, Port, Result, Search, Settings, Space, Task};

/// A way to search the unit cube for the points whose objectives are least.
pub trait Optimizer: Settings {
    /// The name that pipelines use, such as `optimize.pso`.
    const NAME: &str;
    /// The ports through which other learners, optimizers or tables are nested in this one.
    const INPUTS: &[Port] = &[];
    /// A node in YAML that uses it.
    const EXAMPLE: &str;
    /// The objective of the best point that the example finds. See
    /// [`Description::example_result`](crate::description::Description::example_result).
    const EXAMPLE_RESULT: &str = "";
    /// The publications that the method comes from.
    const CITATIONS: &[&str] = &[];
    /// What the report calls it. See [`Description::phrase`](crate::description::Description::phrase).
    const PHRASE: &str = "";
    /// The state of one of its searches.
    type Search: Search;

    /// Notes the problems in the settings that their schema cannot express.
    fn plan(&self, _plan: &mut Plan) {}

    /// Starts a search. The same settings, space, `task.seed` and results must give the same points.
    fn start(&self, space: Space, task: &Task) -> Result<Self::Search>;
}
