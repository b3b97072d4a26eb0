//! `optimize.ga` is a genetic algorithm for one objective. It breeds as NSGA-II does, but simply keeps the
//! best members, and does not hold them apart.

use pozzolan_sdk::prelude::*;

use crate::budget::{Budget, SearchSize};
use crate::evolution::{Algorithm, Breeding, Evolution};

/// Minimises one objective with a real-coded genetic algorithm.
///
/// Each generation breeds `population` children, by tournaments of two, simulated binary crossover and
/// polynomial mutation. The best of parents and children together survive, those that meet the constraints
/// first.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Ga {
    #[serde(flatten)]
    budget: Budget,
    #[serde(flatten)]
    breeding: Breeding,
}

impl Optimizer for Ga {
    const NAME: &str = "optimize.ga";
    const PHRASE: &str =
        "a genetic algorithm[, with a population of {population}][ for {generations} generations]";
    const EXAMPLE: &str = "uses: optimize.ga\nwith: { population: 30, generations: 100 }";
    const EXAMPLE_RESULT: &str = "objective\n1.00";
    const CITATIONS: &[&str] =
        &["Deb and Agrawal (1995). Simulated binary crossover for continuous search space. Complex \
         Systems 9(2), 115-148."];
    type Search = Evolution;

    fn start(&self, space: Space, task: &Task) -> Result<Evolution> {
        let size = self.budget.settle(&space, SearchSize::USUAL)?;
        Ok(Evolution::new(Algorithm::Plain, self.breeding.clone(), size, space, task))
    }
}
