//! `optimize.grid`: grid search.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, Random, RngExt};

use crate::budget::{Budget, Size};
use crate::population::Member;
use crate::single::{Method, Single, Stage};

const MOST_POINTS: usize = 10_000_000;

/// Tries every combination of evenly spaced values, from one end of each range to the other.
///
/// Without `levels`, it takes the finest grid that has at most `population` × `generations` points. A choice or a
/// range of whole numbers never gets more levels than it has values. Where even the ends of the ranges are too many
/// combinations, it tries a random sample of those, and says so.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Grid {
    #[serde(flatten)]
    budget: Budget,
    /// The number of values of each variable. The whole grid is then tried, whatever `generations` says.
    #[schemars(range(min = 2, max = 10_000))]
    levels: Option<usize>,
}

fn product(levels: &[usize]) -> usize {
    levels.iter().fold(1, |product, &count| product.saturating_mul(count))
}

impl Grid {
    fn levels(&self, space: &Space, budget: usize) -> Vec<usize> {
        let most = |i: usize| space.steps.get(i).copied().filter(|steps| *steps > 0).unwrap_or(usize::MAX);
        let mut levels: Vec<usize> =
            (0..space.dimensions).map(|i| self.levels.unwrap_or(2).min(most(i))).collect();
        while self.levels.is_none() && product(&levels) < budget {
            let coarsest = (0..levels.len()).filter(|&i| levels[i] < most(i)).min_by_key(|&i| levels[i]);
            match coarsest.filter(|&i| product(&levels) / levels[i] * (levels[i] + 1) <= budget) {
                Some(i) => levels[i] += 1,
                None => break,
            }
        }
        levels
    }
}

impl Optimizer for Grid {
    const NAME: &str = "optimize.grid";
    const PHRASE: &str = "a grid search[ of {levels} levels]";
    const EXAMPLE: &str = "uses: optimize.grid\nwith: { levels: 3 }";
    type Search = Single<Nodes>;

    fn start(&self, space: Space, task: &Task) -> Result<Self::Search> {
        let Size { population, generations } = self.budget.size(&space, Size::USUAL)?;
        let budget = (population * generations).min(MOST_POINTS);
        let levels = self.levels(&space, budget);
        let is_sample = self.levels.is_none() && product(&levels) > budget;
        let count = if is_sample { budget } else { product(&levels) };
        if count > MOST_POINTS {
            let error = Error::new(format!("the grid has more than {MOST_POINTS} points"));
            return Err(error.help("lower `levels`, or use another optimizer"));
        }
        if is_sample {
            task.host.warn(format!(
                "a grid in {} dimensions is too large, so {count} of its corners are tried",
                levels.len()
            ));
        }
        let (mut nodes, mut random) =
            (Nodes { levels, left: 0..count, is_sample }, random::seeded(task.seed));
        let first = nodes.take(population, &mut random);
        Ok(Single::starting(nodes, first, count.div_ceil(population), space, random))
    }
}

pub struct Nodes {
    levels: Vec<usize>,
    left: std::ops::Range<usize>,
    is_sample: bool,
}

impl Nodes {
    fn take(&mut self, count: usize, random: &mut Random) -> Vec<Vec<f64>> {
        let point = |mut number: usize| {
            let coordinate = |&levels: &usize| {
                let level = if self.is_sample { random.random_range(0..levels) } else { number % levels };
                number /= levels;
                level as f64 / (levels - 1).max(1) as f64
            };
            self.levels.iter().map(coordinate).collect()
        };
        self.left.by_ref().take(count).map(point).collect()
    }
}

impl Method for Nodes {
    fn next(&mut self, told: Vec<Member>, stage: Stage) -> Vec<Vec<f64>> {
        self.take(told.len(), stage.random)
    }
}
