//! `optimize.alo`: the ant lion optimizer.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{Random, RngExt};

use crate::budget::Budget;
use crate::population::Member;
use crate::single::{Method, Single, Stage, ranking, roulette};

/// Minimises one objective with the ant lion optimizer.
///
/// Each ant lands midway between two random walks: one round an antlion that a roulette has chosen, and one round
/// the best. The walks keep within traps that shrink by the paper's schedule, and the best of ants and antlions
/// together are the next antlions. A point that meets the constraints beats one that does not.
///
/// The author's code scales a trap's bounds towards the origin, which favours optima there. Here each trap is
/// centred on its antlion. The roulette goes by rank, and a walk has 64 steps however many generations there are.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Alo {
    #[serde(flatten)]
    budget: Budget,
}

impl Optimizer for Alo {
    const NAME: &str = "optimize.alo";
    const PHRASE: &str =
        "the ant lion optimizer[, with a population of {population}][ for {generations} generations]";
    const EXAMPLE: &str = "uses: optimize.alo\nwith: { population: 30, generations: 100 }";
    const CITATIONS: &[&str] =
        &["Mirjalili (2015). The ant lion optimizer. Advances in Engineering Software 83, 80-98."];
    type Search = Single<Antlions>;

    fn start(&self, space: Space, task: &Task) -> Result<Self::Search> {
        Single::new(Antlions(Vec::new()), self.budget, space, task)
    }
}

/// The best first.
pub struct Antlions(Vec<Member>);

/// Where a walk stands at that time, between -1 at its lowest point and 1 at its highest.
fn walk(time: f64, random: &mut Random) -> f64 {
    let (steps, now) = (random.random::<u64>(), (time * 63.0) as u32);
    let (mut height, mut lowest, mut highest, mut then) = (0, 0, 0, 0);
    for step in 0..64 {
        height += 2 * (steps >> step & 1) as i32 - 1;
        (lowest, highest) = (lowest.min(height), highest.max(height));
        then = if step == now { height } else { then };
    }
    2.0 * (f64::from(then - lowest) + random.random::<f64>()) / f64::from(highest - lowest + 1) - 1.0
}

impl Method for Antlions {
    fn next(&mut self, told: Vec<Member>, Stage { best, time, random }: Stage) -> Vec<Vec<f64>> {
        let count = told.len();
        self.0.extend(told);
        self.0 = ranking(&self.0, random)[..count].iter().map(|&i| self.0[i].clone()).collect();
        let reach = match [0.1, 0.5, 0.75, 0.9, 0.95].iter().filter(|start| time > **start).count() {
            0 => 1.0,
            phase => 1.0 / (1.0 + 10_f64.powi(phase as i32 + 1) * time),
        };
        let ant = |_| {
            let lion = &self.0[roulette(count, random)];
            let midway =
                |(a, b): (&f64, &f64)| (a + b + reach * (walk(time, random) + walk(time, random))) / 2.0;
            lion.point.iter().zip(&best.point).map(midway).collect()
        };
        (0..count).map(ant).collect()
    }
}
