//! `optimize.alo` is the ant lion optimizer.
//!
//! In the terms of its paper, the *antlions* are the best points so far, and the *ants* are the new points.
//! An antlion's *trap* is the box round it in which an ant walks at random.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{Random, RngExt};

use crate::budget::Budget;
use crate::member::Member;
use crate::ranking::{best_to_worst, roulette};
use crate::single_objective::{SearchState, SingleObjectiveSearch, Strategy};

/// The traps shrink sharply as the search passes each of these shares of its generations, as in the paper.
const SHRINK_AT: [f64; 5] = [0.1, 0.5, 0.75, 0.9, 0.95];
/// A walk has one step for each bit of one random number.
const WALK_STEPS: u32 = u64::BITS;

/// Minimises one objective with the ant lion optimizer.
///
/// Each ant lands midway between two random walks: one round an antlion that a roulette has chosen, and one
/// round the best. The walks keep within traps that shrink by the paper's schedule, and the best of ants and
/// antlions together are the next antlions. A point that meets the constraints beats one that does not.
///
/// The author's code scales a trap's bounds towards the origin, which favours optima there. Here each trap is
/// centred on its antlion. The roulette goes by rank, and a walk has 64 steps however many generations there
/// are.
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
    const EXAMPLE_RESULT: &str = "objective\n1.00";
    const CITATIONS: &[&str] =
        &["Mirjalili (2015). The ant lion optimizer. Advances in Engineering Software 83, 80-98."];
    type Search = SingleObjectiveSearch<Antlions>;

    fn start(&self, space: Space, task: &Task) -> Result<Self::Search> {
        SingleObjectiveSearch::new(Antlions { ranked: Vec::new() }, self.budget, space, task)
    }
}

pub struct Antlions {
    /// The best comes first.
    ranked: Vec<Member>,
}

impl Strategy for Antlions {
    fn next_generation(&mut self, ants: Vec<Member>, state: SearchState) -> Vec<Vec<f64>> {
        let SearchState { best, progress, random } = state;
        let population = ants.len();
        self.ranked.extend(ants);
        let order = best_to_worst(&self.ranked, random);
        self.ranked = order[..population].iter().map(|&i| self.ranked[i].clone()).collect();

        let radius = trap_radius(progress);
        let mut points = Vec::with_capacity(population);
        for _ in 0..population {
            let antlion = &self.ranked[roulette(population, random)];
            let mut point = Vec::with_capacity(best.point.len());
            for (of_antlion, of_best) in antlion.point.iter().zip(&best.point) {
                let both_walks = random_walk(progress, random) + random_walk(progress, random);
                point.push((of_antlion + of_best + radius * both_walks) / 2.0);
            }
            points.push(point);
        }
        points
    }
}

/// Returns how far an ant may walk from an antlion, as a share of each range.
fn trap_radius(progress: f64) -> f64 {
    let shrinkages = SHRINK_AT.iter().filter(|share| progress > **share).count() as i32;
    if shrinkages == 0 { 1.0 } else { 1.0 / (1.0 + 10_f64.powi(shrinkages + 1) * progress) }
}

/// Draws a walk of steps up and down, and returns where it stands after the share `progress` of them: from -1
/// at its lowest to 1 at its highest.
fn random_walk(progress: f64, random: &mut Random) -> f64 {
    let directions: u64 = random.random();
    let current_step = (progress * f64::from(WALK_STEPS - 1)) as u32;
    let mut height = 0;
    let mut lowest = 0;
    let mut highest = 0;
    let mut current_height = 0;
    for step in 0..WALK_STEPS {
        // A set bit is a step of +1, and a clear one a step of -1.
        height += 2 * (directions >> step & 1) as i32 - 1;
        lowest = lowest.min(height);
        highest = highest.max(height);
        if step == current_step {
            current_height = height;
        }
    }
    // A walk has few heights, so a random fraction spreads the ants between them.
    let above_lowest = f64::from(current_height - lowest) + random.random::<f64>();
    2.0 * above_lowest / f64::from(highest - lowest + 1) - 1.0
}
