//! This is the loop that the optimizers for one objective share. It hands out generations, checks the
//! results, and keeps the best point. An optimizer only has to say how one generation leads to the next.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, Random, RngExt};

use crate::budget::{Budget, SearchSize};
use crate::member::Member;
use crate::ranking::best_to_worst;

pub trait Strategy: Send + 'static {
    /// Takes the members of one generation, and returns the points of the next. A point that leaves the unit
    /// cube is put on its face afterwards.
    fn next_generation(&mut self, members: Vec<Member>, state: SearchState) -> Vec<Vec<f64>>;
}

pub struct SearchState<'a> {
    /// This is the best member of any generation so far.
    pub best: &'a Member,
    /// This is the share of the generations that will be done after the next one: above 0, and at most 1.
    pub progress: f64,
    pub random: &'a mut Random,
}

pub struct SingleObjectiveSearch<S> {
    strategy: S,
    space: Space,
    random: Random,
    generations: usize,
    generations_done: usize,
    next_points: Vec<Vec<f64>>,
    best: Option<Member>,
}

impl<S: Strategy> SingleObjectiveSearch<S> {
    /// The caller's start points make up to half of the first generation. The rest is random, so that the
    /// search does not stay where it is told to begin.
    pub fn new(strategy: S, budget: Budget, space: Space, task: &Task) -> Result<Self> {
        let size = budget.settle(&space, SearchSize::USUAL)?;
        let mut random = random::seeded(task.seed);
        let mut first_points: Vec<Vec<f64>> =
            space.start.iter_rows().take(size.population / 2).map(Vec::from).collect();
        first_points.resize_with(size.population, || random_point(space.dimensions, &mut random));
        Ok(Self::starting_from(first_points, strategy, size.generations, space, random))
    }

    /// Starts a search whose strategy has chosen the first generation too.
    pub fn starting_from(
        first_points: Vec<Vec<f64>>,
        strategy: S,
        generations: usize,
        space: Space,
        random: Random,
    ) -> Self {
        Self {
            strategy,
            space,
            random,
            generations,
            generations_done: 0,
            next_points: first_points,
            best: None,
        }
    }
}

impl<S: Strategy> Search for SingleObjectiveSearch<S> {
    fn outline(&self) -> Outline {
        Outline { batches: self.generations, several_objectives: false }
    }

    fn ask(&mut self) -> Result<Option<Matrix>> {
        if self.generations_done >= self.generations {
            return Ok(None);
        }
        let coordinate = |row: usize, i: usize| self.next_points[row][i].clamp(0.0, 1.0);
        Ok(Some(Matrix::from_fn(self.next_points.len(), self.space.dimensions, coordinate)))
    }

    fn tell(&mut self, batch: Evaluated) -> Result<()> {
        let members = Member::from_batch(&batch, &self.space)?;
        if members.len() != self.next_points.len() || self.space.objectives != 1 {
            bail!("the optimizer takes one objective for each point that it handed out");
        }
        let best_of_generation = &members[best_to_worst(&members, &mut self.random)[0]];
        let best = match self.best.take() {
            Some(earlier_best) if !best_of_generation.beats(&earlier_best) => earlier_best,
            _ => best_of_generation.clone(),
        };

        self.generations_done += 1;
        if self.generations_done < self.generations {
            let progress = (self.generations_done + 1) as f64 / self.generations as f64;
            let state = SearchState { best: &best, progress, random: &mut self.random };
            self.next_points = self.strategy.next_generation(members, state);
        }
        self.best = Some(best);
        Ok(())
    }

    fn best(&self) -> Result<Evaluated> {
        Ok(Member::to_batch(self.best.as_ref().as_slice(), &self.space))
    }
}

pub fn random_point(dimensions: usize, random: &mut Random) -> Vec<f64> {
    (0..dimensions).map(|_| random.random()).collect()
}

/// Returns the value of a coefficient that changes evenly from `first` to `last` over a search.
pub fn scheduled([first, last]: [f64; 2], progress: f64) -> f64 {
    first + (last - first) * progress
}
