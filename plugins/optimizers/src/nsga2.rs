//! `optimize.nsga2`: the non-dominated sorting genetic algorithm.

use std::collections::HashSet;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, Random, RngExt};

use crate::population::{Member, Population};
use crate::variation::{Mutation, cross};

/// A population that breeds only copies after this many tries for each child is topped up at random.
const TRIES: usize = 20;

/// Finds the best trade-offs between objectives with the genetic algorithm NSGA-II.
///
/// Each generation breeds `population` children, by tournaments of two, simulated binary crossover and
/// polynomial mutation. A child that copies a member is bred again. Of parents and children together, those
/// that meet the constraints survive first, front by front, and then those that miss them by least. The last
/// front that fits is thinned by dropping its most crowded point, one at a time.
///
/// A search costs `population` × `generations` evaluations. Where it is given start points, such as tested
/// mixes, they make up to nine tenths of the first generation, and the rest is random. One objective works
/// too. With more than four, nearly every point is on the first front, and progress is slow.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Nsga2 {
    /// How many designs are kept, and how many are bred in each generation.
    #[schemars(range(min = 2, max = 10_000))]
    population: usize,
    /// How many generations are evaluated, counting the first.
    #[schemars(range(min = 1, max = 10_000))]
    generations: usize,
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
    /// The share of mutations that draw the variable afresh from its whole range, which finds parts of the
    /// front that small steps cannot reach. The original algorithm has 0.
    #[schemars(range(min = 0, max = 1))]
    reset_share: f64,
}

impl Default for Nsga2 {
    fn default() -> Self {
        Self {
            population: 100,
            generations: 200,
            crossover_rate: 0.9,
            crossover_index: 15.0,
            mutation_rate: None,
            mutation_index: 20.0,
            reset_share: 0.3,
        }
    }
}

impl Optimizer for Nsga2 {
    const NAME: &str = "optimize.nsga2";
    const EXAMPLE: &str = "uses: optimize.nsga2\nwith: { population: 60, generations: 100 }";
    const CITATIONS: &[&str] = &[
        "Deb, Pratap, Agarwal and Meyarivan (2002). A fast and elitist multiobjective genetic algorithm: \
         NSGA-II. IEEE Transactions on Evolutionary Computation 6(2), 182-197.",
        "Kukkonen and Deb (2006). Improved pruning of non-dominated solutions based on crowding distance for \
         bi-objective optimization problems. IEEE Congress on Evolutionary Computation, 1179-1186.",
    ];
    type Search = Evolution;

    fn start(&self, space: Space, task: &Task) -> Result<Evolution> {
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
        let (settings, random) = (self.clone(), random::seeded(task.seed));
        Ok(Evolution { settings, space, random, population: Population::default(), generation: 0 })
    }
}

pub struct Evolution {
    settings: Nsga2,
    space: Space,
    random: Random,
    population: Population,
    generation: usize,
}

/// Stands for a point in a set. Where two points collide, one is merely bred again.
fn fingerprint(point: &[f64]) -> u64 {
    let mix = |hash: u64, x: &f64| (hash ^ x.to_bits()).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29);
    point.iter().fold(1, mix)
}

impl Evolution {
    fn fingerprints(&self) -> HashSet<u64> {
        self.population.members.iter().map(|member| fingerprint(&member.point)).collect()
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
        let (size, dimensions) = (self.settings.population, self.space.dimensions);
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
        Outline { batches: self.settings.generations, several_objectives: true }
    }

    fn ask(&mut self) -> Result<Option<Matrix>> {
        self.generation += 1;
        Ok((self.generation <= self.settings.generations).then(|| self.children()))
    }

    fn tell(&mut self, batch: Evaluated) -> Result<()> {
        // The caller's repairs may have moved different points onto one.
        let mut seen = self.fingerprints();
        let told = Member::all(&batch, &self.space)?;
        self.population.members.extend(told.into_iter().filter(|new| seen.insert(fingerprint(&new.point))));
        self.population.select(self.settings.population, &mut self.random);
        Ok(())
    }

    fn best(&self) -> Result<Evaluated> {
        Ok(self.population.best(&self.space))
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_pareto::hypervolume;

    use super::*;
    use crate::problems::{self, Problem};

    fn start(settings: Nsga2, space: Space, seed: u64) -> Evolution {
        settings.start(space, &Task::new(Host::NONE, seed)).unwrap()
    }

    fn solve(problem: &Problem, seed: u64) -> Evaluated {
        let mut search = start(Nsga2 { generations: 250, ..Nsga2::default() }, problem.space(), seed);
        while let Some(points) = search.ask().unwrap() {
            search.tell(problem.evaluate(points)).unwrap();
        }
        search.best().unwrap()
    }

    #[test]
    fn hypervolumes_match_pymoo() {
        // The medians of five seeds of pymoo's NSGA-II, with the same budget.
        for (name, problem, reference, pymoo) in [
            ("ZDT1", problems::ZDT1, &[1.1, 1.1][..], 0.8698),
            ("ZDT2", problems::ZDT2, &[1.1, 1.1], 0.5364),
            ("ZDT3", problems::ZDT3, &[1.1, 1.1], 1.3276),
            ("DTLZ2", problems::DTLZ2, &[1.1, 1.1, 1.1], 0.7065),
            ("TNK", problems::TNK, &[1.2, 1.2], 0.6510),
            ("OSY", problems::OSY, &[0.0, 80.0], 16_690.0),
        ] {
            let mut shares = [0, 1, 2, 3, 4].map(|seed| {
                let best = solve(&problem, seed);
                assert!(best.violations.iter().all(|&violation| violation == 0.0));
                hypervolume(&best.objectives.iter_rows().collect::<Vec<_>>(), reference) / pymoo
            });
            shares.sort_by(f64::total_cmp);
            println!("{name}: {shares:.4?}");
            assert!(shares[2] >= 0.99, "{name}: {shares:?}");
        }
    }

    #[test]
    fn one_objective_converges_and_the_seed_decides_how() {
        let [first, again, other] = [1, 1, 2].map(|seed| solve(&problems::SHIFTED_SPHERE, seed));
        assert!(first.objectives.values()[0] < 1e-3, "{:?}", first.objectives);
        assert_eq!(first.points, again.points);
        assert_ne!(first.points, other.points);
    }

    #[test]
    fn start_points_come_first_and_no_point_is_handed_out_twice() {
        let space =
            Space { start: Matrix::new(3, 2, vec![0.5, 0.5, 0.5, 0.5, 0.0, 1.0]), ..problems::TNK.space() };
        let barren =
            Nsga2 { population: 5, crossover_rate: 0.0, mutation_rate: Some(0.0), ..Nsga2::default() };
        let mut search = start(barren, space, 0);
        let first = search.ask().unwrap().unwrap();
        assert_eq!(first.values()[..4], [0.5, 0.5, 0.0, 1.0]);
        search.tell(problems::TNK.evaluate(first.clone())).unwrap();
        let second = search.ask().unwrap().unwrap();
        assert_eq!(
            first.iter_rows().chain(second.iter_rows()).map(fingerprint).collect::<HashSet<_>>().len(),
            10
        );
    }

    #[test]
    fn results_that_do_not_fit_are_refused() {
        let mut search = start(Nsga2::default(), problems::TNK.space(), 0);
        let mut batch = problems::TNK.evaluate(search.ask().unwrap().unwrap());
        assert!(search.tell(Evaluated { violations: Vec::new(), ..batch.clone() }).is_err());
        batch.objectives.row_mut(3)[0] = f64::NAN;
        assert!(search.tell(batch).is_err());
    }
}
