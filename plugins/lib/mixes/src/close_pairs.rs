//! Clustering by single linkage joins the closest points first. This file lists the pairs that it needs.

use std::collections::BinaryHeap;

use pozzolan_sdk::Matrix;

use crate::kd_tree::KdTree;

/// This bounds the memory for dense data. Up to 2,000 points, every close pair is listed.
const MOST_PAIRS: usize = 4_000_000;
/// However many points there are, each keeps this many of its neighbours.
const FEWEST_NEIGHBOURS: usize = 8;
/// Two points that are exactly 1 apart are close, though rounding may have moved them a little.
const REACH: f64 = 1.0 + 1e-9;

/// Two points, and the most by which they differ in any column.
pub struct Pair {
    pub first: usize,
    pub second: usize,
    pub distance: f64,
}

/// A pair in half the space, which sorts by its distance and then by its points.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct CompactPair {
    /// The bits of a number that is not negative sort as the number does.
    distance_bits: u64,
    first: u32,
    second: u32,
}

/// Returns the pairs that are within 1 of each other in every column, the closest first. A pair may come
/// twice.
pub fn close_pairs(points: &Matrix) -> impl Iterator<Item = Pair> + use<> {
    let tree = KdTree::new(points);
    let most_neighbours = (MOST_PAIRS / points.rows().max(1)).max(FEWEST_NEIGHBOURS);
    let mut pairs = Vec::new();
    for (i, centre) in points.iter_rows().enumerate() {
        let mut nearest = BinaryHeap::new();
        tree.search(centre, REACH, |j, point, radius| {
            let distance = greatest_difference(point, centre);
            if distance <= *radius && i != j {
                nearest.push(CompactPair {
                    distance_bits: distance.to_bits(),
                    first: i.min(j) as u32,
                    second: i.max(j) as u32,
                });
                if nearest.len() > most_neighbours
                    && let Some(farthest) = nearest.pop()
                {
                    *radius = f64::from_bits(farthest.distance_bits);
                }
            }
        });
        pairs.extend(nearest);
    }
    pairs.sort_unstable();
    pairs.into_iter().map(|pair| Pair {
        first: pair.first as usize,
        second: pair.second as usize,
        distance: f64::from_bits(pair.distance_bits),
    })
}

#[inline]
fn greatest_difference(first: &[f64], second: &[f64]) -> f64 {
    first.iter().zip(second).map(|(x, y)| (x - y).abs()).fold(0.0, f64::max)
}
