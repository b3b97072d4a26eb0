//! The model as it is explained: the layer of it whose inputs are the players.

use pozzolan_ensemble::Trees;
use pozzolan_sdk::arrow_array::UInt64Array;
use pozzolan_sdk::arrow_select::take::take;
use pozzolan_sdk::offers::{Encode, Encoded, Features, Inner};
use pozzolan_sdk::prelude::*;

use super::Over;
use crate::shapley::{Game, Hybrids, trees};

pub struct Subject<'a> {
    pub model: Model,
    /// The rows to explain and then the background, with a column for each player.
    pub pool: Table,
    /// What the players are.
    pub over: Over,
    outputs: &'a [usize],
    host: Host,
}

/// Whether the model's learner sees anything but its inputs as they are.
pub fn derives(Signature { inputs, features, .. }: &Signature) -> bool {
    !features.is_empty() && (features.len() != inputs.len() || features.iter().any(|f| !inputs.contains(f)))
}

/// For each of the model's outputs in these positions, its predictions. A missing one is NaN.
pub fn predict(model: &Model, outputs: &[usize], rows: &Table, host: Host) -> Result<Vec<Vec<f64>>> {
    let predicted = model.predict(rows, host)?;
    outputs.iter().map(|&output| predicted.numbers(&model.signature.outputs[output].name)).collect()
}

impl<'a> Subject<'a> {
    /// `pool` has the model's inputs.
    pub fn new(model: &Model, over: Over, outputs: &'a [usize], pool: Table, host: Host) -> Result<Self> {
        let signature = &model.signature;
        if !signature.features.is_empty()
            && (over == Over::Features || !derives(signature))
            && let Some(inner) = model.ask::<Inner>(&(), host)?
            && let Some(features) = model.ask::<Features>(&pool, host)?
        {
            if inner.signature.outputs.len() != signature.outputs.len() || features.rows() != pool.rows() {
                bail!("the learner's model or the features that `{}` gave do not fit it", model.operator);
            }
            let features = inner.inputs_of(&features, host)?;
            // A derived feature may take the name of the input that it replaces.
            if over == Over::Features || same_columns(&features, &pool) {
                return Ok(Self { model: inner, pool: features, over, outputs, host });
            }
        }
        Ok(Self { model: model.clone(), pool, over: Over::Inputs, outputs, host })
    }

    pub fn predict_hybrids(&self, hybrids: &Hybrids) -> Result<Vec<Vec<f64>>> {
        let rows = hybrids.first().map_or(0, Vec::len);
        if rows == 0 {
            return Ok(vec![Vec::new(); self.outputs.len()]);
        }
        let mut columns = Vec::new();
        for ((column, array), sources) in self.pool.columns().zip(hybrids) {
            let sources = UInt64Array::from_iter_values(sources.iter().map(|&row| row as u64));
            columns.push((column, take(array, &sources, None)?));
        }
        predict(&self.model, self.outputs, &Table::from_columns(rows, columns), self.host)
    }

    /// The values for each output, if the model offers trees and those give its predictions.
    pub fn by_trees(&self, game: &Game) -> Result<Option<Vec<Matrix>>> {
        let Some(ensembles) = self.model.ask::<Trees>(&(), self.host)? else { return Ok(None) };
        let Some(Encoded { x, owners }) = self.model.ask::<Encode>(&self.pool, self.host)? else {
            return Ok(None);
        };
        if ensembles.len() != self.model.signature.outputs.len()
            || (x.rows(), x.columns()) != (self.pool.rows(), owners.len())
            || owners.iter().any(|&owner| owner >= game.players)
        {
            bail!("the trees that `{}` gave do not fit its inputs and outputs", self.model.operator);
        }
        // A model round another may pass its trees on, and yet change what they predict.
        for (&output, predictions) in self.outputs.iter().zip(game.predictions) {
            let sums = ensembles[output].predict(&x, self.host)?;
            let size = sums.iter().fold(0.0, |size: f64, sum| size.max(sum.abs()));
            if !sums.iter().zip(predictions).all(|(sum, prediction)| (sum - prediction).abs() <= 1e-9 * size)
            {
                return Ok(None);
            }
        }
        let values =
            |&i: &usize| trees::values(&ensembles[i], &x, game.rows, &owners, game.players, self.host);
        self.outputs.iter().map(values).collect::<Result<_>>().map(Some)
    }
}

fn same_columns(a: &Table, b: &Table) -> bool {
    a.columns().all(|(column, array)| b.array(&column.name).is_ok_and(|other| other == array))
}
