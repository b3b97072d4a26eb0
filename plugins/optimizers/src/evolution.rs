//! The generations of a genetic algorithm, for one objective or several.

use std::collections::HashSet;

use foldhash::fast::FixedState;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, Random, RngExt};

use crate::budget::Size;
use crate::population::{Member, Population};
use crate::variation::{Mutation, cross};

/// A population that breeds only copies after this many tries for each child is topped up at random.
const TRIES: usize = 20;
/// One objective has no front along which NSGA-II would spread. So its members are kept this far apart at first, and
/// less and less over this share of the generations.
const FIRST_RADIUS: f64 = 0.2;
const SPREAD_FOR: f64 = 0.8;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Breeding {
    /// The chance that two parents are crossed.
    #[schemars(range(min = 0, max = 1))]
    crossover_rate: f64,
    /// The distribution index of the crossover. A higher one keeps children closer to their parents.
    #[schemars(range(min = 0, max = 1000))]
    crossover_index: f64,
    /// The chance that each variable of a child mutates. By default, one over the number of variables, and at
    /// most a half.
    #[schemars(range(min = 0, max = 1))]
    mutation_rate: Option<f64>,
    /// The distribution index of the mutation. A higher one makes its steps smaller.
    #[schemars(range(min = 0, max = 1000))]
    mutation_index: f64,
    /// The share of mutations that draw the variable afresh from its whole range, which finds what small
    /// steps cannot reach. The original algorithms have 0.
    #[schemars(range(min = 0, max = 1))]
    reset_share: f64,
}

impl Default for Breeding {
    fn default() -> Self {
        Self {
            crossover_rate: 0.9,
            crossover_index: 15.0,
            mutation_rate: None,
            mutation_index: 20.0,
            reset_share: 0.3,
        }
    }
}

pub struct Evolution {
    settings: Breeding,
    size: Size,
    several_objectives: bool,
    space: Space,
    random: Random,
    population: Population,
    generation: usize,
}

/// Stands for a point in a set. Where two points collide, one is merely bred again.
pub fn fingerprint(point: &[f64]) -> u64 {
    let mix = |(i, x): (usize, &f64)| {
        let product = u128::from(x.to_bits() ^ (i as u64 + 1).wrapping_mul(0xD6E8_FEB8_6659_FD93))
            * 0x9E37_79B9_7F4A_7C15;
        (product >> 64) as u64 ^ product as u64
    };
    point.iter().enumerate().map(mix).fold(0, u64::wrapping_add)
}

impl Evolution {
    pub fn new(settings: Breeding, size: Size, several_objectives: bool, space: Space, task: &Task) -> Self {
        let (random, population) = (random::seeded(task.seed), Population::default());
        Self { settings, size, several_objectives, space, random, population, generation: 0 }
    }

    fn fingerprints(&self) -> HashSet<u64, FixedState> {
        let mut all = HashSet::with_capacity_and_hasher(2 * self.size.population + 1, FixedState::default());
        all.extend(self.population.members.iter().map(|member| fingerprint(&member.point)));
        all
    }

    fn breed(&mut self) -> [Vec<f64>; 2] {
        let Self { settings, random, population, space, .. } = self;
        let [mut a, mut b] = [(); 2].map(|()| population.tournament(random).point.clone());
        if random.random::<f64>() < settings.crossover_rate {
            cross(&mut a, &mut b, settings.crossover_index, random);
        }
        let rate = settings.mutation_rate.unwrap_or((space.dimensions as f64).recip().min(0.5));
        let mutation = Mutation { rate, index: settings.mutation_index, reset_share: settings.reset_share };
        mutation.apply(&mut a, random);
        mutation.apply(&mut b, random);
        [a, b]
    }

    fn children(&mut self) -> Matrix {
        let (size, dimensions) = (self.size.population, self.space.dimensions);
        let mut seen = self.fingerprints();
        let mut is_new = |point: &[f64]| seen.insert(fingerprint(point));
        let mut values = Vec::with_capacity((size + 1) * dimensions);
        if self.population.members.is_empty() {
            let start = self.space.start.iter_rows().filter(|point| is_new(point));
            values.extend(start.take(size * 9 / 10).flatten());
        } else {
            for _ in 0..size * TRIES / 2 {
                if values.len() >= size * dimensions {
                    break;
                }
                self.breed().iter().filter(|child| is_new(child)).for_each(|child| values.extend(child));
            }
        }
        values.resize_with(size * dimensions, || self.random.random());
        Matrix::new(size, dimensions, values)
    }
}

impl Search for Evolution {
    fn outline(&self) -> Outline {
        Outline { batches: self.size.generations, several_objectives: self.several_objectives }
    }

    fn ask(&mut self) -> Result<Option<Matrix>> {
        self.generation += 1;
        Ok((self.generation <= self.size.generations).then(|| self.children()))
    }

    fn tell(&mut self, batch: Evaluated) -> Result<()> {
        // The caller's repairs may have moved different points onto one.
        let mut seen = self.fingerprints();
        let told = Member::all(&batch, &self.space)?;
        self.population.members.extend(told.into_iter().filter(|new| seen.insert(fingerprint(&new.point))));
        let left = 1.0 - self.generation as f64 / (SPREAD_FOR * self.size.generations as f64);
        match self.several_objectives && self.space.objectives == 1 && left > 0.0 {
            true => self.population.clear(self.size.population, FIRST_RADIUS * left * left, &mut self.random),
            false => self.population.select(self.size.population, &mut self.random),
        }
        Ok(())
    }

    fn best(&self) -> Result<Evaluated> {
        Ok(self.population.best(&self.space))
    }
}
