//! This draws possible true values of the models' outputs, jointly for a design and for the *taken* designs,
//! which are pending or have been chosen already. Where a taken mix turns out strong, so does one like it.
//!
//! A draw is the prediction plus a row of the covariance's Cholesky factor times standard normal numbers.
//! Those numbers are fixed in advance, so the same design always gets the same draws, and an optimizer sees a
//! function without noise.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, Random, SliceRandom};

use crate::evaluation::Evaluator;
use crate::models::{NORMAL_SAMPLE, NORMAL_SAMPLE_SIZE, Surrogate};
use crate::problem::Problem;

/// Each design gets one draw for each value of the normal sample.
pub const DRAWS: usize = NORMAL_SAMPLE_SIZE;
/// If the taken rows leave no more than this share of a row's variance unexplained, the rest is rounding.
const NEGLIGIBLE_VARIANCE: f64 = 1e-8;

pub struct JointDraws<'a, M> {
    evaluator: &'a Evaluator<'a, M>,
    /// Formulas and inventories are exact, and are not among these.
    uncertain_models: Vec<UncertainModel>,
}

struct UncertainModel {
    /// This is its position among the models.
    model: usize,
    /// These are the taken designs, in each of the model's cases.
    taken_rows: Table,
    outputs: Vec<UncertainOutput>,
}

struct UncertainOutput {
    /// These are the rows of the lower triangular Cholesky factor of the taken rows' covariance.
    cholesky: Vec<Vec<f64>>,
    /// Each list has a standard normal number for each draw. There is one for each taken row, and then one
    /// for each case of a further design.
    normals: Vec<Vec<f64>>,
}

impl<'a, M: Surrogate> JointDraws<'a, M> {
    pub fn new(evaluator: &'a Evaluator<'a, M>, taken: &Table, seed: u64) -> Result<Self> {
        let mut random = random::seeded(seed);
        let mut uncertain_models = Vec::new();
        for model in 0..evaluator.models.len() {
            let taken_rows = rows_in_all_cases(evaluator, model, taken)?;
            let Some(covariances) = covariances(evaluator, model, &taken_rows, &taken_rows)? else {
                continue;
            };
            let case_count = evaluator.problem.columns.calls_of(model).count();
            let mut outputs = Vec::new();
            for covariance in &covariances {
                outputs.push(UncertainOutput::new(covariance, case_count, &mut random));
            }
            uncertain_models.push(UncertainModel { model, taken_rows, outputs });
        }
        Ok(Self { evaluator, uncertain_models })
    }

    /// Returns the columns of a table of designs whose values are drawn.
    pub fn uncertain_columns(&self) -> Vec<&'a Column> {
        let mut columns = Vec::new();
        for uncertain in &self.uncertain_models {
            for call in self.evaluator.problem.columns.calls_of(uncertain.model) {
                columns.extend(call.outputs());
            }
        }
        columns
    }

    /// Returns each row of `predicted` [`DRAWS`] times, with drawn values in place of the uncertain outputs.
    /// `designs` has the inputs of the same rows.
    pub fn draw(&self, designs: &Table, predicted: &Table) -> Result<Table> {
        let design_count = designs.rows();
        let repeated_rows: Vec<usize> = (0..design_count * DRAWS).map(|row| row / DRAWS).collect();
        let mut drawn = predicted.take(&repeated_rows)?;

        for UncertainModel { model, taken_rows, outputs } in &self.uncertain_models {
            let rows = rows_in_all_cases(self.evaluator, *model, designs)?;
            let covariances = covariances(self.evaluator, *model, &rows, taken_rows)?.unwrap_or_default();
            for (case, call) in self.evaluator.problem.columns.calls_of(*model).enumerate() {
                for ((column, output), covariance) in call.outputs().iter().zip(outputs).zip(&covariances) {
                    let mut values = drawn.numbers(&column.name)?;
                    for (design, draws) in values.chunks_mut(DRAWS).enumerate() {
                        output.add_deviations(draws, covariance.row(case * design_count + design), case);
                    }
                    drawn = drawn.with(column, values);
                }
            }
        }
        Ok(drawn)
    }
}

impl UncertainOutput {
    /// `covariance` has a row for each taken row: its covariance with each of them, and last its variance.
    fn new(covariance: &Matrix, case_count: usize, random: &mut Random) -> Self {
        let mut cholesky = Vec::new();
        for row in covariance.iter_rows() {
            cholesky.push(next_cholesky_row(&cholesky, row));
        }
        // Shuffling one even sample makes the lists independent, as in Latin hypercube sampling.
        let mut normals = vec![NORMAL_SAMPLE.clone(); covariance.rows() + case_count];
        for list in &mut normals {
            list.shuffle(random);
        }
        Self { cholesky, normals }
    }

    /// Turns the `draws` of one design in one case, which start as its prediction, into possible true values.
    /// `covariance` is that with each taken row, followed by the design's variance.
    fn add_deviations(&self, draws: &mut [f64], covariance: &[f64], case: usize) {
        let taken_count = self.cholesky.len();
        let lists = self.normals[..taken_count].iter().chain([&self.normals[taken_count + case]]);
        for (weight, normals) in next_cholesky_row(&self.cholesky, covariance).into_iter().zip(lists) {
            for (draw, normal) in draws.iter_mut().zip(normals) {
                *draw += weight * normal;
            }
        }
    }
}

/// Returns the row that a further variable adds to a Cholesky factor. `covariance` starts with its covariance
/// with the factor's variables, and ends with its variance.
///
/// A variable that the earlier ones settle, as a repeated mix is, gets a pivot of zero and is then left out.
fn next_cholesky_row(cholesky: &[Vec<f64>], covariance: &[f64]) -> Vec<f64> {
    let mut row: Vec<f64> = Vec::new();
    for (earlier_row, shared) in cholesky.iter().zip(covariance) {
        let explained: f64 = earlier_row.iter().zip(&row).map(|(earlier, weight)| earlier * weight).sum();
        let pivot = earlier_row[row.len()];
        row.push(if pivot > 0.0 { (shared - explained) / pivot } else { 0.0 });
    }
    let variance = covariance[covariance.len() - 1];
    let unexplained = variance - row.iter().map(|weight| weight * weight).sum::<f64>();
    row.push(if unexplained > NEGLIGIBLE_VARIANCE * variance { unexplained.sqrt() } else { 0.0 });
    row
}

/// Returns a model's [covariances](Surrogate::covariances). A constraint is met or missed by a test, so an
/// output that one reads gets the variance of its interval. Its `chance` then agrees with that interval.
fn covariances(
    evaluator: &Evaluator<impl Surrogate>,
    model: usize,
    rows: &Table,
    others: &Table,
) -> Result<Option<Vec<Matrix>>> {
    let Problem { columns, goals, .. } = evaluator.problem;
    let surrogate = &evaluator.models[model];
    let Some(mut covariances) = surrogate.covariances(rows, others)? else { return Ok(None) };
    let is_constrained = |output: &usize| {
        let mut in_cases = columns.calls_of(model).map(|call| &call.outputs()[*output]);
        in_cases.any(|column| goals.constraints.iter().any(|constraint| constraint.condition.reads(column)))
    };
    let constrained: Vec<usize> = (0..covariances.len()).filter(is_constrained).collect();
    if !constrained.is_empty() {
        let variances = surrogate.interval_variances(rows)?;
        for output in constrained {
            for (row, of_interval) in variances[output].iter().enumerate() {
                let variance = &mut covariances[output].row_mut(row)[others.rows()];
                *variance = variance.max(*of_interval);
            }
        }
    }
    Ok(Some(covariances))
}

/// Returns the rows that a model is given for some designs, one case after the other.
fn rows_in_all_cases(evaluator: &Evaluator<impl Surrogate>, model: usize, designs: &Table) -> Result<Table> {
    let mut cases = Vec::new();
    for call in evaluator.problem.columns.calls_of(model) {
        cases.push(evaluator.rows_for(call, designs)?);
    }
    Table::concat(cases[0].batch().schema_ref(), &cases)
}
