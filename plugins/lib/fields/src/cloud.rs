//! This module finds the neighbours and the rows of points in a plane, which may lie on a grid or be
//! scattered.
//!
//! The points are sorted into square buckets that hold about one each, so a search looks only at the buckets
//! that its circle touches.

use pozzolan_sdk::statistics::{ends, median};

use crate::plane::{Plane, PlaneFit};

/// A bucket needs a side above zero, even if all the points lie at one place.
const SMALLEST_BUCKET: f64 = 1e-12;
/// A circle's squared radius is widened by this factor, so that rounding drops no grid point on its rim.
const RIM_TOLERANCE: f64 = 1.0 + 1e-9;
/// The spacing is the median over at most this many points. More would take longer and change little.
const SPACING_SAMPLE: usize = 300;
/// A point's neighbours are sought in circles of so many buckets' sides, until there are enough.
const NEIGHBOUR_RADII: [f64; 4] = [2.0, 4.0, 8.0, 16.0];
/// A rise of this many spacings from one point to the next starts a new row. It was chosen by trial: a larger
/// one merges close rows, and a smaller one splits rows that are not quite level.
const ROW_GAP: f64 = 0.2;
/// If a row comes out taller than this many spacings, the points are taken as scattered. It was chosen by
/// trial: a smaller one gives up sooner on a grid that is slightly turned.
const TALLEST_ROW: f64 = 0.7;

pub struct Cloud<'a> {
    x: &'a [f64],
    y: &'a [f64],
    buckets: Buckets,
    /// The points by bucket, row after row.
    order: Vec<usize>,
    /// Where each bucket starts in `order`, followed by where the last one ends.
    starts: Vec<usize>,
    /// How far a point commonly is from its fourth nearest neighbour. On a grid, that is the step.
    pub spacing: f64,
}

/// A grid of squares that covers the points.
struct Buckets {
    left: f64,
    bottom: f64,
    side: f64,
    columns: usize,
    rows: usize,
}

impl Buckets {
    fn covering(x: &[f64], y: &[f64]) -> Self {
        let [left, right] = ends(x.iter().copied());
        let [bottom, top] = ends(y.iter().copied());
        let width = (right - left).max(0.0);
        let height = (top - bottom).max(0.0);
        let count = x.len().max(1) as f64;
        // Points on a line have no area to share out, so they share its length.
        let side = (width * height / count).sqrt().max(width.max(height) / count).max(SMALLEST_BUCKET);
        Self { left, bottom, side, columns: (width / side) as usize + 1, rows: (height / side) as usize + 1 }
    }

    /// The column of buckets that is nearest to `x`.
    #[inline]
    fn column_at(&self, x: f64) -> usize {
        (((x - self.left) / self.side) as usize).min(self.columns - 1)
    }

    /// The row of buckets that is nearest to `y`.
    #[inline]
    fn row_at(&self, y: f64) -> usize {
        (((y - self.bottom) / self.side) as usize).min(self.rows - 1)
    }
}

impl<'a> Cloud<'a> {
    pub fn new(x: &'a [f64], y: &'a [f64]) -> Self {
        let buckets = Buckets::covering(x, y);
        let bucket_of_point: Vec<usize> =
            (0..x.len()).map(|i| buckets.row_at(y[i]) * buckets.columns + buckets.column_at(x[i])).collect();
        let mut order: Vec<usize> = (0..x.len()).collect();
        order.sort_by_key(|&point| bucket_of_point[point]);

        let mut starts = vec![0; buckets.columns * buckets.rows + 1];
        for &bucket in &bucket_of_point {
            starts[bucket + 1] += 1;
        }
        for i in 1..starts.len() {
            starts[i] += starts[i - 1];
        }

        // The side of a bucket stands in for the spacing where the points are too few to measure it.
        let mut cloud = Self { x, y, spacing: buckets.side, buckets, order, starts };
        let sample = (0..x.len()).step_by(x.len() / SPACING_SAMPLE + 1);
        let spacing = median(sample.filter_map(|point| cloud.distance_to_fourth_neighbour(point)));
        if spacing > 0.0 {
            cloud.spacing = spacing;
        }
        cloud
    }

    fn distance_to_fourth_neighbour(&self, point: usize) -> Option<f64> {
        let [x, y] = [self.x[point], self.y[point]];
        for radius in NEIGHBOUR_RADII {
            let mut distances: Vec<f64> = self
                .near([x, y], self.buckets.side * radius)
                .map(|other| (self.x[other] - x).hypot(self.y[other] - y))
                .filter(|distance| *distance > 0.0)
                .collect();
            distances.sort_by(f64::total_cmp);
            if let Some(&fourth) = distances.get(3) {
                return Some(fourth);
            }
        }
        None
    }

    /// The points within a circle.
    pub fn near(&self, [x, y]: [f64; 2], radius: f64) -> impl Iterator<Item = usize> {
        let first_column = self.buckets.column_at(x - radius);
        let last_column = self.buckets.column_at(x + radius);
        let rows = self.buckets.row_at(y - radius)..=self.buckets.row_at(y + radius);
        let squared_radius = radius * radius * RIM_TOLERANCE;
        rows.flat_map(move |row| self.points_in_buckets(row, first_column, last_column))
            .copied()
            .filter(move |&i| (self.x[i] - x).powi(2) + (self.y[i] - y).powi(2) <= squared_radius)
    }

    #[inline]
    fn points_in_buckets(&self, row: usize, first_column: usize, last_column: usize) -> &[usize] {
        let row_start = row * self.buckets.columns;
        &self.order[self.starts[row_start + first_column]..self.starts[row_start + last_column + 1]]
    }

    /// The least-squares planes of two quantities within a circle, about its centre. There are none unless at
    /// least `fewest_points` have both values, and do not lie on a line.
    pub fn planes(
        &self,
        centre: [f64; 2],
        radius: f64,
        [first, second]: [&[f64]; 2],
        fewest_points: usize,
    ) -> Option<[Plane; 2]> {
        let mut fit = PlaneFit::default();
        for i in self.near(centre, radius) {
            if (first[i] + second[i]).is_finite() {
                fit.add([self.x[i] - centre[0], self.y[i] - centre[1]], [first[i], second[i]]);
            }
        }
        fit.solve(fewest_points)
    }

    /// The points in rows from the bottom, each from the left. These are a grid's rows, or for scattered
    /// points strips that are one spacing high.
    pub fn rows(&self) -> Vec<Vec<usize>> {
        let y = self.y;
        let mut upwards = self.order.clone();
        upwards.sort_by(|&a, &b| y[a].total_cmp(&y[b]));

        let mut rows: Vec<Vec<usize>> =
            upwards.chunk_by(|&a, &b| y[b] - y[a] < ROW_GAP * self.spacing).map(Vec::from).collect();
        let is_scattered =
            rows.iter().any(|row| y[row[row.len() - 1]] - y[row[0]] > TALLEST_ROW * self.spacing);
        if is_scattered {
            let strip = |point: usize| ((y[point] - self.buckets.bottom) / self.spacing).round();
            rows = upwards.chunk_by(|&a, &b| strip(a) == strip(b)).map(Vec::from).collect();
        }
        for row in &mut rows {
            row.sort_by(|&a, &b| self.x[a].total_cmp(&self.x[b]));
        }
        rows
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::random::{self, RngExt};

    use super::*;

    /// The x and the y of 500 points in a rectangle.
    fn scattered_points() -> (Vec<f64>, Vec<f64>) {
        let mut random = random::seeded(2);
        (0..500).map(|_| (random.random_range(-30.0..70.0), random.random_range(5.0..25.0))).unzip()
    }

    #[test]
    fn neighbours_are_those_that_brute_force_finds() {
        let (x, y) = scattered_points();
        let cloud = Cloud::new(&x, &y);
        let mut random = random::seeded(3);
        for _ in 0..50 {
            let centre = [random.random_range(-40.0..80.0), random.random_range(0.0..30.0)];
            let radius = random.random_range(0.0..20.0);
            let mut found: Vec<usize> = cloud.near(centre, radius).collect();
            found.sort_unstable();
            let expected: Vec<usize> =
                (0..x.len()).filter(|&i| (x[i] - centre[0]).hypot(y[i] - centre[1]) <= radius).collect();
            assert_eq!(found, expected);
        }
    }

    #[test]
    fn values_on_a_plane_give_that_plane() {
        let (x, y) = scattered_points();
        let values: Vec<f64> = x.iter().zip(&y).map(|(x, y)| 1.0 + 2.0 * x - 3.0 * y).collect();
        let [plane, _] = Cloud::new(&x, &y).planes([10.0, 20.0], 8.0, [&values, &values], 5).unwrap();
        assert!((plane.value + 39.0).abs() < 1e-9);
        assert!((plane.slope_x - 2.0).abs() < 1e-9);
        assert!((plane.slope_y + 3.0).abs() < 1e-9);
    }

    #[test]
    fn a_grid_keeps_its_step_and_its_rows() {
        let x: Vec<f64> = (0..600).map(|i| f64::from(i / 20) * 10.0).collect();
        let y: Vec<f64> = (0..600).map(|i| f64::from(i % 20) * 7.5).collect();
        let cloud = Cloud::new(&x, &y);
        assert_eq!(cloud.spacing, 10.0);
        let rows = cloud.rows();
        assert_eq!(rows.len(), 20);
        assert_eq!(rows[1][..2], [1, 21]);
    }
}
