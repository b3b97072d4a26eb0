//! The operators that work on photos, and on the cracks in them.

mod crack;
mod mask;
mod prepare;
mod read;

use pozzolan_sdk::prelude::*;

plugin!(
    "images",
    [
        Entry::operator::<read::Read>().quick(),
        Entry::operator::<prepare::Prepare>(),
        Entry::operator::<crack::detect::Detect>(),
        Entry::operator::<crack::regions::Regions>(),
        Entry::operator::<crack::measure::Measure>(),
        Entry::operator::<crack::growth::Growth>().quick(),
        Entry::operator::<crack::overlay::Overlay>(),
    ]
);
