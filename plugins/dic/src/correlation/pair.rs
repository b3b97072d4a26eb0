//! This module bundles two images that are being compared, and says what is known of a subset of the first
//! once it has been found in the second.

use super::options::Options;
use super::padded::Padded;
use super::spline::Spline;
use super::warp::Warp;

/// Two images of one size.
pub struct ImagePair<'a> {
    pub reference: &'a Padded,
    /// This is 1 for the reference's pixels that count, and 0 for the others.
    pub mask: Option<&'a Padded>,
    pub deformed: &'a Padded,
    /// The deformed image again, in the form that gives its greys between the pixels.
    pub spline: &'a Spline,
    pub options: Options,
}

#[derive(Clone, Copy)]
pub struct Match {
    pub warp: Warp,
    /// The zero-normalised cross-correlation, which is 1 for a perfect match.
    pub correlation: f64,
    /// The standard deviation that the residuals give each displacement, in pixels.
    pub uncertainty: f64,
}
