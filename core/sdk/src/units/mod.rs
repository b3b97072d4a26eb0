//! Units of measure: reading them, converting between them, and multiplying them.

mod abbreviation;
mod conversion;
mod disagreement;
mod heading;
mod parse;
mod stacking;
mod symbols;
#[cfg(test)]
mod tests;
mod unit;

pub use conversion::{Conversion, compare};
pub use heading::{split_heading, with_plain_brackets};
pub use stacking::common_unit;
pub use unit::{Disagreement, Unit, units_setting};
