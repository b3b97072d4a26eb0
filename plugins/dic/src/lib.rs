//! The operators for digital image correlation: from images or other programs' exports to fields, and from fields to
//! what a test is judged by.

mod average;
mod correlate;
mod correlation;
mod cracks;
mod gauge;
mod jumps;
mod log;
mod pairing;
mod patches;
mod profile;
mod read;
mod source;
mod strain;
mod summary;

use pozzolan_sdk::prelude::*;

plugin!(
    "dic",
    [
        Entry::operator::<read::Read>().quick(),
        Entry::operator::<correlate::Correlate>(),
        Entry::operator::<strain::Strain>(),
        Entry::operator::<average::Average>().quick(),
        Entry::operator::<profile::Profile>().quick(),
        Entry::operator::<gauge::Gauge>().quick(),
        Entry::operator::<cracks::Cracks>(),
        Entry::operator::<patches::Patches>(),
    ]
);
