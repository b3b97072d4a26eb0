//! Custom operations within burn's automatic differentiation, for the layers in which burn's are slow.
//!
//! A layer implements [`Operation`] on plain slices, and [`apply`] makes it a step of burn's graph.

mod extension;
mod operation;

use pozzolan_sdk::Result;

pub use extension::apply;
pub use operation::{BackwardInputs, ForwardOutput, Operation, TensorView};

/// Runs work that uses burn on a single thread. burn would otherwise take every core, whatever `--jobs` says,
/// and its sums would depend on the number of cores.
pub fn on_one_thread<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(work)
}
