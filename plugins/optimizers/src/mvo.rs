//! `optimize.mvo` is the multi-verse optimizer.
//!
//! In the terms of its paper, a *universe* is a point. A *white hole* copies a coordinate from another
//! universe, and a *wormhole* puts a coordinate near that of the best point so far.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{Random, RngExt};

use crate::budget::Budget;
use crate::member::Member;
use crate::ranking::{best_to_worst, roulette};
use crate::single_objective::{SearchState, SingleObjectiveSearch, Strategy, scheduled};

/// Minimises one objective with the multi-verse optimizer.
///
/// Each universe takes coordinates from others through white holes, the more often the worse it is. A
/// roulette draws the giver, better ones more often. Then, with a chance that rises evenly over the search, a
/// wormhole puts the coordinate near that of the best universe, within `1 - (t / T)^(1 / accuracy)` of the
/// range. A point that meets the constraints beats one that does not.
///
/// The author's code adds the lower bound to that distance, which favours optima at the origin. This does
/// not, and it goes by the universes' ranks in place of their objectives.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Mvo {
    #[serde(flatten)]
    budget: Budget,
    /// The chance of a wormhole, at the start and at the end.
    #[schemars(inner(range(min = 0, max = 1)))]
    wormholes: [f64; 2],
    /// A higher one shortens the travel sooner.
    #[schemars(range(min = 0.1, max = 1000))]
    accuracy: f64,
}

impl Default for Mvo {
    fn default() -> Self {
        Self { budget: Budget::default(), wormholes: [0.2, 1.0], accuracy: 6.0 }
    }
}

impl Optimizer for Mvo {
    const NAME: &str = "optimize.mvo";
    const PHRASE: &str =
        "the multi-verse optimizer[, with a population of {population}][ for {generations} generations]";
    const EXAMPLE: &str = "uses: optimize.mvo\nwith: { population: 50, generations: 100 }";
    const EXAMPLE_RESULT: &str = "objective\n1.00";
    const CITATIONS: &[&str] =
        &["Mirjalili, Mirjalili and Hatamlou (2016). Multi-verse optimizer: a nature-inspired \
         algorithm for global optimization. Neural Computing and Applications 27, 495-513."];
    type Search = SingleObjectiveSearch<Self>;

    fn start(&self, space: Space, task: &Task) -> Result<Self::Search> {
        SingleObjectiveSearch::new(self.clone(), self.budget, space, task)
    }
}

impl Strategy for Mvo {
    fn next_generation(&mut self, universes: Vec<Member>, state: SearchState) -> Vec<Vec<f64>> {
        let SearchState { best, progress, random } = state;
        let order = best_to_worst(&universes, random);
        let wormhole_chance = scheduled(self.wormholes, progress);
        let travel_distance = 1.0 - progress.powf(self.accuracy.recip());

        let mut points = Vec::with_capacity(order.len());
        for rank in 0..order.len() {
            let mut point = Vec::with_capacity(best.point.len());
            for (i, of_best) in best.point.iter().enumerate() {
                // A wormhole overrides whatever a white hole has brought, so it is drawn first.
                if random.random::<f64>() < wormhole_chance {
                    point.push(of_best + travel_distance * random.random_range(-1.0..1.0));
                } else {
                    let source = order[rank_of_source(rank, order.len(), random)];
                    point.push(universes[source].point[i]);
                }
            }
            points.push(point);
        }
        points
    }
}

/// Returns the rank of the universe from which the one of this `rank` takes a coordinate. The best always
/// keeps what it has, and the worst nearly always takes from a white hole.
fn rank_of_source(rank: usize, population: usize, random: &mut Random) -> usize {
    let has_white_hole = random.random_range(0..population) < rank;
    if has_white_hole { roulette(population, random) } else { rank }
}
