//! `optimize.nsga2`: the non-dominated sorting genetic algorithm.

use pozzolan_sdk::prelude::*;

use crate::budget::{Budget, Size};
use crate::evolution::{Breeding, Evolution};

/// Finds the best trade-offs between objectives with the genetic algorithm NSGA-II.
///
/// Each generation breeds `population` children, by tournaments of two, simulated binary crossover and
/// polynomial mutation. A child that copies a member is bred again. Of parents and children together, those
/// that meet the constraints survive first, front by front, and then those that miss them by least. The last
/// front that fits is thinned by dropping its most crowded point, one at a time.
///
/// A search costs `population` × `generations` evaluations. Where it is given start points, such as tested
/// mixes, they make up to nine tenths of the first generation, and the rest is random. With one objective,
/// members are kept apart by a distance that shrinks to nothing, so that several valleys are explored. With more than four, nearly every point is on the first front, and progress is slow.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Nsga2 {
    #[serde(flatten)]
    budget: Budget,
    #[serde(flatten)]
    breeding: Breeding,
}

impl Optimizer for Nsga2 {
    const NAME: &str = "optimize.nsga2";
    const PHRASE: &str = "the genetic algorithm NSGA-II[, with a population of {population}][ for {generations} \
         generations]";
    const EXAMPLE: &str = "uses: optimize.nsga2\nwith: { population: 60, generations: 100 }";
    const CITATIONS: &[&str] = &[
        "Deb, Pratap, Agarwal and Meyarivan (2002). A fast and elitist multiobjective genetic algorithm: \
         NSGA-II. IEEE Transactions on Evolutionary Computation 6(2), 182-197.",
        "Kukkonen and Deb (2006). Improved pruning of non-dominated solutions based on crowding distance for \
         bi-objective optimization problems. IEEE Congress on Evolutionary Computation, 1179-1186.",
    ];
    type Search = Evolution;

    fn start(&self, space: Space, task: &Task) -> Result<Evolution> {
        let size = self.budget.size(&space, Size { population: 100, generations: 200 })?;
        Ok(Evolution::new(self.breeding.clone(), size, true, space, task))
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::pareto::hypervolume;

    use std::collections::HashSet;

    use super::*;
    use crate::evolution::fingerprint;
    use crate::problems::{self, Problem};

    fn start(settings: Nsga2, space: Space, seed: u64) -> Evolution {
        settings.start(space, &Task::new(Host::NONE, seed)).unwrap()
    }

    fn solve(problem: &Problem, seed: u64) -> Evaluated {
        let mut search = start(
            Nsga2 { budget: Budget { generations: Some(250), population: None }, ..Nsga2::default() },
            problem.space(),
            seed,
        );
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
    fn start_points_come_first_and_no_point_is_handed_out_twice() {
        let space =
            Space { start: Matrix::new(3, 2, vec![0.5, 0.5, 0.5, 0.5, 0.0, 1.0]), ..problems::TNK.space() };
        let barren =
            serde_json::from_str(r#"{ "population": 5, "crossover_rate": 0, "mutation_rate": 0 }"#).unwrap();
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
