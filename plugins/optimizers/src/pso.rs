//! `optimize.pso` is particle swarm optimization, with a falling inertia and with scouts that help the swarm
//! out of a local optimum.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{Random, RngExt, normal};

use crate::budget::Budget;
use crate::member::Member;
use crate::single_objective::{SearchState, SingleObjectiveSearch, Strategy, scheduled};
use crate::swarm::{Coefficients, Particle, update_particles};

/// One particle in so many is a scout. It was chosen by trial: more scouts find more valleys, and leave fewer
/// particles to converge.
const PARTICLES_PER_SCOUT: usize = 10;
/// A scout's step has this standard deviation at first, and loses the second number over the search. Both
/// were chosen by trial: longer steps reach further valleys, but seldom land in the nearest one.
const FIRST_SCOUT_STEP: f64 = 0.3;
const SCOUT_STEP_DECLINE: f64 = 0.2;

/// Minimises one objective with a swarm of particles.
///
/// In each generation a particle's velocity becomes `w v + own r (its best - x) + social r (the best - x)`,
/// with each `r` drawn between 0 and 1, and at most a tenth of each range. The inertia `w` changes evenly
/// from the first of `inertia` to the second. A point that meets the constraints beats one that does not.
///
/// A swarm closes in on one valley and stays there. So every tenth particle is a scout: it tries the best
/// point with one coordinate moved by a normal step, as in Zhan's elitist learning.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Pso {
    #[serde(flatten)]
    budget: Budget,
    /// The share of its velocity that a particle keeps, at the start and at the end.
    #[schemars(inner(range(min = 0, max = 1.2)))]
    inertia: [f64; 2],
    /// The pull towards a particle's own best point.
    #[serde(rename = "own")]
    #[schemars(range(min = 0, max = 4))]
    cognitive: f64,
    /// The pull towards the best point of all.
    #[schemars(range(min = 0, max = 4))]
    social: f64,
}

impl Default for Pso {
    fn default() -> Self {
        Self { budget: Budget::default(), inertia: [0.9, 0.3], cognitive: 2.0, social: 2.0 }
    }
}

impl Optimizer for Pso {
    const NAME: &str = "optimize.pso";
    const PHRASE: &str =
        "a particle swarm[, with a population of {population}][ for {generations} generations]";
    const EXAMPLE: &str = "uses: optimize.pso\nwith: { population: 30, generations: 100 }";
    const EXAMPLE_RESULT: &str = "objective\n1.00";
    const CITATIONS: &[&str] = &[
        "Kennedy and Eberhart (1995). Particle swarm optimization. IEEE International Conference on Neural \
         Networks, 1942-1948.",
        "Shi and Eberhart (1998). A modified particle swarm optimizer. IEEE International Conference on \
         Evolutionary Computation, 69-73.",
        "Zhan, Zhang, Li and Chung (2009). Adaptive particle swarm optimization. IEEE Transactions on \
         Systems, Man, and Cybernetics B 39(6), 1362-1381.",
    ];
    type Search = SingleObjectiveSearch<SwarmWithScouts>;

    fn start(&self, space: Space, task: &Task) -> Result<Self::Search> {
        let swarm = SwarmWithScouts { settings: self.clone(), particles: Vec::new() };
        SingleObjectiveSearch::new(swarm, self.budget, space, task)
    }
}

pub struct SwarmWithScouts {
    settings: Pso,
    particles: Vec<Particle>,
}

impl Strategy for SwarmWithScouts {
    fn next_generation(&mut self, members: Vec<Member>, state: SearchState) -> Vec<Vec<f64>> {
        let SearchState { best, progress, random } = state;
        update_particles(&mut self.particles, members);
        let coefficients = Coefficients {
            inertia: scheduled(self.settings.inertia, progress),
            cognitive: self.settings.cognitive,
            social: self.settings.social,
        };

        let mut points = Vec::with_capacity(self.particles.len());
        for (i, particle) in self.particles.iter_mut().enumerate() {
            if (i + 1).is_multiple_of(PARTICLES_PER_SCOUT) {
                points.push(scout(&best.point, progress, random));
            } else {
                points.push(particle.fly(&best.point, coefficients, random));
            }
        }
        points
    }
}

/// Returns the best point with one coordinate moved by a normal step.
fn scout(best: &[f64], progress: f64, random: &mut Random) -> Vec<f64> {
    let step = (FIRST_SCOUT_STEP - SCOUT_STEP_DECLINE * progress) * normal(random);
    let coordinate = random.random_range(0..best.len());
    let mut point = best.to_vec();
    point[coordinate] += step;
    point
}
