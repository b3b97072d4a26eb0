//! These functions reduce data that has more points than a figure has room for.
//!
//! Such points would only hide each other and make the file large. Each function keeps the extremes, since
//! those are what a reader looks for.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::geometry::{Point, Rect};
use super::style::Dot;

// Dots are thinned on a grid, and lines in upright strips. Both start narrower than a printed mark, and grow
// by a factor until few enough points are left. The sizes, in points, and the factors were chosen by trial: a
// larger factor takes fewer rounds, and may drop more points than it must.
const FIRST_CELL_SIDE: f64 = 0.5;
const CELL_GROWTH: f64 = 1.4;
const FIRST_STRIP_WIDTH: f64 = 0.25;
const STRIP_GROWTH: f64 = 1.5;

/// Strips wider than so many points would begin to show, so from there on whole sweeps are dropped too.
const WIDEST_UNSEEN_STRIP: f64 = 1.0;
/// Each sweep that stays is allowed about so many corners. With fewer, more sweeps stay, each more roughly.
const CORNERS_PER_SWEEP: usize = 20;
/// A line may always keep the corners of two sweeps, its first and its last.
const FEWEST_CORNERS: usize = 2 * CORNERS_PER_SWEEP;
/// A line that turns back by no more than so many points is taken to be noisy, and not to start a new sweep.
/// The length was chosen by trial.
const NOISE: f64 = 6.0;

/// Chooses at most `most` of `count` positions, but at least 2, at even steps from the first to the last. Of
/// sorted values, this keeps the distribution and the extremes.
pub fn even_ranks(count: usize, most: usize) -> Vec<usize> {
    let most = most.max(2);
    if count <= most {
        return (0..count).collect();
    }
    (0..most).map(|i| i * (count - 1) / (most - 1)).collect()
}

/// Lays a grid of `cells_per_side` squared over `area`, and gives each cell that holds points with its count.
pub fn count_in_cells(points: &[Point], area: Rect, cells_per_side: usize) -> Vec<(Rect, usize)> {
    let width = area.width / cells_per_side as f64;
    let height = area.height / cells_per_side as f64;
    let mut counts = BTreeMap::new();
    for point in points {
        let column = (((point.x - area.left) / width) as usize).min(cells_per_side - 1);
        let row = (((point.y - area.top) / height) as usize).min(cells_per_side - 1);
        *counts.entry((column, row)).or_insert(0) += 1;
    }
    let mut cells = Vec::with_capacity(counts.len());
    for ((column, row), count) in counts {
        let left = area.left + column as f64 * width;
        let top = area.top + row as f64 * height;
        cells.push((Rect { left, top, width, height }, count));
    }
    cells
}

/// Keeps at most `most` dots: the first in each cell of the finest grid that leaves so few. Outlines and
/// outliers stay, and the density is lost.
pub(super) fn thin_dots(mut dots: Vec<Dot>, most: usize) -> Vec<Dot> {
    let mut side = FIRST_CELL_SIDE;
    while dots.len() > most.max(1) {
        let mut taken = HashSet::new();
        dots.retain(|dot| taken.insert(((dot.at.x / side) as i64, (dot.at.y / side) as i64)));
        side *= CELL_GROWTH;
    }
    dots
}

/// Simplifies the runs of a line until they have at most `most_corners` together.
///
/// Of the points that follow each other within a narrow upright strip, only the extremes stay, so that peaks
/// survive. A line that goes to and fro too often for that, as a cyclic test does, also loses whole sweeps.
pub(super) fn simplify_line(mut runs: Vec<Vec<Point>>, most_corners: usize) -> Vec<Vec<Point>> {
    let most_corners = most_corners.max(FEWEST_CORNERS);
    for run in &mut runs {
        run.dedup();
    }
    let mut strip_width = FIRST_STRIP_WIDTH;
    while runs.iter().map(Vec::len).sum::<usize>() > most_corners {
        if strip_width > WIDEST_UNSEEN_STRIP {
            runs = some_sweeps(&runs, most_corners / CORNERS_PER_SWEEP);
        }
        let strip_of = |point: &Point| (point.x / strip_width) as i64;
        for run in &mut runs {
            let strips = run.chunk_by(|point, next| strip_of(point) == strip_of(next));
            *run = strips.flat_map(extremes).collect();
        }
        strip_width *= STRIP_GROWTH;
    }
    runs
}

/// Keeps the first, the last, the highest and the lowest point, in their order.
fn extremes(points: &[Point]) -> Vec<Point> {
    let by_depth = |&i: &usize, &j: &usize| points[i].y.total_cmp(&points[j].y);
    let highest = (0..points.len()).min_by(by_depth).unwrap_or(0);
    let lowest = (0..points.len()).max_by(by_depth).unwrap_or(0);
    let kept = BTreeSet::from([0, highest, lowest, points.len() - 1]);
    kept.into_iter().map(|i| points[i]).collect()
}

/// Keeps `count` evenly chosen sweeps, and also those that reach furthest right, left, down and up.
fn some_sweeps(runs: &[Vec<Point>], count: usize) -> Vec<Vec<Point>> {
    let sweeps: Vec<&[Point]> = runs.iter().flat_map(|run| split_into_sweeps(run)).collect();
    let mut kept = BTreeSet::from_iter(even_ranks(sweeps.len(), count));
    let directions: [fn(&Point) -> f64; 4] = [|at| at.x, |at| -at.x, |at| at.y, |at| -at.y];
    for direction in directions {
        let reach = |i: usize| sweeps[i].iter().map(direction).fold(f64::MIN, f64::max);
        if let Some(furthest) = (0..sweeps.len()).max_by(|&i, &j| reach(i).total_cmp(&reach(j))) {
            kept.insert(furthest);
        }
    }
    kept.into_iter().map(|i| sweeps[i].to_vec()).collect()
}

/// Cuts a run wherever it turns back by more than its noise might. A sweep is one way, right or left.
fn split_into_sweeps(run: &[Point]) -> Vec<&[Point]> {
    let mut sweeps = Vec::new();
    let mut start = 0;
    let mut furthest = 0;
    for (i, point) in run.iter().enumerate() {
        let travel = point.x - run[start].x;
        let furthest_travel = run[furthest].x - run[start].x;
        let retreat = (furthest_travel - travel) * furthest_travel.signum();
        if furthest_travel.abs() > NOISE && retreat > NOISE {
            sweeps.push(&run[start..=furthest]);
            start = furthest;
            furthest = i;
        } else if travel.abs() >= furthest_travel.abs() {
            furthest = i;
        }
    }
    sweeps.push(&run[start..]);
    sweeps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn even_ranks_keep_the_extremes() {
        assert_eq!(even_ranks(101, 5), [0, 25, 50, 75, 100]);
    }

    #[test]
    fn a_long_line_keeps_its_one_peak() {
        let mut line: Vec<Point> =
            (0..100_000).map(|i| Point { x: f64::from(i) / 500.0, y: f64::from(i % 7) }).collect();
        line[777].y = 90.0;
        let kept = simplify_line(vec![line], 1000).concat();
        assert!((300..=1000).contains(&kept.len()));
        assert!(kept.iter().any(|point| point.y == 90.0));
    }

    #[test]
    fn of_many_cycles_whole_ones_stay_and_no_new_line_is_made() {
        // Each sweep is 200 wide, and lies 1 below the one before.
        let zigzag = |i: i32| Point { x: f64::from((i % 100 - 50).abs()) * 4.0, y: f64::from(i / 50) };
        let sweeps = simplify_line(vec![(0..100_000).map(zigzag).collect()], 4000);
        let corners = sweeps.concat();
        assert!(sweeps.len() > 100);
        assert!(corners.len() <= 4000);
        assert!(corners.iter().any(|point| point.y == 1999.0));
        for sweep in sweeps {
            let first = sweep[0];
            let last = sweep[sweep.len() - 1];
            assert!((first.x - last.x).abs() > 190.0);
            assert!(last.y - first.y <= 1.0);
        }
    }

    #[test]
    fn cells_count_every_point() {
        let area = Rect { left: 10.0, top: 10.0, width: 4.0, height: 4.0 };
        let points = [(10.0, 10.0), (11.0, 11.5), (14.0, 14.0)].map(|(x, y)| Point { x, y });
        let cell = |corner| Rect { left: corner, top: corner, width: 2.0, height: 2.0 };
        assert_eq!(count_in_cells(&points, area, 2), [(cell(10.0), 2), (cell(12.0), 1)]);
    }
}
