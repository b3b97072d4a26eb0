//! This file compares means by Tukey's method, with Kramer's allowance for unequal numbers of tests.
//!
//! Where only some of the factors are compared, a mean is the plain mean of its cells' means. So a level that
//! happened to be tested more at late ages does not seem stronger.

use std::collections::{BTreeMap, BTreeSet};

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::mean;

use super::design::{Design, Observation};
use super::effects::Analysis;
use super::letters;
use super::range::StudentizedRange;

/// More means than this make too many pairs to read or to letter.
pub const MOST_MEANS: usize = 100;

pub struct Mean {
    /// It has one for each compared factor.
    pub levels: Vec<usize>,
    pub value: f64,
    /// This is the scatter within its cells, without the differences between them.
    pub deviation: f64,
    pub units: usize,
    pub letters: Option<String>,
    /// The mean is a weighted sum of units. This is the sum of the weights' squares.
    squared_weights: f64,
    /// This has the sum of those weights in each batch, if batches are tested several times.
    weights_by_batch: BTreeMap<usize, f64>,
}

pub struct Pair {
    /// These are positions among the means.
    pub means: [usize; 2],
    /// This is the first mean less the second.
    pub difference: f64,
    /// The intervals of all differences together hold at the level that was asked for.
    pub half_width: f64,
    pub p: f64,
}

/// The units of one mean, by their levels of the factors that are not compared.
type Cells<'a> = BTreeMap<Vec<usize>, Vec<&'a Observation>>;

/// Counts the cells at each level of each of those factors.
fn level_counts(cells: &Cells) -> BTreeMap<(usize, usize), usize> {
    let mut counts = BTreeMap::new();
    for factor_and_level in cells.keys().flat_map(|levels| levels.iter().copied().enumerate()) {
        *counts.entry(factor_and_level).or_default() += 1;
    }
    counts
}

fn pooled_deviation(cells: &[&Vec<&Observation>]) -> f64 {
    let mut squares = 0.0;
    for cell in cells {
        let mean = mean(cell.iter().map(|unit| unit.value));
        squares += cell.iter().map(|unit| (unit.value - mean).powi(2)).sum::<f64>();
    }
    (squares / cells.iter().map(|cell| cell.len() - 1).sum::<usize>() as f64).sqrt()
}

/// Returns the means at each combination of levels of the `compared` factors, in the order of the levels.
pub fn means(design: &Design, compared: &[usize]) -> Result<Vec<Mean>> {
    let others = Vec::from_iter((0..design.factors.len()).filter(|factor| !compared.contains(factor)));
    let mut cells_by_levels: BTreeMap<Vec<usize>, Cells> = BTreeMap::new();
    for unit in &design.units {
        let levels = |factors: &[usize]| Vec::from_iter(factors.iter().map(|&factor| unit.levels[factor]));
        cells_by_levels.entry(levels(compared)).or_default().entry(levels(&others)).or_default().push(unit);
    }
    // The means are taken over those cells of the other factors that they all have. In an orthogonal array
    // they share none, but each meets every level equally often.
    let is_orthogonal = BTreeSet::from_iter(cells_by_levels.values().map(level_counts)).len() == 1;
    let mut shared: BTreeSet<Vec<usize>> = cells_by_levels.values().flat_map(Cells::keys).cloned().collect();
    shared.retain(|levels| is_orthogonal || cells_by_levels.values().all(|cells| cells.contains_key(levels)));
    if shared.is_empty() {
        let error = Error::new(format!(
            "the levels of `{}` were never all tested at the same `{}`, so their means cannot be compared",
            design.name_of(compared),
            design.name_of(&others)
        ));
        return Err(error.help("leave out `compare`, which then compares the cells").at(at!("compare")));
    }

    let has_repeats = design.factors.iter().any(|factor| factor.is_within_batches);
    let mut means = Vec::new();
    for (levels, cells) in cells_by_levels {
        let cells =
            Vec::from_iter(cells.iter().filter(|(levels, _)| shared.contains(*levels)).map(|(_, cell)| cell));
        let mut squared_weights = 0.0;
        let mut weights_by_batch = BTreeMap::new();
        for cell in &cells {
            let weight = 1.0 / (cells.len() * cell.len()) as f64;
            squared_weights += cell.len() as f64 * weight * weight;
            for unit in cell.iter().filter(|_| has_repeats) {
                *weights_by_batch.entry(unit.batch).or_default() += weight;
            }
        }
        means.push(Mean {
            levels,
            value: mean(cells.iter().map(|cell| mean(cell.iter().map(|unit| unit.value)))),
            deviation: pooled_deviation(&cells),
            units: cells.iter().map(|cell| cell.len()).sum(),
            letters: None,
            squared_weights,
            weights_by_batch,
        });
    }
    Ok(means)
}

/// Returns the variance of the difference of two means, and its degrees of freedom. Where it has parts from
/// both errors, those are Satterthwaite's.
fn variance_of_difference([first, second]: [&Mean; 2], analysis: &Analysis) -> Option<[f64; 2]> {
    let all = first.squared_weights + second.squared_weights;
    let mut between = all;
    if !first.weights_by_batch.is_empty() {
        let mut contrast = first.weights_by_batch.clone();
        for (batch, weight) in &second.weights_by_batch {
            *contrast.entry(*batch).or_default() -= weight;
        }
        between = (contrast.values().map(|weight| weight * weight).sum::<f64>() / analysis.units_per_batch)
            .min(all);
    }
    let mut variance = 0.0;
    let mut spread = 0.0;
    for (share, error) in [between, all - between].into_iter().zip(analysis.errors) {
        if share > 1e-12 * all {
            let part = share * error?.mean();
            variance += part;
            spread += part * part / error?.degrees_of_freedom as f64;
        }
    }
    Some([variance, variance * variance / spread])
}

/// Compares each two means, and gives the means their letters. There are no pairs without an error to test
/// against.
pub fn compare(means: &mut [Mean], analysis: &Analysis, level: f64, host: Host) -> Result<Vec<Pair>> {
    let count = means.len();
    let all_pairs =
        Vec::from_iter((0..count).flat_map(|first| (first + 1..count).map(move |second| [first, second])));
    let variance =
        |pair: &[usize; 2]| variance_of_difference(pair.map(|position| &means[position]), analysis);
    let Some(variances) = all_pairs.iter().map(variance).collect::<Option<Vec<_>>>() else {
        return Ok(Vec::new());
    };

    // Most pairs have the same degrees of freedom, and a critical value takes long to find.
    let key = |freedom: f64| (1000.0 * freedom).round() as u64;
    let freedoms = Vec::from_iter(BTreeSet::from_iter(variances.iter().map(|[_, freedom]| key(*freedom))));
    let ranges = host.map(freedoms.len(), |i| {
        let range = StudentizedRange::new(count, freedoms[i] as f64 / 1000.0);
        Ok((range.critical(level), range))
    })?;
    let pairs = host.map(all_pairs.len(), |i| {
        let [variance, freedom] = variances[i];
        let (critical, range) = &ranges[freedoms.partition_point(|&known| known < key(freedom))];
        let difference = means[all_pairs[i][0]].value - means[all_pairs[i][1]].value;
        let error = (variance / 2.0).sqrt();
        Ok(Pair {
            means: all_pairs[i],
            difference,
            half_width: critical * error,
            p: range.above(difference.abs() / error),
        })
    })?;

    let mut ranked: Vec<usize> = (0..count).collect();
    ranked.sort_by(|&a, &b| means[b].value.total_cmp(&means[a].value));
    let rank = |position: usize| ranked.iter().position(|&other| other == position).unwrap_or(0);
    let differing =
        Vec::from_iter(pairs.iter().filter(|pair| pair.p < level).map(|pair| pair.means.map(rank)));
    match letters::of(count, &differing) {
        Some(letters) => {
            for (&position, letters) in ranked.iter().zip(letters) {
                means[position].letters = Some(letters);
            }
        }
        None => host.warn("the means would need more than 52 letters: compare fewer with `compare` or `by`"),
    }
    Ok(pairs)
}
