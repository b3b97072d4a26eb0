//! Checks that the scores match those of the Python peers, that no fold leaks into another, and that SHAP
//! values equal the Shapley values of their definition.

use std::collections::HashMap;

use pozzolan_sdk::random::{self, RngExt};

use crate::lab::{Lab, checkout};
use crate::sheet::assert_close;
use crate::study::{MATERIALS, scaled};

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
    lab.edit("pipeline.yaml", "[linear, forest, svr, boosting]", learners);
    let scores = lab.show("scores");
    let rmse_limits = [5.6, 6.5, 7.0, 7.0, 7.0, 7.0];
    for (rmse, limit) in scores.numbers("rmse").into_iter().zip(rmse_limits) {
        assert!(rmse <= limit, "{scores:?}");
    }
    for coverage in scores.numbers("coverage") {
        assert!((0.87..=0.94).contains(&coverage), "{scores:?}");
    }

    // The first learner's intervals must hold for 80 % of the rows in each fifth, from weak to strong.
    let mut rows = lab.show("scores.predictions").matrix(&["lower", "measured", "upper", "predicted"]);
    rows.truncate(1030);
    rows.sort_by(|left, right| left[3].total_cmp(&right[3]));
    for fifth in rows.chunks(206) {
        let covered = fifth.iter().filter(|row| row[..3].is_sorted()).count();
        assert!(covered >= 165);
    }
}

#[test]
fn on_fixed_folds_each_learner_is_within_three_percent_of_its_peer() {
    let scores = with_fixed_folds().show("scores");
    assert_eq!(scores.texts("learner"), ["linear", "forest", "svr", "boosting"]);
    // The peers are Ridge, RandomForestRegressor and SVR of scikit-learn, and XGBoost, as
    // benches/peers/study.py runs them.
    for (found, peer) in scores.numbers("rmse [MPa]").iter().zip([7.21, 5.99, 6.48, 5.58]) {
        assert!((0.9 * peer..1.03 * peer).contains(found), "{found} beside {peer}");
    }
}

#[test]
fn no_mix_however_rounded_is_on_both_sides_of_a_fold() {
    let lab = Lab::mix_design();
    lab.edit("pipeline.yaml", "[linear, forest, svr, boosting]", "linear");
    let folds = lab.show("scores.predictions").numbers("fold");
    let mixes = lab.sheet("data/strength.csv").matrix(&MATERIALS);
    let within = |a: &[f64], b: &[f64], most: f64| a.iter().zip(b).all(|(a, b)| (a - b).abs() <= most);
    let shares = scaled(&mixes, &mixes);
    for i in 0..mixes.len() {
        for j in 0..i {
            let are_twins = within(&mixes[i], &mixes[j], 0.9) || within(&shares[i], &shares[j], 0.02);
            assert!(!are_twins || folds[i] == folds[j], "rows {i} and {j}");
        }
    }
    assert!((290.0..330.0).contains(&lab.show("scores").numbers("groups")[0]));
    for number in 1..=5 {
        let size = folds.iter().filter(|fold| **fold == f64::from(number)).count();
        assert!((185..=227).contains(&size));
    }
}

#[test]
fn a_held_out_target_does_not_change_its_own_prediction() {
    let lab = Lab::quick_mix_design();
    let first = |lab: &Lab| {
        let predictions = lab.show("scores.predictions");
        predictions.matrix(&["row", "predicted"]).into_iter().filter(|row| row[0] == 1.0).collect::<Vec<_>>()
    };
    let before = first(&lab);
    lab.edit("data/strength.csv", "79.99", "41.5");
    assert_eq!(before.len(), 4);
    assert_eq!(before, first(&lab));
}

#[test]
fn shap_values_are_the_shapley_values_of_the_models_predictions() {
    const FEATURES: [&str; 4] = ["a", "b", "c", "d"];
    const ROWS: usize = 24;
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
    let line = |row: [u32; 4]| row.map(|x| x.to_string()).join(",");
    let data = rows
        .iter()
        .map(|&row| format!("{},{}\n", line(row), 10 + row[0] * row[1] + row[2].pow(2) * row[3].min(2)));
    lab.write("data.csv", format!("a,b,c,d,y\n{}", data.collect::<String>()));
    // A hybrid takes a subset of the features from one row, and the rest from a background row. The bits of
    // `set` say which features are in the subset.
    let mut hybrids = String::from("a,b,c,d\n");
    for row in &rows {
        for set in 0..16 {
            for background in &rows {
                let hybrid = [0, 1, 2, 3].map(|i| if set >> i & 1 == 1 { row[i] } else { background[i] });
                hybrids += &format!("{}\n", line(hybrid));
            }
        }
    }
    lab.write("hybrids.csv", hybrids);

    for learner in ["learn.boosting", "learn.forest", "learn.svr", "learn.nearest"] {
        let predicted = lab.show(&format!("predicted --set learner={learner}")).numbers("y");
        let worth = |row: usize, set: usize| {
            predicted[(row * 16 + set) * ROWS..][..ROWS].iter().sum::<f64>() / ROWS as f64
        };
        let shapley = |row: usize, i: usize| {
            // Shapley's weight for a subset of k out of four features is k! (3 - k)! / 4!.
            let weight = |set: usize| [6.0, 2.0, 2.0, 6.0][set.count_ones() as usize] / 24.0;
            (0..16)
                .filter(|set| set >> i & 1 == 0)
                .map(|set| weight(set) * (worth(row, set | 1 << i) - worth(row, set)))
                .sum()
        };
        let shap = lab.show(&format!("shap --set learner={learner}"));
        let mut expected = Vec::new();
        let mut totals = HashMap::new();
        for (cells, feature) in shap.matrix(&["row", "shap", "base"]).iter().zip(shap.texts("feature")) {
            let row = cells[0] as usize - 1;
            let position = FEATURES.iter().position(|name| *name == feature).unwrap();
            expected.push(shapley(row, position));
            let base = cells[2];
            *totals.entry(row).or_insert(base) += cells[1];
        }
        assert_eq!(expected.len(), 4 * ROWS);
        assert_close(&shap.numbers("shap"), &expected, 1e-9);
        assert!(totals.iter().all(|(row, total)| (total - worth(*row, 15)).abs() < 1e-9), "{learner}");
    }
}
