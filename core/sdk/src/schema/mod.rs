//! The JSON Schema of an operator's settings: checking values against it, and saying in words what it allows.
//!
//! This is the one check of settings. The SDK runs it whenever settings reach an operator, whether from a
//! pipeline, a tuner or another operator. The host runs it too, to place each mistake in the pipeline file,
//! and for plugins in C.

mod check;
mod keywords;
mod validate;
mod wording;

pub use keywords::{choices, takes_only_whole_numbers};
pub use validate::{Validated, check_value, checked, validate};
pub use wording::{describe, plain};
