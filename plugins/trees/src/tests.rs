//! Both learners against their peers, and on awkward data.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, RngExt};
use pozzolan_sdk::trees::{MOST_DEPTH, Node};
use pozzolan_sdk::wire::Packed;

use crate::boosting::Boosting;
use crate::fitted::Fitted;
use crate::forest::Forest;

/// The model as it is after saving and loading.
fn fit(learner: &impl Regressor<Fitted = Fitted>, x: &Matrix, y: &[f64], seed: u64) -> Fitted {
    let samples = Samples { x, y, groups: &vec![0; y.len()] };
    let fitted = Regressor::fit(learner, &samples, &Task::new(Host::NONE, seed)).unwrap();
    Packed::new(&fitted).unwrap().unpack().unwrap()
}

fn rmse(fitted: &Fitted, x: &Matrix, y: &[f64]) -> f64 {
    let predicted = fitted.predict(x, Host::NONE).unwrap();
    (predicted.iter().zip(y).map(|(p, y)| (p - y).powi(2)).sum::<f64>() / y.len() as f64).sqrt()
}

fn every_learner(x: &Matrix, y: &[f64], seed: u64) -> [Fitted; 3] {
    [
        fit(&Forest { trees: 120, ..Forest::default() }, x, y, seed),
        fit(&Forest { trees: 120, extra: true, ..Forest::default() }, x, y, seed),
        fit(&Boosting::default(), x, y, seed),
    ]
}

/// Friedman's first problem, whose standard deviation is about 5, with one column that does not matter.
fn friedman(rows: usize, seed: u64) -> (Matrix, Vec<f64>) {
    let mut random = random::seeded(seed);
    let x = Matrix::from_fn(rows, 6, |_, _| random.random());
    let wave = |x: &[f64]| 10.0 * (std::f64::consts::PI * x[0] * x[1]).sin();
    let y = x.iter_rows().map(|x| wave(x) + 20.0 * (x[2] - 0.5).powi(2) + 10.0 * x[3] + 5.0 * x[4]).collect();
    (x, y)
}

/// The columns of `peers.csv`, which `tests/peers/trees.py` writes.
fn peers() -> (Matrix, [Vec<f64>; 4]) {
    let cells = include_str!("peers.csv").lines().skip(1).flat_map(|line| line.split(','));
    let table = Matrix::new(80, 7, cells.map(|cell| cell.parse().unwrap()).collect());
    (Matrix::from_fn(80, 3, |row, column| table.row(row)[column]), [3, 4, 5, 6].map(|i| table.column(i)))
}

#[test]
fn one_tree_on_all_rows_equals_scikit_learn() {
    let (x, [y, tree, ..]) = peers();
    let whole = Forest { trees: 1, bootstrap: Some(false), ..Forest::default() };
    let forest = Forest { depth: Some(5), min_split: 9, min_leaf: 3, ..whole };
    assert!(rmse(&fit(&forest, &x, &y, 0), &x, &tree) < 1e-4);
}

#[test]
fn boosting_on_all_rows_equals_xgboost() {
    let (x, [y, _, plain, penalised]) = peers();
    let whole = Boosting { row_share: 1.0, column_share: 1.0, ..Boosting::default() };
    let boosting = Boosting { trees: 20, rate: 0.3, depth: 3, ..whole };
    assert!(rmse(&fit(&boosting, &x, &y, 0), &x, &plain) < 1e-4);
    let boosting = Boosting { l2: 3.0, l1: 2.0, min_gain: 30.0, min_weight: 4.0, ..boosting };
    assert!(rmse(&fit(&boosting, &x, &y, 0), &x, &penalised) < 1e-4);
}

#[test]
fn new_rows_are_predicted_and_the_histories_are_true() {
    let ((x, y), (new_x, new_y)) = (friedman(600, 1), friedman(600, 2));
    let [forest, extra, boosting] = every_learner(&x, &y, 0);
    for (fitted, most) in [(&forest, 1.9), (&extra, 1.6), (&boosting, 1.1)] {
        assert!(rmse(fitted, &new_x, &new_y) < most, "{}", rmse(fitted, &new_x, &new_y));
    }
    let last = |fitted: &Fitted| *fitted.history[0].values.last().unwrap();
    assert!((last(&forest) / rmse(&forest, &new_x, &new_y) - 1.0).abs() < 0.15);
    assert_eq!(forest.history[0].steps, Vec::from_iter(1..=120));
    assert!(extra.history.is_empty());
    assert!((last(&boosting) - rmse(&boosting, &x, &y)).abs() < 1e-9);
}

#[test]
fn the_seed_alone_decides_the_model() {
    let (x, y) = friedman(40, 1);
    let saved = |seed| every_learner(&x, &y, seed).map(|fitted| Packed::new(&fitted).unwrap());
    assert!(saved(1) == saved(1));
    assert!(saved(1).iter().zip(&saved(2)).all(|(a, b)| a != b));
}

#[test]
fn the_unit_of_the_target_does_not_matter() {
    let (x, y) = friedman(100, 1);
    let scale = 0.5f64.powi(40);
    let tiny: Vec<f64> = y.iter().map(|y| y * scale).collect();
    for (usual, scaled) in every_learner(&x, &y, 0).iter().zip(&every_learner(&x, &tiny, 0)) {
        assert_eq!(rmse(usual, &x, &y) * scale, rmse(scaled, &x, &tiny));
    }
}

#[test]
fn tiny_and_constant_tables_work() {
    let (x, y) = friedman(5, 1);
    let level = Matrix::new(5, 2, vec![7.0; 10]);
    for fitted in every_learner(&x.take(&[0]), &[0.1], 0).iter().chain(&every_learner(&x, &[0.1; 5], 0)) {
        assert_eq!(fitted.predict(&x, Host::NONE).unwrap(), [0.1; 5]);
    }
    assert!(every_learner(&x, &y, 0).iter().all(|fitted| rmse(fitted, &x, &y) < 3.0));
    assert!(
        every_learner(&level, &[1.0, 2.0, 3.0, 4.0, 5.0], 0).iter().all(|f| rmse(f, &level, &[3.0; 5]) < 0.2)
    );
    let starved = Boosting { row_share: 1e-9, l2: 0.0, min_weight: 0.0, ..Boosting::default() };
    assert!(rmse(&fit(&starved, &x, &y, 0), &x, &y).is_finite());
}

#[test]
fn neighbouring_and_extreme_numbers_are_parted() {
    let x = Matrix::new(6, 1, vec![f64::MIN, -0.0, 0.0, 1f64.next_down(), 1.0, f64::MAX]);
    let y = [1.0, 2.0, 2.0, 3.0, 4.0, 5.0];
    for extra in [false, true] {
        let forest = Forest { trees: 5, extra, bootstrap: Some(false), ..Forest::default() };
        assert!(rmse(&fit(&forest, &x, &y, 0), &x, &y) < 1e-12);
    }
    assert!(rmse(&fit(&Boosting::default(), &x, &y, 0), &x, &y) < 0.01);
}

#[test]
fn a_tree_that_peels_off_one_row_at_a_time_stops_at_the_greatest_depth() {
    let x = Matrix::from_fn(100, 1, |row, _| row as f64);
    let y: Vec<f64> = (0..100).map(|row| f64::from(row % 2)).collect();
    let fitted = fit(&Forest { trees: 1, bootstrap: Some(false), ..Forest::default() }, &x, &y, 0);
    assert_eq!(fitted.ensemble.trees()[0].depth(), MOST_DEPTH);
}

#[test]
fn equal_columns_are_chosen_equally_often() {
    let (x, y) = friedman(50, 1);
    let twins = Matrix::from_fn(50, 2, |row, _| x.row(row)[3]);
    for fitted in every_learner(&twins, &y, 0) {
        let nodes = || fitted.ensemble.trees().iter().flat_map(|tree| tree.nodes());
        let splits =
            |on| nodes().filter(|n| matches!(n, Node::Split { column, .. } if *column == on)).count();
        assert!((splits(0) as f64 / splits(1) as f64 - 1.0).abs() < 0.2);
    }
}

#[test]
fn settings_beyond_their_limits_are_all_reported() {
    fn problems(learner: &impl Regressor) -> usize {
        let mut plan = Plan::new(IndexMap::new(), None);
        Regressor::plan(learner, &mut plan);
        plan.verdict().map_or_else(|error| error.problems.len(), |()| 0)
    }
    assert_eq!(problems(&Forest::default()) + problems(&Boosting::default()), 0);
    assert_eq!(problems(&Forest { trees: 0, depth: Some(65), min_leaf: 0, ..Forest::default() }), 3);
    assert_eq!(problems(&Boosting { bins: 257, rate: 0.0, l2: -1.0, ..Boosting::default() }), 3);
}
