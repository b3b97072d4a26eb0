//! A k-d tree finds the neighbours of a point without looking at all the others.
//!
//! The tree has no nodes. Its points are ordered so that the middle one of each range splits that range, with
//! the points that are lower in one column before it, and those that are higher after it.

use std::ops::Range;

use pozzolan_sdk::{Matrix, statistics};

/// A range of so many points is searched one by one. The number was chosen by trial and affects speed: a
/// smaller one makes the tree deeper, and a larger one has more points compared.
const LEAF_SIZE: usize = 16;

pub struct KdTree {
    /// The points, in the order of the tree.
    points: Matrix,
    /// For each of `points`, its row in the matrix that the tree was built from.
    rows: Vec<usize>,
    /// For each point that splits a range, the column by which it does.
    split_columns: Vec<usize>,
}

impl KdTree {
    pub fn new(points: &Matrix) -> Self {
        let mut rows: Vec<usize> = (0..points.rows()).collect();
        let mut split_columns = vec![0; points.rows()];
        arrange(points, &mut rows, &mut split_columns);
        Self { points: points.take(&rows), rows, split_columns }
    }

    /// Shows `visit` every point whose coordinates all lie within `radius` of those of `centre`, and some
    /// others. It gets a point's row and coordinates, and may shrink the radius.
    pub fn search(&self, centre: &[f64], mut radius: f64, mut visit: impl FnMut(usize, &[f64], &mut f64)) {
        self.descend(0..self.rows.len(), centre, &mut radius, &mut visit);
    }

    fn descend(
        &self,
        range: Range<usize>,
        centre: &[f64],
        radius: &mut f64,
        visit: &mut impl FnMut(usize, &[f64], &mut f64),
    ) {
        if range.len() <= LEAF_SIZE || centre.is_empty() {
            for i in range {
                visit(self.rows[i], self.points.row(i), radius);
            }
            return;
        }
        let middle = range.start + range.len() / 2;
        let column = self.split_columns[middle];
        let offset = centre[column] - self.points.row(middle)[column];
        let below = range.start..middle;
        let above = middle + 1..range.end;
        // The centre's side comes first, since it may shrink the radius so far that the other is not needed.
        let (near, far) = if offset < 0.0 { (below, above) } else { (above, below) };
        self.descend(near, centre, radius, visit);
        if offset.abs() <= *radius {
            visit(self.rows[middle], self.points.row(middle), radius);
            self.descend(far, centre, radius, visit);
        }
    }

    /// Returns the Euclidean distance to the nearest point whose row `is_eligible`.
    pub fn nearest(&self, centre: &[f64], is_eligible: impl Fn(usize) -> bool) -> f64 {
        let mut least_squared = f64::INFINITY;
        self.search(centre, f64::INFINITY, |row, point, radius| {
            let squared = squared_distance(point, centre);
            if squared < least_squared && is_eligible(row) {
                least_squared = squared;
                *radius = squared.sqrt();
            }
        });
        least_squared.sqrt()
    }
}

#[inline]
fn squared_distance(first: &[f64], second: &[f64]) -> f64 {
    first.iter().zip(second).map(|(x, y)| (x - y) * (x - y)).sum()
}

/// Puts `rows` in the order of the tree, and notes the column by which each range is split.
fn arrange(points: &Matrix, rows: &mut [usize], split_columns: &mut [usize]) {
    if rows.len() <= LEAF_SIZE || points.columns() == 0 {
        return;
    }
    let column = widest_column(points, rows);
    let middle = rows.len() / 2;
    rows.select_nth_unstable_by(middle, |&i, &j| points.row(i)[column].total_cmp(&points.row(j)[column]));
    split_columns[middle] = column;
    arrange(points, &mut rows[..middle], &mut split_columns[..middle]);
    arrange(points, &mut rows[middle + 1..], &mut split_columns[middle + 1..]);
}

/// Returns the column in which these rows lie furthest from their mean.
fn widest_column(points: &Matrix, rows: &[usize]) -> usize {
    let spreads = (0..points.columns()).map(|column| (column, absolute_spread(points, rows, column)));
    let widest = spreads.max_by(|(_, first), (_, second)| first.total_cmp(second));
    widest.map_or(0, |(column, _)| column)
}

fn absolute_spread(points: &Matrix, rows: &[usize], column: usize) -> f64 {
    let values = rows.iter().map(|&row| points.row(row)[column]);
    let mean = statistics::mean(values.clone());
    values.map(|value| (value - mean).abs()).sum()
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::random::{self, RngExt};

    use super::*;

    #[test]
    fn the_nearest_point_is_that_of_brute_force() {
        let mut random = random::seeded(3);
        // There are few distinct values, so that many points lie on the splitting planes.
        let points = Matrix::from_fn(500, 4, |_, _| f64::from(random.random_range(0..6)));
        let centres = Matrix::from_fn(200, 4, |_, _| random.random_range(-1.0..6.0));
        let tree = KdTree::new(&points);
        for centre in centres.iter_rows() {
            let even_rows = points.iter_rows().step_by(2);
            let [least, _] = statistics::ends(even_rows.map(|point| squared_distance(point, centre).sqrt()));
            assert_eq!(tree.nearest(centre, |row| row % 2 == 0), least);
        }
    }
}
