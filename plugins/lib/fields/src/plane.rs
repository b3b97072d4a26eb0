//! This module fits planes to values at scattered points, by least squares. The slopes of a displacement's
//! plane give the strain, and its value gives the displacement between the points.

/// Points count as lying on a line if the determinant of their scatter is at most this share of its squared
/// trace. That is about a cloud 30 times as long as it is wide. A smaller share, which is a matter of
/// choice, would admit slopes across the line that are mostly noise.
const COLLINEAR: f64 = 1e-3;

/// A quantity that changes linearly around a centre.
#[derive(Clone, Copy, Debug, Default)]
pub struct Plane {
    /// The value at the centre.
    pub value: f64,
    pub slope_x: f64,
    pub slope_y: f64,
}

impl Plane {
    /// The value at an offset from the centre.
    #[inline(always)]
    pub fn at(&self, [x, y]: [f64; 2]) -> f64 {
        self.value + self.slope_x * x + self.slope_y * y
    }
}

/// The running sums for the planes of two quantities that are known at the same points.
#[derive(Default)]
pub(crate) struct PlaneFit {
    count: f64,
    sum_x: f64,
    sum_y: f64,
    sum_xx: f64,
    sum_xy: f64,
    sum_yy: f64,
    quantities: [ValueSums; 2],
}

/// The sums of one quantity's values, alone and times each coordinate.
#[derive(Clone, Copy, Default)]
struct ValueSums {
    plain: f64,
    times_x: f64,
    times_y: f64,
}

impl PlaneFit {
    /// Adds a point at an offset from the centre.
    #[inline]
    pub fn add(&mut self, [x, y]: [f64; 2], values: [f64; 2]) {
        self.count += 1.0;
        self.sum_x += x;
        self.sum_y += y;
        self.sum_xx += x * x;
        self.sum_xy += x * y;
        self.sum_yy += y * y;
        for (sums, value) in self.quantities.iter_mut().zip(values) {
            sums.plain += value;
            sums.times_x += x * value;
            sums.times_y += y * value;
        }
    }

    /// There are no planes if the points are too few, or lie on a line.
    pub fn solve(&self, fewest_points: usize) -> Option<[Plane; 2]> {
        let Self { count, sum_x, sum_y, .. } = *self;
        // Moments about the points' centroid leave two equations for the two slopes.
        let xx = self.sum_xx - sum_x * sum_x / count;
        let xy = self.sum_xy - sum_x * sum_y / count;
        let yy = self.sum_yy - sum_y * sum_y / count;
        let determinant = xx * yy - xy * xy;
        let is_solvable = count >= fewest_points as f64 && determinant > COLLINEAR * (xx + yy).powi(2);
        if !is_solvable {
            return None;
        }
        Some(self.quantities.map(|sums| {
            let with_x = sums.times_x - sums.plain * sum_x / count;
            let with_y = sums.times_y - sums.plain * sum_y / count;
            let slope_x = (with_x * yy - with_y * xy) / determinant;
            let slope_y = (with_y * xx - with_x * xy) / determinant;
            Plane { value: (sums.plain - slope_x * sum_x - slope_y * sum_y) / count, slope_x, slope_y }
        }))
    }
}
