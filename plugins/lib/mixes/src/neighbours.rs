//! A k-d tree, for the neighbours of a point among many.

use std::ops::Range;

use pozzolan_sdk::Matrix;

const LEAF: usize = 16;

pub struct Tree {
    /// In the order of the tree, in which the middle of each range splits it.
    points: Matrix,
    /// For each of `points`, its row in the matrix that the tree was built from.
    rows: Vec<usize>,
    /// For each point that splits a range, the column by which it does.
    columns: Vec<usize>,
}

impl Tree {
    pub fn new(points: &Matrix) -> Self {
        fn arrange(points: &Matrix, rows: &mut [usize], columns: &mut [usize]) {
            if rows.len() <= LEAF || points.columns() == 0 {
                return;
            }
            let spread = |column: usize| {
                let values = || rows.iter().map(|&row| points.row(row)[column]);
                let mean = pozzolan_sdk::statistics::mean(values());
                values().map(|x| (x - mean).abs()).sum::<f64>()
            };
            let widest = (0..points.columns())
                .map(|column| (spread(column), column))
                .max_by(|a, b| a.0.total_cmp(&b.0));
            let (column, middle) = (widest.map_or(0, |(_, column)| column), rows.len() / 2);
            rows.select_nth_unstable_by(middle, |&a, &b| {
                points.row(a)[column].total_cmp(&points.row(b)[column])
            });
            columns[middle] = column;
            arrange(points, &mut rows[..middle], &mut columns[..middle]);
            arrange(points, &mut rows[middle + 1..], &mut columns[middle + 1..]);
        }
        let (mut rows, mut columns): (Vec<usize>, _) = ((0..points.rows()).collect(), vec![0; points.rows()]);
        arrange(points, &mut rows, &mut columns);
        Self { points: points.take(&rows), rows, columns }
    }

    /// Shows `visit` every point whose coordinates all lie within `radius` of those of `centre`, and some others.
    /// It gets a point's row and coordinates, and may shrink the radius.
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
        if range.len() <= LEAF || centre.is_empty() {
            return range.for_each(|i| visit(self.rows[i], self.points.row(i), radius));
        }
        let middle = range.start + range.len() / 2;
        let offset = centre[self.columns[middle]] - self.points.row(middle)[self.columns[middle]];
        let (below, above) = (range.start..middle, middle + 1..range.end);
        let (near, far) = if offset < 0.0 { (below, above) } else { (above, below) };
        self.descend(near, centre, radius, visit);
        if offset.abs() <= *radius {
            visit(self.rows[middle], self.points.row(middle), radius);
            self.descend(far, centre, radius, visit);
        }
    }

    /// The Euclidean distance to the nearest point whose row `counts`.
    pub fn nearest(&self, centre: &[f64], counts: impl Fn(usize) -> bool) -> f64 {
        let mut least = f64::INFINITY;
        self.search(centre, least, |row, point, radius| {
            let squared: f64 = point.iter().zip(centre).map(|(a, b)| (a - b) * (a - b)).sum();
            if squared < least && counts(row) {
                (least, *radius) = (squared, squared.sqrt());
            }
        });
        least.sqrt()
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::random::{self, RngExt};

    use super::*;

    #[test]
    fn the_nearest_point_is_that_of_brute_force() {
        let mut random = random::seeded(3);
        // Few distinct values, so that many points lie on the splitting planes.
        let points = Matrix::from_fn(500, 4, |_, _| f64::from(random.random_range(0..6)));
        let tree = Tree::new(&points);
        for centre in Matrix::from_fn(200, 4, |_, _| random.random_range(-1.0..6.0)).iter_rows() {
            let distance =
                |point: &[f64]| point.iter().zip(centre).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt();
            let least = points.iter_rows().step_by(2).map(distance).fold(f64::INFINITY, f64::min);
            assert_eq!(tree.nearest(centre, |row| row % 2 == 0), least);
        }
    }
}
