//! The operators that know about concrete.

mod amount;
mod curve;
mod mix;
mod response;
mod section;

use pozzolan_sdk::prelude::*;

plugin!(
    "concrete",
    [
        Entry::operator::<curve::metrics::Metrics>(),
        Entry::operator::<curve::stress::Stress>(),
        Entry::operator::<curve::screen::Screen>(),
        Entry::model::<mix::inventory::Inventory, mix::inventory::Sums>(),
        Entry::operator::<mix::proportion::Proportion>(),
        Entry::operator::<mix::convert::Convert>(),
        Entry::operator::<section::law::Law>(),
        Entry::model::<section::response::Response, section::response::Beam>(),
    ]
);
