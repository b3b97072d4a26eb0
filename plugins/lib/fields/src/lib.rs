//! Displacement and strain fields, as `schemas/strain_field.json` lays them out.

mod cloud;
mod frame;
pub mod patch;
mod region;
pub mod strain;

pub use cloud::{Cloud, Plane};
pub use frame::{Frame, frames, labels, length, planned};
pub use region::Region;

/// The median of those that are not missing.
pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().filter(|value| value.is_finite()).collect();
    values.sort_unstable_by(f64::total_cmp);
    pozzolan_sdk::quantile(&values, 0.5)
}

/// The least and the greatest.
pub fn ends(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    values.into_iter().fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], x| [low.min(x), high.max(x)])
}
