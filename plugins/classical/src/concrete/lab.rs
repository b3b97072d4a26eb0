//! A *lab* is the set of tests that one fit of `learn.concrete` learns from.

use faer::linalg::solvers::Llt;
use faer::{Mat, Side};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Groups, statistics};

use super::kernel::{Kernel, Points};
use super::law;
use super::mix::Mix;

#[derive(Clone, Serialize, Deserialize)]
pub struct Lab {
    /// This has a row for each test, with the quantities of its [mix](super::mix).
    pub mixes: Matrix,
    /// These are in MPa.
    pub strengths: Vec<f64>,
    /// The tests of one mix in one group count as one batch.
    pub groups: Vec<u32>,
}

impl Lab {
    /// Takes the rows that have a strength. The specimens of one mix and one age become one test, by their
    /// mean, since they share most of their error.
    pub fn new(mixes: &Matrix, strengths: &[f64], groups: &[u32]) -> Self {
        let known: Vec<usize> = (0..strengths.len()).filter(|&row| strengths[row].is_finite()).collect();
        let (_, distinct_row) = mixes.distinct();
        let tests = Groups::of(known.iter().map(|&row| (distinct_row[row], groups[row])));
        let firsts: Vec<usize> = tests.firsts.iter().map(|&first| known[first]).collect();
        let mean_of =
            |specimens: &Vec<usize>| statistics::mean(specimens.iter().map(|&i| strengths[known[i]]));
        Self {
            mixes: mixes.take(&firsts),
            strengths: tests.rows().iter().map(mean_of).collect(),
            groups: firsts.iter().map(|&row| groups[row]).collect(),
        }
    }

    pub fn take(&self, tests: &[usize]) -> Self {
        Self {
            mixes: self.mixes.take(tests),
            strengths: tests.iter().map(|&test| self.strengths[test]).collect(),
            groups: tests.iter().map(|&test| self.groups[test]).collect(),
        }
    }

    /// Returns the tests of the groups that `accepts` wants.
    pub fn of_groups(&self, accepts: impl Fn(u32) -> bool) -> Self {
        let tests: Vec<usize> = (0..self.groups.len()).filter(|&test| accepts(self.groups[test])).collect();
        self.take(&tests)
    }

    /// Returns how far each test lies above the law with these coefficients, on the scale of the law.
    pub fn residuals(&self, coefficients: &[f64]) -> Vec<f64> {
        let tests = self.mixes.iter_rows().zip(&self.strengths);
        tests.map(|(row, &strength)| law::logarithm(strength) - law::value(Mix(row), coefficients)).collect()
    }

    /// Returns the Cholesky factor of the tests' covariance, unless that is singular. The last two arguments
    /// are those of [`Kernel::covariance`].
    pub fn factorise(&self, kernel: &Kernel, points: &Points, between_mixes: &Mat<f64>) -> Option<Llt<f64>> {
        let mut covariance = kernel.covariance(points, points, between_mixes);
        for group in Groups::of(&self.groups).rows() {
            for &j in &group {
                for &i in &group {
                    covariance[(i, j)] += kernel.group;
                    if points.mix_of_point[i] == points.mix_of_point[j] {
                        covariance[(i, j)] += kernel.batch_in_time(points.times[i], points.times[j]);
                    }
                }
                covariance[(j, j)] += kernel.noise_parts(self.strengths[j]).iter().sum::<f64>();
            }
        }
        covariance.llt(Side::Lower).ok()
    }
}
