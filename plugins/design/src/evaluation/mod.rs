//! This layer evaluates designs: it asks the models about them, works out their objectives, and measures by
//! how much they violate the constraints.

mod equations;
mod evaluator;
mod outcome;
mod repair;
mod steps;

pub use evaluator::Evaluator;
pub use outcome::{Evaluation, Requirement, feasible_rows};
