//! Interactions have a value for each pair of players, so they cost far more than the SHAP values themselves.
//! This file draws the rows that get them, and finds them by the best method that the budget allows.

use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use super::players::Players;
use super::settings::{Method, Shap};
use crate::explained_model::draw_in_order;
use crate::shapley::game::{Attributions, Game};
use crate::shapley::{exact, pairs};

/// The table of interactions has a row for each output, explained row and two features. A longer one than
/// this would take gigabytes.
const MOST_TABLE_ROWS: usize = 20_000_000;
/// A standard error needs at least this many draws for each row.
const FEWEST_DRAWS: usize = 2;

#[derive(Default)]
pub struct Interactions {
    /// These are positions among the explained rows, in rising order.
    pub rows: Vec<usize>,
    /// Its matrices have a row for each of those, and a column for each pair of players.
    pub attributions: Attributions,
}

impl Interactions {
    /// `row_seed` decides which rows get interactions, and `sampling_seed` the draws if they are estimated.
    pub fn find(settings: &Shap, players: &Players, row_seed: u64, sampling_seed: u64) -> Result<Self> {
        let all_rows = (0..players.explained_values().rows()).collect();
        let rows = draw_in_order(all_rows, settings.interaction_rows, row_seed);
        let players = players.keeping_rows(&rows)?;
        let attributions = players.with_game(|game| solve(settings, &players, game, sampling_seed))?;
        Ok(Self { rows, attributions })
    }
}

/// Finds the interactions, and tells the user how.
fn solve(settings: &Shap, players: &Players, game: &Game, seed: u64) -> Result<Attributions> {
    if game.outputs() * game.explained_rows * game.players.pow(2) > MOST_TABLE_ROWS {
        return Err(too_many_rows(format!("the interactions would fill more than {MOST_TABLE_ROWS} rows")));
    }
    let rows = names::count(game.explained_rows, "row");
    if let Some(attributions) = solve_exactly(settings, players, game)? {
        game.host.note(format!("the interactions of {rows} are exact"));
        return Ok(attributions);
    }
    let draws = affordable_draws(game, settings.evaluations)?;
    let attributions = pairs::sampled::values(game, draws, seed)?;
    game.host.note(format!("the interactions of {rows} are estimated from {draws} draws each"));
    Ok(attributions)
}

/// Returns `None` if the settings, the model or the budget allow no exact method.
fn solve_exactly(settings: &Shap, players: &Players, game: &Game) -> Result<Option<Attributions>> {
    if settings.method.allows(Method::Trees)
        && let Some(attributions) = players.solve_by_trees(game, pairs::trees::values)?
    {
        return Ok(Some(attributions));
    }
    let is_affordable = exact::cost(game).is_some_and(|cost| cost <= settings.evaluations);
    if settings.method != Method::Sampling && is_affordable {
        return Ok(Some(pairs::exact::values(game)?));
    }
    Ok(None)
}

/// Returns the most draws for each row that the budget allows.
fn affordable_draws(game: &Game, budget: u64) -> Result<usize> {
    let cost_of_one_draw_each = game.explained_rows.max(1) * pairs::sampled::hybrids_per_draw(game.players);
    let draws = budget as usize / cost_of_one_draw_each;
    if draws < FEWEST_DRAWS {
        let least_budget = FEWEST_DRAWS * cost_of_one_draw_each;
        return Err(too_many_rows(format!("the interactions take at least {least_budget} `evaluations`")));
    }
    if draws < game.background_rows {
        return Ok(draws);
    }
    // Every background row is then used equally often.
    Ok(draws - draws % game.background_rows)
}

fn too_many_rows(message: String) -> Error {
    Error::new(message).help("lower `interaction_rows`").at(at!("interactions"))
}
