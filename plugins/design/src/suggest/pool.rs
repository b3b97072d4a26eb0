//! A pool is where suggestions come from: the ranges of the variables, or a list of candidates.
//!
//! A table of *designs* has exactly the inputs of the problem, in its units. A table of *mixes* comes from
//! the user or from a model's data, and may have other columns and units.

use pozzolan_sdk::prelude::*;

use super::acquisition::{Acquisition, AcquisitionValue};

pub struct Suggestion {
    /// The table has one row.
    pub design: Table,
    pub value: AcquisitionValue,
}

/// `M` is the type of the models.
pub trait Pool<M> {
    /// Turns mixes, such as the tested or the pending ones, into designs.
    fn as_designs(&self, mixes: &Table) -> Result<Table>;

    /// Returns the rows of those mixes that are within the pool's bounds, and so compete with a suggestion.
    fn rows_within(&self, mixes: &Table) -> Result<Vec<usize>>;

    /// Returns designs from all over the pool, which show how far the objectives range.
    fn sample(&self) -> Table;

    /// Returns the best design that is neither tested nor `taken`, even if it is infeasible. `None` means
    /// that no such design was found.
    fn best(&self, acquisition: &Acquisition<M>, taken: &Table, seed: u64) -> Result<Option<Suggestion>>;
}
