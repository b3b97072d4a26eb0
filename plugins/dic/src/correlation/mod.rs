//! This module does two-dimensional subset correlation, in the pixels of an image: x to the right, and y
//! down.
//!
//! A *subset* is the square of pixels around a point of the reference image, and its *match* is the place and
//! the shape that it has in a deformed image. From the top down:
//!
//! - `series` follows a `grid` of points through the frames, and replaces the reference when it must.
//! - `growth` spreads matches from point to point within one frame, and `screening` drops the doubtful ones.
//! - `search` finds a first guess in whole pixels, and `subset` refines a guess to a match.
//! - `padded`, `spline` and `lanes` give those two their pixels, eight at a time.

mod grid;
mod growth;
mod hessian;
mod lanes;
mod options;
mod padded;
mod pair;
mod screening;
mod search;
mod series;
mod spline;
mod subset;
#[cfg(test)]
mod tests;
mod warp;

pub use options::Options;
pub use series::{Displacement, Series};
