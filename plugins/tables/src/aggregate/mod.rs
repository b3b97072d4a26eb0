//! Computes a statistic such as `mean(strength)` for each group of rows, for `table.group` and `table.pivot`.
//!
//! `statistic` reads its text, `binding` checks it against a table's columns, and `accumulator` works it out.

mod accumulator;
mod binding;
mod statistic;

pub use accumulator::Accumulator;
pub use binding::Aggregate;
pub use statistic::{Statistic, StatisticCall};
