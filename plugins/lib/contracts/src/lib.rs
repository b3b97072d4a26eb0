//! This crate holds what the standard plugins agree on among themselves, since none may depend on another.
//!
//! What an outside plugin needs too, such as the annotation of a Pareto front, is in the SDK.

pub mod agreed_columns;
mod class_maps;
pub mod dataset;
pub mod inspection;
pub mod latent;
mod photo;
pub mod scripts;
mod seen_photos;
pub mod variables;

pub use class_maps::ClassMaps;
pub use dataset::DatasetColumns;
pub use photo::Photo;
pub use seen_photos::SeenPhotos;
