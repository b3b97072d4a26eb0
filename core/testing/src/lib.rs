//! A kit for a plugin's tests. It holds an operator to its description, and to the rules that the cache
//! relies on.
//!
//! Make it a dev-dependency, so that it is not built into the plugin. A [`Trial`] is one use of one operator:
//!
//! ```
//! use pozzolan_sdk::prelude::*;
//! use pozzolan_testing::Trial;
//!
//! /// Keeps the first row of a table.
//! #[derive(Serialize, Deserialize, JsonSchema)]
//! #[serde(deny_unknown_fields)]
//! struct First {}
//!
//! impl Operator for First {
//!     const NAME: &str = "table.first";
//!     const INPUTS: &[Port] = &[Port::table("data", "A table.")];
//!     const OUTPUTS: &[Port] = &[Port::table("data", "Its first row.")];
//!     const EXAMPLE: &str = "uses: table.first\nin: { data: tests }";
//!     const EXAMPLE_RESULT: &str = "strength [MPa]\n41.3\n… 1 row";
//!
//!     fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
//!         Some(vec![plan.layout("data")?.into()])
//!     }
//!
//!     fn run(&self, task: &Task) -> Result<Outputs> {
//!         Ok(vec![task.input::<Table>("data")?.head(1).into()])
//!     }
//! }
//!
//! let tests = Table::new(2).with(Column::number("strength", Unit::parse("MPa")), vec![41.27, 38.5]);
//! Trial::of(Entry::operator::<First>()).input("data", tests).run().unwrap();
//! ```
//!
//! The kit calls an operator as the host does, through the table of functions of the C interface. So it works
//! alike for the crate under test and for a library that the test has loaded, in Rust or in C: see
//! [`Plugins`].

#![warn(missing_docs)]

mod actions;
mod description;
mod example;
pub mod example_result;
mod host_table;
mod input;
mod learner_checks;
mod limits;
mod node;
mod operator_checks;
mod optimizer_checks;
mod plugin;
mod plugins;
mod services;
mod shapes;
#[cfg(test)]
mod tests;
mod trial;

pub use example::Example;
pub use input::Input;
pub use learner_checks::Fitted;
pub use plugins::Plugins;
pub use trial::Trial;
