//! A *prior* is what `learn.concrete` knows before it has seen a lab's tests: the coefficients of the law,
//! and the kernel that says how far labs, mixes and tests stray from that.
//!
//! A prior that has seen a table would flatter the scores on it. So there is one for each choice among the
//! public sources, and a table that has the mixes of a source gets a prior without that one. The example
//! `fit_prior` writes them all to `priors.json`.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random;

use super::kernel::Kernel;
use super::mix::Mix;

/// A table is a copy of a source, or holds a part of it, if it has this share of its mixes from there, or so
/// many. One or two may agree by chance, as labs like round amounts.
const SHARE_IN_COMMON: f64 = 0.3;
const MIXES_IN_COMMON: f64 = 12.0;

static SHIPPED: LazyLock<Priors> = LazyLock::new(|| {
    serde_json::from_str(include_str!("priors.json")).expect("the priors that fit_prior wrote")
});

#[derive(Serialize, Deserialize)]
pub struct Priors {
    /// Under the name of each source, this has the [fingerprints](fingerprints) of its mixes.
    pub sources: IndexMap<String, BTreeSet<u32>>,
    pub priors: Vec<Prior>,
}

#[derive(Serialize, Deserialize)]
pub struct Prior {
    /// It was fitted on these.
    pub sources: Vec<String>,
    pub coefficients: Vec<f64>,
    pub kernel: Kernel,
}

impl Prior {
    /// Returns the prior that was fitted on all the sources but those that these mixes come from.
    pub fn that_has_not_seen(mixes: &Matrix) -> &'static Self {
        let of_lab = fingerprints(mixes);
        let enough = (SHARE_IN_COMMON * of_lab.len() as f64).min(MIXES_IN_COMMON);
        let unseen = SHIPPED
            .sources
            .iter()
            .filter(|(_, of_source)| (of_source.intersection(&of_lab).count() as f64) < enough);
        let unseen: Vec<String> = unseen.map(|(name, _)| name.clone()).collect();
        SHIPPED
            .priors
            .iter()
            .find(|prior| prior.sources == unseen)
            .expect("a prior for each choice of sources")
    }
}

/// Returns a hash for each distinct mix, of its binder, its water, its slag and its fly ash in whole kg/m3.
/// Those stay the same under other headings and units, and if a copy lacks some rows or other columns.
pub fn fingerprints(mixes: &Matrix) -> BTreeSet<u32> {
    let mut all = BTreeSet::new();
    for mix in mixes.iter_rows().map(Mix) {
        let mut hash = 0;
        for amount in
            [mix.binder(), mix.water(), mix.binder() * mix.shares()[0], mix.binder() * mix.shares()[1]]
        {
            // Many amounts end in a half, so the rounding turns at a fraction that none has.
            hash = random::branch(hash, (amount + 0.57) as u64);
        }
        all.insert(hash as u32);
    }
    all
}
