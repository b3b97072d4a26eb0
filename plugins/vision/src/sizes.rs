//! Checks the sizes of a saved network, before any memory is asked for them.
//!
//! Settings are checked against their schema, but a model's file is not, and it may be damaged.

use std::ops::RangeInclusive;

use pozzolan_sdk::prelude::*;

pub fn check(size: usize, allowed: RangeInclusive<usize>) -> Result<()> {
    if !allowed.contains(&size) {
        bail!("the model is damaged: no network has its sizes");
    }
    Ok(())
}

/// `filters` has the number of filters in each layer.
pub fn check_filters(filters: &[usize], most_filters: usize, most_layers: usize) -> Result<()> {
    check(filters.len(), 1..=most_layers)?;
    for &count in filters {
        check(count, 1..=most_filters)?;
    }
    Ok(())
}

pub fn check_not_empty<T>(items: &[T]) -> Result<()> {
    check(items.len(), 1..=usize::MAX)
}
