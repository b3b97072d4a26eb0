//! This layer defines an optimization problem: its design variables, objectives and constraints.
//!
//! It works from the settings and the models' signatures alone, and never asks a model anything. So a check
//! can report every mistake in the settings before any model has been fitted.

mod chain;
mod columns;
mod declared;
mod definition;
mod expression;
mod fixed_value;
mod goals;
mod input;
mod model_info;
mod namespace;
mod physical_limits;
mod resolve;
mod settings;
mod specification;

pub use columns::{ModelCall, needs_node_names};
pub use definition::Problem;
pub use expression::{EQUATION_TOLERANCE, Expression, WEIGHING_TOLERANCE, sides_agree, size_of_sides};
pub use fixed_value::FixedValue;
pub use goals::{Constraint, Goals, Objective};
pub use input::{Assignment, DesignInput};
pub use model_info::{ModelInfo, is_remark};
pub use namespace::Namespace;
pub use physical_limits::check_physical_limits;
pub use resolve::declared_and_unset;
pub use settings::{ProblemSettings, Purpose, Vary};
pub use specification::{LIMITS_PORT, require_class, require_exposure};
