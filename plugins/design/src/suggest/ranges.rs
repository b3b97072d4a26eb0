//! This pool lets an optimizer search the ranges of the variables for the most promising mix.
//!
//! A mix must also keep its distance from those that are tested, pending or already chosen. The optimizer
//! sees that as one more constraint.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, RngExt};

use super::acquisition::Acquisition;
use super::pool::{Pool, Suggestion};
use crate::evaluation::Evaluator;
use crate::models::Surrogate;
use crate::optimization::{StartOptimizer, best_first};
use crate::space::{DesignSpace, SAME_AMOUNT};

/// Each search starts from so many random points, beside those near the tested mixes. It was chosen by trial:
/// more are slower, and fewer miss more of the promising regions that lie far from any test.
const RANDOM_POINTS: usize = 200;
/// Nothing is gained by testing a mix again, so a search starts this share of the way from each tested mix to
/// a random point. It was chosen by trial: a larger share leaves the good neighbourhoods.
const SHARE_OF_RANDOM: f64 = 0.1;
const SHARE_OF_TESTED: f64 = 1.0 - SHARE_OF_RANDOM;
/// Two values of a variable that has at most so many count as wholly different, as two kinds of cement are.
/// With more, it is treated as an amount that happens to be rounded. The limit was chosen by trial.
const MOST_STEPS_OF_A_CHOICE: usize = 20;
/// Even with a `spacing` of 0, a mix must differ from the taken ones by this much, so that none is repeated.
const LEAST_SPACING: f64 = 1e-9;

pub struct RangePool<'a, M, S> {
    pub evaluator: &'a Evaluator<'a, M>,
    pub space: &'a DesignSpace<'a>,
    pub start_optimizer: StartOptimizer<'a, S>,
    /// This is the budget of each search, unless the optimizer has been given one.
    pub evaluations: usize,
    /// A mix must differ from each taken one by this share of some variable's range.
    pub spacing: f64,
    pub host: Host,
}

impl<M: Surrogate, S: Search> Pool<M> for RangePool<'_, M, S> {
    fn as_designs(&self, mixes: &Table) -> Result<Table> {
        let problem = self.evaluator.problem;
        let variables: Vec<Column> = problem.variables().cloned().collect();
        Ok(problem.with_fixed_inputs(mixes.conform(&variables, self.host)?))
    }

    fn rows_within(&self, mixes: &Table) -> Result<Vec<usize>> {
        let is_inside = self.space.contains(mixes)?;
        Ok((0..mixes.rows()).filter(|&row| is_inside[row]).collect())
    }

    fn sample(&self) -> Table {
        self.space.designs(&self.random_points(0))
    }

    fn best(&self, acquisition: &Acquisition<M>, taken: &Table, seed: u64) -> Result<Option<Suggestion>> {
        let first_points = self.first_points(seed)?;
        let spacing = SpacingConstraint {
            steps: self.space.steps(),
            tested: self.space.tested_designs()?,
            taken: self.space.nearest_points(taken)?,
            spacing: self.spacing,
        };
        let mut best = None;
        let mut evaluate = |points| self.evaluate(points, acquisition, &spacing, &mut best);

        let start = best_first(&evaluate(first_points)?);
        let space = Space { start, evaluations: Some(self.evaluations), ..self.space.for_optimizer(1) };
        let mut optimizer = (self.start_optimizer)(space, seed)?;
        optimizer.run(self.space.dimensions(), |points, _| evaluate(points))?;
        Ok(best)
    }
}

impl<M: Surrogate, S> RangePool<'_, M, S> {
    fn random_points(&self, seed: u64) -> Matrix {
        let mut random = random::seeded(seed);
        Matrix::from_fn(RANDOM_POINTS, self.space.dimensions(), |_, _| random.random())
    }

    /// Returns a point beside each tested mix, followed by the random points.
    fn first_points(&self, seed: u64) -> Result<Matrix> {
        let tested = self.space.points_near_tests(seed)?;
        let random = self.random_points(seed);
        Ok(Matrix::from_fn(tested.rows() + RANDOM_POINTS, self.space.dimensions(), |row, i| {
            if row < tested.rows() {
                SHARE_OF_TESTED * tested.row(row)[i] + SHARE_OF_RANDOM * random.row(row % RANDOM_POINTS)[i]
            } else {
                random.row(row - tested.rows())[i]
            }
        }))
    }

    /// Evaluates one batch for the optimizer, and keeps in `best` the best design so far that is far enough
    /// from the others.
    fn evaluate(
        &self,
        mut points: Matrix,
        acquisition: &Acquisition<M>,
        spacing: &SpacingConstraint,
        best: &mut Option<Suggestion>,
    ) -> Result<Evaluated> {
        self.evaluator.repair(&mut points, self.space)?;
        let designs = self.space.designs(&points);
        let values = acquisition.values_of(&designs, self.host)?;
        // Points that round to the same whole number or choice are one design, and must compare as equal.
        let rounded_points = self.space.nearest_points(&designs)?;

        let mut violations = Vec::with_capacity(values.len());
        for (row, value) in values.iter().enumerate() {
            let too_close_by = spacing.violation(rounded_points.row(row));
            if too_close_by == 0.0 && best.as_ref().is_none_or(|best| value.order(&best.value).is_lt()) {
                *best = Some(Suggestion { design: designs.take(&[row])?, value: *value });
            }
            violations.push(value.violation + too_close_by);
        }
        let objectives = Matrix::from_fn(points.rows(), 1, |row, _| values[row].score);
        Ok(Evaluated { points, objectives, violations })
    }
}

/// A point must not be the same as a tested one, and must keep the user's spacing from the taken ones.
struct SpacingConstraint {
    /// Each variable has so many values, or 0 if it is continuous.
    steps: Vec<usize>,
    tested: Matrix,
    taken: Matrix,
    spacing: f64,
}

impl SpacingConstraint {
    fn violation(&self, point: &[f64]) -> f64 {
        self.too_close_by(point, &self.taken, self.spacing.max(LEAST_SPACING))
            + self.too_close_by(point, &self.tested, SAME_AMOUNT.min(self.spacing))
    }

    /// Returns by how much a point is nearer than `least` to the nearest of `others`.
    fn too_close_by(&self, point: &[f64], others: &Matrix, least: f64) -> f64 {
        let differences = others.iter_rows().map(|other| self.greatest_difference(point, other));
        (least - differences.fold(f64::INFINITY, f64::min)).max(0.0)
    }

    fn greatest_difference(&self, point: &[f64], other: &[f64]) -> f64 {
        let mut greatest: f64 = 0.0;
        for ((first, second), steps) in point.iter().zip(other).zip(&self.steps) {
            let is_choice = (1..=MOST_STEPS_OF_A_CHOICE).contains(steps);
            let difference = if is_choice && first != second { 1.0 } else { (first - second).abs() };
            greatest = greatest.max(difference);
        }
        greatest
    }
}
