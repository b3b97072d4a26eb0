//! This layer lays out the design space: the values that each design variable may take.
//!
//! Optimizers know only the unit cube, with one coordinate from 0 to 1 for each variable. A *point* is a
//! place in that cube, and a *design* is the row of inputs that it stands for.

mod bounds;
mod design_space;
mod levels;

pub use bounds::Extrapolation;
pub use design_space::{DesignSpace, SAME_AMOUNT};
pub use levels::Levels;
