//! This plugin holds the operators for digital image correlation (DIC). Two of them make displacement fields,
//! from images or from other programs' exports. The others turn fields into strains, gauge readings, plane
//! sections and cracks.

mod average;
mod correlate;
mod correlation;
mod cracks;
mod gauge;
mod lengths;
mod pairing;
mod patches;
mod per_frame;
mod profile;
mod read;
mod strain;
#[cfg(test)]
mod tests;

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
