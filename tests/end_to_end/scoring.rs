//! Compares the scores with those of scikit-learn, SciPy and HydroErr, and checks what is said where a score
//! is undefined.

use std::fs;

use crate::lab::{Lab, checkout};
use crate::sheet::{Sheet, assert_close};

const SCORE: &str = "
params: { case: x }
nodes:
  all: { uses: table.read, with: { path: cases.csv } }
  rows: { uses: table.filter, in: { data: all }, with: { where: case == '$case' } }
  scores: { uses: model.score, in: { data: rows }, with: { threshold: 40, features: 3 } }";

/// `scores.csv` has a row for each case, which `tests/peers/metrics.py` computed with the Python libraries.
#[test]
fn every_score_equals_that_of_the_python_libraries() {
    let lab = Lab::with(SCORE);
    lab.write("cases.csv", fs::read(checkout("tests/data/metrics/cases.csv")).unwrap());
    let peers = Sheet::parse(&fs::read_to_string(checkout("tests/data/metrics/scores.csv")).unwrap());
    let names: Vec<&str> = peers.headings[1..].iter().map(String::as_str).collect();
    for (case, expected) in peers.texts("case").iter().zip(peers.matrix(&names)) {
        let scores = lab.show(&format!("scores --set case={case}"));
        assert_close(&scores.matrix(&names)[0], &expected, 1e-10);
        assert_eq!(scores.texts("undefined"), [""]);
    }
}

#[test]
fn a_score_that_is_undefined_is_empty_and_says_why() {
    let lab = Lab::with(SCORE);
    // A test passes if it reaches the threshold of 40, which none of these does.
    lab.write("cases.csv", "case,measured,predicted\nx,0,5\nx,10,5\nx,20,5\n");
    let scores = lab.show("scores");
    let reasons = [
        "adjusted_r2: too few rows for so many features",
        "pearson, power_r2: the predictions do not vary",
        "mape, mare: a measured value is zero",
        "precision: no test is predicted to pass",
        "recall, f1: no test passes",
    ];
    assert!(reasons.iter().all(|reason| scores.texts("undefined")[0].contains(reason)), "{scores:?}");
    for name in ["pearson", "mape", "roc_auc", "power_exponent"] {
        assert!(scores.numbers(name)[0].is_nan(), "{name}");
    }
    // R2 is still defined. The squared errors sum to 275 and the squares about the mean to 200.
    assert_close(&scores.numbers("r2"), &[-0.375], 1e-12);
}

#[test]
fn training_scores_stand_beside_the_held_out_ones() {
    let lab = Lab::quick_mix_design();
    let nodes = "  parts: { uses: table.split, in: { data: dataset } }
  fitted: { uses: model.fit, in: { data: parts, learner: forest } }
  held: { uses: model.score, in: { model: fitted, data: parts.test, training: parts } }
  seen: { uses: model.score, in: { model: fitted, data: parts } }";
    lab.add_nodes(nodes);
    lab.call("run . held seen scores").succeeds().says("which flatters it");
    let held = lab.sheet("results/held.csv");
    let seen = lab.sheet("results/seen.csv");
    let scores = lab.sheet("results/scores.csv");
    let training = lab.sheet("results/scores.training.csv");
    assert_eq!(held.numbers("training_rmse"), seen.numbers("rmse"));
    assert_eq!(scores.numbers("training_r2"), training.numbers("r2"));

    // The column `seen` counts the scored rows that the model was fitted on.
    assert_eq!(held.numbers("seen"), [0.0]);
    assert_eq!(seen.numbers("seen"), seen.numbers("rows"));

    // A forest, which is the study's third learner, fits its own rows far better than it predicts others.
    let forest_training_rmse = scores.numbers("training_rmse")[2];
    let forest_rmse = scores.numbers("rmse")[2];
    assert!(forest_training_rmse < 0.5 * forest_rmse, "{scores:?}");
    assert!(held.numbers("rmse")[0] > 2.0 * seen.numbers("rmse")[0], "{held:?} {seen:?}");
}

#[test]
fn the_predictions_of_several_learners_are_not_scored_as_one() {
    let lab = Lab::quick_mix_design();
    lab.add_nodes("  again: { uses: model.score, in: { data: scores.predictions } }");
    lab.call("run . again").exits(1).says("the rows differ in `learner`");
}
