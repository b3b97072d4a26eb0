//! Every optimizer has the settings `population` and `generations`. This settles those that the user has left
//! open, and checks the space that a search is to start in.
//!
//! A budget counts evaluations and never time, so that a search gives the same result on any machine.

use pozzolan_sdk::prelude::*;

/// One generation may have so many coordinates, which take 400 MB. The schema of `population` cannot say
/// this, because it depends on the number of variables.
const MOST_COORDINATES: usize = 50_000_000;

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
pub struct Budget {
    /// How many points each generation evaluates. By default 50, and 100 for NSGA-II, or fewer in a tuning.
    #[schemars(range(min = 2, max = 10_000))]
    pub population: Option<usize>,
    /// How many generations are evaluated, counting the first. In a design search, the default is 100, and
    /// 200 for NSGA-II. Elsewhere it is what the operator's `evaluations` allow.
    #[schemars(range(min = 1, max = 100_000))]
    pub generations: Option<usize>,
}

/// This is a budget with nothing left open.
#[derive(Clone, Copy)]
pub struct SearchSize {
    pub population: usize,
    pub generations: usize,
}

impl SearchSize {
    pub const USUAL: Self = Self { population: 50, generations: 100 };
}

impl Budget {
    /// Returns the size of a search in `space`. What the user has left open follows the number of evaluations
    /// that the caller suggests, or else is the `usual`.
    pub fn settle(self, space: &Space, usual: SearchSize) -> Result<SearchSize> {
        check_space(space)?;
        let population = match (self.population, space.evaluations) {
            (Some(population), _) => population,
            (None, Some(evaluations)) => population_for(evaluations, usual),
            (None, None) => usual.population,
        };
        let generations = match (self.generations, space.evaluations) {
            (Some(generations), _) => generations,
            // It takes a second generation to make any use of the first.
            (None, Some(evaluations)) => evaluations.div_ceil(population).max(2),
            (None, None) => usual.generations,
        };
        if population.saturating_mul(space.dimensions) > MOST_COORDINATES {
            bail!("a population of {population} in {} dimensions is too large", space.dimensions);
        }
        Ok(SearchSize { population, generations })
    }
}

/// A small budget gets a population of one and a half times its square root, and at least a pair. The factor
/// was chosen by trial: a larger one explores more, and leaves fewer generations in which to converge.
fn population_for(evaluations: usize, usual: SearchSize) -> usize {
    (evaluations.isqrt() * 3 / 2).clamp(2, usual.population)
}

/// The space comes from another plugin, so it is not taken on trust.
fn check_space(space: &Space) -> Result<()> {
    if space.dimensions == 0 || space.objectives == 0 {
        bail!("a search needs a variable and an objective");
    }
    let start = &space.start;
    if start.rows() > 0 && start.columns() != space.dimensions {
        bail!("the start points have {} coordinates, not {}", start.columns(), space.dimensions);
    }
    if !is_in_unit_cube(start) {
        bail!("a start point lies outside the unit cube");
    }
    Ok(())
}

pub fn is_in_unit_cube(points: &Matrix) -> bool {
    points.values().iter().all(|coordinate| (0.0..=1.0).contains(coordinate))
}
