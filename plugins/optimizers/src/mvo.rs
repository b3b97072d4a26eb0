//! `optimize.mvo`: the multi-verse optimizer.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::RngExt;

use crate::budget::Budget;
use crate::population::Member;
use crate::single::{Method, Single, Stage, ranking, roulette};

/// Minimises one objective with the multi-verse optimizer.
///
/// Each universe takes coordinates from others through white holes, the more often the worse it is. A roulette
/// draws the giver, better ones more often. Then, with a chance that rises evenly over the search, a wormhole puts
/// the coordinate near that of the best universe, within `1 - (t / T)^(1 / accuracy)` of the range. A point that
/// meets the constraints beats one that does not.
///
/// The author's code adds the lower bound to that distance, which favours optima at the origin. This does not, and
/// it goes by the universes' ranks in place of their objectives.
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
    const CITATIONS: &[&str] =
        &["Mirjalili, Mirjalili and Hatamlou (2016). Multi-verse optimizer: a nature-inspired \
         algorithm for global optimization. Neural Computing and Applications 27, 495-513."];
    type Search = Single<Self>;

    fn start(&self, space: Space, task: &Task) -> Result<Self::Search> {
        Single::new(self.clone(), self.budget, space, task)
    }
}

impl Method for Mvo {
    fn next(&mut self, told: Vec<Member>, Stage { best, time, random }: Stage) -> Vec<Vec<f64>> {
        let (order, [first, last]) = (ranking(&told, random), self.wormholes);
        let (wormholes, travel) = (first + (last - first) * time, 1.0 - time.powf(self.accuracy.recip()));
        let universe = |rank: usize| {
            let coordinate = |i: usize| {
                if random.random::<f64>() < wormholes {
                    return best.point[i] + travel * random.random_range(-1.0..1.0);
                }
                let receives = random.random_range(0..order.len()) < rank;
                told[order[if receives { roulette(order.len(), random) } else { rank }]].point[i]
            };
            (0..best.point.len()).map(coordinate).collect()
        };
        (0..order.len()).map(universe).collect()
    }
}
