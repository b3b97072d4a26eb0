//! Splits whole groups so that each side gets its share of every stratum.

use std::collections::BTreeMap;

use pozzolan_sdk::random::{Random, SliceRandom};
use pozzolan_sdk::{ColumnKind, Groups, Result, Table, quantile};

/// The groups in each stratum of a column: each of its labels, or so many bins of its numbers.
pub fn by_column(
    table: &Table,
    name: &str,
    groups: &Groups,
    bins: usize,
    random: &mut Random,
) -> Result<Vec<Vec<usize>>> {
    Ok(match table.column(name)?.kind {
        ColumnKind::Number => by_quantile(&table.numbers(name)?, &groups.of_row, bins),
        _ => by_label(&table.groups(&[name])?, groups, random),
    })
}

/// The groups of which each label is the most frequent one.
fn by_label(labels: &Groups, groups: &Groups, random: &mut Random) -> Vec<Vec<usize>> {
    let mut counts = BTreeMap::new();
    groups.of_row.iter().zip(&labels.of_row).for_each(|pair| *counts.entry(pair).or_insert(0) += 1);
    let mut leading = vec![(0, 0); groups.firsts.len()];
    for ((&group, &label), count) in counts {
        leading[group] = leading[group].max((count, label));
    }
    let mut strata = vec![Vec::new(); labels.firsts.len()];
    leading.iter().enumerate().for_each(|(group, &(_, label))| strata[label].push(group));
    // Where each label is rare, their order would otherwise decide the split.
    strata.shuffle(random);
    strata
}

/// The groups in each bin of their means. Equal means share a bin, and groups without one have their own.
fn by_quantile(numbers: &[f64], groups: &[usize], bins: usize) -> Vec<Vec<usize>> {
    let mut means = vec![(f64::NAN, 0.0); groups.iter().max().map_or(0, |last| last + 1)];
    for (&group, &x) in groups.iter().zip(numbers).filter(|(_, x)| x.is_finite()) {
        let (mean, count) = &mut means[group];
        *count += 1.0;
        *mean = if *count > 1.0 { *mean + (x - *mean) / *count } else { x };
    }
    let means: Vec<f64> = means.into_iter().map(|(mean, _)| mean).collect();
    let mut sorted = pozzolan_sdk::statistics::sorted(means.iter().copied());
    let mut edges: Vec<f64> = (1..bins).map(|i| quantile(&sorted, i as f64 / bins as f64)).collect();
    // A rare one of a few levels would share its neighbour's bin.
    sorted.dedup();
    if sorted.len() <= bins {
        edges = sorted;
    }
    let mut strata = vec![Vec::new(); edges.len() + 2];
    for (group, mean) in means.iter().copied().enumerate() {
        let bin = if mean.is_finite() { edges.partition_point(|edge| *edge < mean) } else { edges.len() + 1 };
        strata[bin].push(group);
    }
    strata
}

/// Each group's side, as a position in `shares`. There must be a group for each side, and each side gets one.
///
/// What rounding denies a side in one stratum, it gets in the next, so the whole is as exact as each stratum.
pub fn deal(strata: Vec<Vec<usize>>, sizes: &[usize], shares: &[f64], random: &mut Random) -> Vec<usize> {
    let mut members: Vec<Vec<usize>> = vec![Vec::new(); shares.len()];
    let (mut filled, mut seen) = (vec![0.0; shares.len()], 0.0);
    for mut stratum in strata {
        stratum.shuffle(random);
        seen += stratum.iter().map(|&group| sizes[group] as f64).sum::<f64>();
        for side in 1..shares.len() {
            while let Some(group) =
                stratum.pop_if(|group| filled[side] + sizes[*group] as f64 / 2.0 <= shares[side] * seen)
            {
                filled[side] += sizes[group] as f64;
                members[side].push(group);
            }
        }
        members[0].append(&mut stratum);
    }
    for side in 0..shares.len() {
        if members[side].is_empty() {
            let spare = members.iter_mut().max_by_key(|groups| groups.len()).and_then(Vec::pop);
            members[side].extend(spare);
        }
    }
    let mut of_group = vec![0; sizes.len()];
    for (side, groups) in members.iter().enumerate() {
        groups.iter().for_each(|&group| of_group[group] = side);
    }
    of_group
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::random;

    use super::*;

    #[test]
    fn every_bin_gives_its_share_and_every_row_has_the_same_chance() {
        let numbers: Vec<f64> = (0..100).map(|i| f64::from(i).powi(3)).collect();
        let rows = Vec::from_iter(0..100);
        let mut tested = [0; 100];
        for seed in 0..1000 {
            let strata = by_quantile(&numbers, &rows, 5);
            let sides = deal(strata, &[1; 100], &[0.7, 0.2, 0.1], &mut random::seeded(seed));
            for bin in sides.chunks(20) {
                assert_eq!([1, 2].map(|side| bin.iter().filter(|own| **own == side).count()), [4, 2]);
            }
            sides.iter().zip(&mut tested).for_each(|(side, count)| *count += i32::from(*side == 1));
        }
        // Four standard deviations of a binomial count.
        assert!(tested.iter().all(|count| (count - 200).abs() < 51), "{tested:?}");
    }

    #[test]
    fn no_side_is_left_empty() {
        for seed in 0..50 {
            let mut sides =
                deal(vec![vec![0, 1, 2]], &[50, 1, 9], &[0.98, 0.01, 0.01], &mut random::seeded(seed));
            sides.sort_unstable();
            assert_eq!(sides, [0, 1, 2]);
        }
    }
}
