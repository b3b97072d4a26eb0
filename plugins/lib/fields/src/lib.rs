//! Displacement and strain fields, as `schemas/strain_field.json` lays them out.

mod cloud;
mod frame;
pub mod patch;
mod region;
pub mod strain;

pub use cloud::{Cloud, Plane};
pub use frame::{Frame, frames, labels, length, planned};
pub use region::Region;
