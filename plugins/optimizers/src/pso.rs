//! `optimize.pso`: particle swarm optimization.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{RngExt, normal};

use crate::budget::Budget;
use crate::population::Member;
use crate::single::{Method, Single, Stage};
use crate::swarm::{self, Particle, Pulls};

/// Minimises one objective with a swarm of particles.
///
/// In each generation a particle's velocity becomes `w v + own r (its best - x) + social r (the best - x)`, with
/// each `r` drawn between 0 and 1, and at most a tenth of each range. The inertia `w` changes evenly from the first
/// of `inertia` to the second. A point that meets the constraints beats one that does not.
///
/// A swarm closes in on one valley and stays there. So every tenth particle is a scout: it tries the
/// best point with one coordinate moved by a normal step, as in Zhan's elitist learning.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Pso {
    #[serde(flatten)]
    budget: Budget,
    /// The share of its velocity that a particle keeps, at the start and at the end.
    #[schemars(inner(range(min = 0, max = 1.2)))]
    inertia: [f64; 2],
    /// The pull towards a particle's own best point.
    #[schemars(range(min = 0, max = 4))]
    own: f64,
    /// The pull towards the best point of all.
    #[schemars(range(min = 0, max = 4))]
    social: f64,
}

impl Default for Pso {
    fn default() -> Self {
        Self { budget: Budget::default(), inertia: [0.9, 0.3], own: 2.0, social: 2.0 }
    }
}

impl Optimizer for Pso {
    const NAME: &str = "optimize.pso";
    const PHRASE: &str =
        "a particle swarm[, with a population of {population}][ for {generations} generations]";
    const EXAMPLE: &str = "uses: optimize.pso\nwith: { population: 30, generations: 100 }";
    const CITATIONS: &[&str] = &[
        "Kennedy and Eberhart (1995). Particle swarm optimization. IEEE International Conference on Neural Networks, \
         1942-1948.",
        "Shi and Eberhart (1998). A modified particle swarm optimizer. IEEE International Conference on Evolutionary \
         Computation, 69-73.",
        "Zhan, Zhang, Li and Chung (2009). Adaptive particle swarm optimization. IEEE Transactions on Systems, Man, \
         and Cybernetics B 39(6), 1362-1381.",
    ];
    type Search = Single<Swarm>;

    fn start(&self, space: Space, task: &Task) -> Result<Self::Search> {
        Single::new(Swarm { settings: self.clone(), particles: Vec::new() }, self.budget, space, task)
    }
}

pub struct Swarm {
    settings: Pso,
    particles: Vec<Particle>,
}

impl Method for Swarm {
    fn next(&mut self, told: Vec<Member>, Stage { best, time, random }: Stage) -> Vec<Vec<f64>> {
        swarm::update(&mut self.particles, told);
        let Pso { inertia: [first, last], own, social, .. } = self.settings;
        let pulls = Pulls { inertia: first + (last - first) * time, own, social };
        let next = |(particle, number): (&mut Particle, usize)| {
            if !number.is_multiple_of(10) {
                return particle.fly(&best.point, pulls, random);
            }
            let mut point = best.point.clone();
            point[random.random_range(0..best.point.len())] += (0.3 - 0.2 * time) * normal(random);
            point
        };
        self.particles.iter_mut().zip(1..).map(next).collect()
    }
}
