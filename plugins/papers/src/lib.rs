//! This plugin holds what a paper needs of a table of tests: whether a factor's effect is significant, a
//! response surface or a formula with its coefficients, and the table as it is printed.

mod anova;
mod batches;
mod manuscript;
mod regression;

use pozzolan_sdk::{Entry, plugin};

plugin!(
    "papers",
    [
        Entry::operator::<anova::Anova>(),
        Entry::operator::<regression::Regress>(),
        Entry::operator::<manuscript::Manuscript>().quick(),
    ]
);
