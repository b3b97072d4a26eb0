//! This is what `learn.concrete` has learned of one strength: a prior, conditioned on a lab's tests.

use std::sync::OnceLock;

use faer::Mat;
use faer::linalg::solvers::Llt;
use pozzolan_mixes::laws::Law;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics;

use super::evidence::Evidence;
use super::grid::Grid;
use super::kernel::{Kernel, Points, STANDARD_AXES};
use super::lab::Lab;
use super::law::{self, STANDARD_TERMS};
use super::mix::{self, Mix};
use super::prior::Prior;
use crate::gaussian_process::{sample_of_groups, weights_of_tests};

/// Time grows with the cube of the tests, and that of a prediction with their number. Of more, a sample is
/// used.
pub const MOST_TESTS: usize = 3000;
/// The kernel is chosen on at most so many, since that takes some twenty attempts.
const MOST_TESTS_FOR_KERNEL: usize = 900;
/// Strengths within this factor of the prior's law are taken as they are. Others, such as tensile strengths
/// or those in an unknown unit, are scaled to it.
const PLAUSIBLE_FACTOR: f64 = 2.0;
/// Groups with so many mixes on average are papers or labs, and not recipes. Each then has an offset, whose
/// variance starts at this: about 8 % of the strength.
const MIXES_OF_A_SOURCE: usize = 2;
const VARIANCE_BETWEEN_SOURCES: f64 = 0.004;
/// So many rows are predicted at once. Their correlations then stay in the processor's cache.
const ROWS_PER_CHUNK: usize = 256;

#[derive(Clone, Serialize, Deserialize)]
pub struct Process {
    /// These are the public sources that its prior was fitted on.
    pub sources: Vec<String>,
    /// The lab's strengths, times this factor, are like compressive ones in MPa.
    pub to_megapascals: f64,
    pub lab: Lab,
    /// These are the prior's coefficients of the law.
    coefficients: Vec<f64>,
    kernel: Kernel,
    /// A prediction is the law, plus each of these times the covariance with its test.
    weights: Vec<f64>,
    lifted: Vec<Law>,
    /// These two are large or quick to work out, so they are not saved.
    #[serde(skip)]
    grid: OnceLock<std::sync::Arc<Grid>>,
    #[serde(skip)]
    cholesky: OnceLock<Option<Llt<f64>>>,
}

impl Process {
    /// `lab` has at least one test, with its strengths in MPa if their unit is known.
    pub fn fit(lab: &Lab, unit_to_megapascals: f64, lifted: &[Law], task: &Task) -> Result<Self> {
        let prior = Prior::that_has_not_seen(&lab.mixes);
        let mut lab = lab.take(&sample_of_groups(&lab.groups, MOST_TESTS, task.seed));
        let to_megapascals = scale_of_strengths(&lab, unit_to_megapascals, prior);
        for strength in &mut lab.strengths {
            *strength *= to_megapascals;
        }

        let sample = lab.take(&sample_of_groups(&lab.groups, MOST_TESTS_FOR_KERNEL, task.seed));
        let mut start = prior.kernel.clone().with_others(lab.mixes.columns() - mix::OTHERS);
        if Points::of(&sample.mixes).mix_count()
            >= MIXES_OF_A_SOURCE * pozzolan_mixes::count_groups(&sample.groups)
        {
            start.group = VARIANCE_BETWEEN_SOURCES;
        }
        let process = Self {
            sources: prior.sources.clone(),
            to_megapascals,
            kernel: Evidence::new(&sample).most_probable_kernel(&start, &prior.coefficients, task.host)?,
            coefficients: prior.coefficients.clone(),
            lab,
            weights: Vec::new(),
            lifted: lifted.to_vec(),
            grid: OnceLock::new(),
            cholesky: OnceLock::new(),
        };
        process.conditioned_on(process.lab.clone())
    }

    /// Returns the same prior and kernel with other tests.
    pub fn conditioned_on(&self, lab: Lab) -> Result<Self> {
        let mut process = Self { lab, grid: OnceLock::new(), cholesky: OnceLock::new(), ..self.clone() };
        let cholesky = process.cholesky(&Points::of(&process.lab.mixes))?;
        process.weights = weights_of_tests(cholesky, &process.lab.residuals(&process.coefficients));
        Ok(process)
    }

    /// A model is read from a user's file, so its parts need not fit each other, or its reader.
    pub fn is_whole(&self, other_count: usize) -> bool {
        let count = self.lab.mixes.rows();
        let is_possible =
            |row: &[f64]| row.iter().all(|quantity| quantity.is_finite()) && Mix(row).water() > 0.0;
        (1..=MOST_TESTS).contains(&count)
            && [self.lab.strengths.len(), self.lab.groups.len(), self.weights.len()] == [count; 3]
            && self.lab.mixes.columns() == mix::OTHERS + other_count
            && self.kernel.axes.len() == STANDARD_AXES + other_count
            && self.kernel.terms.len() == STANDARD_TERMS + 2 * other_count
            && self.lab.mixes.iter_rows().all(is_possible)
    }

    /// Returns the strength of each mix, in the lab's unit.
    pub fn predict(&self, mixes: &Matrix, host: Host) -> Result<Vec<f64>> {
        let Self { lab, kernel, coefficients, weights, lifted, .. } = self;
        let grid = self.grid.get_or_init(|| Grid::new(lab, kernel, coefficients, weights, lifted).into());
        let strengths = mixes.in_chunks(ROWS_PER_CHUNK, host, |chunk| Ok(grid.strengths(chunk)))?;
        Ok(strengths.into_iter().map(|strength| strength / self.to_megapascals).collect())
    }

    /// For each of `rows`, this gives its covariance with each of `others`, and last its variance. A mix that
    /// is still to be cast is a new batch, whose offset it shares with the same mix at any age.
    pub fn covariance(&self, rows: &Matrix, others: &Matrix, host: Host) -> Result<Matrix> {
        let kernel = &self.kernel;
        let tests = Points::of(&self.lab.mixes);
        let row_points = Points::of(rows);
        let other_points = Points::of(others);
        let whitened_rows = self.whitened_covariance(&tests, &row_points)?;
        let whitened_others = self.whitened_covariance(&tests, &other_points)?;
        let prior =
            kernel.covariance(&row_points, &other_points, &kernel.between_mixes(&row_points, &other_points));
        let posterior = prior - whitened_rows.transpose() * whitened_others;

        let offset = |first, second| kernel.group + kernel.batch_in_time(first, second);
        let row_slopes = self.slopes(rows, host)?;
        let other_slopes = self.slopes(others, host)?;
        Ok(Matrix::from_fn(rows.rows(), others.rows() + 1, |i, j| {
            let time = row_points.times[i];
            if j == others.rows() {
                let unexplained = kernel.variance(&row_points, i) - whitened_rows.col(i).squared_norm_l2();
                return (unexplained.max(0.0) + offset(time, time)) * row_slopes[i].powi(2);
            }
            let is_same_mix = Mix(rows.row(i)).without_age() == Mix(others.row(j)).without_age();
            let of_batch = if is_same_mix { offset(time, other_points.times[j]) } else { 0.0 };
            (posterior[(i, j)] + of_batch) * row_slopes[i] * other_slopes[j]
        }))
    }

    /// Returns the variance of one test of each mix round its true strength.
    pub fn scatter(&self, mixes: &Matrix, host: Host) -> Result<Vec<f64>> {
        let mut variances = Vec::new();
        for strength in self.predict(mixes, host)? {
            let megapascals = strength * self.to_megapascals;
            let slope = law::slope(megapascals) / self.to_megapascals;
            variances.push(self.kernel.noise_parts(megapascals).iter().sum::<f64>() * slope * slope);
        }
        Ok(variances)
    }

    /// Returns, for each mix, the factor that takes a small difference from the law's scale to the lab's
    /// unit.
    fn slopes(&self, mixes: &Matrix, host: Host) -> Result<Vec<f64>> {
        let slope = |strength: f64| law::slope(strength * self.to_megapascals) / self.to_megapascals;
        Ok(self.predict(mixes, host)?.into_iter().map(slope).collect())
    }

    /// Returns `L⁻¹ K(tests, points)`, with `L` the Cholesky factor. The product of two of its columns is the
    /// part of those two points' covariance that the tests account for.
    fn whitened_covariance(&self, tests: &Points, points: &Points) -> Result<Mat<f64>> {
        let mut covariance = self.kernel.covariance(tests, points, &self.kernel.between_mixes(tests, points));
        self.cholesky(tests)?.L().solve_lower_triangular_in_place(&mut covariance);
        Ok(covariance)
    }

    fn cholesky(&self, tests: &Points) -> Result<&Llt<f64>> {
        let factorise = || self.lab.factorise(&self.kernel, tests, &self.kernel.between_mixes(tests, tests));
        self.cholesky
            .get_or_init(factorise)
            .as_ref()
            .ok_or_else(|| Error::new("the tests' covariance is singular"))
    }
}

/// Returns the factor that makes a lab's strengths comparable with those that the prior has seen.
fn scale_of_strengths(lab: &Lab, unit_to_megapascals: f64, prior: &Prior) -> f64 {
    let by_law = lab.mixes.iter_rows().map(|row| law::strength(law::value(Mix(row), &prior.coefficients)));
    // The law may run away for mixes far from those that it has seen, so it is held to the range of
    // concretes.
    let expected = statistics::median(by_law).clamp(10.0, 100.0);
    let to_expected = expected / statistics::mean(lab.strengths.iter().copied());
    let mismatch = to_expected / unit_to_megapascals;
    if mismatch.is_finite() && mismatch.max(mismatch.recip()) > PLAUSIBLE_FACTOR {
        to_expected
    } else {
        unit_to_megapascals
    }
}
