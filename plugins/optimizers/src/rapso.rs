//! `optimize.rapso`: randomized adaptive particle swarm optimization.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::RngExt;

use crate::budget::Budget;
use crate::population::Member;
use crate::single::{Method, Single, Stage};
use crate::swarm::{self, Particle, Pulls};

/// Minimises one objective with a swarm that adapts its coefficients and restarts its stagnant particles.
///
/// It flies like `optimize.pso`. The inertia is `0.4 + 0.5 s`, where `s` is the share of the particles that have
/// just improved. The pull towards a particle's own best falls from 2.5 to 0.5, while that towards the swarm's rises
/// from 0.5 to 2.5. A particle that has not improved for `patience` generations starts again from the best point,
/// with a tenth of its coordinates, and at least one, drawn afresh.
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
    const PHRASE: &str = "an adaptive particle swarm with random restarts[, with a population of {population}][ for \
         {generations} generations]";
    const EXAMPLE: &str = "uses: optimize.rapso\nwith: { population: 30, generations: 100 }";
    const CITATIONS: &[&str] = &[
        "Ratnaweera, Halgamuge and Watson (2004). Self-organizing hierarchical particle swarm optimizer with \
         time-varying acceleration coefficients. IEEE Transactions on Evolutionary Computation 8(3), 240-255.",
        "Nickabadi, Ebadzadeh and Safabakhsh (2011). A novel particle swarm optimization algorithm with adaptive \
         inertia weight. Applied Soft Computing 11(4), 3658-3670.",
    ];
    type Search = Single<Swarm>;

    fn start(&self, space: Space, task: &Task) -> Result<Self::Search> {
        Single::new(Swarm { patience: self.patience, particles: Vec::new() }, self.budget, space, task)
    }
}

pub struct Swarm {
    patience: usize,
    particles: Vec<Particle>,
}

impl Method for Swarm {
    fn next(&mut self, told: Vec<Member>, Stage { best, time, random }: Stage) -> Vec<Vec<f64>> {
        swarm::update(&mut self.particles, told);
        let improved = self.particles.iter().filter(|particle| particle.idle == 0).count();
        let inertia = 0.4 + 0.5 * improved as f64 / self.particles.len() as f64;
        let pulls = Pulls { inertia, own: 2.5 - 2.0 * time, social: 0.5 + 2.0 * time };
        let next = |particle: &mut Particle| {
            if particle.idle == 0 || !particle.idle.is_multiple_of(self.patience) {
                return particle.fly(&best.point, pulls, random);
            }
            let mut point = best.point.clone();
            for _ in 0..point.len().div_ceil(10) {
                point[random.random_range(0..best.point.len())] = random.random();
            }
            particle.velocity.fill(0.0);
            point
        };
        self.particles.iter_mut().map(next).collect()
    }
}
