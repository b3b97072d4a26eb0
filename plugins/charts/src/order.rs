//! These functions sort by a number. Equal numbers keep their order.
//!
//! Rust compiles its whole sorting routine again for each type and each comparison, which is slow. So all
//! charts go through the one sort of positions that stands here.

use crate::figure::drawable;

/// Gives the positions of the keys, from that of the least key to that of the greatest.
pub fn ascending(keys: &[f64]) -> Vec<usize> {
    let mut positions: Vec<usize> = (0..keys.len()).collect();
    positions.sort_by(|&i, &j| keys[i].total_cmp(&keys[j]));
    positions
}

/// Gives the positions of the keys, from that of the greatest key to that of the least.
pub fn descending(keys: &[f64]) -> Vec<usize> {
    let negated: Vec<f64> = keys.iter().map(|key| -key).collect();
    ascending(&negated)
}

/// Puts the item with the greatest key first.
pub fn greatest_first<T>(items: Vec<T>, key: fn(&T) -> f64) -> Vec<T> {
    let keys: Vec<f64> = items.iter().map(key).collect();
    let mut unplaced: Vec<Option<T>> = items.into_iter().map(Some).collect();
    descending(&keys).into_iter().filter_map(|i| unplaced[i].take()).collect()
}

/// Gives the values that a figure can show, from the least to the greatest.
pub fn sorted_drawable(mut values: Vec<f64>) -> Vec<f64> {
    values.retain(|&value| drawable(value));
    values.sort_unstable_by(f64::total_cmp);
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_keys_keep_their_order_both_ways() {
        let keys = [2.0, 1.0, 2.0, 3.0];
        assert_eq!(ascending(&keys), [1, 0, 2, 3]);
        assert_eq!(descending(&keys), [3, 0, 2, 1]);
    }
}
