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
        Entry::operator::<curve::metrics::Metrics>().quick(),
        Entry::operator::<curve::stress::Stress>().quick(),
        Entry::operator::<curve::screen::Screen>().quick(),
        Entry::model::<mix::inventory::Inventory, mix::inventory::Sums>().quick(),
        Entry::operator::<mix::proportion::Proportion>().quick(),
        Entry::operator::<mix::batch::Batch>().quick(),
        Entry::operator::<mix::convert::Convert>().quick(),
        Entry::operator::<section::law::Law>(),
        Entry::model::<section::response::Response, section::response::Beam>().quick(),
    ]
);
