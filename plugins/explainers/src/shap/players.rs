//! A prediction is shared out among *players*: the model's inputs, or the features that it derives from
//! those.
//!
//! A fitted model is a learner's model inside a wrapper that derives the features. To share among features,
//! or to get at trees, the inner model is explained in its place. This file chooses the model, and sets up
//! the games of [`shapley`](crate::shapley) on it.

use pozzolan_sdk::arrow_array::UInt64Array;
use pozzolan_sdk::arrow_select::take::take;
use pozzolan_sdk::offers::{Encode, Features, Inner};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::trees::{Ensemble, Trees};

use super::settings::Over;
use crate::chosen_outputs::{ChosenOutputs, Predictions};
use crate::shapley::descent::TreeGame;
use crate::shapley::game::{Attributions, Game, Hybrids};

/// Trees count as giving a model's predictions if they differ by no more than this share of the largest one.
const TREE_TOLERANCE: f64 = 1e-9;

/// Tells whether the model's learner sees anything but the model's inputs as they are.
pub fn derives_features(signature: &Signature) -> bool {
    let Signature { inputs, features, .. } = signature;
    let is_input = |feature: &Column| inputs.iter().any(|input| is_same_quantity(input, feature));
    !features.is_empty() && (features.len() != inputs.len() || !features.iter().all(is_input))
}

/// A column's role makes no difference to what a learner sees.
fn is_same_quantity(first: &Column, second: &Column) -> bool {
    first.name == second.name && first.kind == second.kind && first.unit == second.unit
}

/// This holds the players' values, and the model that takes them as its inputs.
pub struct Players<'a> {
    /// This says what the players are. A model that has no features is always explained over its inputs.
    pub over: Over,
    model: Model,
    /// This has a column for each player. The rows to explain come first, and the background follows.
    pool: Table,
    explained_rows: usize,
    outputs: &'a ChosenOutputs,
    host: Host,
}

impl<'a> Players<'a> {
    /// `data` and `background` have the model's inputs.
    pub fn new(
        model: &Model,
        over: Over,
        data: &Table,
        background: &Table,
        outputs: &'a ChosenOutputs,
        host: Host,
    ) -> Result<Self> {
        let pool = Table::concat(data.batch().schema_ref(), &[data.clone(), background.clone()])?;
        let inputs = Self {
            over: Over::Inputs,
            model: model.clone(),
            pool,
            explained_rows: data.rows(),
            outputs,
            host,
        };
        let signature = &model.signature;
        if signature.features.is_empty() || (over == Over::Inputs && derives_features(signature)) {
            return Ok(inputs);
        }
        let Some(features) = inputs.of_inner_model()? else { return Ok(inputs) };
        match over {
            Over::Features => Ok(features),
            // A derived feature may take the name of the input that it replaces, so the values must agree
            // too.
            Over::Inputs if has_columns_of(&inputs.pool, &features.pool) => Ok(Self { over, ..features }),
            Over::Inputs => Ok(inputs),
        }
    }

    /// Returns the features as players, if the model offers them and the learner's model that takes them.
    fn of_inner_model(&self) -> Result<Option<Self>> {
        let Some(inner) = self.model.ask::<Inner>(&(), self.host)? else { return Ok(None) };
        let Some(features) = self.model.ask::<Features>(&self.pool, self.host)? else { return Ok(None) };
        if output_names(&inner) != output_names(&self.model) || features.rows() != self.pool.rows() {
            bail!("the learner's model or the features that `{}` gave do not fit it", self.model.operator);
        }
        let pool = inner.inputs_of(&features, self.host)?;
        Ok(Some(Self { over: Over::Features, model: inner, pool, ..*self }))
    }

    /// Returns the players' values in the rows to explain.
    pub fn explained_values(&self) -> Table {
        self.pool.head(self.explained_rows)
    }

    /// Returns the same players with only these of the rows to explain, and the whole background.
    pub fn keeping_rows(&self, rows: &[usize]) -> Result<Self> {
        let mut kept = rows.to_vec();
        kept.extend(self.explained_rows..self.pool.rows());
        Ok(Self {
            model: self.model.clone(),
            pool: self.pool.take(&kept)?,
            explained_rows: rows.len(),
            ..*self
        })
    }

    /// Sets up the game, and lends it to `play`.
    pub fn with_game<T>(&self, play: impl FnOnce(&Game) -> Result<T>) -> Result<T> {
        play(&Game {
            players: self.pool.batch().num_columns(),
            explained_rows: self.explained_rows,
            background_rows: self.pool.rows() - self.explained_rows,
            predictions: &self.outputs.predict(&self.model, &self.pool, self.host)?,
            predict: &|hybrids: &Hybrids| self.predict_hybrids(hybrids),
            host: self.host,
        })
    }

    fn predict_hybrids(&self, hybrids: &Hybrids) -> Result<Predictions> {
        let hybrid_count = hybrids.first().map_or(0, Vec::len);
        if hybrid_count == 0 {
            return Ok(vec![Vec::new(); self.outputs.count()]);
        }
        let mut columns = Vec::new();
        for ((column, values), sources) in self.pool.columns().zip(hybrids) {
            let sources = UInt64Array::from_iter_values(sources.iter().map(|&row| row as u64));
            columns.push((column, take(values, &sources, None)?));
        }
        self.outputs.predict(&self.model, &Table::from_columns(hybrid_count, columns), self.host)
    }

    /// Applies a `method` for trees to each output. Returns `None` unless the model offers trees, and those
    /// give its predictions.
    pub fn solve_by_trees(
        &self,
        game: &Game,
        method: fn(&TreeGame) -> Result<Matrix>,
    ) -> Result<Option<Attributions>> {
        let Some(ensembles) = self.model.ask::<Trees>(&(), self.host)? else { return Ok(None) };
        let Some(encoded) = self.model.ask::<Encode>(&self.pool, self.host)? else { return Ok(None) };
        let all_outputs = &self.model.signature.outputs;
        if ensembles.len() != all_outputs.len()
            || encoded.x.rows() != self.pool.rows()
            || encoded.x.columns() != encoded.owners.len()
            || encoded.owners.iter().any(|&player| player >= game.players)
        {
            bail!("the trees that `{}` gave do not fit its inputs and outputs", self.model.operator);
        }

        let mut chosen_ensembles: Vec<&Ensemble> = Vec::new();
        for (ensemble, output) in ensembles.iter().zip(all_outputs) {
            if self.outputs.columns.iter().any(|chosen| chosen.name == output.name) {
                chosen_ensembles.push(ensemble);
            }
        }
        // A model that wraps another may pass its trees on, and yet change what they predict.
        for (ensemble, predictions) in chosen_ensembles.iter().zip(game.predictions) {
            if !predictions_agree(&ensemble.predict(&encoded.x, self.host)?, predictions) {
                return Ok(None);
            }
        }

        let mut values = Vec::new();
        for ensemble in chosen_ensembles {
            values.push(method(&TreeGame {
                ensemble,
                pool: &encoded.x,
                explained_rows: game.explained_rows,
                player_of_column: &encoded.owners,
                players: game.players,
                host: self.host,
            })?);
        }
        Ok(Some(Attributions::exact(values)))
    }
}

fn output_names(model: &Model) -> Vec<&str> {
    model.signature.outputs.iter().map(|output| output.name.as_str()).collect()
}

/// Tells whether `table` has every column of `other`, with the same values.
fn has_columns_of(table: &Table, other: &Table) -> bool {
    other.columns().all(|(column, values)| table.array(&column.name).is_ok_and(|found| found == values))
}

fn predictions_agree(of_trees: &[f64], of_model: &[f64]) -> bool {
    let largest = of_trees.iter().map(|sum| sum.abs()).reduce(f64::max).unwrap_or(0.0);
    of_trees
        .iter()
        .zip(of_model)
        .all(|(sum, prediction)| (sum - prediction).abs() <= TREE_TOLERANCE * largest)
}
