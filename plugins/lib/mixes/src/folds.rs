//! Deals whole groups into folds.

use std::collections::{BTreeMap, HashSet};

use pozzolan_sdk::random;

/// The number of different groups.
pub fn count(groups: &[u32]) -> usize {
    groups.iter().collect::<HashSet<_>>().len()
}

/// Each group with its number of rows, in a seeded order.
fn shuffled(groups: &[u32], seed: u64) -> Vec<(u32, usize)> {
    let mut sizes = BTreeMap::new();
    groups.iter().for_each(|&group| *sizes.entry(group).or_insert(0) += 1);
    let mut order: Vec<(u32, usize)> = sizes.into_iter().collect();
    order.sort_by_cached_key(|&(group, _)| random::branch(seed, group.into()));
    order
}

/// Marks whole groups that make up about that share of the rows: at least one of several, and never all.
pub fn hold_out(groups: &[u32], share: f64, seed: u64) -> Vec<bool> {
    let (order, mut held, mut rows) = (shuffled(groups, seed), HashSet::new(), 0);
    for &(group, size) in &order[..order.len().saturating_sub(1)] {
        if rows == 0 || rows as f64 + size as f64 / 2.0 <= share * groups.len() as f64 {
            held.insert(group);
            rows += size;
        }
    }
    groups.iter().map(|group| held.contains(group)).collect()
}

/// Each row's fold, from 0. The folds have about as many rows each, and there are fewer where groups are lacking.
///
/// The groups are put in a seeded order and cut into runs. So a new group moves few others to another fold, and a
/// change in the scores comes from the new data, not from a new split.
pub fn deal(groups: &[u32], folds: usize, seed: u64) -> Vec<usize> {
    let order = shuffled(groups, seed);
    let folds = folds.min(order.len());
    let (mut fold, mut filled, mut left, mut of_group) = (0, 0, groups.len(), BTreeMap::new());
    for (i, &(group, size)) in order.iter().enumerate() {
        let is_full = (2 * filled + size) * (folds - fold) > 2 * left;
        let is_needed_later = order.len() - i < folds - fold;
        if filled > 0 && fold + 1 < folds && (is_full || is_needed_later) {
            (fold, left, filled) = (fold + 1, left - filled, 0);
        }
        of_group.insert(group, fold);
        filled += size;
    }
    groups.iter().map(|group| of_group[group]).collect()
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::random::RngExt;

    use super::*;

    #[test]
    fn groups_stay_whole_and_no_fold_is_empty() {
        let mut random = random::seeded(4);
        for seed in 0..300 {
            let groups: Vec<u32> =
                (0..random.random_range(2..60)).map(|_| random.random_range(0..9u32).pow(2) / 9).collect();
            let folds = deal(&groups, 5, seed);
            let pairs: HashSet<_> = groups.iter().zip(&folds).collect();
            assert_eq!(pairs.len(), count(&groups));
            let held = hold_out(&groups, 0.3, seed);
            assert_eq!(groups.iter().zip(&held).collect::<HashSet<_>>().len(), count(&groups));
            assert!(held.contains(&false) && held.contains(&true) == (count(&groups) > 1));
            assert!((0..count(&groups).min(5)).all(|fold| folds.contains(&fold)), "{groups:?} {folds:?}");
        }
    }

    #[test]
    fn folds_are_even_and_a_new_group_moves_few() {
        let groups: Vec<u32> = (0..303).map(|row| row / 3).collect();
        let (before, after) = (deal(&groups[..300], 5, 0), deal(&groups, 5, 0));
        assert!((0..5).all(|fold| before.iter().filter(|&&own| own == fold).count() == 60));
        assert!(before.iter().zip(&after).filter(|(a, b)| a != b).count() <= 12);
    }
}
