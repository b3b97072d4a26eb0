//! This file deals rows into folds, or into a holdout, without parting any group.
//!
//! Each group's place in the order depends only on the seed and on its number. So a new group moves few
//! others to another fold, and a change in the scores comes from the new data, not from a new split.

use std::collections::{BTreeMap, HashSet};

use pozzolan_sdk::random;

/// Counts the different groups, given each row's.
pub fn count_groups(groups: &[u32]) -> usize {
    groups.iter().collect::<HashSet<_>>().len()
}

#[derive(Clone, Copy)]
struct GroupSize {
    group: u32,
    rows: usize,
}

/// Returns the groups in a seeded order.
fn shuffled(groups: &[u32], seed: u64) -> Vec<GroupSize> {
    let mut sizes = BTreeMap::new();
    for &group in groups {
        *sizes.entry(group).or_insert(0) += 1;
    }
    let mut order: Vec<GroupSize> =
        sizes.into_iter().map(|(group, rows)| GroupSize { group, rows }).collect();
    order.sort_by_cached_key(|size| random::branch(seed, size.group.into()));
    order
}

/// Marks the rows of whole groups that make up about that share of all rows. Of several groups, at least one
/// is held out, and never all.
pub fn hold_out(groups: &[u32], share: f64, seed: u64) -> Vec<bool> {
    let mut candidates = shuffled(groups, seed);
    // The last group always stays to be learned from.
    candidates.pop();
    let wanted_rows = share * groups.len() as f64;
    let mut held_groups = HashSet::new();
    let mut held_rows = 0;
    for GroupSize { group, rows } in candidates {
        // A group is taken if at least half of it fits.
        if held_rows == 0 || held_rows as f64 + rows as f64 / 2.0 <= wanted_rows {
            held_groups.insert(group);
            held_rows += rows;
        }
    }
    groups.iter().map(|group| held_groups.contains(group)).collect()
}

/// Returns each row's fold, from 0. The groups are put in a seeded order and cut into runs of about as many
/// rows each. With too few groups, there are fewer folds.
pub fn deal(groups: &[u32], folds: usize, seed: u64) -> Vec<usize> {
    let order = shuffled(groups, seed);
    let folds = folds.min(order.len());
    let mut fold_of_group = BTreeMap::new();
    let mut fold = 0;
    let mut rows_in_fold = 0;
    // This counts the rows of the current fold and of those after it.
    let mut rows_left = groups.len();
    for (position, &GroupSize { group, rows }) in order.iter().enumerate() {
        let folds_left = folds - fold;
        // With half of this group, the fold would have more than its even share.
        let is_full = (2 * rows_in_fold + rows) * folds_left > 2 * rows_left;
        let is_needed_later = order.len() - position < folds_left;
        if rows_in_fold > 0 && folds_left > 1 && (is_full || is_needed_later) {
            fold += 1;
            rows_left -= rows_in_fold;
            rows_in_fold = 0;
        }
        fold_of_group.insert(group, fold);
        rows_in_fold += rows;
    }
    groups.iter().map(|group| fold_of_group[group]).collect()
}

/// Like [`deal`], but each fold also gets about its share of each class. `classes` has each row's, from 0.
///
/// The groups that weigh most in their classes are dealt first, each to the fold that has least of those
/// classes so far.
pub fn deal_by_class(groups: &[u32], classes: &[usize], folds: usize, seed: u64) -> Vec<usize> {
    let mut class_sizes = vec![0.0; classes.iter().max().map_or(0, |last| last + 1)];
    for &class in classes {
        class_sizes[class] += 1.0;
    }
    // For each group, this has the share that it holds of each class, and last of all rows.
    let mut shares: BTreeMap<u32, Vec<f64>> = BTreeMap::new();
    for (&group, &class) in groups.iter().zip(classes) {
        let of_group = shares.entry(group).or_insert_with(|| vec![0.0; class_sizes.len() + 1]);
        of_group[class] += 1.0 / class_sizes[class];
        of_group[class_sizes.len()] += 1.0 / groups.len() as f64;
    }
    // A seeded factor from 1 to 2 on each weight lets another seed give other folds.
    let weight = |group: u32| {
        let factor = 1.0 + random::branch(seed, group.into()) as f64 / u64::MAX as f64;
        factor * shares[&group].iter().sum::<f64>()
    };
    let mut order: Vec<(f64, u32)> = shares.keys().map(|&group| (weight(group), group)).collect();
    order.sort_by(|(first, _), (second, _)| second.total_cmp(first));

    let mut held = vec![vec![0.0; class_sizes.len() + 1]; folds.min(order.len())];
    let mut fold_of_group = BTreeMap::new();
    for (_, group) in order {
        let overlap = |fold: usize| pozzolan_numerics::dot(&held[fold], &shares[&group]);
        let fold = (0..held.len()).min_by(|&a, &b| overlap(a).total_cmp(&overlap(b))).unwrap_or(0);
        for (held, share) in held[fold].iter_mut().zip(&shares[&group]) {
            *held += share;
        }
        fold_of_group.insert(group, fold);
    }
    groups.iter().map(|group| fold_of_group[group]).collect()
}

#[cfg(test)]
mod tests {
    use std::hash::Hash;

    use pozzolan_sdk::random::RngExt;

    use super::*;

    fn keeps_groups_whole<T: Eq + Hash>(groups: &[u32], sides: &[T]) -> bool {
        groups.iter().zip(sides).collect::<HashSet<_>>().len() == count_groups(groups)
    }

    #[test]
    fn groups_stay_whole_and_no_fold_is_empty() {
        let mut random = random::seeded(4);
        for seed in 0..300 {
            let rows = random.random_range(2..60);
            // Squaring makes the groups of very different sizes.
            let groups: Vec<u32> = (0..rows).map(|_| random.random_range(0..9u32).pow(2) / 9).collect();

            let folds = deal(&groups, 5, seed);
            assert!(keeps_groups_whole(&groups, &folds));
            assert!(
                (0..count_groups(&groups).min(5)).all(|fold| folds.contains(&fold)),
                "{groups:?} {folds:?}"
            );

            let is_held = hold_out(&groups, 0.3, seed);
            assert!(keeps_groups_whole(&groups, &is_held));
            assert!(is_held.contains(&false));
            assert_eq!(is_held.contains(&true), count_groups(&groups) > 1);
        }
    }

    #[test]
    fn each_fold_gets_its_share_of_a_rare_class_in_whole_groups() {
        let groups: Vec<u32> = (0..200).map(|row| row / 2).collect();
        let classes: Vec<usize> = (0..200).map(|row| usize::from(row < 20) + usize::from(row < 10)).collect();
        let dealt = [0, 1].map(|seed| deal_by_class(&groups, &classes, 5, seed));
        assert_ne!(dealt[0], dealt[1]);
        for folds in dealt {
            assert!(keeps_groups_whole(&groups, &folds));
            let count =
                |fold, class| (0..200).filter(|&row| (folds[row], classes[row]) == (fold, class)).count();
            assert!((0..5).all(|fold| [0, 1, 2].map(|class| count(fold, class)) == [36, 2, 2]));
        }
    }

    #[test]
    fn folds_are_even_and_a_new_group_moves_few() {
        let groups: Vec<u32> = (0..303).map(|row| row / 3).collect();
        let before = deal(&groups[..300], 5, 0);
        let after = deal(&groups, 5, 0);
        for fold in 0..5 {
            assert_eq!(before.iter().filter(|&&dealt| dealt == fold).count(), 60);
        }
        let moved = (0..300).filter(|&row| before[row] != after[row]);
        assert!(moved.count() <= 12);
    }
}
