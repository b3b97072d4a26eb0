//! An interaction is the same in both orders of its two players, so each pair has only one column. This file
//! fixes the order of those columns: (0, 1), (0, 2), (1, 2), (0, 3) and so on.

pub fn pair_count(players: usize) -> usize {
    players * players.saturating_sub(1) / 2
}

/// Lists every pair once, with the lower number first.
pub fn all_pairs(players: usize) -> Vec<(usize, usize)> {
    let mut pairs = Vec::with_capacity(pair_count(players));
    for j in 0..players {
        for i in 0..j {
            pairs.push((i, j));
        }
    }
    pairs
}

/// Returns the column of two different players, in either order.
pub fn pair_position(i: usize, j: usize) -> usize {
    pair_count(i.max(j)) + i.min(j)
}
