//! How much room each point of a front has, and which points to drop from a front that has too many.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::dominance::order_by_objective;

/// The points in their order along one objective, as a linked list from which they can be removed.
struct Chain {
    objective: usize,
    /// The difference between the greatest and the least value of the objective.
    range: f64,
    /// The neighbours of each point, by its position.
    neighbours: Vec<Neighbours>,
}

#[derive(Clone, Copy, Default)]
struct Neighbours {
    below: Option<usize>,
    above: Option<usize>,
}

impl Chain {
    /// There is none if all the points are equal in this objective. There must be at least one point.
    fn new(points: &[&[f64]], objective: usize) -> Option<Self> {
        let order = order_by_objective(points, objective);
        let range = points[order[order.len() - 1]][objective] - points[order[0]][objective];
        if range <= 0.0 || !range.is_finite() {
            return None;
        }
        let mut neighbours = vec![Neighbours::default(); points.len()];
        for pair in order.windows(2) {
            neighbours[pair[0]].above = Some(pair[1]);
            neighbours[pair[1]].below = Some(pair[0]);
        }
        Some(Self { objective, range, neighbours })
    }

    /// The gap between a point's two neighbours, as a share of the range. It is infinite at the ends.
    fn gap(&self, points: &[&[f64]], position: usize) -> f64 {
        let Neighbours { below: Some(below), above: Some(above) } = self.neighbours[position] else {
            return f64::INFINITY;
        };
        (points[above][self.objective] - points[below][self.objective]) / self.range
    }

    fn remove(&mut self, position: usize) {
        let Neighbours { below, above } = self.neighbours[position];
        if let Some(below) = below {
            self.neighbours[below].above = above;
        }
        if let Some(above) = above {
            self.neighbours[above].below = below;
        }
    }
}

/// A chain for each objective in which the points differ.
fn chains(points: &[&[f64]]) -> Vec<Chain> {
    let objectives = points.first().map_or(0, |point| point.len());
    (0..objectives).filter_map(|objective| Chain::new(points, objective)).collect()
}

fn crowding_distance(points: &[&[f64]], chains: &[Chain], position: usize) -> f64 {
    // A sum of no gaps is -0, whose bits would sort last in `thin`.
    chains.iter().map(|chain| chain.gap(points, position)).sum::<f64>().abs()
}

/// Each point's crowding distance: the gap between its two neighbours as a share of the range, summed over
/// the objectives. It is infinite at the ends.
pub fn crowding(points: &[&[f64]]) -> Vec<f64> {
    let chains = chains(points);
    (0..points.len()).map(|position| crowding_distance(points, &chains, position)).collect()
}

/// At most `keep` well-spread points, in their order, each with its crowding distance among those kept.
///
/// The most crowded point is dropped and its neighbours are measured again, one at a time (Kukkonen and Deb,
/// 2006). Dropping them all at once would tear a hole wherever two points lie close together.
pub fn thin(points: &[&[f64]], keep: usize) -> Vec<(usize, f64)> {
    let mut chains = chains(points);
    let mut is_kept = vec![true; points.len()];
    // The queue gives the least distance first. Numbers that are not negative sort as their bits do.
    let entry = |chains: &[Chain], position| {
        Reverse((crowding_distance(points, chains, position).to_bits(), position))
    };
    let mut queue: BinaryHeap<_> = (0..points.len()).map(|position| entry(&chains, position)).collect();
    while queue.len() > keep
        && let Some(queued) = queue.pop()
    {
        let Reverse((_, position)) = queued;
        // A distance only grows, so an entry that is out of date can wait until it comes up.
        let current = entry(&chains, position);
        if current != queued {
            queue.push(current);
            continue;
        }
        is_kept[position] = false;
        for chain in &mut chains {
            chain.remove(position);
        }
    }
    let kept = (0..points.len()).filter(|&position| is_kept[position]);
    kept.map(|position| (position, crowding_distance(points, &chains, position))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_constant_objective_adds_nothing() {
        let distances = crowding(&[&[0.0, 4.0, 7.0], &[1.0, 1.0, 7.0], &[4.0, 0.0, 7.0]]);
        assert_eq!(distances, [f64::INFINITY, 2.0, f64::INFINITY]);
        assert!(crowding(&[]).is_empty());
    }

    #[test]
    fn thinning_keeps_the_ends_and_one_of_a_cluster() {
        let line = [0.0, 4.9, 5.0, 5.1, 10.0].map(|x| [x, -x]);
        let kept = thin(&line.each_ref().map(|point| &point[..]), 3);
        assert_eq!([kept[0].0, kept[2].0], [0, 4]);
        assert_eq!(kept[1].1, 2.0);
    }
}
