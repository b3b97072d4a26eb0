//! These tests compare both learners with scikit-learn and XGBoost, and try them on awkward data.

use std::f64::consts::PI;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, RngExt};
use pozzolan_sdk::trees::{MOST_DEPTH, Node, Tree};
use pozzolan_sdk::wire::Packed;
use pozzolan_sdk::{ClassSamples, schema};

use crate::boosting::Boosting;
use crate::fitted::FittedTrees;
use crate::forest::Forest;

struct Problem {
    features: Matrix,
    targets: Vec<f64>,
}

impl Problem {
    /// Draws rows of Friedman's first problem, whose target has a standard deviation of about 5. The sixth
    /// column does not matter.
    fn friedman(rows: usize, seed: u64) -> Self {
        let mut random = random::seeded(seed);
        let features = Matrix::from_fn(rows, 6, |_, _| random.random());
        let target = |x: &[f64]| {
            10.0 * (PI * x[0] * x[1]).sin() + 20.0 * (x[2] - 0.5).powi(2) + 10.0 * x[3] + 5.0 * x[4]
        };
        let targets = features.iter_rows().map(target).collect();
        Self { features, targets }
    }

    /// Reads the three features of `peers.csv`, with its column of this name as the target. The column `y`
    /// is what the peers were fitted on, and the later ones are their predictions. `tests/peers/trees.py`
    /// writes the file.
    fn of_peers(target: &str) -> Self {
        let (heading, lines) = include_str!("peers.csv").split_once('\n').unwrap();
        let names: Vec<&str> = heading.trim().split(',').collect();
        let cells = lines.lines().flat_map(|line| line.split(','));
        let table = Matrix::new(80, names.len(), cells.map(|cell| cell.parse().unwrap()).collect());
        Self {
            features: Matrix::from_fn(table.rows(), 3, |row, column| table.row(row)[column]),
            targets: table.column(names.iter().position(|name| *name == target).unwrap()),
        }
    }

    fn with_targets(&self, targets: &[f64]) -> Self {
        Self { features: self.features.clone(), targets: targets.to_vec() }
    }

    /// Returns the model as it is after saving and loading.
    fn fit(&self, learner: &impl Regressor<Fitted = FittedTrees>, seed: u64) -> FittedTrees {
        let samples = Samples { x: &self.features, y: &self.targets, groups: &vec![0; self.targets.len()] };
        let model = Regressor::fit(learner, &samples, &Task::new(Host::NONE, seed)).unwrap();
        Packed::new(&model).unwrap().unpack().unwrap()
    }

    /// Fits a random forest, extra trees and boosted trees, in that order.
    fn fit_every_learner(&self, seed: u64) -> [FittedTrees; 3] {
        [
            self.fit(&Forest { trees: 120, ..Forest::default() }, seed),
            self.fit(&Forest { trees: 120, extra: true, ..Forest::default() }, seed),
            self.fit(&Boosting::default(), seed),
        ]
    }

    fn rmse(&self, model: &FittedTrees) -> f64 {
        let predictions = model.predict(&self.features, Host::NONE).unwrap();
        let errors = predictions.iter().zip(&self.targets).map(|(prediction, target)| prediction - target);
        (errors.map(|error| error * error).sum::<f64>() / self.targets.len() as f64).sqrt()
    }
}

fn one_tree_on_all_rows() -> Forest {
    Forest { trees: 1, bootstrap: Some(false), ..Forest::default() }
}

#[test]
fn one_tree_on_all_rows_equals_scikit_learn() {
    let learner = Forest { depth: Some(5), min_split: 9, min_leaf: 3, ..one_tree_on_all_rows() };
    let model = Problem::of_peers("y").fit(&learner, 0);
    assert!(Problem::of_peers("tree").rmse(&model) < 1e-4);
}

#[test]
fn boosting_on_all_rows_equals_xgboost() {
    let training = Problem::of_peers("y");
    let without_sampling = Boosting { row_share: 1.0, column_share: 1.0, ..Boosting::default() };
    let plain = Boosting { trees: 20, rate: 0.3, depth: 3, ..without_sampling };
    assert!(Problem::of_peers("boosting").rmse(&training.fit(&plain, 0)) < 1e-4);
    let penalised = Boosting { l2: 3.0, l1: 2.0, min_gain: 30.0, min_weight: 4.0, ..plain };
    assert!(Problem::of_peers("penalised").rmse(&training.fit(&penalised, 0)) < 1e-4);
}

#[test]
fn new_rows_are_predicted_and_the_histories_are_true() {
    let training = Problem::friedman(600, 1);
    let unseen = Problem::friedman(600, 2);
    let [forest, extra_trees, boosting] = training.fit_every_learner(0);
    for (model, limit) in [(&forest, 1.9), (&extra_trees, 1.6), (&boosting, 1.1)] {
        let rmse = unseen.rmse(model);
        assert!(rmse < limit, "{rmse}");
    }
    let last_error = |model: &FittedTrees| *model.history[0].values.last().unwrap();
    assert!((last_error(&forest) / unseen.rmse(&forest) - 1.0).abs() < 0.15);
    assert_eq!(forest.history[0].steps, Vec::from_iter(1..=120));
    assert!(extra_trees.history.is_empty());
    assert!((last_error(&boosting) - training.rmse(&boosting)).abs() < 1e-9);
}

#[test]
fn the_seed_alone_decides_the_model() {
    let problem = Problem::friedman(40, 1);
    let saved_models = |seed| problem.fit_every_learner(seed).map(|model| Packed::new(&model).unwrap());
    assert!(saved_models(1) == saved_models(1));
    for (first, second) in saved_models(1).iter().zip(&saved_models(2)) {
        assert!(first != second);
    }
}

#[test]
fn the_unit_of_the_target_does_not_matter() {
    let usual = Problem::friedman(100, 1);
    // A power of two changes no digit, so the errors must be exactly in proportion.
    let scale = 0.5f64.powi(40);
    let tiny_targets: Vec<f64> = usual.targets.iter().map(|target| target * scale).collect();
    let tiny = usual.with_targets(&tiny_targets);
    for (usual_model, tiny_model) in usual.fit_every_learner(0).iter().zip(&tiny.fit_every_learner(0)) {
        assert_eq!(usual.rmse(usual_model) * scale, tiny.rmse(tiny_model));
    }
}

#[test]
fn one_row_or_a_constant_target_is_predicted_exactly() {
    let constant = Problem::friedman(5, 1).with_targets(&[0.1; 5]);
    let one_row = Problem { features: constant.features.take(&[0]), targets: vec![0.1] };
    for problem in [&one_row, &constant] {
        for model in problem.fit_every_learner(0) {
            assert_eq!(model.predict(&constant.features, Host::NONE).unwrap(), [0.1; 5]);
        }
    }
}

#[test]
fn constant_features_give_the_mean() {
    let features = Matrix::new(5, 2, vec![7.0; 10]);
    let problem = Problem { features, targets: vec![1.0, 2.0, 3.0, 4.0, 5.0] };
    for model in problem.fit_every_learner(0) {
        assert!(problem.with_targets(&[3.0; 5]).rmse(&model) < 0.2);
    }
}

#[test]
fn five_rows_are_enough_even_if_a_tree_sees_none_of_them() {
    let problem = Problem::friedman(5, 1);
    for model in problem.fit_every_learner(0) {
        assert!(problem.rmse(&model) < 3.0);
    }
    let seeing_no_rows = Boosting { row_share: 1e-9, l2: 0.0, min_weight: 0.0, ..Boosting::default() };
    assert!(problem.rmse(&problem.fit(&seeing_no_rows, 0)).is_finite());
}

#[test]
fn neighbouring_and_extreme_numbers_are_separated() {
    let problem = Problem {
        features: Matrix::new(6, 1, vec![f64::MIN, -0.0, 0.0, 1f64.next_down(), 1.0, f64::MAX]),
        targets: vec![1.0, 2.0, 2.0, 3.0, 4.0, 5.0],
    };
    for extra in [false, true] {
        let forest = Forest { trees: 5, extra, ..one_tree_on_all_rows() };
        assert!(problem.rmse(&problem.fit(&forest, 0)) < 1e-12);
    }
    assert!(problem.rmse(&problem.fit(&Boosting::default(), 0)) < 0.01);
}

#[test]
fn a_tree_that_splits_off_one_row_at_a_time_stops_at_the_greatest_depth() {
    let alternating = Problem {
        features: Matrix::from_fn(100, 1, |row, _| row as f64),
        targets: (0..100).map(|row| f64::from(row % 2)).collect(),
    };
    let model = alternating.fit(&one_tree_on_all_rows(), 0);
    assert_eq!(model.ensemble.trees()[0].depth(), MOST_DEPTH);
}

fn splits_on(wanted: usize, model: &FittedTrees) -> f64 {
    let nodes = model.ensemble.trees().iter().flat_map(Tree::nodes);
    nodes.filter(|node| matches!(node, Node::Split { column, .. } if *column == wanted)).count() as f64
}

#[test]
fn equal_columns_are_chosen_equally_often() {
    let Problem { features, targets } = Problem::friedman(50, 1);
    let twins = Problem { features: Matrix::from_fn(50, 2, |row, _| features.row(row)[3]), targets };
    for model in twins.fit_every_learner(0) {
        assert!((splits_on(0, &model) / splits_on(1, &model) - 1.0).abs() < 0.2);
    }
}

fn schema_allows<S: JsonSchema>(setting: &str, value: f64) -> bool {
    let schema = schemars::schema_for!(S);
    schema::check_value(setting, &schema.as_value()["properties"][setting], &value.into()).is_ok()
}

#[test]
fn the_schemas_refuse_settings_that_the_growers_cannot_use() {
    for (setting, value) in [("trees", 0.0), ("depth", 65.0), ("min_leaf", 0.0), ("column_share", 0.0)] {
        assert!(!schema_allows::<Forest>(setting, value), "{setting}");
    }
    for (setting, value) in [("bins", 257.0), ("depth", 0.0), ("l2", -1.0)] {
        assert!(!schema_allows::<Boosting>(setting, value), "{setting}");
    }
    for share in ["rate", "row_share", "column_share"] {
        assert!(schema_allows::<Boosting>(share, 1.0), "{share}");
        assert!(!schema_allows::<Boosting>(share, 0.0), "{share}");
        assert!(!schema_allows::<Boosting>(share, 1.1), "{share}");
    }
}

/// Fits the thirds of the peers' target as classes, and compares the probabilities of the first five rows.
fn assert_probabilities(learner: &impl Regressor<Fitted = FittedTrees>, expected: [f64; 15], tolerance: f64) {
    let Problem { features, targets } = Problem::of_peers("y");
    let third = |target: &f64| targets.iter().filter(|other| *other < target).count() * 3 / targets.len();
    let classes = Vec::from_iter(targets.iter().map(third));
    let samples = ClassSamples { x: &features, classes: &classes, class_count: 3, groups: &[] };
    let fitted = learner.fit_classes(&samples, &Task::new(Host::NONE, 0)).unwrap();
    let scores =
        Vec::from_iter(fitted.regressions.iter().map(|trees| trees.predict(&features, Host::NONE).unwrap()));
    let found = fitted.link.probabilities(&Matrix::from_columns(classes.len(), &scores), 3);
    for (found, expected) in found.values().iter().zip(expected) {
        assert!((found - expected).abs() < tolerance, "{found} for {expected}");
    }
}

/// The values are those of `DecisionTreeClassifier(max_depth=3, min_samples_leaf=7)`, in which no cuts tie.
#[test]
fn one_tree_of_classes_is_that_of_scikit_learn() {
    let tree = Forest { depth: Some(3), min_leaf: 7, column_share: Some(1.0), ..one_tree_on_all_rows() };
    assert_probabilities(
        &tree,
        [
            0.0000, 0.0000, 1.0000, 0.8750, 0.1250, 0.0000, 1.0000, 0.0000, 0.0000, 0.0000, 0.2857, 0.7143,
            0.1818, 0.7273, 0.0909,
        ],
        1e-4,
    );
}

/// The values are those of XGBoost's exact method, started from the frequencies. Our curvatures are rounded.
#[test]
fn boosted_classes_are_those_of_xgboost() {
    let stumps =
        Boosting { trees: 10, rate: 0.2, depth: 1, row_share: 1.0, column_share: 1.0, ..Boosting::default() };
    assert_probabilities(
        &stumps,
        [
            0.1565, 0.2764, 0.5670, 0.4737, 0.4198, 0.1065, 0.8198, 0.1165, 0.0636, 0.1565, 0.2764, 0.5670,
            0.2225, 0.4709, 0.3066,
        ],
        2e-3,
    );
}
