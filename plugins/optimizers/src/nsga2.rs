//! `optimize.nsga2` is the non-dominated sorting genetic algorithm. It is the one optimizer here that takes
//! several objectives at once. Its loop is that of [`Evolution`].

use pozzolan_sdk::prelude::*;

use crate::budget::{Budget, SearchSize};
use crate::evolution::{Algorithm, Breeding, Evolution};

/// A whole front takes more points, and longer, than one optimum does.
const USUAL_SIZE: SearchSize = SearchSize { population: 100, generations: 200 };

/// Finds the best trade-offs between objectives with the genetic algorithm NSGA-II.
///
/// Each generation breeds `population` children, by tournaments of two, simulated binary crossover and
/// polynomial mutation. A child that copies a member is bred again. Of parents and children together, those
/// that meet the constraints survive first, front by front, and then those that miss them by least. The last
/// front that fits is thinned by dropping its most crowded point, one at a time.
///
/// A search costs `population` × `generations` evaluations. Where it is given start points, such as tested
/// mixes, they make up to nine tenths of the first generation, and the rest is random. With one objective,
/// members are kept apart by a distance that shrinks to nothing, so that several valleys are explored. With
/// more than four, nearly every point is on the first front, and progress is slow.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Nsga2 {
    #[serde(flatten)]
    budget: Budget,
    #[serde(flatten)]
    breeding: Breeding,
}

impl Optimizer for Nsga2 {
    const NAME: &str = "optimize.nsga2";
    const PHRASE: &str =
        "the genetic algorithm NSGA-II[, with a population of {population}][ for {generations} generations]";
    const EXAMPLE: &str = "uses: optimize.nsga2\nwith: { population: 60, generations: 100 }";
    const EXAMPLE_RESULT: &str = "objective\n1.00";
    const CITATIONS: &[&str] = &[
        "Deb, Pratap, Agarwal and Meyarivan (2002). A fast and elitist multiobjective genetic algorithm: \
         NSGA-II. IEEE Transactions on Evolutionary Computation 6(2), 182-197.",
        "Kukkonen and Deb (2006). Improved pruning of non-dominated solutions based on crowding distance for \
         bi-objective optimization problems. IEEE Congress on Evolutionary Computation, 1179-1186.",
    ];
    type Search = Evolution;

    fn start(&self, space: Space, task: &Task) -> Result<Evolution> {
        let size = self.budget.settle(&space, USUAL_SIZE)?;
        Ok(Evolution::new(Algorithm::Nsga2, self.breeding.clone(), size, space, task))
    }
}
