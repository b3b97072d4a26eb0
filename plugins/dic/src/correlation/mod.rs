//! Two-dimensional subset correlation, in the pixels of an image: x to the right, and y down.

mod growth;
mod padded;
mod search;
mod series;
mod spline;
mod subset;
#[cfg(test)]
mod tests;
mod warp;

pub use series::{Displacement, Series};

#[derive(Clone, Copy)]
pub struct Options {
    /// A subset has this many pixels on each side of its centre.
    pub half: usize,
    pub step: usize,
    pub least_correlation: f64,
    /// How far a first guess is sought.
    pub search: usize,
}
