//! This file computes interaction values by their definition, from the worth of every coalition.

use pozzolan_sdk::prelude::*;

use super::order::all_pairs;
use crate::shapley::exact::sum_over_coalitions;
use crate::shapley::game::{Attributions, Game, has_member, shapley_weight};

/// It predicts as many hybrids as [`exact::cost`](crate::shapley::exact::cost) says.
pub fn values(game: &Game) -> Result<Attributions> {
    let pairs = all_pairs(game.players);
    // A coalition's weight depends on how many of its members are outside the pair.
    let others = game.players.saturating_sub(2);
    let half_weights: Vec<f64> = (0..=others).map(|size| shapley_weight(size, others - size) / 2.0).collect();
    sum_over_coalitions(game, pairs.len(), |coalition, worth, values| {
        let size = coalition.count_ones() as usize;
        for (value, &(i, j)) in values.iter_mut().zip(&pairs) {
            let members_in_pair =
                usize::from(has_member(coalition, i)) + usize::from(has_member(coalition, j));
            // A worth is added if the coalition has both or neither, and taken off if it has just one.
            let sign = if members_in_pair == 1 { -1.0 } else { 1.0 };
            *value += worth * half_weights[size - members_in_pair] * sign;
        }
    })
}
