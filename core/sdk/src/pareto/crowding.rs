//! How much room each point of a front has, and which points to drop from a front that has too many.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The points in their order along one objective, as a list from which they can be taken.
struct Chain {
    objective: usize,
    range: f64,
    neighbours: Vec<[Option<usize>; 2]>,
}

/// A chain for each objective in which the points differ.
fn chains(points: &[&[f64]]) -> Vec<Chain> {
    let chain = |objective: usize| {
        let order = crate::pareto::dominance::along(points, objective);
        let mut neighbours = vec![[None; 2]; points.len()];
        for pair in order.windows(2) {
            neighbours[pair[0]][1] = Some(pair[1]);
            neighbours[pair[1]][0] = Some(pair[0]);
        }
        let range = points[order[order.len() - 1]][objective] - points[order[0]][objective];
        (range > 0.0 && range.is_finite()).then_some(Chain { objective, range, neighbours })
    };
    (0..points.first().map_or(0, |point| point.len())).filter_map(chain).collect()
}

fn room(points: &[&[f64]], chains: &[Chain], i: usize) -> f64 {
    let gap = |chain: &Chain| match chain.neighbours[i] {
        [Some(below), Some(above)] => {
            (points[above][chain.objective] - points[below][chain.objective]) / chain.range
        }
        _ => f64::INFINITY,
    };
    chains.iter().map(gap).sum::<f64>().abs()
}

/// Each point's crowding distance: the gap between its two neighbours as a share of the range, summed over
/// the objectives. It is infinite at the ends.
pub fn crowding(points: &[&[f64]]) -> Vec<f64> {
    let chains = chains(points);
    (0..points.len()).map(|i| room(points, &chains, i)).collect()
}

/// At most `keep` well-spread points, in their order, each with its crowding distance among those kept.
///
/// The most crowded point is dropped and its neighbours are measured again, one at a time (Kukkonen and Deb,
/// 2006). Dropping them all at once would tear a hole wherever two points lie close together.
pub fn thin(points: &[&[f64]], keep: usize) -> Vec<(usize, f64)> {
    let mut chains = chains(points);
    let mut kept = vec![true; points.len()];
    // Numbers that are not negative sort as their bits do.
    let entry = |chains: &[Chain], i| Reverse((room(points, chains, i).to_bits(), i));
    let mut queue: BinaryHeap<_> = (0..points.len()).map(|i| entry(&chains, i)).collect();
    while queue.len() > keep
        && let Some(queued @ Reverse((_, i))) = queue.pop()
    {
        // Room only grows, so an entry that is out of date can wait until it comes up.
        let current = entry(&chains, i);
        if current != queued {
            queue.push(current);
            continue;
        }
        kept[i] = false;
        for Chain { neighbours, .. } in &mut chains {
            let [below, above] = neighbours[i];
            below.into_iter().for_each(|below| neighbours[below][1] = above);
            above.into_iter().for_each(|above| neighbours[above][0] = below);
        }
    }
    (0..points.len()).filter(|&i| kept[i]).map(|i| (i, room(points, &chains, i))).collect()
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
