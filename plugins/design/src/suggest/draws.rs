//! Possible true values of the models' outputs, drawn jointly for a design and for those that are already taken.

use std::sync::LazyLock;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, SliceRandom};

use crate::judge::Judge;
use crate::surrogate::Surrogate;

/// The number of draws.
pub const DRAWS: usize = 256;

/// One uncertain output of a model. The taken rows' values are their means plus `factor` times their `normals`.
struct Output {
    /// The rows of the Cholesky factor of the taken rows' covariance.
    factor: Vec<Vec<f64>>,
    /// For each taken row, and then for each of a new design's cases.
    normals: Vec<Vec<f64>>,
}

/// A model that is unsure of its outputs.
struct Unsure {
    model: usize,
    /// The taken designs, in each of its cases.
    taken: Table,
    outputs: Vec<Output>,
}

pub struct Draws(Vec<Unsure>);

/// Evenly spread over the standard normal distribution: the means of equal slices of a large sample.
pub static NORMAL: LazyLock<Vec<f64>> = LazyLock::new(|| {
    let mut random = random::seeded(0);
    let mut sample: Vec<f64> =
        (0..DRAWS * 128).map(|_| random::normal(&mut random)).flat_map(|z| [z, -z]).collect();
    sample.sort_by(f64::total_cmp);
    sample.chunks(256).map(|slice| slice.iter().sum::<f64>() / 256.0).collect()
});

/// A row's weights on the taken rows' normals and then on one of its own, given its covariance with those rows. Its
/// own variance comes last.
fn weights(factor: &[Vec<f64>], covariance: &[f64]) -> Vec<f64> {
    let (variance, mut weights) = (covariance[covariance.len() - 1], Vec::new());
    for (row, shared) in factor.iter().zip(covariance) {
        let (explained, pivot): (f64, f64) =
            (row.iter().zip(&weights).map(|(a, b)| a * b).sum(), row[weights.len()]);
        weights.push(if pivot > 0.0 { (shared - explained) / pivot } else { 0.0 });
    }
    let left = variance - weights.iter().map(|weight| weight * weight).sum::<f64>();
    weights.push(if left > 1e-8 * variance { left.sqrt() } else { 0.0 });
    weights
}

impl<M: Surrogate> Judge<'_, M> {
    /// The designs in each of a model's cases, one case after the other.
    fn stacked(&self, model: usize, inputs: &Table) -> Result<Table> {
        let uses = self.problem.scope.uses.iter().filter(|usage| usage.model == model);
        let cases = uses.map(|usage| self.rows_for(usage, inputs)).collect::<Result<Vec<_>>>()?;
        Table::concat(cases[0].batch().schema_ref(), &cases)
    }
}

impl Draws {
    pub fn new(judge: &Judge<impl Surrogate>, taken: &Table, seed: u64) -> Result<Self> {
        let (mut random, mut all) = (random::seeded(seed), Vec::new());
        for (model, surrogate) in judge.models.iter().enumerate() {
            let cases = judge.problem.scope.uses.iter().filter(|own| own.model == model).count();
            let taken = judge.stacked(model, taken)?;
            let Some(covariances) = surrogate.covariance(&taken, &taken)? else { continue };
            let output = |covariance: &Matrix| {
                let mut factor = Vec::new();
                covariance.iter_rows().for_each(|row| factor.push(weights(&factor, row)));
                let mut normals = vec![NORMAL.clone(); taken.rows() + cases];
                normals.iter_mut().for_each(|normals| normals.shuffle(&mut random));
                Output { factor, normals }
            };
            all.push(Unsure { model, outputs: covariances.iter().map(output).collect(), taken });
        }
        Ok(Self(all))
    }

    /// The columns that are drawn.
    pub fn columns<'a>(&self, judge: &Judge<'a, impl Surrogate>) -> Vec<&'a Column> {
        let uses = judge
            .problem
            .scope
            .uses
            .iter()
            .filter(|own| self.0.iter().any(|unsure| unsure.model == own.model));
        uses.flat_map(|own| &own.columns[..own.outputs]).collect()
    }

    /// Each row of the `predicted` designs [`DRAWS`] times, with drawn values in place of the predictions.
    pub fn of(&self, judge: &Judge<impl Surrogate>, inputs: &Table, predicted: &Table) -> Result<Table> {
        let count = inputs.rows();
        let mut drawn = predicted.take(&(0..count * DRAWS).map(|i| i / DRAWS).collect::<Vec<_>>())?;
        for Unsure { model, taken, outputs } in &self.0 {
            let covariances =
                judge.models[*model].covariance(&judge.stacked(*model, inputs)?, taken)?.unwrap_or_default();
            for (case, own) in judge.problem.scope.uses.iter().filter(|own| own.model == *model).enumerate() {
                for ((column, Output { factor, normals }), covariance) in
                    own.columns.iter().zip(outputs).zip(&covariances)
                {
                    let mut values = drawn.numbers(&column.name)?;
                    for (row, values) in values.chunks_mut(DRAWS).enumerate() {
                        let normals = normals[..factor.len()].iter().chain([&normals[factor.len() + case]]);
                        for (weight, normals) in
                            weights(factor, covariance.row(case * count + row)).into_iter().zip(normals)
                        {
                            values
                                .iter_mut()
                                .zip(normals)
                                .for_each(|(value, normal)| *value += weight * normal);
                        }
                    }
                    drawn = drawn.with(column, values);
                }
            }
        }
        Ok(drawn)
    }
}
