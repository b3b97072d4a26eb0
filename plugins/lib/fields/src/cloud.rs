//! Points in a plane, on a grid or scattered: their neighbours, their rows, and planes through their values.

use pozzolan_sdk::statistics::{ends, median};

pub struct Cloud<'a> {
    x: &'a [f64],
    y: &'a [f64],
    corner: [f64; 2],
    /// The side of a bucket, and their number along each axis.
    side: f64,
    counts: [usize; 2],
    /// The points by bucket, and where each bucket starts among them.
    order: Vec<usize>,
    starts: Vec<usize>,
    /// How far a point commonly is from its fourth nearest other: the step of a grid.
    pub spacing: f64,
}

/// A value at a place, and its slopes along x and y.
pub type Plane = [f64; 3];

impl<'a> Cloud<'a> {
    pub fn new(x: &'a [f64], y: &'a [f64]) -> Self {
        let (count, spans) = (x.len().max(1) as f64, [x, y].map(|side| ends(side.iter().copied())));
        let [width, height] = spans.map(|[low, high]| (high - low).max(0.0));
        let side = (width * height / count).sqrt().max(width.max(height) / count).max(1e-12);
        let counts = [width, height].map(|extent| (extent / side) as usize + 1);
        let (order, starts) = (Vec::from_iter(0..x.len()), Vec::new());
        let mut cloud =
            Self { x, y, corner: spans.map(|span| span[0]), side, counts, order, starts, spacing: side };
        let buckets: Vec<usize> =
            (0..x.len()).map(|i| cloud.bucket(y[i], 1) * counts[0] + cloud.bucket(x[i], 0)).collect();
        cloud.order.sort_by_key(|&i| buckets[i]);
        cloud.starts = vec![0; counts[0] * counts[1] + 1];
        buckets.iter().for_each(|&bucket| cloud.starts[bucket + 1] += 1);
        (1..cloud.starts.len()).for_each(|i| cloud.starts[i] += cloud.starts[i - 1]);

        let fourth = |i: usize| {
            let within = |doublings: i32| {
                let near = cloud.near([x[i], y[i]], side * 2f64.powi(doublings));
                let mut gaps: Vec<f64> =
                    near.map(|j| (x[j] - x[i]).hypot(y[j] - y[i])).filter(|gap| *gap > 0.0).collect();
                gaps.sort_by(f64::total_cmp);
                gaps.get(3).copied()
            };
            (1..5).find_map(within)
        };
        let spacing = median((0..x.len()).step_by(x.len() / 300 + 1).filter_map(fourth));
        Self { spacing: if spacing > 0.0 { spacing } else { side }, ..cloud }
    }

    fn bucket(&self, value: f64, axis: usize) -> usize {
        (((value - self.corner[axis]) / self.side) as usize).min(self.counts[axis] - 1)
    }

    /// The points within a circle.
    pub fn near(&self, [x, y]: [f64; 2], radius: f64) -> impl Iterator<Item = usize> {
        let [left, right] = [x - radius, x + radius].map(|x| self.bucket(x, 0));
        let rows = (self.bucket(y - radius, 1)..=self.bucket(y + radius, 1)).map(|row| row * self.counts[0]);
        rows.flat_map(move |row| &self.order[self.starts[row + left]..self.starts[row + right + 1]])
            .copied()
            .filter(move |&i| {
                (self.x[i] - x).powi(2) + (self.y[i] - y).powi(2) <= radius * radius * (1.0 + 1e-9)
            })
    }

    /// The least-squares planes of two quantities within a circle. There are none unless at least `fewest` points have
    /// both, and do not lie on a line.
    pub fn planes(
        &self,
        at: [f64; 2],
        radius: f64,
        values: [&[f64]; 2],
        fewest: usize,
    ) -> Option<[Plane; 2]> {
        let (mut sums, mut own) = ([0.0; 6], [[0.0; 3]; 2]);
        for i in self.near(at, radius).filter(|&i| (values[0][i] + values[1][i]).is_finite()) {
            let (x, y) = (self.x[i] - at[0], self.y[i] - at[1]);
            sums.iter_mut().zip([1.0, x, y, x * x, x * y, y * y]).for_each(|(sum, term)| *sum += term);
            for (own, values) in own.iter_mut().zip(values) {
                own.iter_mut().zip([1.0, x, y]).for_each(|(sum, term)| *sum += term * values[i]);
            }
        }
        let [count, x, y, xx, xy, yy] = sums;
        let [xx, xy, yy] = [xx - x * x / count, xy - x * y / count, yy - y * y / count];
        let determinant = xx * yy - xy * xy;
        (count >= fewest as f64 && determinant > 1e-3 * (xx + yy).powi(2)).then(|| {
            own.map(|[sum, by_x, by_y]| {
                let (by_x, by_y) = (by_x - sum * x / count, by_y - sum * y / count);
                let slopes = [(by_x * yy - by_y * xy) / determinant, (by_y * xx - by_x * xy) / determinant];
                [(sum - slopes[0] * x - slopes[1] * y) / count, slopes[0], slopes[1]]
            })
        })
    }

    /// The points by level from the bottom, each from the left: a grid's rows, or else strips one spacing high.
    pub fn rows(&self) -> Vec<Vec<usize>> {
        let (mut order, y) = (self.order.clone(), self.y);
        order.sort_by(|&a, &b| y[a].total_cmp(&y[b]));
        let mut rows: Vec<&[usize]> = order.chunk_by(|&a, &b| y[b] - y[a] < 0.2 * self.spacing).collect();
        if rows.iter().any(|row| y[row[row.len() - 1]] - y[row[0]] > 0.7 * self.spacing) {
            let strip = |i: usize| ((y[i] - self.corner[1]) / self.spacing).round();
            rows = order.chunk_by(|&a, &b| strip(a) == strip(b)).collect();
        }
        let mut rows: Vec<Vec<usize>> = rows.into_iter().map(Vec::from).collect();
        rows.iter_mut().for_each(|row| row.sort_by(|&a, &b| self.x[a].total_cmp(&self.x[b])));
        rows
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::random::{self, RngExt};

    use super::*;

    #[test]
    fn neighbours_are_those_of_brute_force_and_a_plane_is_exact() {
        let mut random = random::seeded(2);
        let (x, y): (Vec<f64>, Vec<f64>) =
            (0..500).map(|_| (random.random_range(-30.0..70.0), random.random_range(5.0..25.0))).unzip();
        let (cloud, u) =
            (Cloud::new(&x, &y), x.iter().zip(&y).map(|(x, y)| 1.0 + 2.0 * x - 3.0 * y).collect::<Vec<_>>());
        for _ in 0..50 {
            let (at, radius) = (
                [random.random_range(-40.0..80.0), random.random_range(0.0..30.0)],
                random.random_range(0.0..20.0),
            );
            let mut found: Vec<usize> = cloud.near(at, radius).collect();
            found.sort_unstable();
            assert_eq!(
                found,
                Vec::from_iter((0..500).filter(|&i| (x[i] - at[0]).hypot(y[i] - at[1]) <= radius))
            );
        }
        let [plane, _] = cloud.planes([10.0, 20.0], 8.0, [&u, &u], 5).unwrap();
        assert!(plane.iter().zip([-39.0, 2.0, -3.0]).all(|(found, due)| (found - due).abs() < 1e-9));
    }

    #[test]
    fn a_grid_keeps_its_step_and_its_rows() {
        let (x, y): (Vec<f64>, Vec<f64>) =
            (0..600).map(|i| (f64::from(i / 20) * 10.0, f64::from(i % 20) * 7.5)).unzip();
        let cloud = Cloud::new(&x, &y);
        assert_eq!((cloud.spacing, cloud.rows().len(), &cloud.rows()[1][..2]), (10.0, 20, &[1, 21][..]));
    }
}
