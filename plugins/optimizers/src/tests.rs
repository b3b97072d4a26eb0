//! What every optimizer must do.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::seeded;
use serde_json::{Value as Json, json};

use crate::problems::{self, Problem};
use crate::{alo, ga, grid, mvo, nsga2, pso, random, rapso, single};

/// The best point, and all that were tried.
fn solve<O: Optimizer>(
    settings: &Json,
    problem: &Problem,
    space: Space,
    seed: u64,
) -> (Evaluated, Vec<Vec<f64>>) {
    let (optimizer, dimensions) = (O::deserialize(settings).unwrap(), space.dimensions);
    let (mut search, mut tried) = (optimizer.start(space, &Task::new(Host::NONE, seed)).unwrap(), Vec::new());
    let evaluate = |points: Matrix, _| {
        tried.extend(points.iter_rows().map(Vec::from));
        Ok(problem.evaluate(points))
    };
    assert_eq!(search.run(dimensions, evaluate).unwrap(), search.outline().batches);
    (search.best().unwrap(), tried)
}

type Solve = fn(&Json, &Problem, Space, u64) -> (Evaluated, Vec<Vec<f64>>);

/// Each with the most that it may leave on the shifted Rastrigin function.
const POPULATIONS: [(&str, Solve, f64); 6] = [
    ("pso", solve::<pso::Pso>, 8.0),
    ("rapso", solve::<rapso::Rapso>, 30.0),
    ("ga", solve::<ga::Ga>, 0.1),
    ("alo", solve::<alo::Alo>, 30.0),
    ("mvo", solve::<mvo::Mvo>, 30.0),
    ("nsga2", solve::<nsga2::Nsga2>, 30.0),
];

fn median(solve: Solve, problem: &Problem) -> f64 {
    let budget = json!({ "population": 30, "generations": 500 });
    let best = |seed| solve(&budget, problem, problem.space(), seed).0.objectives.values()[0];
    let mut found: Vec<f64> = (0..5).map(best).collect();
    found.sort_by(f64::total_cmp);
    found[found.len() / 2]
}

#[test]
fn shifted_optima_are_found() {
    for (name, solve, rastrigin) in POPULATIONS {
        assert!(median(solve, &problems::SHIFTED_SPHERE) < 1e-2, "{name}");
        assert!(median(solve, &problems::SHIFTED_RASTRIGIN) < rastrigin, "{name}");
    }
}

#[test]
fn a_constraint_is_met_and_the_seed_decides_how() {
    let others: [(&str, Solve, f64); 2] =
        [("grid", solve::<grid::Grid>, 0.0), ("random", solve::<random::RandomSearch>, 0.0)];
    for (name, solve, _) in POPULATIONS.into_iter().chain(others) {
        let run = |seed| solve(&json!({}), &problems::DISC, problems::DISC.space(), seed);
        let ((best, tried), least) = (run(1), 1.4 - 0.2 * 2_f64.sqrt());
        assert_eq!(best.violations[0], 0.0, "{name}");
        assert!((least..least + 0.02).contains(&best.objectives.values()[0]), "{name}: {best:?}");
        assert!(tried == run(1).1 && (name == "grid" || tried != run(2).1), "{name}");
    }
}

#[test]
fn on_a_flat_problem_no_side_of_the_cube_is_favoured() {
    for (name, solve, _) in POPULATIONS {
        let budget = json!({ "population": 6, "generations": 20 });
        let last = |seed| solve(&budget, &problems::FLAT, problems::FLAT.space(), seed).1.pop().unwrap();
        let mean = (0..400).flat_map(last).sum::<f64>() / 1200.0;
        assert!((mean - 0.5).abs() < 0.03, "{name}: {mean}");
    }
}

#[test]
fn the_roulette_draws_each_rank_as_often_as_it_should() {
    let (mut draws, mut random) = ([0.0_f64; 4], seeded(0));
    (0..100_000).for_each(|_| draws[single::roulette(4, &mut random)] += 1e-3);
    assert_eq!(draws.map(f64::round), [40.0, 30.0, 20.0, 10.0]);
}

#[test]
fn a_grid_is_whole_and_a_budget_follows_the_problem() {
    let space = |evaluations| Space {
        steps: vec![0, 3, 1],
        evaluations: Some(evaluations),
        ..problems::FLAT.space()
    };
    let (_, tried) = solve::<grid::Grid>(&json!({ "levels": 5 }), &problems::FLAT, space(4), 0);
    let node = |i: usize| vec![(i % 5) as f64 / 4.0, (i / 5) as f64 / 2.0, 0.0];
    assert_eq!(tried, (0..15).map(node).collect::<Vec<_>>());
    assert_eq!(solve::<grid::Grid>(&json!({}), &problems::FLAT, space(60), 0).1.len(), 60);
    assert_eq!(solve::<pso::Pso>(&json!({}), &problems::FLAT, space(60), 0).1.len(), 60);
    assert_eq!(solve::<pso::Pso>(&json!({ "generations": 2 }), &problems::FLAT, space(60), 0).1.len(), 20);
}
