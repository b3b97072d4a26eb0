//! Ways to show more points than there is room for: swarms, counts in cells, and thinning.

use std::collections::{BTreeMap, HashSet};

use crate::{Dot, Point, Rect};

/// The sideways offset of each dot in a swarm, given their positions along it in ascending order.
///
/// Each dot takes the free place nearest the middle. Where that would need more than `reach` to either side,
/// dots overlap, in a band whose width follows their density.
pub fn swarm(positions: &[f64], diameter: f64, reach: f64) -> Vec<f64> {
    packed(positions, diameter, reach).unwrap_or_else(|| band(positions, diameter, reach))
}

fn packed(positions: &[f64], diameter: f64, reach: f64) -> Option<Vec<f64>> {
    // Lanes a diameter apart, numbered outwards on alternate sides, each with the position of its last dot.
    let mut lanes = vec![f64::NEG_INFINITY; 1 + 2 * (reach / diameter) as usize];
    let place = |&position: &f64| {
        let lane = lanes.iter().position(|last| position - last >= diameter)?;
        lanes[lane] = position;
        Some(lane.div_ceil(2) as f64 * if lane % 2 == 1 { -diameter } else { diameter })
    };
    positions.iter().map(place).collect()
}

fn band(positions: &[f64], diameter: f64, reach: f64) -> Vec<f64> {
    let before = |position: f64| positions.partition_point(|&other| other < position);
    let neighbours = |&position: &f64| {
        (before(position + diameter) - before(position - diameter)).saturating_sub(1) as f64
    };
    let neighbours: Vec<f64> = positions.iter().map(neighbours).collect();
    let most = neighbours.iter().copied().fold(1.0, f64::max);
    // Steps of the golden ratio fill the width evenly, however few or many are taken.
    let across = |i: usize| 2.0 * (i as f64 * std::f64::consts::GOLDEN_RATIO).fract() - 1.0;
    neighbours.iter().enumerate().map(|(i, count)| reach * count / most * across(i)).collect()
}

/// At most `most` (and at least 2) of the sorted items, at even ranks from the first to the last, which keeps
/// their distribution and their extremes.
pub fn even_ranks<T: Copy>(sorted: &[T], most: usize) -> Vec<T> {
    let most = most.max(2);
    if sorted.len() <= most {
        return sorted.to_vec();
    }
    (0..most).map(|i| sorted[i * (sorted.len() - 1) / (most - 1)]).collect()
}

/// The cells of an `across` by `across` grid over `area` that hold points, and how many each holds.
pub fn cells(points: impl IntoIterator<Item = Point>, area: Rect, across: usize) -> Vec<(Rect, usize)> {
    let (width, height) = (area.width / across as f64, area.height / across as f64);
    let index = |offset: f64, side: f64| ((offset / side) as usize).min(across - 1);
    let mut counts = BTreeMap::new();
    for point in points {
        *counts.entry((index(point.x - area.left, width), index(point.y - area.top, height))).or_insert(0) +=
            1;
    }
    let cell = |(column, row): (usize, usize)| Rect {
        left: area.left + column as f64 * width,
        top: area.top + row as f64 * height,
        width,
        height,
    };
    counts.into_iter().map(|(place, count)| (cell(place), count)).collect()
}

/// At most `most` dots: the first in each cell of the finest grid that leaves so few. Outlines and outliers
/// stay, and density is lost.
pub fn spread(mut dots: Vec<Dot>, most: usize) -> Vec<Dot> {
    let mut side = 0.5;
    while dots.len() > most.max(1) {
        let mut taken = HashSet::new();
        dots.retain(|dot| taken.insert(((dot.at.x / side) as i64, (dot.at.y / side) as i64)));
        side *= 1.4;
    }
    dots
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_swarm_has_no_overlaps_while_it_has_room() {
        let positions: Vec<f64> = (0..60).map(|i| f64::from(i * i) / 100.0).collect();
        let offsets = swarm(&positions, 2.0, 100.0);
        for (i, j) in (0..60).flat_map(|i| (0..i).map(move |j| (i, j))) {
            assert!((positions[i] - positions[j]).hypot(offsets[i] - offsets[j]) >= 2.0);
        }
    }

    #[test]
    fn a_crowded_swarm_is_as_wide_as_it_is_dense() {
        let offsets = swarm(&[vec![0.0; 101], vec![10.0; 51], vec![20.0]].concat(), 2.0, 8.0);
        let width = |offsets: &[f64]| offsets.iter().map(|offset| offset.abs()).fold(0.0, f64::max).round();
        assert_eq!([width(&offsets[..101]), width(&offsets[101..152]), offsets[152]], [8.0, 4.0, 0.0]);
    }

    #[test]
    fn thinning_keeps_the_extremes() {
        assert_eq!(even_ranks(&(0..=100).collect::<Vec<_>>(), 5), [0, 25, 50, 75, 100]);
    }

    #[test]
    fn cells_count_every_point() {
        let area = Rect { left: 10.0, top: 10.0, width: 4.0, height: 4.0 };
        let points = [(10.0, 10.0), (11.0, 11.5), (14.0, 14.0)].map(|(x, y)| Point { x, y });
        let cell = |corner| Rect { left: corner, top: corner, width: 2.0, height: 2.0 };
        assert_eq!(cells(points, area, 2), [(cell(10.0), 2), (cell(12.0), 1)]);
    }
}
