//! Ways down a gradient that the caller supplies.

mod adam;
mod lbfgs;

pub use adam::{ADAM, Adam};
pub use lbfgs::{Stop, minimise};
