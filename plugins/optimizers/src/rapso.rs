//! `optimize.rapso` is randomized adaptive particle swarm optimization. Its coefficients need no tuning,
//! because they follow the swarm's success and the progress of the search.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{Random, RngExt};

use crate::budget::Budget;
use crate::member::Member;
use crate::single_objective::{SearchState, SingleObjectiveSearch, Strategy, scheduled};
use crate::swarm::{Coefficients, Particle, update_particles};

/// The inertia is the first number when no particle has improved, and gains the second when all have. A swarm
/// that is doing well keeps its course, and one that is not slows down to look closer.
const LEAST_INERTIA: f64 = 0.4;
const INERTIA_FROM_SUCCESS: f64 = 0.5;
/// These are the pulls at the start and at the end. Particles first explore alone, and then gather.
const COGNITIVE_PULL: [f64; 2] = [2.5, 0.5];
const SOCIAL_PULL: [f64; 2] = [0.5, 2.5];
/// A restart draws one in so many coordinates afresh. It was chosen by trial: drawing more looks further, but
/// keeps less of what made the best point good.
const COORDINATES_PER_REDRAW: usize = 10;

/// Minimises one objective with a swarm that adapts its coefficients and restarts its stagnant particles.
///
/// It flies like `optimize.pso`. The inertia is `0.4 + 0.5 s`, where `s` is the share of the particles that
/// have just improved. The pull towards a particle's own best falls from 2.5 to 0.5, while that towards the
/// swarm's rises from 0.5 to 2.5. A particle that has not improved for `patience` generations starts again
/// from the best point, with a tenth of its coordinates, and at least one, drawn afresh.
///
/// RA-PSO has no one definition in the literature. This one combines the sources below.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Rapso {
    #[serde(flatten)]
    budget: Budget,
    /// The generations without improvement after which a particle is restarted.
    #[schemars(range(min = 1, max = 100_000))]
    patience: usize,
}

impl Default for Rapso {
    fn default() -> Self {
        Self { budget: Budget::default(), patience: 10 }
    }
}

impl Optimizer for Rapso {
    const NAME: &str = "optimize.rapso";
    const PHRASE: &str = "an adaptive particle swarm with random restarts\
         [, with a population of {population}][ for {generations} generations]";
    const EXAMPLE: &str = "uses: optimize.rapso\nwith: { population: 30, generations: 100 }";
    const EXAMPLE_RESULT: &str = "objective\n1.00";
    const CITATIONS: &[&str] = &[
        "Ratnaweera, Halgamuge and Watson (2004). Self-organizing hierarchical particle swarm optimizer with \
         time-varying acceleration coefficients. IEEE Transactions on Evolutionary Computation 8(3), \
         240-255.",
        "Nickabadi, Ebadzadeh and Safabakhsh (2011). A novel particle swarm optimization algorithm with \
         adaptive inertia weight. Applied Soft Computing 11(4), 3658-3670.",
    ];
    type Search = SingleObjectiveSearch<AdaptiveSwarm>;

    fn start(&self, space: Space, task: &Task) -> Result<Self::Search> {
        let swarm = AdaptiveSwarm { patience: self.patience, particles: Vec::new() };
        SingleObjectiveSearch::new(swarm, self.budget, space, task)
    }
}

pub struct AdaptiveSwarm {
    patience: usize,
    particles: Vec<Particle>,
}

impl AdaptiveSwarm {
    fn coefficients(&self, progress: f64) -> Coefficients {
        let improved = self.particles.iter().filter(|particle| particle.generations_without_improvement == 0);
        Coefficients {
            inertia: LEAST_INERTIA
                + INERTIA_FROM_SUCCESS * improved.count() as f64 / self.particles.len() as f64,
            cognitive: scheduled(COGNITIVE_PULL, progress),
            social: scheduled(SOCIAL_PULL, progress),
        }
    }
}

impl Strategy for AdaptiveSwarm {
    fn next_generation(&mut self, members: Vec<Member>, state: SearchState) -> Vec<Vec<f64>> {
        let SearchState { best, progress, random } = state;
        update_particles(&mut self.particles, members);
        let coefficients = self.coefficients(progress);

        let mut points = Vec::with_capacity(self.particles.len());
        for particle in &mut self.particles {
            // A restart keeps the particle's personal best, so the count goes on, and restarts it again.
            let stagnant_for = particle.generations_without_improvement;
            if stagnant_for > 0 && stagnant_for.is_multiple_of(self.patience) {
                particle.stop();
                points.push(restart_point(&best.point, random));
            } else {
                points.push(particle.fly(&best.point, coefficients, random));
            }
        }
        points
    }
}

/// Returns the best point with a few of its coordinates drawn afresh.
fn restart_point(best: &[f64], random: &mut Random) -> Vec<f64> {
    let mut point = best.to_vec();
    for _ in 0..best.len().div_ceil(COORDINATES_PER_REDRAW) {
        let value = random.random();
        let coordinate = random.random_range(0..best.len());
        point[coordinate] = value;
    }
    point
}
