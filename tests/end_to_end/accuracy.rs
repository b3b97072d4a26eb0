//! Checks that the scores match those of the Python peers, that no fold leaks into another, and that SHAP
//! values equal the Shapley values of their definition.

use std::collections::HashMap;

use pozzolan_sdk::random::{self, RngExt};

use crate::lab::{Lab, checkout};
use crate::sheet::assert_close;
use crate::study::{MATERIALS, scaled};

/// The data of the mix-design study has this many rows.
const TESTED_ROWS: usize = 1030;

/// Returns the mix-design study with the folds that the Python peers were scored on.
fn with_fixed_folds() -> Lab {
    let lab = Lab::mix_design();
    lab.write("data/strength.csv", std::fs::read(checkout("tests/data/strength-with-folds.csv")).unwrap());
    lab.edit("pipeline.yaml", "target: strength", "target: strength\n      folds: fold");
    lab
}

#[test]
fn on_fixed_folds_the_networks_and_auto_are_accurate_and_their_intervals_hold() {
    let lab = with_fixed_folds();
    let learners = "[learn.auto, learn.mlp, learn.wide, learn.lstm, learn.cnn, learn.cnn_lstm]";
    lab.edit("pipeline.yaml", "[$learner, linear, forest, svr, boosting]", learners);
    let scores = lab.show("scores");
    // These limits are in MPa, one for each learner. They guard against a loss of accuracy.
    let rmse_limits = [5.45, 6.5, 7.0, 7.0, 7.0, 7.0];
    for (rmse, limit) in scores.numbers("rmse").into_iter().zip(rmse_limits) {
        assert!(rmse <= limit, "{scores:?}");
    }
    // The intervals are meant to hold 90 % of the measured strengths.
    for coverage in scores.numbers("coverage") {
        assert!((0.87..=0.94).contains(&coverage), "{scores:?}");
    }

    // The first learner's intervals must hold for 80 % of the rows in each fifth, from weak to strong.
    let mut rows = lab.show("scores.predictions").matrix(&["predicted", "lower", "measured", "upper"]);
    rows.truncate(TESTED_ROWS);
    rows.sort_by(|left, right| left[0].total_cmp(&right[0]));
    for fifth in rows.chunks(TESTED_ROWS / 5) {
        // An interval holds if `lower`, `measured` and `upper` are in order.
        let covered = fifth.iter().filter(|row| row[1..].is_sorted()).count();
        assert!(100 * covered >= 80 * fifth.len(), "{covered} of {}", fifth.len());
    }
}

#[test]
fn on_fixed_folds_each_learner_is_within_three_percent_of_its_peer() {
    let lab = with_fixed_folds();
    // The peers know no laws of strength.
    lab.edit("pipeline.yaml", "folds: fold", "folds: fold\n      lift: [age, water]");
    let scores = lab.show("scores --set learner=linear");
    assert_eq!(scores.texts("learner"), ["linear", "forest", "svr", "boosting"]);
    // These are the errors of Ridge, RandomForestRegressor and SVR of scikit-learn, and of XGBoost, as
    // benches/peers/study.py runs them. An error far below its peer's would suggest a leak.
    for (found, peer) in scores.numbers("rmse [MPa]").iter().zip([7.21, 5.99, 6.48, 5.58]) {
        assert!((0.9 * peer..1.03 * peer).contains(found), "{found} beside {peer}");
    }
}

#[test]
fn no_mix_however_rounded_is_on_both_sides_of_a_fold() {
    let lab = Lab::mix_design();
    lab.edit("pipeline.yaml", "[$learner, linear, forest, svr, boosting]", "linear");
    let folds = lab.show("scores.predictions").numbers("fold");
    let mixes = lab.sheet("data/strength.csv").matrix(&MATERIALS);
    let within = |first: &[f64], second: &[f64], limit: f64| {
        first.iter().zip(second).all(|(first, second)| (first - second).abs() <= limit)
    };
    // Two rows count as one mix if each amount agrees within 0.9 kg/m3, or within 2 % of its range.
    let shares = scaled(&mixes, &mixes);
    for i in 0..mixes.len() {
        for j in 0..i {
            if within(&mixes[i], &mixes[j], 0.9) || within(&shares[i], &shares[j], 0.02) {
                assert_eq!(folds[i], folds[j], "rows {i} and {j}");
            }
        }
    }

    // The grouping must not go too far: about 300 mixes remain, and each fold has a fifth of the rows,
    // give or take 10 %.
    assert!((290.0..330.0).contains(&lab.show("scores").numbers("groups")[0]));
    for number in 1..=5 {
        let size = folds.iter().filter(|fold| **fold == f64::from(number)).count();
        assert!((185..=227).contains(&size));
    }
}

#[test]
fn a_held_out_target_does_not_change_its_own_prediction() {
    let lab = Lab::quick_mix_design();
    let predictions_of_first_row = || {
        let predictions = lab.show("scores.predictions").matrix(&["row", "predicted"]);
        predictions.into_iter().filter(|row| row[0] == 1.0).collect::<Vec<_>>()
    };
    let before = predictions_of_first_row();
    // The strength in the first row is 79.99 MPa.
    lab.edit("data/strength.csv", "79.99", "41.5");
    assert_eq!(before.len(), 4, "each of the four learners predicts the row");
    assert_eq!(before, predictions_of_first_row());
}

/// The test of SHAP values uses a table so small that every subset of its features can be tried.
const FEATURES: [&str; 4] = ["a", "b", "c", "d"];
const ROWS: usize = 24;
/// A subset is a number below this, whose bits say which features are in it.
const SUBSETS: usize = 1 << FEATURES.len();
const ALL_FEATURES: usize = SUBSETS - 1;

fn contains(subset: usize, feature: usize) -> bool {
    subset & (1 << feature) != 0
}

fn csv_cells(row: [u32; 4]) -> String {
    row.map(|value| value.to_string()).join(",")
}

/// Writes a hybrid for each row, each subset and each background row, in that order. A hybrid takes the
/// features in the subset from the row, and the others from the background row.
fn hybrids_csv(rows: &[[u32; 4]]) -> String {
    let mut text = String::from("a,b,c,d\n");
    for row in rows {
        for subset in 0..SUBSETS {
            for background in rows {
                let hybrid = [0, 1, 2, 3].map(|i| if contains(subset, i) { row[i] } else { background[i] });
                text += &format!("{}\n", csv_cells(hybrid));
            }
        }
    }
    text
}

/// Returns a subset's worth for a row, which is the mean prediction for its hybrids.
fn worth(hybrid_predictions: &[f64], row: usize, subset: usize) -> f64 {
    let start = (row * SUBSETS + subset) * ROWS;
    hybrid_predictions[start..start + ROWS].iter().sum::<f64>() / ROWS as f64
}

/// Returns the weighted mean of the worth that a feature adds to each subset that lacks it.
fn shapley_value(hybrid_predictions: &[f64], row: usize, feature: usize) -> f64 {
    let mut value = 0.0;
    for subset in 0..SUBSETS {
        if contains(subset, feature) {
            continue;
        }
        // Shapley's weight for a subset of k out of four features is k! (3 - k)! / 4!.
        let weight = [6.0, 2.0, 2.0, 6.0][subset.count_ones() as usize] / 24.0;
        let with_feature = worth(hybrid_predictions, row, subset | (1 << feature));
        value += weight * (with_feature - worth(hybrid_predictions, row, subset));
    }
    value
}

#[test]
fn shap_values_are_the_shapley_values_of_the_models_predictions() {
    let lab = Lab::with(
        "
params: { learner: learn.boosting }
nodes:
  data: { uses: table.read, with: { path: data.csv } }
  dataset: { uses: model.dataset, in: { data: data }, with: { target: y } }
  model: { uses: model.fit, in: { data: dataset, learner: $learner } }
  shap: { uses: explain.shap, in: { model: model, data: data } }
  hybrids: { uses: table.read, with: { path: hybrids.csv } }
  predicted: { uses: model.predict, in: { model: model, data: hybrids } }",
    )
    .with_plugin();
    let mut random = random::seeded(7);
    let rows: Vec<[u32; 4]> = (0..ROWS).map(|_| [0; 4].map(|_| random.random_range(0..5))).collect();
    let mut data = String::from("a,b,c,d,y\n");
    for &row in &rows {
        // The features interact in pairs, so that their contributions do not simply add up.
        let target = 10 + row[0] * row[1] + row[2].pow(2) * row[3].min(2);
        data += &format!("{},{target}\n", csv_cells(row));
    }
    lab.write("data.csv", data);
    lab.write("hybrids.csv", hybrids_csv(&rows));

    for learner in ["learn.boosting", "learn.forest", "learn.svr", "learn.nearest"] {
        let predicted = lab.show(&format!("predicted --set learner={learner}")).numbers("y");
        let shap = lab.show(&format!("shap --set learner={learner}"));
        let mut expected = Vec::new();
        let mut totals = HashMap::new();
        for (cells, feature) in shap.matrix(&["row", "shap", "base"]).iter().zip(shap.texts("feature")) {
            let row = cells[0] as usize - 1;
            let position = FEATURES.iter().position(|name| *name == feature).unwrap();
            expected.push(shapley_value(&predicted, row, position));
            let value = cells[1];
            let base = cells[2];
            *totals.entry(row).or_insert(base) += value;
        }
        assert_eq!(expected.len(), FEATURES.len() * ROWS);
        assert_close(&shap.numbers("shap"), &expected, 1e-9);
        // The base and a row's SHAP values add up to its prediction.
        for (row, total) in totals {
            assert!((total - worth(&predicted, row, ALL_FEATURES)).abs() < 1e-9, "{learner}");
        }
    }
}
