//! Displacement and strain fields, as `schemas/strain_field.json` lays them out.

mod cloud;
mod frame;
pub mod patch;
mod region;
pub mod strain;

pub use cloud::{Cloud, Plane};
pub use frame::{Frame, frames, labels, length, planned};
pub use region::Region;

/// The least and the greatest.
pub fn ends(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    values.into_iter().fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], x| [low.min(x), high.max(x)])
}
