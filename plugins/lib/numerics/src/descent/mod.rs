//! Two ways to minimise a cost whose gradient the caller supplies: [`Adam`] for the noisy gradients of
//! batches, and L-BFGS, in [`minimise`], for exact ones.

mod adam;
mod lbfgs;

pub use adam::{ADAM_CITATION, Adam};
pub use lbfgs::{Stop, minimise};
