//! This file makes stratified splits of whole groups.
//!
//! The groups are first sorted into *strata*, such as the weak, the middling and the strong mixes. Each side
//! of the split then gets its share of every stratum, so that a small test set is like the whole table.

use std::collections::BTreeMap;

use pozzolan_sdk::random::{Random, SliceRandom};
use pozzolan_sdk::{ColumnKind, Groups, Result, Table, quantile, statistics};

/// Returns the groups in each stratum of a column. A stratum is one of its labels, or one of so many `bins`
/// of its numbers.
pub fn by_column(
    table: &Table,
    name: &str,
    groups: &Groups,
    bins: usize,
    random: &mut Random,
) -> Result<Vec<Vec<usize>>> {
    if table.column(name)?.kind == ColumnKind::Number {
        Ok(by_quantile(&table.numbers(name)?, &groups.of_row, bins))
    } else {
        Ok(by_label(&table.groups(&[name])?, groups, random))
    }
}

/// Puts each group in the stratum of its most frequent label. Of labels that tie, the later one counts.
fn by_label(labels: &Groups, groups: &Groups, random: &mut Random) -> Vec<Vec<usize>> {
    let mut counts_by_group: Vec<BTreeMap<usize, usize>> = vec![BTreeMap::new(); groups.firsts.len()];
    for (&group, &label) in groups.of_row.iter().zip(&labels.of_row) {
        *counts_by_group[group].entry(label).or_default() += 1;
    }
    let mut strata = vec![Vec::new(); labels.firsts.len()];
    for (group, counts) in counts_by_group.into_iter().enumerate() {
        let most_frequent = counts.into_iter().max_by_key(|&(_, count)| count);
        strata[most_frequent.map_or(0, |(label, _)| label)].push(group);
    }
    // Where each label is rare, their order would otherwise decide the split.
    strata.shuffle(random);
    strata
}

/// Puts each group in the bin of its mean. Equal means share a bin, and the groups without one share the
/// last.
fn by_quantile(numbers: &[f64], group_of_row: &[usize], bins: usize) -> Vec<Vec<usize>> {
    let means = group_means(numbers, group_of_row);
    let edges = bin_edges(&means, bins);
    let bin_of_missing = edges.len() + 1;
    let mut strata = vec![Vec::new(); bin_of_missing + 1];
    for (group, mean) in means.into_iter().enumerate() {
        let bin = if mean.is_finite() { edges.partition_point(|edge| *edge < mean) } else { bin_of_missing };
        strata[bin].push(group);
    }
    strata
}

/// Returns each group's mean, or NaN. A running mean of equal numbers is exactly that number, so groups at
/// one level stay in one bin whatever their sizes.
fn group_means(numbers: &[f64], group_of_row: &[usize]) -> Vec<f64> {
    let groups = group_of_row.iter().max().map_or(0, |last| last + 1);
    let mut means = vec![f64::NAN; groups];
    let mut counts = vec![0.0; groups];
    for (&group, &number) in group_of_row.iter().zip(numbers) {
        if !number.is_finite() {
            continue;
        }
        counts[group] += 1.0;
        if counts[group] > 1.0 {
            means[group] += (number - means[group]) / counts[group];
        } else {
            means[group] = number;
        }
    }
    means
}

/// Returns the upper end of each bin. Values above the last end have a bin too.
fn bin_edges(values: &[f64], bins: usize) -> Vec<f64> {
    let sorted = statistics::sorted(values.iter().copied());
    let mut levels = sorted.clone();
    levels.dedup();
    // By quantiles, a rare one of a few levels would share its neighbour's bin.
    if levels.len() <= bins {
        return levels;
    }
    (1..bins).map(|i| quantile(&sorted, i as f64 / bins as f64)).collect()
}

/// Returns each group's side, as a position in `shares`. `sizes` has each group's number of rows. There must
/// be a group for each side, and each side gets one.
///
/// What rounding denies a side in one stratum, it gets in the next, so the whole is as exact as each stratum.
pub fn deal(strata: Vec<Vec<usize>>, sizes: &[usize], shares: &[f64], random: &mut Random) -> Vec<usize> {
    let mut groups_by_side: Vec<Vec<usize>> = vec![Vec::new(); shares.len()];
    let mut rows_by_side = vec![0.0; shares.len()];
    let mut rows_so_far = 0.0;
    for mut stratum in strata {
        stratum.shuffle(random);
        rows_so_far += stratum.iter().map(|&group| sizes[group] as f64).sum::<f64>();
        for side in 1..shares.len() {
            let rows_due = shares[side] * rows_so_far;
            // A side takes a group if at least half of it fits.
            while let Some(&group) = stratum.last()
                && rows_by_side[side] + sizes[group] as f64 / 2.0 <= rows_due
            {
                stratum.pop();
                rows_by_side[side] += sizes[group] as f64;
                groups_by_side[side].push(group);
            }
        }
        // The first side gets what the others have left.
        groups_by_side[0].append(&mut stratum);
    }
    fill_empty_sides(&mut groups_by_side);

    let mut side_of_group = vec![0; sizes.len()];
    for (side, groups) in groups_by_side.iter().enumerate() {
        for &group in groups {
            side_of_group[group] = side;
        }
    }
    side_of_group
}

/// Gives each side without a group one from the side that has most.
fn fill_empty_sides(groups_by_side: &mut [Vec<usize>]) {
    for side in 0..groups_by_side.len() {
        if groups_by_side[side].is_empty()
            && let Some(fullest) = groups_by_side.iter_mut().max_by_key(|groups| groups.len())
            && let Some(spare) = fullest.pop()
        {
            groups_by_side[side].push(spare);
        }
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::random;

    use super::*;

    #[test]
    fn every_bin_gives_its_share_and_every_row_has_the_same_chance() {
        let numbers: Vec<f64> = (0..100).map(|i| f64::from(i).powi(3)).collect();
        let group_of_row = Vec::from_iter(0..100);
        let mut times_tested = [0; 100];
        for seed in 0..1000 {
            let strata = by_quantile(&numbers, &group_of_row, 5);
            let sides = deal(strata, &[1; 100], &[0.7, 0.2, 0.1], &mut random::seeded(seed));
            for bin in sides.chunks(20) {
                let rows_on = |side: usize| bin.iter().filter(|dealt| **dealt == side).count();
                assert_eq!(rows_on(1), 4);
                assert_eq!(rows_on(2), 2);
            }
            for (side, times) in sides.iter().zip(&mut times_tested) {
                *times += i32::from(*side == 1);
            }
        }
        // The limit is four standard deviations of a binomial count.
        assert!(times_tested.iter().all(|times| (times - 200).abs() < 51), "{times_tested:?}");
    }

    #[test]
    fn no_side_is_left_empty() {
        for seed in 0..50 {
            let mut random = random::seeded(seed);
            let mut sides = deal(vec![vec![0, 1, 2]], &[50, 1, 9], &[0.98, 0.01, 0.01], &mut random);
            sides.sort_unstable();
            assert_eq!(sides, [0, 1, 2]);
        }
    }
}
