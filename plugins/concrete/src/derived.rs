//! This file records which columns a new column was computed from.
//!
//! A dataset further on can then refuse a feature that gives its target away, as a load gives away a stress.

use pozzolan_sdk::annotations::Derived;
use pozzolan_sdk::prelude::*;

/// Returns the table's record of derived columns, with `column` added as computed from `sources`.
pub fn with_sources(layout: &Layout, column: &str, sources: &[String]) -> Result<Derived> {
    let recorded = layout.read_annotation::<Derived>()?.unwrap_or_default();
    Ok(recorded.with(std::iter::once((column, sources))))
}
