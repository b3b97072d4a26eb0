//! This file finds the SHAP value of each player, by the best method that the model and the budget allow.
//!
//! The game may be played on the learner's model, behind the one that the user has connected. The values are
//! then brought into line with that outer model, whose predictions are the ones that the user sees.

use pozzolan_sdk::prelude::*;

use super::players::Players;
use super::settings::{Method, Shap};
use crate::chosen_outputs::Predictions;
use crate::shapley::game::{Attributions, Game};
use crate::shapley::{exact, sampled, trees};

pub struct ShapValues {
    pub attributions: Attributions,
    /// For each output, this holds the background's mean prediction.
    pub bases: Vec<f64>,
    /// This is the method that was used, and so never `Auto`.
    pub method: Method,
    pub evaluations: u64,
}

/// Returns values that add up to `predictions`, which are the outer model's for the explained rows.
pub fn find(settings: &Shap, players: &Players, predictions: &Predictions, seed: u64) -> Result<ShapValues> {
    players.with_game(|game| {
        let mut values = solve(settings, players, game, seed)?;
        values.scale_to(predictions, game);
        Ok(values)
    })
}

fn solve(settings: &Shap, players: &Players, game: &Game, seed: u64) -> Result<ShapValues> {
    let budget = settings.evaluations;
    let found = |method: Method, evaluations: u64, attributions: Attributions| {
        Ok(ShapValues { attributions, bases: game.bases(), method, evaluations })
    };

    if settings.method.allows(Method::Trees)
        && let Some(attributions) = players.solve_by_trees(game, trees::values)?
    {
        return found(Method::Trees, 0, attributions);
    }
    if settings.method == Method::Trees {
        return Err(Error::new("the model is no sum of trees").help("leave out `method`").at(at!("method")));
    }

    let exact_cost = exact::cost(game);
    if settings.method.allows(Method::Exact)
        && let Some(cost) = exact_cost
        && cost <= budget
    {
        return found(Method::Exact, cost, exact::values(game)?);
    }
    if settings.method == Method::Exact {
        let cost = exact_cost.map_or("over 10^19".into(), |cost| cost.to_string());
        let need = format!("trying every set takes {cost}");
        return Err(over_budget(&need, budget, "lower `background`, or leave out `method`"));
    }

    let Some(walks) = sampled::affordable_walks(game, budget) else {
        let need = format!("sampling takes at least {}", sampled::cost(game, 1));
        return Err(over_budget(&need, budget, "or explain fewer rows"));
    };
    found(Method::Sampling, sampled::cost(game, walks), sampled::values(game, walks, seed)?)
}

fn over_budget(need: &str, budget: u64, other_remedy: &str) -> Error {
    Error::new(format!("{need} evaluations, and the budget is {budget}"))
        .help(format!("raise `evaluations`, {other_remedy}"))
        .at(at!("evaluations"))
}

impl ShapValues {
    /// Scales a row's values where the outer model does not predict what the game's model does, as where it
    /// raises a negative strength to zero. Where it gives no number, the values become missing too.
    fn scale_to(&mut self, outer_predictions: &Predictions, game: &Game) {
        for (output, values) in self.attributions.values.iter_mut().enumerate() {
            let base = self.bases[output];
            for (row, &outer) in outer_predictions[output].iter().enumerate() {
                let inner = game.predictions[output][row];
                if outer != inner {
                    let factor = (outer - base) / (inner - base);
                    for value in values.row_mut(row) {
                        *value *= factor;
                    }
                }
            }
        }
    }
}
