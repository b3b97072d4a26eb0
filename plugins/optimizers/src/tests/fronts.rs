//! These tests cover NSGA-II on problems with several objectives.

use pozzolan_sdk::pareto::hypervolume;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics;
use serde_json::json;

use super::problems::{DTLZ2, OSY, TNK, TestProblem, ZDT1, ZDT2, ZDT3, solve};
use crate::nsga2::Nsga2;

/// Returns the hypervolume of the front after 250 generations, as the median of five seeds.
fn median_hypervolume(problem: &TestProblem, reference: &[f64]) -> f64 {
    let mut hypervolumes = Vec::new();
    for seed in 0..5 {
        let front = solve::<Nsga2>(&json!({ "generations": 250 }), problem, problem.space(), seed).best;
        assert!(front.violations.iter().all(|&violation| violation == 0.0));
        hypervolumes.push(hypervolume(&front.objectives.iter_rows().collect::<Vec<_>>(), reference));
    }
    statistics::median(hypervolumes)
}

#[test]
fn hypervolumes_match_pymoo() {
    // The last numbers are the medians of five seeds of pymoo's NSGA-II, with the same budget.
    for (name, problem, reference, of_pymoo) in [
        ("ZDT1", ZDT1, vec![1.1, 1.1], 0.8698),
        ("ZDT2", ZDT2, vec![1.1, 1.1], 0.5364),
        ("ZDT3", ZDT3, vec![1.1, 1.1], 1.3276),
        ("DTLZ2", DTLZ2, vec![1.1, 1.1, 1.1], 0.7065),
        ("TNK", TNK, vec![1.2, 1.2], 0.6510),
        ("OSY", OSY, vec![0.0, 80.0], 16_690.0),
    ] {
        let share = median_hypervolume(&problem, &reference) / of_pymoo;
        println!("{name}: {share:.4}");
        assert!(share >= 0.99, "{name}: {share}");
    }
}

#[test]
fn start_points_come_first_and_no_point_is_handed_out_twice() {
    let start = Matrix::new(3, 2, [[0.5, 0.5], [0.5, 0.5], [0.0, 1.0]].concat());
    // Without crossover and mutation, every child would be a copy of a parent.
    let settings = json!({ "population": 5, "generations": 2, "crossover_rate": 0, "mutation_rate": 0 });
    let tried = solve::<Nsga2>(&settings, &TNK, Space { start, ..TNK.space() }, 0).tried;

    assert_eq!(tried.len(), 10);
    assert_eq!(tried[..2], [[0.5, 0.5], [0.0, 1.0]]);
    for (i, point) in tried.iter().enumerate() {
        assert!(!tried[..i].contains(point), "{point:?}");
    }
}

#[test]
fn results_that_do_not_fit_are_refused() {
    let mut search = Nsga2::default().start(TNK.space(), &Task::new(Host::NONE, 0)).unwrap();
    let mut batch = TNK.evaluate(search.ask().unwrap().unwrap());
    assert!(search.tell(Evaluated { violations: Vec::new(), ..batch.clone() }).is_err());
    batch.objectives.row_mut(3)[0] = f64::NAN;
    assert!(search.tell(batch).is_err());
}
