//! This file finds the tests that are most like a given row.
//!
//! It uses the distance of [`Region`](crate::Region), so the first test that it gives is of the mix by which
//! the row is inside or outside the data. That distance leaves the age out. The tests of one mix are
//! therefore equally near, and among them those come first whose age is nearest.

use pozzolan_sdk::{Host, Matrix, Result, Table};

use crate::coordinates::{self, Axis, MISSING};
use crate::mix_columns::ageless_columns;

/// Which of a mix's tests may be listed, where it was tested at several ages.
#[derive(Clone, Copy, PartialEq)]
pub enum Ages {
    All,
    /// Only those at the age that is nearest to the row's, so that one mix does not fill the list.
    Nearest,
}

/// Returns, for each of the `rows`, the positions of up to `count` of the `tests`, the nearest first.
///
/// The range of each column in `tested` counts as 1. The other two tables must have those columns, in the
/// same units.
pub fn nearest_tests(
    tested: &Table,
    tests: &Table,
    rows: &Table,
    count: usize,
    ages: Ages,
    host: Host,
) -> Result<Vec<Vec<usize>>> {
    let mix_columns = ageless_columns(tested);
    let is_of_mix = |axis: &Axis| mix_columns.iter().any(|column| column.name == axis.name);
    let (mix_axes, age_axes): (Vec<Axis>, Vec<Axis>) =
        coordinates::axes(tested)?.into_iter().partition(is_of_mix);
    let by_mix = Distances::new(&mix_axes, tests, rows)?;
    let by_age = Distances::new(&age_axes, tests, rows)?;
    let (mixes, mix_of_test) = by_mix.tests.distinct();

    let mut nearest = Vec::new();
    for row in 0..rows.rows() {
        host.proceed()?;
        let mix_distances = by_mix.squared_from(row);
        let age_distances = by_age.squared_from(row);
        let nearer = |&i: &usize, &j: &usize| {
            let mix_order = mix_distances[i].total_cmp(&mix_distances[j]);
            mix_order.then(age_distances[i].total_cmp(&age_distances[j])).then(i.cmp(&j))
        };
        let mut order = match ages {
            Ages::All => (0..tests.rows()).collect(),
            Ages::Nearest => at_nearest_age(&mix_of_test, mixes.rows(), &age_distances),
        };
        if order.len() > count {
            order.select_nth_unstable_by(count, nearer);
            order = order[..count].to_vec();
        }
        order.sort_by(nearer);
        nearest.push(order);
    }
    Ok(nearest)
}

/// Returns those tests of each mix whose age is the nearest.
fn at_nearest_age(mix_of_test: &[usize], mix_count: usize, age_distances: &[f64]) -> Vec<usize> {
    let mut least_by_mix = vec![f64::INFINITY; mix_count];
    for (&mix, &distance) in mix_of_test.iter().zip(age_distances) {
        least_by_mix[mix] = least_by_mix[mix].min(distance);
    }
    (0..mix_of_test.len()).filter(|&test| age_distances[test] == least_by_mix[mix_of_test[test]]).collect()
}

/// The tests and the rows as points along the same axes.
struct Distances {
    tests: Matrix,
    rows: Matrix,
}

impl Distances {
    fn new(axes: &[Axis], tests: &Table, rows: &Table) -> Result<Self> {
        Ok(Self { tests: coordinates::points(axes, tests)?, rows: coordinates::points(axes, rows)? })
    }

    /// Returns the squared distance of each test from one row.
    fn squared_from(&self, row: usize) -> Vec<f64> {
        let point = self.rows.row(row);
        let squared_distance = |test: &[f64]| test.iter().zip(point).map(squared_difference).sum();
        self.tests.iter_rows().map(squared_distance).collect()
    }
}

/// A missing value or an unknown label is equally far from every real one. By its coordinate alone, it would
/// be nearest to the tests that have least of that input.
#[inline]
fn squared_difference((&x, &y): (&f64, &f64)) -> f64 {
    let lacks_one = (x <= MISSING) != (y <= MISSING);
    let difference = if lacks_one { MISSING } else { x - y };
    difference * difference
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::random::{self, RngExt};

    use super::*;
    use crate::Region;

    #[test]
    fn the_mix_decides_and_the_age_breaks_ties() {
        let tests = Table::new(5)
            .with("cement", vec![300.0, 300.0, 300.0, 320.0, 500.0])
            .with("age", vec![3.0, 90.0, 28.0, 27.0, 27.0]);
        let row = Table::new(1).with("cement", vec![305.0]).with("age", vec![27.0]);
        assert_eq!(nearest_tests(&tests, &tests, &row, 4, Ages::All, Host::NONE).unwrap(), [[2, 0, 1, 3]]);
        assert_eq!(nearest_tests(&tests, &tests, &row, 9, Ages::All, Host::NONE).unwrap(), [[2, 0, 1, 3, 4]]);
        assert_eq!(nearest_tests(&tests, &tests, &row, 9, Ages::Nearest, Host::NONE).unwrap(), [[2, 3, 4]]);
    }

    #[test]
    fn a_missing_value_leaves_the_order_to_the_other_inputs() {
        let tests = Table::new(2).with("cement", vec![300.0, 400.0]).with("slag", vec![0.0, 100.0]);
        let row = Table::new(1).with("cement", vec![390.0]).with("slag", vec![f64::NAN]);
        assert_eq!(nearest_tests(&tests, &tests, &row, 2, Ages::All, Host::NONE).unwrap(), [[1, 0]]);
    }

    #[test]
    fn the_first_test_lies_at_the_distance_that_the_region_gives() {
        let mut random = random::seeded(8);
        let mut mixes = |count: usize| {
            let cement: Vec<f64> = (0..count).map(|_| random.random_range(200.0..500.0)).collect();
            let dose: Vec<f64> = (0..count).map(|_| random.random_range(0.0..3.0)).collect();
            Table::new(count).with("cement", cement).with("dose", dose)
        };
        let tests = mixes(200);
        let rows = mixes(30);
        let region = Region::new(&tests, &["cement".into(), "dose".into()], Some(1.0)).unwrap();
        let distances = Distances::new(&coordinates::axes(&tests).unwrap(), &tests, &rows).unwrap();
        let nearest = nearest_tests(&tests, &tests, &rows, 1, Ages::All, Host::NONE).unwrap();
        for (row, expected) in region.distances(&rows).unwrap().into_iter().enumerate() {
            assert_eq!(distances.squared_from(row)[nearest[row][0]].sqrt(), expected);
        }
    }
}
