//! This ranks the members of a search for one objective, and draws one of them by its rank.
//!
//! The papers weigh a member by its objective itself. That fails where the objective is negative or a
//! constraint is missed, and ranks have neither trouble.

use pozzolan_sdk::random::{Random, RngExt, SliceRandom};

use crate::member::Member;

/// Returns the positions of the members from the best to the worst. Ties are settled at random.
pub fn best_to_worst(members: &[Member], random: &mut Random) -> Vec<usize> {
    let mut positions: Vec<usize> = (0..members.len()).collect();
    positions.shuffle(random);
    positions.sort_by(|&i, &j| members[i].order(&members[j]));
    positions
}

/// Draws one of `count` ranks by roulette. The best, which is 0, has `count` tickets, and the worst has one.
pub fn roulette(count: usize, random: &mut Random) -> usize {
    let ticket = random.random_range(0..count * (count + 1) / 2);
    // The k worst ranks hold the first k (k + 1) / 2 tickets. This solves that for k.
    let worse_ranks = ((8 * ticket + 1).isqrt() - 1) / 2;
    count - 1 - worse_ranks
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::random::seeded;

    use super::*;

    #[test]
    fn the_roulette_draws_each_rank_as_often_as_it_should() {
        let mut random = seeded(0);
        let mut draws = [0; 4];
        for _ in 0..100_000 {
            draws[roulette(4, &mut random)] += 1;
        }
        let percentages = draws.map(|count| (f64::from(count) / 1000.0).round());
        assert_eq!(percentages, [40.0, 30.0, 20.0, 10.0]);
    }
}
