//! This is the loop of the genetic algorithms. Each generation breeds as many children as there are members,
//! and the best of parents and children together survive.
//!
//! An evaluation may be costly, and copies would soon fill the population. So no child repeats a member.

use std::collections::HashSet;

use foldhash::fast::FixedState;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, Random, RngExt};

use crate::budget::SearchSize;
use crate::member::Member;
use crate::population::Population;
use crate::variation::{Mutation, crossover};

/// A population that breeds only copies, after so many tries for each child, is topped up at random. The
/// number was chosen by trial: with more, a population that has converged breeds in vain for longer.
const TRIES_PER_CHILD: usize = 20;
/// One objective has no front along which NSGA-II would spread, so its members are kept this far apart at
/// first. It was chosen by trial: a larger radius explores more valleys, and refines each of them less.
const FIRST_CLEARING_RADIUS: f64 = 0.2;
/// That radius shrinks to nothing over this share of the generations. It was chosen by trial too: a larger
/// share leaves fewer generations in which to converge.
const CLEARING_SHARE: f64 = 0.8;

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

impl Breeding {
    fn mutation(&self, dimensions: usize) -> Mutation {
        let usual_rate = (dimensions as f64).recip().min(0.5);
        Mutation {
            rate: self.mutation_rate.unwrap_or(usual_rate),
            distribution_index: self.mutation_index,
            reset_share: self.reset_share,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Algorithm {
    /// It takes one objective, and keeps the best members.
    Plain,
    /// It takes any number of objectives, and keeps its members spread out.
    Nsga2,
}

pub struct Evolution {
    algorithm: Algorithm,
    breeding: Breeding,
    size: SearchSize,
    space: Space,
    random: Random,
    population: Population,
    /// This counts the generations that have been asked for.
    generation: usize,
}

impl Evolution {
    pub fn new(
        algorithm: Algorithm,
        breeding: Breeding,
        size: SearchSize,
        space: Space,
        task: &Task,
    ) -> Self {
        let random = random::seeded(task.seed);
        Self { algorithm, breeding, size, space, random, population: Population::default(), generation: 0 }
    }

    /// Returns a generation of new points. Random ones make up for what is lacking.
    fn next_points(&mut self) -> Matrix {
        let wanted = self.size.population * self.space.dimensions;
        // Children come in pairs, so there may be one too many.
        let mut coordinates = Vec::with_capacity(wanted + self.space.dimensions);
        let mut seen = self.points_of_members();
        if self.population.is_empty() {
            // At least a tenth is left to chance, so that the search does not stay where it is told to begin.
            let distinct = self.space.start.iter_rows().filter(|point| seen.insert(point));
            coordinates.extend(distinct.take(self.size.population * 9 / 10).flatten());
        } else {
            let mut pairs_left = self.size.population * TRIES_PER_CHILD / 2;
            while coordinates.len() < wanted && pairs_left > 0 {
                pairs_left -= 1;
                for child in self.breed_pair() {
                    if seen.insert(&child) {
                        coordinates.extend_from_slice(&child);
                    }
                }
            }
        }
        coordinates.resize_with(wanted, || self.random.random());
        Matrix::new(self.size.population, self.space.dimensions, coordinates)
    }

    fn breed_pair(&mut self) -> [Vec<f64>; 2] {
        let random = &mut self.random;
        let mut first = self.population.tournament(random).point.clone();
        let mut second = self.population.tournament(random).point.clone();
        if random.random::<f64>() < self.breeding.crossover_rate {
            crossover(&mut first, &mut second, self.breeding.crossover_index, random);
        }
        let mutation = self.breeding.mutation(self.space.dimensions);
        mutation.apply(&mut first, random);
        mutation.apply(&mut second, random);
        [first, second]
    }

    fn points_of_members(&self) -> PointSet {
        // The set will also take a generation of children.
        let mut points = PointSet::with_capacity(2 * self.size.population + 1);
        for member in self.population.members() {
            points.insert(&member.point);
        }
        points
    }

    /// Returns how far apart the members are to be kept in this generation, if they are.
    fn clearing_radius(&self) -> Option<f64> {
        let share_left = 1.0 - self.generation as f64 / (CLEARING_SHARE * self.size.generations as f64);
        if self.algorithm == Algorithm::Nsga2 && self.space.objectives == 1 && share_left > 0.0 {
            Some(FIRST_CLEARING_RADIUS * share_left * share_left)
        } else {
            None
        }
    }
}

impl Search for Evolution {
    fn outline(&self) -> Outline {
        Outline { batches: self.size.generations, several_objectives: self.algorithm == Algorithm::Nsga2 }
    }

    fn ask(&mut self) -> Result<Option<Matrix>> {
        self.generation += 1;
        if self.generation > self.size.generations {
            return Ok(None);
        }
        Ok(Some(self.next_points()))
    }

    fn tell(&mut self, batch: Evaluated) -> Result<()> {
        // The caller's repairs may have moved different points onto one.
        let mut seen = self.points_of_members();
        for child in Member::from_batch(&batch, &self.space)? {
            if seen.insert(&child.point) {
                self.population.add(child);
            }
        }
        match self.clearing_radius() {
            Some(radius) => {
                self.population.select_by_clearing(self.size.population, radius, &mut self.random)
            }
            None => self.population.select_by_fronts(self.size.population, &mut self.random),
        }
        Ok(())
    }

    fn best(&self) -> Result<Evaluated> {
        Ok(Member::to_batch(&self.population.best(), &self.space))
    }
}

/// This set keeps only a hash of each point, which is quicker than a copy. If two points should ever have the
/// same hash, one of them is merely dropped.
struct PointSet(HashSet<u64, FixedState>);

impl PointSet {
    fn with_capacity(capacity: usize) -> Self {
        Self(HashSet::with_capacity_and_hasher(capacity, FixedState::default()))
    }

    /// Adds a point, and says whether it is new.
    fn insert(&mut self, point: &[f64]) -> bool {
        self.0.insert(hash_of(point))
    }
}

/// The coordinates are hashed independently and summed, so that the processor can work on several at once.
fn hash_of(point: &[f64]) -> u64 {
    // Any odd numbers whose bits are well mixed would do for these.
    const POSITION_FACTOR: u64 = 0xD6E8_FEB8_6659_FD93;
    const MIXING_FACTOR: u128 = 0x9E37_79B9_7F4A_7C15;

    let mut hash: u64 = 0;
    for (i, coordinate) in point.iter().enumerate() {
        let bits = coordinate.to_bits() ^ (i as u64 + 1).wrapping_mul(POSITION_FACTOR);
        let product = u128::from(bits) * MIXING_FACTOR;
        hash = hash.wrapping_add((product >> 64) as u64 ^ product as u64);
    }
    hash
}
