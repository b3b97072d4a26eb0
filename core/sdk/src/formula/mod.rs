//! Formulas over the columns of a table. `docs/formulas.md` gives the language.
//!
//! A text is parsed into a [`Formula`], which is bound to a table's columns and units, and then evaluated for
//! whole columns at a time.

mod bind;
mod derivation;
mod evaluate;
mod kinds;
mod parse;
mod term;
mod term_unit;
#[cfg(test)]
mod tests;
mod token;
mod unsettled;

pub use bind::Bound;
pub use derivation::Derivation;
pub use evaluate::Miss;
pub use parse::Formula;
