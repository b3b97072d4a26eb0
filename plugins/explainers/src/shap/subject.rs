//! The model as it is explained: the layer of it whose inputs are the players.

use pozzolan_sdk::arrow_array::UInt64Array;
use pozzolan_sdk::arrow_select::take::take;
use pozzolan_sdk::offers::{Encode, Encoded, Features, Inner};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::trees::{Ensemble, Trees};

use super::Over;
use crate::probe::Outcomes;
use crate::shapley::{Game, Hybrids};

pub struct Subject<'a> {
    pub model: Model,
    /// The rows to explain and then the background, with a column for each player.
    pub pool: Table,
    /// What the players are.
    pub over: Over,
    outputs: &'a Outcomes,
    host: Host,
}

/// What the methods for trees take: see [`trees::values`](crate::shapley::trees::values).
pub type TreeMethod = fn(&Ensemble, &Matrix, usize, &[usize], usize, Host) -> Result<Matrix>;

/// Whether the model's learner sees anything but its inputs as they are.
pub fn derives(Signature { inputs, features, .. }: &Signature) -> bool {
    !features.is_empty() && (features.len() != inputs.len() || features.iter().any(|f| !inputs.contains(f)))
}

impl<'a> Subject<'a> {
    /// `pool` has the model's inputs.
    pub fn new(model: &Model, over: Over, outputs: &'a Outcomes, pool: Table, host: Host) -> Result<Self> {
        let signature = &model.signature;
        if !signature.features.is_empty()
            && (over == Over::Features || !derives(signature))
            && let Some(inner) = model.ask::<Inner>(&(), host)?
            && let Some(features) = model.ask::<Features>(&pool, host)?
        {
            if !inner
                .signature
                .outputs
                .iter()
                .map(|own| &own.name)
                .eq(signature.outputs.iter().map(|own| &own.name))
                || features.rows() != pool.rows()
            {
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

    fn predict_hybrids(&self, hybrids: &Hybrids) -> Result<Vec<Vec<f64>>> {
        let rows = hybrids.first().map_or(0, Vec::len);
        if rows == 0 {
            return Ok(vec![Vec::new(); self.outputs.0.len()]);
        }
        let mut columns = Vec::new();
        for ((column, array), sources) in self.pool.columns().zip(hybrids) {
            let sources = UInt64Array::from_iter_values(sources.iter().map(|&row| row as u64));
            columns.push((column, take(array, &sources, None)?));
        }
        self.outputs.predict(&self.model, &Table::from_columns(rows, columns), self.host)
    }

    /// The same with only these rows of the pool.
    pub fn take(&self, rows: &[usize]) -> Result<Self> {
        Ok(Self { model: self.model.clone(), pool: self.pool.take(rows)?, ..*self })
    }

    /// Lets `play` have the game in which the first `rows` of the pool are explained.
    pub fn play<T>(&self, rows: usize, play: impl FnOnce(&Game) -> Result<T>) -> Result<T> {
        play(&Game {
            players: self.pool.batch().num_columns(),
            rows,
            background: self.pool.rows() - rows,
            predictions: &self.outputs.predict(&self.model, &self.pool, self.host)?,
            predict: &|hybrids: &Hybrids| self.predict_hybrids(hybrids),
            host: self.host,
        })
    }

    /// The values for each output, if the model offers trees and those give its predictions.
    pub fn by_trees(&self, game: &Game, method: TreeMethod) -> Result<Option<Vec<Matrix>>> {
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
        let all = ensembles.iter().zip(&self.model.signature.outputs);
        let chosen = all.filter(|(_, output)| self.outputs.0.iter().any(|own| own.name == output.name));
        let ensembles: Vec<&Ensemble> = chosen.map(|(ensemble, _)| ensemble).collect();
        // A model round another may pass its trees on, and yet change what they predict.
        for (ensemble, predictions) in ensembles.iter().zip(game.predictions) {
            let sums = ensemble.predict(&x, self.host)?;
            let size = sums.iter().fold(0.0, |size: f64, sum| size.max(sum.abs()));
            if !sums.iter().zip(predictions).all(|(sum, prediction)| (sum - prediction).abs() <= 1e-9 * size)
            {
                return Ok(None);
            }
        }
        let values = |ensemble| method(ensemble, &x, game.rows, &owners, game.players, self.host);
        ensembles.into_iter().map(values).collect::<Result<_>>().map(Some)
    }
}

fn same_columns(a: &Table, b: &Table) -> bool {
    a.columns().all(|(column, array)| b.array(&column.name).is_ok_and(|other| other == array))
}
