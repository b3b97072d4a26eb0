//! These tests compare each way of computing Shapley values with the textbook's formulas, and with the
//! others.

mod case;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, RngExt};
use pozzolan_sdk::trees::{Ensemble, MOST_DEPTH, Node, Tree};

use super::game::{Attributions, Game};
use super::{exact, pairs, sampled, trees};
use case::{Case, Function};

fn by_enumeration(case: &Case, function: Function) -> Matrix {
    case.play(&[function], |game| exact::values(game).unwrap()).result.values.remove(0)
}

fn by_trees(case: &Case, ensemble: &Ensemble) -> Matrix {
    trees::values(&case.tree_game(ensemble)).unwrap()
}

/// Also asserts that the sampling costs what it says, and keeps to its budget.
fn by_sampling(case: &Case, function: Function, budget: u64) -> Matrix {
    // The function comes second, so that a mix-up of the outputs would show.
    let outputs: [Function; 2] = [&|_| 1.0, function];
    let walks = case.play(&outputs, |game| sampled::affordable_walks(game, budget)).result.unwrap();
    let cost = case.play(&outputs, |game| sampled::cost(game, walks)).result;
    let mut played = case.play(&outputs, |game| sampled::values(game, walks, 3).unwrap());
    assert_eq!(played.predicted_hybrids, cost);
    assert!(cost <= budget, "{cost} of {budget}");
    played.result.values.remove(1)
}

fn by_walks(case: &Case, function: Function, walks_per_row: usize) -> Attributions {
    case.play(&[function], |game| sampled::values(game, walks_per_row, 3).unwrap()).result
}

fn differences(found: &Matrix, expected: &Matrix) -> Vec<f64> {
    assert_eq!(found.rows(), expected.rows());
    assert_eq!(found.columns(), expected.columns());
    found.values().iter().zip(expected.values()).map(|(found, expected)| (found - expected).abs()).collect()
}

fn largest_difference(found: &Matrix, expected: &Matrix) -> f64 {
    differences(found, expected).into_iter().max_by(f64::total_cmp).unwrap_or(0.0)
}

#[track_caller]
fn assert_same(found: &Matrix, expected: &Matrix) {
    let difference = largest_difference(found, expected);
    assert!(difference < 1e-9, "{difference}");
}

/// Returns random trees, from a lone leaf to some whose paths repeat columns many times.
fn random_trees(columns: usize) -> Ensemble {
    let mut random = random::seeded(11);
    let mut trees = Vec::new();
    for size in 0..20 {
        let mut tree = Tree::default();
        for _ in 0..size * size {
            let node = random.random_range(0..tree.nodes().len());
            if let Node::Leaf(_) = tree.node(node) {
                let column = random.random_range(0..columns);
                let left = tree.split(node, column, random.random_range(0..4).into());
                tree.set(left, random.random_range(-5.0..5.0));
                tree.set(left + 1, random.random_range(-5.0..5.0));
            }
        }
        trees.push(tree);
    }
    Ensemble::new(columns, 30.0, trees).unwrap()
}

/// Returns a tree that is one long path, which splits on each column in turn, and which most rows follow far.
fn one_long_path(columns: usize, depth: usize) -> Ensemble {
    let mut tree = Tree::default();
    let mut node = 0;
    for level in 0..depth {
        node = tree.split(node, level % columns, 3.0);
        tree.set(node, 50.0);
        tree.set(node + 1, level as f64);
    }
    Ensemble::new(columns, 0.0, vec![tree]).unwrap()
}

fn sum_of(ensemble: &Ensemble) -> impl Fn(&[f64]) -> f64 {
    |row| ensemble.base() + ensemble.trees().iter().map(|tree| tree.value(row)).sum::<f64>()
}

#[test]
fn trees_and_enumeration_equal_the_definition() {
    for player_of_column in [vec![0], vec![0, 1], vec![0, 1, 2, 3, 4, 5, 6], vec![0, 1, 1, 1, 2, 3, 3]] {
        let ensemble = random_trees(player_of_column.len());
        let function = sum_of(&ensemble);
        let case = Case::new(9, 6, player_of_column);
        let truth = case.true_values(&function);
        assert_same(&by_trees(&case, &ensemble), &truth);
        assert_same(&by_enumeration(&case, &function), &truth);
        case.assert_adds_up(&truth, &function);
    }
}

#[test]
fn trees_equal_enumeration_over_more_rows_than_one_block() {
    let case = Case::new(2100, 3, 0..3);
    let ensemble = random_trees(3);
    assert_same(&by_trees(&case, &ensemble), &by_enumeration(&case, &sum_of(&ensemble)));
}

#[test]
fn trees_equal_enumeration_on_a_long_path() {
    let case = Case::new(5, 8, 0..14);
    let ensemble = one_long_path(14, 20);
    assert_same(&by_trees(&case, &ensemble), &by_enumeration(&case, &sum_of(&ensemble)));
}

#[test]
fn the_deepest_tree_adds_up() {
    let mut case = Case::new(30, 30, 0..MOST_DEPTH);
    // Each row follows the path one step further than the row before it.
    for row in 0..case.pool.rows() {
        case.pool.row_mut(row)[..row + 4].fill(0.0);
    }
    let ensemble = one_long_path(MOST_DEPTH, MOST_DEPTH);
    case.assert_adds_up(&by_trees(&case, &ensemble), &sum_of(&ensemble));
}

#[test]
fn enumeration_keeps_outputs_apart_and_costs_what_it_says() {
    let case = Case::new(4, 700, 0..4);
    let outputs: [Function; 2] = [&|x| x[0] * x[1] * x[2], &|x| (x[3] - x[0]).sin()];
    let played = case.play(&outputs, |game| exact::values(game).unwrap());
    for (values, function) in played.result.values.iter().zip(outputs) {
        assert_same(values, &case.true_values(function));
    }
    assert_eq!(case.play(&outputs, exact::cost).result, Some(played.predicted_hybrids));
    assert_eq!(Case::new(1, 1, 0..70).play(&outputs, exact::cost).result, None);
}

#[test]
fn one_round_of_sampling_is_exact_for_pairwise_interactions() {
    let case = Case::new(10, 7, 0..5);
    let function = |x: &[f64]| x[0] * x[1].exp() + x[2] * x[0] - x[3].sqrt();
    // Each of the 10 rows takes 7 walks and 2 more for its error, and a walk has 8 hybrids.
    assert_same(&by_sampling(&case, &function, 10 * 9 * 8), &case.true_values(&function));
}

#[test]
fn less_than_one_round_is_exact_for_an_additive_model() {
    let case = Case::new(30, 20, 0..4);
    let function = |x: &[f64]| x[0].exp() - 3.0 * x[1] + x[2].sqrt();
    assert_same(&by_sampling(&case, &function, 700), &case.true_values(&function));
    // One walk of 6 hybrids to each of the 50 rows costs 300.
    assert_eq!(case.play(&[&function], |game| sampled::affordable_walks(game, 299)).result, None);
}

#[test]
fn sampling_adds_up_at_any_budget_and_nears_the_truth() {
    let case = Case::new(6, 10, 0..6);
    let ensemble = random_trees(6);
    let function = sum_of(&ensemble);
    let truth = by_trees(&case, &ensemble);
    let mut errors = Vec::new();
    for budget in [160, 500, 840, 6000, 300_000] {
        let values = by_sampling(&case, &function, budget);
        case.assert_adds_up(&values, &function);
        errors.push(largest_difference(&values, &truth));
    }
    assert!(errors[4] < 0.15, "{errors:?}");
    assert!(errors[4] < errors[2] / 10.0, "{errors:?}");
}

#[test]
fn one_player_no_player_and_no_row_work() {
    let function = |x: &[f64]| x.iter().sum();
    let one_player = Case::new(3, 4, [0]);
    assert!(
        largest_difference(&by_sampling(&one_player, &function, 1), &one_player.true_values(&function))
            < 1e-12
    );

    let no_player = Case::new(3, 4, []);
    let no_row = Case::new(0, 4, 0..3);
    for case in [no_player, no_row] {
        assert!(by_enumeration(&case, &function).values().is_empty());
        assert!(by_sampling(&case, &function, 1).values().is_empty());
    }
}

#[test]
fn interactions_equal_the_definition_in_each_way() {
    for player_of_column in [vec![0], vec![0, 1], vec![0, 1, 2, 3, 4], vec![0, 1, 1, 2, 3, 3]] {
        let ensemble = random_trees(player_of_column.len());
        let function = sum_of(&ensemble);
        let case = Case::new(5, 4, player_of_column);
        let truth = case.true_interactions(&function);
        assert_same(&pairs::trees::values(&case.tree_game(&ensemble)).unwrap(), &truth);
        let enumerated = case.play(&[&function], pairs::exact::values).result.unwrap();
        assert_same(&enumerated.values[0], &truth);

        let sample = |game: &Game| pairs::sampled::values(game, 2000, 1).unwrap();
        let sampled = case.play(&[&function], sample).result;
        let real_errors = differences(&sampled.values[0], &truth);
        for (&real, &standard) in real_errors.iter().zip(sampled.standard_errors.unwrap()[0].values()) {
            assert!(standard < 0.2, "{standard}");
            assert!(real <= 4.0 * standard + 1e-9, "{real} against {standard}");
        }
    }
}

#[test]
fn the_standard_error_is_the_size_of_the_real_one() {
    let case = Case::new(60, 80, 0..6);
    let ensemble = random_trees(6);
    let truth = by_trees(&case, &ensemble);
    let norm = |errors: &[f64]| errors.iter().map(|error| error * error).sum::<f64>().sqrt();
    for walks in [16, 80, 240] {
        let sampled = by_walks(&case, &sum_of(&ensemble), walks);
        let real_errors = differences(&sampled.values[0], &truth);
        let ratio = norm(sampled.standard_errors.unwrap()[0].values()) / norm(&real_errors);
        assert!((0.75..1.35).contains(&ratio), "{ratio} with {walks} walks");
    }
}

#[test]
fn a_row_without_a_prediction_leaves_the_others_their_standard_errors() {
    let mut case = Case::new(3, 8, 0..3);
    case.pool.row_mut(1)[0] = f64::NAN;
    let standard_errors = by_walks(&case, &|x| x[0] * x[1] * x[2], 8).standard_errors.unwrap().remove(0);
    for (row, errors) in standard_errors.iter_rows().enumerate() {
        assert_eq!(errors.iter().all(|error| error.is_finite()), row != 1, "{row}: {errors:?}");
    }
}
