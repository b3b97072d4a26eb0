//! The `curve.` operators lead from a testing machine's records to the results of specimens and their means.

mod flags;
pub mod metrics;
mod replicates;
pub mod screen;
mod split;
pub mod stress;
mod stress_formulas;
