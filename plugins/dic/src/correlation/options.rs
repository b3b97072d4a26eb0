//! This module holds the user's settings in the form in which every step of the correlation reads them.

/// All lengths are in pixels.
#[derive(Clone, Copy)]
pub struct Options {
    /// A subset has this many pixels on each side of its centre.
    pub half: usize,
    /// The distance between the centres of neighbouring subsets.
    pub step: usize,
    /// The least zero-normalised cross-correlation at which a match counts.
    pub least_correlation: f64,
    /// How far a first guess is sought.
    pub search: usize,
}

impl Options {
    /// The side of a subset, which is always odd.
    pub fn side(&self) -> usize {
        2 * self.half + 1
    }
}
