//! How many points a search may evaluate, and the checks on the space that it starts in.

use pozzolan_sdk::prelude::*;

/// The most coordinates in one generation, which take 400 MB.
const MOST_COORDINATES: usize = 50_000_000;

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
pub struct Budget {
    /// How many points each generation evaluates. By default 50, and 100 for NSGA-II, or fewer in a tuning.
    #[schemars(range(min = 2, max = 10_000))]
    pub population: Option<usize>,
    /// How many generations are evaluated, counting the first. In a design search, the default is 100, and 200 for
    /// NSGA-II. Elsewhere it is what the operator's `evaluations` allow.
    #[schemars(range(min = 1, max = 100_000))]
    pub generations: Option<usize>,
}

#[derive(Clone, Copy)]
pub struct Size {
    pub population: usize,
    pub generations: usize,
}

impl Size {
    pub const USUAL: Self = Self { population: 50, generations: 100 };
}

impl Budget {
    /// What the user has left open follows what the problem suggests, or else is the `usual`.
    pub fn size(self, space: &Space, usual: Size) -> Result<Size> {
        if space.dimensions == 0 || space.objectives == 0 {
            bail!("a search needs a variable and an objective");
        }
        let start = &space.start;
        if start.rows() > 0 && start.columns() != space.dimensions {
            bail!("the start points have {} coordinates, not {}", start.columns(), space.dimensions);
        }
        if !start.values().iter().all(|x| (0.0..=1.0).contains(x)) {
            bail!("a start point lies outside the unit cube");
        }
        let suited =
            space.evaluations.map(|evaluations| (evaluations.isqrt() * 3 / 2).clamp(2, usual.population));
        let population = self.population.or(suited).unwrap_or(usual.population);
        let suited = space.evaluations.map(|evaluations| evaluations.div_ceil(population).max(2));
        if population.saturating_mul(space.dimensions) > MOST_COORDINATES {
            bail!("a population of {population} in {} dimensions is too large", space.dimensions);
        }
        Ok(Size { population, generations: self.generations.or(suited).unwrap_or(usual.generations) })
    }
}
