//! This file fits the [priors](super::prior) on public tables. Only the example `fit_prior` calls it.
//!
//! A prior is the law and the kernel under which the tests of several labs are most probable together, each
//! lab with its own deviations from the law. The priors serve small labs most. So a large table counts only
//! as much as one small lab, by the mean over a few draws from it.

use std::collections::BTreeSet;

use pozzolan_mixes::laws::Laws;
use pozzolan_numerics::descent::{self, Stop};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random;

use super::evidence::{Evidence, add_normal_prior};
use super::kernel::{Kernel, NUMBERS_PER_AXIS};
use super::lab::Lab;
use super::law::{STANDARD_TERMS, TEXTBOOK_COEFFICIENTS};
use super::mix;
use super::prior::{Prior, Priors, fingerprints};
use super::reader::MixReader;

const DRAWS: u64 = 4;
const MIXES_PER_DRAW: usize = 40;
const STOP: Stop = Stop { steps: 150, least_improvement: 1e-3 };
/// There are only a few labs to go by, so the fitted numbers are held near their starts with this variance.
const VARIANCE_ROUND_START: f64 = 1.0;
/// The axes are held more firmly, since one lab's series say little of another's.
const VARIANCE_OF_AXES: f64 = 0.1;

/// A public table, which may hold several sets of tests that differ as much as labs do.
pub struct Source {
    pub name: String,
    /// Each has a column `strength` in MPa, an `age` in days, and the materials under their usual names.
    pub sets: Vec<Table>,
}

/// Returns the text of `priors.json`.
pub fn fit_priors(sources: &[Source]) -> Result<String> {
    let mut all = Priors { sources: IndexMap::new(), priors: Vec::new() };
    let mut draws_by_source = Vec::new();
    for source in sources {
        let labs: Vec<Lab> = source.sets.iter().map(read_lab).collect::<Result<_>>()?;
        all.sources
            .insert(source.name.clone(), labs.iter().flat_map(|lab| fingerprints(&lab.mixes)).collect());
        draws_by_source.push(labs.iter().flat_map(draws).collect::<Vec<Lab>>());
    }
    // The bits of the number say which sources are chosen.
    for choice in 0..1 << sources.len() {
        let chosen: Vec<usize> = (0..sources.len()).filter(|source| choice >> source & 1 == 1).collect();
        let evidence: Vec<Evidence> =
            chosen.iter().flat_map(|&source| &draws_by_source[source]).map(Evidence::new).collect();
        let names = chosen.iter().map(|&source| sources[source].name.clone()).collect();
        all.priors.push(fit_prior(names, &evidence)?);
    }
    Ok(serde_json::to_string(&all)?)
}

fn read_lab(tests: &Table) -> Result<Lab> {
    let features = tests.select(tests.layout().names().filter(|name| *name != "strength"))?;
    let laws = Laws::of(&features)?;
    let mixes = MixReader::new(&features, &IndexMap::new(), &laws)?.read(&features)?;
    let standard = Matrix::from_fn(mixes.rows(), mix::OTHERS, |row, quantity| mixes.row(row)[quantity]);
    let groups = pozzolan_mixes::by_mix(&features.select(pozzolan_mixes::mix_columns(&features)?)?)?;
    Ok(Lab::new(&standard, &tests.numbers("strength")?, &groups))
}

fn draws(lab: &Lab) -> Vec<Lab> {
    let mut groups = Vec::from_iter(BTreeSet::from_iter(lab.groups.iter().copied()));
    let mut draws = Vec::new();
    for seed in 0..DRAWS {
        groups.sort_by_key(|&group| random::branch(seed, group.into()));
        draws.push(lab.of_groups(|group| groups.iter().take(MIXES_PER_DRAW).any(|drawn| *drawn == group)));
    }
    draws
}

/// The search moves one list: the coefficients of the law, followed by the logarithms of the kernel.
fn fit_prior(sources: Vec<String>, draws: &[Evidence]) -> Result<Prior> {
    let start_kernel = Kernel::start();
    let mut start = TEXTBOOK_COEFFICIENTS.to_vec();
    start.resize(STANDARD_TERMS, 0.0);
    start.extend(start_kernel.logarithms());

    let first_of_axes = start.len() - NUMBERS_PER_AXIS * start_kernel.axes.len();

    let cost = |numbers: &[f64]| {
        let (coefficients, logarithms) = numbers.split_at(STANDARD_TERMS);
        let kernel = start_kernel.with_logarithms(logarithms);
        let mut gradient = vec![0.0; numbers.len()];
        let mut value = 0.0;
        for (part, variance) in
            [(0..first_of_axes, VARIANCE_ROUND_START), (first_of_axes..start.len(), VARIANCE_OF_AXES)]
        {
            value +=
                add_normal_prior(&numbers[part.clone()], &start[part.clone()], variance, &mut gradient[part]);
        }
        for draw in draws {
            let cost = draw.cost(&kernel, coefficients)?;
            value += cost.value / DRAWS as f64;
            for (sum, derivative) in gradient.iter_mut().zip(cost.by_law.iter().chain(&cost.by_kernel)) {
                *sum += derivative / DRAWS as f64;
            }
        }
        Some((value, gradient))
    };
    let best = descent::minimise(start.clone(), cost, STOP, || Host::NONE.proceed())?;

    let (coefficients, logarithms) = best.split_at(STANDARD_TERMS);
    let mut prior = Prior {
        sources,
        coefficients: coefficients.to_vec(),
        kernel: start_kernel.with_logarithms(logarithms),
    };
    // Further digits mean nothing, and would differ from one processor to the next.
    for number in prior.kernel.numbers().into_iter().chain(&mut prior.coefficients) {
        *number = format!("{number:.3e}").parse().unwrap_or(*number);
    }
    Ok(prior)
}
