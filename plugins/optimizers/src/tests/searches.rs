//! These tests cover what every optimizer must do with one objective.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics;
use serde_json::{Value as Json, json};

use super::problems::{DISC, FLAT, SHIFTED_RASTRIGIN, SHIFTED_SPHERE, Solved, TestProblem, solve};
use crate::alo::Alo;
use crate::ga::Ga;
use crate::grid::Grid;
use crate::mvo::Mvo;
use crate::nsga2::Nsga2;
use crate::pso::Pso;
use crate::random::RandomSearch;
use crate::rapso::Rapso;

/// This hides an optimizer's type, so that several can stand in one list.
struct AnyOptimizer {
    name: &'static str,
    solve: fn(&Json, &TestProblem, Space, u64) -> Solved,
}

impl AnyOptimizer {
    const fn of<O: Optimizer>() -> Self {
        Self { name: O::NAME, solve: solve::<O> }
    }

    fn run(&self, settings: &Json, problem: &TestProblem, seed: u64) -> Solved {
        (self.solve)(settings, problem, problem.space(), seed)
    }

    /// Returns the least value that it finds in 15,000 evaluations, as the median of five seeds.
    fn median_best(&self, problem: &TestProblem) -> f64 {
        let budget = json!({ "population": 30, "generations": 500 });
        statistics::median((0..5).map(|seed| self.run(&budget, problem, seed).best.objectives.values()[0]))
    }
}

/// These optimizers learn from the points that they have tried.
const ADAPTIVE: [AnyOptimizer; 6] = [
    AnyOptimizer::of::<Pso>(),
    AnyOptimizer::of::<Rapso>(),
    AnyOptimizer::of::<Ga>(),
    AnyOptimizer::of::<Alo>(),
    AnyOptimizer::of::<Mvo>(),
    AnyOptimizer::of::<Nsga2>(),
];
const BLIND: [AnyOptimizer; 2] = [AnyOptimizer::of::<Grid>(), AnyOptimizer::of::<RandomSearch>()];

#[test]
fn shifted_optima_are_found() {
    for optimizer in ADAPTIVE {
        let limit_on_rastrigin = match optimizer.name {
            Ga::NAME => 0.1,
            Pso::NAME => 8.0,
            _ => 30.0,
        };
        assert!(optimizer.median_best(&SHIFTED_SPHERE) < 1e-2, "{}", optimizer.name);
        assert!(optimizer.median_best(&SHIFTED_RASTRIGIN) < limit_on_rastrigin, "{}", optimizer.name);
    }
}

#[test]
fn a_constraint_is_met_and_the_seed_decides_how() {
    let optimum = 1.4 - 0.2 * 2_f64.sqrt();
    for optimizer in ADAPTIVE.into_iter().chain(BLIND) {
        let name = optimizer.name;
        let with_seed = |seed: u64| optimizer.run(&json!({}), &DISC, seed);
        let Solved { best, tried } = with_seed(1);
        assert_eq!(best.violations[0], 0.0, "{name}");
        assert!((optimum..optimum + 0.02).contains(&best.objectives.values()[0]), "{name}: {best:?}");
        assert!(tried == with_seed(1).tried, "{name}");
        assert!(name == Grid::NAME || tried != with_seed(2).tried, "{name}");
    }
}

#[test]
fn on_a_flat_problem_no_side_of_the_cube_is_favoured() {
    let budget = json!({ "population": 6, "generations": 20 });
    for optimizer in ADAPTIVE {
        let last_point = |seed: u64| optimizer.run(&budget, &FLAT, seed).tried.pop().unwrap();
        let mean = statistics::mean((0..400).flat_map(last_point));
        assert!((mean - 0.5).abs() < 0.03, "{}: {mean}", optimizer.name);
    }
}

/// Returns the points that are tried where the first variable is continuous, the second has three values, the
/// third has one, and the caller suggests so many `evaluations`.
fn points_tried<O: Optimizer>(settings: Json, evaluations: usize) -> Vec<Vec<f64>> {
    let space = Space { steps: vec![0, 3, 1], evaluations: Some(evaluations), ..FLAT.space() };
    solve::<O>(&settings, &FLAT, space, 0).tried
}

#[test]
fn a_grid_with_levels_is_tried_whole() {
    let mut expected = Vec::new();
    for second in [0.0, 0.5, 1.0] {
        for first in [0.0, 0.25, 0.5, 0.75, 1.0] {
            expected.push(vec![first, second, 0.0]);
        }
    }
    assert_eq!(points_tried::<Grid>(json!({ "levels": 5 }), 4), expected);
}

#[test]
fn an_open_budget_follows_the_callers_suggestion() {
    assert_eq!(points_tried::<Grid>(json!({}), 60).len(), 60);
    assert_eq!(points_tried::<Pso>(json!({}), 60).len(), 60);
    assert_eq!(points_tried::<Pso>(json!({ "generations": 2 }), 60).len(), 20);
}
