//! `optimize.grid` is grid search. It numbers the points of the grid, and hands them out a generation at a
//! time, so that a large grid is never held in memory.

use std::ops::Range;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, Random, RngExt};

use crate::budget::{Budget, SearchSize};
use crate::member::Member;
use crate::single_objective::{SearchState, SingleObjectiveSearch, Strategy};

/// A larger grid is taken for a mistake. The schema of `levels` cannot say this, because the size of the grid
/// depends on the number of variables.
const MOST_POINTS: usize = 10_000_000;

/// Tries every combination of evenly spaced values, from one end of each range to the other.
///
/// Without `levels`, it takes the finest grid that has at most `population` × `generations` points. A choice
/// or a range of whole numbers never gets more levels than it has values. Where even the ends of the ranges
/// are too many combinations, it tries a random sample of those, and says so.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Grid {
    #[serde(flatten)]
    budget: Budget,
    /// The number of values of each variable. The whole grid is then tried, whatever `generations` says.
    #[schemars(range(min = 2, max = 10_000))]
    levels: Option<usize>,
}

impl Optimizer for Grid {
    const NAME: &str = "optimize.grid";
    const PHRASE: &str = "a grid search[ of {levels} levels]";
    const EXAMPLE: &str = "uses: optimize.grid\nwith: { levels: 3 }";
    const EXAMPLE_RESULT: &str = "objective\n1.12";
    type Search = SingleObjectiveSearch<GridPoints>;

    fn start(&self, space: Space, task: &Task) -> Result<Self::Search> {
        let SearchSize { population, generations } = self.budget.settle(&space, SearchSize::USUAL)?;
        let affordable = (population * generations).min(MOST_POINTS);
        let levels = match self.levels {
            Some(levels) => even_levels(levels, &space),
            None => finest_levels(affordable, &space),
        };

        let is_sample = self.levels.is_none() && point_count(&levels) > affordable;
        let count = if is_sample { affordable } else { point_count(&levels) };
        if count > MOST_POINTS {
            let error = Error::new(format!("the grid has more than {MOST_POINTS} points"));
            return Err(error.help("lower `levels`, or use another optimizer"));
        }
        if is_sample {
            task.host.warn(format!(
                "a grid in {} dimensions is too large, so {count} of its corners are tried",
                space.dimensions
            ));
        }

        let mut random = random::seeded(task.seed);
        let mut grid = GridPoints { levels, remaining: 0..count, is_sample };
        let first_points = grid.take(population, &mut random);
        Ok(SingleObjectiveSearch::starting_from(
            first_points,
            grid,
            count.div_ceil(population),
            space,
            random,
        ))
    }
}

/// Gives each variable so many levels, or as many as it has values.
fn even_levels(levels: usize, space: &Space) -> Vec<usize> {
    (0..space.dimensions).map(|i| levels.min(value_count(i, space))).collect()
}

/// Starts from the ends of each range, and keeps adding a level to the coarsest variable while the grid has
/// at most `affordable` points.
fn finest_levels(affordable: usize, space: &Space) -> Vec<usize> {
    let mut levels = even_levels(2, space);
    while point_count(&levels) < affordable {
        let refinable = (0..levels.len()).filter(|&i| levels[i] < value_count(i, space));
        let Some(coarsest) = refinable.min_by_key(|&i| levels[i]) else { break };
        let points_if_refined = point_count(&levels) / levels[coarsest] * (levels[coarsest] + 1);
        if points_if_refined > affordable {
            break;
        }
        levels[coarsest] += 1;
    }
    levels
}

/// Returns how many values a variable has. A continuous one has no limit.
fn value_count(variable: usize, space: &Space) -> usize {
    match space.steps.get(variable) {
        None | Some(0) => usize::MAX,
        Some(&steps) => steps,
    }
}

fn point_count(levels: &[usize]) -> usize {
    let mut count: usize = 1;
    for &levels_of_variable in levels {
        count = count.saturating_mul(levels_of_variable);
    }
    count
}

pub struct GridPoints {
    /// This has the number of levels of each variable.
    levels: Vec<usize>,
    /// These are the numbers of the points that are yet to be handed out.
    remaining: Range<usize>,
    /// In a sample, each point is drawn at random, and the numbers only count them.
    is_sample: bool,
}

impl GridPoints {
    /// Returns the next `count` points, or as many as remain.
    fn take(&mut self, count: usize, random: &mut Random) -> Vec<Vec<f64>> {
        let mut points = Vec::with_capacity(count);
        while points.len() < count
            && let Some(number) = self.remaining.next()
        {
            points.push(self.point(number, random));
        }
        points
    }

    /// A point's number has one digit for each variable, which is its level. The first changes fastest.
    fn point(&self, mut number: usize, random: &mut Random) -> Vec<f64> {
        let mut point = Vec::with_capacity(self.levels.len());
        for &levels in &self.levels {
            let level = if self.is_sample { random.random_range(0..levels) } else { number % levels };
            number /= levels;
            point.push(level as f64 / (levels - 1).max(1) as f64);
        }
        point
    }
}

impl Strategy for GridPoints {
    fn next_generation(&mut self, members: Vec<Member>, state: SearchState) -> Vec<Vec<f64>> {
        self.take(members.len(), state.random)
    }
}
