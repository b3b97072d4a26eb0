//! The `chart.` operators, one for each kind of figure.

mod beeswarm;
mod facets;
mod page;
mod pareto;
mod parity;
#[cfg(test)]
mod picture;

use pozzolan_sdk::prelude::*;

plugin!(
    "charts",
    [
        Entry::operator::<parity::Parity>(),
        Entry::operator::<beeswarm::Beeswarm>(),
        Entry::operator::<pareto::Pareto>()
    ]
);
