//! Ways to show more points than there is room for: swarms, counts in cells, and thinning.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::figure::{Dot, Point, Rect};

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

/// Lines with about `most` corners in all.
///
/// Of the points that follow each other within a narrow upright strip, the first, the last, the highest and the
/// lowest stay, so that peaks survive. Of a line that goes to and fro too often for that, evenly chosen sweeps stay,
/// with those that reach furthest.
pub fn outline(mut runs: Vec<Vec<Point>>, most: usize) -> Vec<Vec<Point>> {
    let (mut strip, most) = (0.25, most.max(40));
    runs.iter_mut().for_each(Vec::dedup);
    while runs.iter().map(Vec::len).sum::<usize>() > most {
        if strip > 1.0 {
            let all: Vec<Vec<Point>> = runs.iter().flat_map(|run| sweeps(run)).collect();
            let reach = |side: fn(&Point) -> f64| {
                let furthest = |i: usize| all[i].iter().map(side).fold(f64::MIN, f64::max);
                (0..all.len()).max_by(|&a, &b| furthest(a).total_cmp(&furthest(b)))
            };
            let ends =
                [|at: &Point| at.x, |at: &Point| -at.x, |at: &Point| at.y, |at: &Point| -at.y].map(reach);
            let kept = even_ranks(&Vec::from_iter(0..all.len()), most / 20)
                .into_iter()
                .chain(ends.into_iter().flatten());
            runs = BTreeSet::from_iter(kept).into_iter().map(|i| all[i].clone()).collect();
        }
        for run in &mut runs {
            let extremes = |points: &[Point]| {
                let by_height = |&a: &usize, &b: &usize| points[a].y.total_cmp(&points[b].y);
                let (highest, lowest) =
                    ((0..points.len()).min_by(by_height), (0..points.len()).max_by(by_height));
                let kept: BTreeSet<usize> =
                    [0, points.len() - 1].into_iter().chain(highest).chain(lowest).collect();
                kept.into_iter().map(|i| points[i]).collect::<Vec<_>>()
            };
            *run = run
                .chunk_by(|a, b| (a.x / strip) as i64 == (b.x / strip) as i64)
                .flat_map(extremes)
                .collect();
        }
        strip *= 1.5;
    }
    runs
}

/// A run cut wherever it turns back by more than its noise might.
fn sweeps(run: &[Point]) -> Vec<Vec<Point>> {
    const NOISE: f64 = 6.0;
    let (mut all, mut start, mut furthest) = (Vec::new(), 0, 0);
    for (i, at) in run.iter().enumerate() {
        let (gone, reach) = (at.x - run[start].x, run[furthest].x - run[start].x);
        if reach.abs() > NOISE && (reach - gone) * reach.signum() > NOISE {
            all.push(run[start..=furthest].to_vec());
            (start, furthest) = (furthest, i);
        } else if gone.abs() >= reach.abs() {
            furthest = i;
        }
    }
    all.into_iter().chain([run[start..].to_vec()]).collect()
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
    fn a_long_line_keeps_its_one_peak() {
        let line = (0..100_000)
            .map(|i| Point { x: f64::from(i) / 500.0, y: f64::from(i % 7 + 90 * i32::from(i == 777)) });
        let kept = outline(vec![line.collect()], 1000).concat();
        assert!((300..=1000).contains(&kept.len()) && kept.iter().any(|at| at.y == 90.0));
    }

    #[test]
    fn of_many_cycles_whole_ones_stay_and_no_new_line_is_made() {
        let at = |i: i32| Point { x: f64::from((i % 100 - 50).abs()) * 4.0, y: f64::from(i / 50) };
        let kept = outline(vec![(0..100_000).map(at).collect()], 4000);
        assert!(
            kept.len() > 100 && kept.concat().len() <= 4000 && kept.concat().iter().any(|at| at.y == 1999.0)
        );
        assert!(
            kept.iter().all(|run| (run[0].x - run[run.len() - 1].x).abs() > 190.0
                && run[run.len() - 1].y - run[0].y <= 1.0)
        );
    }

    #[test]
    fn cells_count_every_point() {
        let area = Rect { left: 10.0, top: 10.0, width: 4.0, height: 4.0 };
        let points = [(10.0, 10.0), (11.0, 11.5), (14.0, 14.0)].map(|(x, y)| Point { x, y });
        let cell = |corner| Rect { left: corner, top: corner, width: 2.0, height: 2.0 };
        assert_eq!(cells(points, area, 2), [(cell(10.0), 2), (cell(12.0), 1)]);
    }
}
