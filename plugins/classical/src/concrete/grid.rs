//! This file makes the predictions of `learn.concrete` obey the laws of strength.
//!
//! A Gaussian process obeys no law by itself. So for each dry mix it is evaluated on a grid of waters and
//! ages, that grid is made monotone by isotonic regression, and the prediction is interpolated in it. The
//! grid depends neither on the water nor on the age that is asked for, so the laws hold exactly. And since
//! the kernel is a product, the whole grid costs only one product of matrices.

use faer::Mat;
use pozzolan_mixes::laws::Law;
use pozzolan_numerics::dot;
use pozzolan_numerics::isotonic::make_rising;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Groups, statistics};

use super::kernel::{self, Axis, Kernel, Points};
use super::lab::Lab;
use super::law::{self, Polynomial};
use super::mix::{self, Mix, USUAL_WATER_BINDER, hardening};

/// The grid has up to so many of the tested waters. It was chosen by trial: the time of a prediction grows
/// with it, and with fewer the interpolation costs accuracy.
const MOST_WATERS: usize = 24;
/// The grid goes on beyond the tested waters by this factor. Further out, the prediction stays level.
const REACH_OF_WATER: f64 = 1.5;
/// Beside the youngest and the oldest test, the grid has up to so many ages.
const MOST_INNER_AGES: usize = 7;
/// It takes these where the tested ages leave room.
const USUAL_AGES: [f64; 4] = [28.0, 7.0, 90.0, 3.0];
/// It reaches at least from the first of these to the second. Before that the strength is in proportion to
/// the age, and after that it stays level.
const SPAN_OF_AGES: [f64; 2] = [1.0, 365.0];
/// Two ages that differ by less than this factor need only one place in the grid.
const NEARLY_THE_SAME_AGE: f64 = 1.2;
/// A tested mix counts as evidence with its correlation to this power, so that only like mixes count much.
const POWER_OF_LIKENESS: i32 = 4;
/// A water at which no like mix was tested has this much evidence, where a replicate of the mix gives 1.
const LEAST_EVIDENCE: f64 = 0.01;

pub struct Grid {
    /// These are the logarithms of the waters, from the wettest to the driest, and with their signs turned.
    /// So strength rises along them, as it does along the times.
    drynesses: Vec<f64>,
    times: Vec<f64>,
    first_age: f64,
    /// These are the coefficients of the law, as the lab's tests have moved them.
    coefficients: Vec<f64>,
    /// These are the axes but the water's, each with the positions of the tested mixes.
    dry_axes: Vec<(Axis, Vec<f64>)>,
    /// This has a column for each tested mix, with what that adds to each cell of a mix just like it. The
    /// cells run through the waters at the first time, then at the second, and so on.
    contributions: Mat<f64>,
    /// For each tested mix, this has the position of the nearest among the `drynesses`.
    nearest_waters: Vec<usize>,
    lifted: Vec<Law>,
}

impl Grid {
    /// `weights` has the weight of each of the lab's tests, and `prior_coefficients` the law before those.
    pub fn new(
        lab: &Lab,
        kernel: &Kernel,
        prior_coefficients: &[f64],
        weights: &[f64],
        lifted: &[Law],
    ) -> Self {
        let points = Points::of(&lab.mixes);
        let waters = waters(lab);
        let ages = ages(lab);
        let times: Vec<f64> = ages.iter().map(|&age| hardening(age)).collect();
        let water_positions: Vec<f64> =
            waters.iter().map(|&water| kernel::position_of_water(water)).collect();

        let mut contributions = Mat::zeros(waters.len() * times.len(), points.mix_count());
        for (test, &mix) in points.mix_of_point.iter().enumerate() {
            let mut by_water = vec![weights[test]; waters.len()];
            kernel.axes[0].multiply(&mut by_water, &water_positions, points.axes[0][mix]);
            for (cells, &time) in contributions.col_as_slice_mut(mix).chunks_mut(waters.len()).zip(&times) {
                let in_time = kernel.surface_in_time(time, points.times[test]);
                for (cell, by_water) in cells.iter_mut().zip(&by_water) {
                    *cell += in_time * by_water;
                }
            }
        }

        let mut coefficients = Vec::new();
        for (term, variance) in kernel.terms.iter().enumerate() {
            let moved_by = variance * dot(points.terms.col_as_slice(term), weights);
            coefficients.push(prior_coefficients.get(term).unwrap_or(&0.0) + moved_by);
        }
        let nearest_water = |tested: &f64| {
            let gap = |&i: &usize| (water_positions[i] - tested).abs();
            (0..waters.len()).min_by(|first, second| gap(first).total_cmp(&gap(second))).unwrap_or_default()
        };
        Self {
            nearest_waters: points.axes[0].iter().map(nearest_water).collect(),
            drynesses: waters.iter().map(|water| -water.ln()).collect(),
            times,
            first_age: ages[0],
            coefficients,
            dry_axes: kernel.axes.iter().copied().zip(points.axes).skip(1).collect(),
            contributions,
            lifted: lifted.to_vec(),
        }
    }

    /// Returns the strength of each mix in MPa.
    pub fn strengths(&self, mixes: &Matrix) -> Vec<f64> {
        let mut dry_mixes = mixes.clone();
        for row in 0..mixes.rows() {
            // Any one value would do, since a dry mix has a grid of all waters and ages.
            dry_mixes.row_mut(row)[..mix::BINDER].fill(1.0);
        }
        let (dry_mixes, dry_mix_of_row) = dry_mixes.distinct();
        let mut correlations = Mat::ones(self.contributions.ncols(), dry_mixes.rows());
        for (j, row) in dry_mixes.iter_rows().enumerate() {
            self.correlate(Mix(row), correlations.col_as_slice_mut(j));
        }
        let mut grids = &self.contributions * &correlations;
        for (j, row) in dry_mixes.iter_rows().enumerate() {
            self.add_law(Mix(row), correlations.col_as_slice(j), grids.col_as_slice_mut(j));
        }
        let mut by_time = vec![0.0; self.times.len()];
        let rows = mixes.iter_rows().zip(dry_mix_of_row);
        rows.map(|(row, j)| self.read_off(Mix(row), grids.col_as_slice(j), &mut by_time)).collect()
    }

    /// Multiplies ones by the correlation of a dry mix with each tested one.
    fn correlate(&self, mix: Mix, correlations: &mut [f64]) {
        for ((axis, tested), position) in self.dry_axes.iter().zip(kernel::positions(mix).skip(1)) {
            // Most labs lack some of the additions, and where nobody has one, its factor is 1.
            if position != 0.0 || tested.iter().any(|tested| *tested != 0.0) {
                axis.multiply(correlations, tested, position);
            }
        }
    }

    /// Says for each water how much was tested there with mixes like the one that has these correlations.
    /// Where the surface breaks the law, the waters with little evidence give way to those with much.
    fn evidence_by_water(&self, correlations: &[f64]) -> Vec<f64> {
        let mut evidence = vec![LEAST_EVIDENCE; self.drynesses.len()];
        for (&water, correlation) in self.nearest_waters.iter().zip(correlations) {
            evidence[water] += correlation.powi(POWER_OF_LIKENESS);
        }
        evidence
    }

    /// Adds the law to the surface of a dry mix in `cells`, and makes the sum fall with the water.
    fn add_law(&self, mix: Mix, correlations: &[f64], cells: &mut [f64]) {
        let polynomial = Polynomial::of(mix, &self.coefficients);
        let dryness_of_usual_ratio = -(mix.binder() * USUAL_WATER_BINDER).ln();
        let obeys_water = !self.lifted.contains(&Law::Water);
        let evidence = self.evidence_by_water(correlations);
        for (by_water, &time) in cells.chunks_mut(self.drynesses.len()).zip(&self.times) {
            for (cell, dryness) in by_water.iter_mut().zip(&self.drynesses) {
                *cell += polynomial.at(dryness_of_usual_ratio - dryness, time);
            }
            if obeys_water && !by_water.is_sorted() {
                make_rising(by_water, |water| evidence[water]);
            }
        }
    }

    /// Returns the strength at a mix's water and age, from the `cells` of its dry mix. `by_time` is only room
    /// to work in.
    fn read_off(&self, mix: Mix, cells: &[f64], by_time: &mut [f64]) -> f64 {
        let at_water = Between::of(&self.drynesses, -mix.water().ln());
        for (value, by_water) in by_time.iter_mut().zip(cells.chunks(self.drynesses.len())) {
            *value = at_water.interpolate(by_water);
        }
        if !self.lifted.contains(&Law::Age) {
            make_rising(by_time, |_| 1.0);
        }
        let strength = law::strength(Between::of(&self.times, hardening(mix.age())).interpolate(by_time));
        strength * (mix.age() / self.first_age).min(1.0)
    }
}

/// A place between two neighbours in a rising list.
struct Between {
    below: usize,
    /// This is the share of the way to the next.
    share: f64,
}

impl Between {
    /// A value beyond the list, which has at least two entries, is put at its end.
    fn of(list: &[f64], value: f64) -> Self {
        let below = list.partition_point(|entry| *entry <= value).clamp(1, list.len() - 1) - 1;
        Self { below, share: ((value - list[below]) / (list[below + 1] - list[below])).clamp(0.0, 1.0) }
    }

    fn interpolate(&self, values: &[f64]) -> f64 {
        values[self.below] + self.share * (values[self.below + 1] - values[self.below])
    }
}

/// Returns the waters of the grid, the wettest first. They are tested ones, each taken where the tests lie
/// furthest from those before it. So a small series with a water of its own is on the grid too.
fn waters(lab: &Lab) -> Vec<f64> {
    let tested = statistics::sorted(lab.mixes.iter_rows().map(|row| Mix(row).water()));
    let levels: Vec<&[f64]> = tested.chunk_by(|first, second| first == second).collect();
    let [driest, wettest] = statistics::ends(tested.iter().copied());
    let mut waters = vec![driest, wettest];
    while waters.len() < MOST_WATERS.min(levels.len()) {
        let neglect = |level: &[f64]| {
            let [gap, _] = statistics::ends(waters.iter().map(|water| (water - level[0]).abs()));
            gap * level.len() as f64
        };
        let worst = levels.iter().max_by(|first, second| neglect(first).total_cmp(&neglect(second)));
        waters.extend(worst.map(|level| level[0]));
    }
    waters.extend([driest / REACH_OF_WATER, wettest * REACH_OF_WATER]);
    waters.sort_by(|first, second| second.total_cmp(first));
    waters.dedup_by_key(|water| water.ln() as f32);
    waters
}

/// Returns the ages of the grid in rising order. The commonest tested ones are taken first.
fn ages(lab: &Lab) -> Vec<f64> {
    let tested: Vec<f64> = lab.mixes.iter_rows().map(|row| Mix(row).age()).filter(|age| *age > 0.0).collect();
    let mut tests_by_age = Groups::of(tested.iter().map(|age| age.to_bits())).rows();
    tests_by_age.sort_by_key(|tests| std::cmp::Reverse(tests.len()));

    let mut ages = statistics::ends(tested.iter().copied().chain(SPAN_OF_AGES)).to_vec();
    for age in tests_by_age.iter().map(|tests| tested[tests[0]]).chain(USUAL_AGES) {
        let is_new = ages.iter().all(|taken| (age / taken).max(taken / age) >= NEARLY_THE_SAME_AGE);
        if is_new && ages.len() < 2 + MOST_INNER_AGES {
            ages.push(age);
        }
    }
    let mut ages = statistics::sorted(ages);
    ages.dedup_by_key(|age| hardening(*age));
    ages
}
