//! The kernel says how alike the strengths of two tests are expected to be, on the scale of the law.
//!
//! It is a sum of three parts. The coefficients of the law differ from lab to lab. A *surface* over the
//! mixes and the ages takes what the law misses. And the tests of one batch, or of one group, share an
//! offset.
//!
//! The surface's correlation is a product with one factor for each *axis*, such as the share of slag. No
//! factor falls to zero, so two mixes that differ much in one respect still tell of each other, as they do in
//! a sum of trees. The factors are polynomials (Wendland, 1995), which are far quicker than exponentials.

use faer::Mat;
use pozzolan_numerics::vectors::widest;
use pozzolan_sdk::prelude::*;

use super::law::{self, STANDARD_TERMS};
use super::mix::{self, ADDITION_COUNT, Mix, hardening};

/// Every lab has so many axes, and one more for each of its other inputs. The water is the first.
pub const STANDARD_AXES: usize = 7 + ADDITION_COUNT;

// An axis is measured in how much its quantity commonly varies within a lab. These are round figures, which
// only set where the search for the lengths starts.
const SPREAD_OF_WATER: f64 = 25.0;
const SPREAD_OF_AMOUNTS: f64 = 100.0;
const SPREAD_OF_RICHNESS: f64 = 0.25;
const SPREAD_OF_DOSING: f64 = 0.5;
const SPREAD_OF_SANDINESS: f64 = 0.08;
const SPREADS_OF_SHARES: [f64; ADDITION_COUNT] = [0.2, 0.15, 0.05, 0.1, 0.1];

/// Two values within this distance on an axis count as nearly the same. It was chosen by trial.
const SAME_LEVEL: f64 = 0.1;

/// A number so small stays small, as its derivative does.
const NEGLIGIBLE: f64 = 1e-9;

/// At this strength in MPa, the two parts of a test's noise count equally.
const STRENGTH_OF_EVEN_NOISE: f64 = 10.0;

/// An [`Axis`] has so many fields.
pub const NUMBERS_PER_AXIS: usize = 3;

/// How the correlation falls along one axis. The two weights are odds against the part that never falls.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Axis {
    /// The smooth part ends at this distance.
    pub length: f64,
    pub smooth: f64,
    /// This part is shared only at the same level. Mixes of one series often have the same level of some
    /// material, and then also the same sources of all, which no column names.
    pub same_level: f64,
}

impl Axis {
    /// Before any tests have been seen, each axis has these values. They were chosen by trial.
    pub const START: Self = Self { length: 8.0, smooth: 1.0, same_level: 0.04 };

    /// Returns the shares of the correlation that stay, that fall smoothly, and that need the same level.
    #[inline(always)]
    pub fn weights(self) -> [f64; 3] {
        let stays = 1.0 / (1.0 + self.smooth + self.same_level);
        [stays, stays * self.smooth, stays * self.same_level]
    }

    /// Multiplies each correlation by this axis's factor between one of the `positions` and `centre`.
    pub fn multiply(self, correlations: &mut [f64], positions: &[f64], centre: f64) {
        let [stays, smooth, same_level] = self.weights();
        let per_length = self.length.recip();
        widest(
            #[inline(always)]
            || {
                for (correlation, position) in correlations.iter_mut().zip(positions) {
                    let distance = (position - centre).abs();
                    *correlation *=
                        stays + smooth * fading(distance * per_length) + same_level * sameness(distance);
                }
            },
        );
    }
}

/// Falls smoothly from 1 at 0 to nothing at 1.
#[inline(always)]
pub fn fading(distance: f64) -> f64 {
    let rest = positive_part(1.0 - distance);
    rest * rest * rest * (1.0 + 3.0 * distance)
}

/// Returns the derivative of [`fading`] by the logarithm of the length that the distance is measured in.
#[inline(always)]
pub fn fading_by_length(distance: f64) -> f64 {
    let product = distance * positive_part(1.0 - distance);
    12.0 * product * product
}

#[inline(always)]
pub fn sameness(distance: f64) -> f64 {
    positive_part(1.0 - distance * SAME_LEVEL.recip())
}

/// `f64::max` also looks for NaN, which costs time here.
#[inline(always)]
fn positive_part(value: f64) -> f64 {
    if value > 0.0 { value } else { 0.0 }
}

/// The surface and a batch's offset each have a level, a rate of gain and a bend of that gain. This returns
/// what each of the three contributes to the covariance of two times, for a variance of 1.
#[inline(always)]
pub fn shapes_in_time(first: f64, second: f64) -> [f64; 3] {
    let product = first * second;
    [1.0, product, product * product]
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Kernel {
    /// These are the variances of the surface's [shapes in time](shapes_in_time).
    pub surface: [f64; 3],
    /// The surface's correlation ends at this difference in hardening.
    pub time_length: f64,
    /// These are the variances of a batch's shapes in time.
    pub batch: [f64; 3],
    /// This is the variance of the offset that the batches of one group share, as those of one paper do.
    pub group: f64,
    /// One part of a test's variance is in proportion to its strength, and the other is not.
    pub noise: [f64; 2],
    /// This has the variance of each coefficient of the law.
    pub terms: Vec<f64>,
    pub axes: Vec<Axis>,
}

impl Kernel {
    /// Returns the kernel of one who has seen no tests. Its values are a matter of judgement.
    pub fn start() -> Self {
        let mut axes = vec![Axis::START; STANDARD_AXES];
        // Strength is to be smooth in the water.
        axes[0].same_level = NEGLIGIBLE;
        Self {
            surface: [0.015, 0.003, 0.0005],
            time_length: 4.0,
            batch: [0.002; 3],
            group: NEGLIGIBLE,
            noise: [0.002, 0.0005],
            terms: vec![0.03; STANDARD_TERMS],
            axes,
        }
    }

    /// Adds the terms and the axes of a lab's other inputs. Each is expected to change the strength by about
    /// a seventh for each of its standard deviations.
    pub fn with_others(mut self, count: usize) -> Self {
        for _ in 0..count {
            self.terms.extend([0.02, 0.007]);
            self.axes.push(Axis::START);
        }
        self
    }

    /// Returns all its numbers, each of which is above zero, in a fixed order. Those of the axes come last.
    pub fn numbers(&mut self) -> Vec<&mut f64> {
        let mut numbers = vec![&mut self.time_length, &mut self.group];
        numbers.extend(
            self.surface.iter_mut().chain(&mut self.batch).chain(&mut self.noise).chain(&mut self.terms),
        );
        for Axis { length, smooth, same_level } in &mut self.axes {
            numbers.extend([length, smooth, same_level]);
        }
        numbers
    }

    pub fn logarithms(&self) -> Vec<f64> {
        self.clone().numbers().into_iter().map(|number| number.ln()).collect()
    }

    /// Returns a kernel of the same size, whose numbers have these logarithms.
    pub fn with_logarithms(&self, logarithms: &[f64]) -> Self {
        let mut kernel = self.clone();
        for (number, logarithm) in kernel.numbers().into_iter().zip(logarithms) {
            *number = logarithm.exp();
        }
        kernel
    }

    /// Returns the surface's covariance between two times of one mix.
    #[inline(always)]
    pub fn surface_in_time(&self, first: f64, second: f64) -> f64 {
        fading((first - second).abs() / self.time_length)
            * weighted(self.surface, shapes_in_time(first, second))
    }

    #[inline(always)]
    pub fn batch_in_time(&self, first: f64, second: f64) -> f64 {
        weighted(self.batch, shapes_in_time(first, second))
    }

    /// Returns the two parts of the variance of one test, at its strength in MPa.
    pub fn noise_parts(&self, strength: f64) -> [f64; 2] {
        [self.noise[0], self.noise[1] * (law::slope(STRENGTH_OF_EVEN_NOISE) / law::slope(strength)).powi(2)]
    }

    /// Returns the surface's correlation between the distinct mixes of two sets.
    pub fn between_mixes(&self, rows: &Points, columns: &Points) -> Mat<f64> {
        let mut correlations = Mat::ones(rows.mix_count(), columns.mix_count());
        for j in 0..columns.mix_count() {
            for ((axis, positions), centres) in self.axes.iter().zip(&rows.axes).zip(&columns.axes) {
                axis.multiply(correlations.col_as_slice_mut(j), positions, centres[j]);
            }
        }
        correlations
    }

    /// Returns the covariance of the law and the surface between two sets, given [that of their
    /// mixes](Self::between_mixes).
    pub fn covariance(&self, rows: &Points, columns: &Points, between_mixes: &Mat<f64>) -> Mat<f64> {
        let scaled_terms = Mat::from_fn(self.terms.len(), columns.count(), |term, j| {
            self.terms[term] * columns.terms[(j, term)]
        });
        let mut covariance = &rows.terms * scaled_terms;
        for j in 0..columns.count() {
            let of_mixes = between_mixes.col_as_slice(columns.mix_of_point[j]);
            let column = covariance.col_as_slice_mut(j);
            widest(
                #[inline(always)]
                || {
                    for ((entry, &mix), &time) in column.iter_mut().zip(&rows.mix_of_point).zip(&rows.times) {
                        *entry += of_mixes[mix] * self.surface_in_time(time, columns.times[j]);
                    }
                },
            );
        }
        covariance
    }

    /// Returns the variance of the law and the surface at one point.
    pub fn variance(&self, points: &Points, i: usize) -> f64 {
        let of_law =
            self.terms.iter().enumerate().map(|(term, variance)| variance * points.terms[(i, term)].powi(2));
        of_law.sum::<f64>() + self.surface_in_time(points.times[i], points.times[i])
    }
}

#[inline(always)]
fn weighted(variances: [f64; 3], shapes: [f64; 3]) -> f64 {
    variances[0] * shapes[0] + variances[1] * shapes[1] + variances[2] * shapes[2]
}

pub fn position_of_water(water: f64) -> f64 {
    water / SPREAD_OF_WATER
}

/// Returns where a mix lies on each axis.
pub fn positions(mix: Mix) -> impl Iterator<Item = f64> {
    let standard = [
        position_of_water(mix.water()),
        mix.cement() / SPREAD_OF_AMOUNTS,
        mix.0[mix::COARSE_AGGREGATE] / SPREAD_OF_AMOUNTS,
        mix.0[mix::FINE_AGGREGATE] / SPREAD_OF_AMOUNTS,
        mix.richness() / SPREAD_OF_RICHNESS,
        mix.dosing() / SPREAD_OF_DOSING,
        mix.sandiness() / SPREAD_OF_SANDINESS,
    ];
    let shares = mix.shares().iter().zip(SPREADS_OF_SHARES).map(|(share, spread)| share / spread);
    standard.into_iter().chain(shares).chain(mix.others().iter().copied())
}

/// Some tests as the kernel sees them. Each is a *point*, and the points of one mix differ only in their
/// time.
pub struct Points {
    /// For each axis, this has the position of each distinct mix.
    pub axes: Vec<Vec<f64>>,
    pub mix_of_point: Vec<usize>,
    pub times: Vec<f64>,
    /// This has a row for each point, and a column for each term of the law.
    pub terms: Mat<f64>,
}

impl Points {
    pub fn of(mixes: &Matrix) -> Self {
        let other_count = mixes.columns() - mix::OTHERS;
        let all_positions = mixes.iter_rows().flat_map(|row| positions(Mix(row))).collect();
        let (distinct, mix_of_point) =
            Matrix::new(mixes.rows(), STANDARD_AXES + other_count, all_positions).distinct();
        let terms: Vec<Vec<f64>> = mixes.iter_rows().map(|row| law::terms(Mix(row))).collect();
        Self {
            axes: (0..distinct.columns()).map(|axis| distinct.column(axis)).collect(),
            mix_of_point,
            times: mixes.iter_rows().map(|row| hardening(Mix(row).age())).collect(),
            terms: Mat::from_fn(mixes.rows(), STANDARD_TERMS + 2 * other_count, |i, term| terms[i][term]),
        }
    }

    pub fn count(&self) -> usize {
        self.times.len()
    }

    pub fn mix_count(&self) -> usize {
        self.axes[0].len()
    }
}
