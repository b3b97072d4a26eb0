//! What all searches for one objective share: the first generation, the best point so far, and the roulette.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, Random, RngExt, SliceRandom};

use crate::budget::{Budget, Size};
use crate::population::Member;

/// Where a search stands.
pub struct Stage<'a> {
    pub best: &'a Member,
    /// The share of the generations that are done with this one, above 0 and up to 1.
    pub time: f64,
    pub random: &'a mut Random,
}

pub trait Method: Send + 'static {
    /// Takes the results of one generation, and returns as many points for the next. They may leave the cube.
    fn next(&mut self, told: Vec<Member>, stage: Stage) -> Vec<Vec<f64>>;
}

pub struct Single<M> {
    method: M,
    space: Space,
    generations: usize,
    random: Random,
    /// The number of generations that have been told, and the one that follows.
    done: usize,
    next: Vec<Vec<f64>>,
    best: Option<Member>,
}

impl<M: Method> Single<M> {
    /// Start points make up to half of the first generation, and the rest is random.
    pub fn new(method: M, budget: Budget, space: Space, task: &Task) -> Result<Self> {
        let (size, mut random) = (budget.size(&space, Size::USUAL)?, random::seeded(task.seed));
        let mut first: Vec<Vec<f64>> =
            space.start.iter_rows().take(size.population / 2).map(Vec::from).collect();
        first.resize_with(size.population, || anywhere(space.dimensions, &mut random));
        Ok(Self::starting(method, first, size.generations, space, random))
    }

    pub fn starting(
        method: M,
        first: Vec<Vec<f64>>,
        generations: usize,
        space: Space,
        random: Random,
    ) -> Self {
        Self { method, space, generations, random, done: 0, next: first, best: None }
    }
}

impl<M: Method> Search for Single<M> {
    fn outline(&self) -> Outline {
        Outline { batches: self.generations, several_objectives: false }
    }

    fn ask(&mut self) -> Result<Option<Matrix>> {
        let coordinate = |row: usize, i: usize| self.next[row][i].clamp(0.0, 1.0);
        Ok((self.done < self.generations)
            .then(|| Matrix::from_fn(self.next.len(), self.space.dimensions, coordinate)))
    }

    fn tell(&mut self, batch: Evaluated) -> Result<()> {
        let told = Member::all(&batch, &self.space)?;
        if told.len() != self.next.len() || self.space.objectives != 1 {
            bail!("the optimizer takes one objective for each point that it handed out");
        }
        let leader = &told[ranking(&told, &mut self.random)[0]];
        let best = self.best.take().filter(|best| !leader.beats(best)).unwrap_or_else(|| leader.clone());
        self.done += 1;
        if self.done < self.generations {
            let time = (self.done + 1) as f64 / self.generations as f64;
            self.next = self.method.next(told, Stage { best: &best, time, random: &mut self.random });
        }
        self.best = Some(best);
        Ok(())
    }

    fn best(&self) -> Result<Evaluated> {
        Ok(Member::evaluated(&Vec::from_iter(&self.best), &self.space))
    }
}

pub fn anywhere(dimensions: usize, random: &mut Random) -> Vec<f64> {
    (0..dimensions).map(|_| random.random()).collect()
}

/// The positions of the members from the best to the worst. The seed settles ties.
pub fn ranking(members: &[Member], random: &mut Random) -> Vec<usize> {
    let mut order: Vec<usize> = (0..members.len()).collect();
    order.shuffle(random);
    order.sort_by(|&a, &b| members[a].order(&members[b]));
    order
}

/// One of `count` ranks, with chances that fall evenly from `count` for the first to 1 for the last.
///
/// The papers weigh by the objective itself, which fails where that is negative or a constraint is missed.
pub fn roulette(count: usize, random: &mut Random) -> usize {
    let ticket = random.random_range(0..count * (count + 1) / 2);
    count - 1 - ((8 * ticket + 1).isqrt() - 1) / 2
}
