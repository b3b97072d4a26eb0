//! Choosing the rows and the method for the interactions.

use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, SliceRandom};

use super::subject::Subject;
use super::{Method, Shap};
use crate::shapley::{exact, pairs};

/// The most rows of the output, which has one for each output, row and two features.
const MOST_CELLS: usize = 20_000_000;

#[derive(Default)]
pub struct Pairs {
    /// Positions among the explained rows, rising.
    pub rows: Vec<usize>,
    /// For each output: a value for each of those rows and each pair, and the standard errors if there are any.
    pub values: Vec<Matrix>,
    pub errors: Vec<Matrix>,
}

impl Shap {
    /// The first `explained` rows of the subject's pool are those to choose from.
    pub(super) fn pairs(&self, subject: &Subject, explained: usize, task: &Task) -> Result<Pairs> {
        let mut rows: Vec<usize> = (0..explained).collect();
        rows.shuffle(&mut random::seeded(random::branch(task.seed, 2)));
        rows.truncate(self.interaction_rows);
        rows.sort_unstable();
        let subject =
            subject.take(&rows.iter().copied().chain(explained..subject.pool.rows()).collect::<Vec<_>>())?;
        let (how, [values, errors]) = subject.play(rows.len(), |game| {
            let too_many =
                |what: String| Err(Error::new(what).help("lower `interaction_rows`").at(at!("interactions")));
            if game.predictions.len() * game.rows * game.players.pow(2) > MOST_CELLS {
                return too_many(format!("the interactions would fill more than {MOST_CELLS} rows"));
            }
            if matches!(self.method, Method::Auto | Method::Trees)
                && let Some(values) = subject.by_trees(game, pairs::of_trees)?
            {
                return Ok(("exact".to_string(), [values, Vec::new()]));
            }
            if self.method != Method::Sampling
                && exact::cost(game).is_some_and(|cost| cost <= self.evaluations)
            {
                return Ok(("exact".into(), [pairs::exact(game)?, Vec::new()]));
            }
            let each = game.rows.max(1) * pairs::draw_cost(game.players);
            let draws = match self.evaluations as usize / each {
                0 | 1 => {
                    return too_many(format!("the interactions take at least {} `evaluations`", 2 * each));
                }
                draws if draws < game.background => draws,
                draws => draws - draws % game.background,
            };
            Ok((
                format!("estimated from {draws} draws each"),
                pairs::sampled(game, draws, random::branch(task.seed, 3))?,
            ))
        })?;
        task.host.note(format!("the interactions of {} are {how}", names::count(rows.len(), "row")));
        Ok(Pairs { rows, values, errors })
    }
}
