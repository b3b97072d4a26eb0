//! Scores beside those of the Python peers, honest folds, and SHAP beside its definition.

use std::collections::HashMap;

use pozzolan_sdk::random::{self, RngExt};

use crate::lab::{Lab, checkout};
use crate::sheet::assert_close;
use crate::study::{MATERIALS, scaled};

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
    let scores = lab.show("scores").matrix(&["rmse", "coverage"]);
    for (found, most) in scores.iter().zip([5.6, 6.5, 7.0, 7.0, 7.0, 7.0]) {
        assert!(found[0] <= most && (0.87..=0.94).contains(&found[1]), "{scores:?}");
    }
    let mut rows = lab.show("scores.predictions").matrix(&["lower", "measured", "upper", "predicted"]);
    rows.truncate(1030);
    rows.sort_by(|a, b| a[3].total_cmp(&b[3]));
    for fifth in rows.chunks(206) {
        assert!(fifth.iter().filter(|row| row[..3].is_sorted()).count() >= 165);
    }
}

#[test]
fn on_fixed_folds_each_learner_is_within_three_percent_of_its_peer() {
    let scores = with_fixed_folds().show("scores");
    assert_eq!(scores.texts("learner"), ["linear", "forest", "svr", "boosting"]);
    // Ridge, RandomForestRegressor and SVR of scikit-learn, and XGBoost, as benches/peers/study.py runs them.
    for (found, peer) in scores.numbers("rmse [MPa]").iter().zip([7.21, 5.99, 6.48, 5.58]) {
        assert!((0.9 * peer..1.03 * peer).contains(found), "{found} beside {peer}");
    }
}

#[test]
fn no_recipe_however_rounded_is_on_both_sides_of_a_fold() {
    let lab = Lab::mix_design();
    lab.edit("pipeline.yaml", "[linear, forest, svr, boosting]", "linear");
    let (folds, mixes) =
        (lab.show("scores.predictions").numbers("fold"), lab.sheet("data/strength.csv").matrix(&MATERIALS));
    let within = |a: &[f64], b: &[f64], most: f64| a.iter().zip(b).all(|(a, b)| (a - b).abs() <= most);
    let shares = scaled(&mixes, &mixes);
    for (a, b) in (0..mixes.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
        let twins = within(&mixes[a], &mixes[b], 0.9) || within(&shares[a], &shares[b], 0.02);
        assert!(!twins || folds[a] == folds[b], "rows {a} and {b}");
    }
    assert!((290.0..330.0).contains(&lab.show("scores").numbers("groups")[0]));
    assert!(
        (1..=5)
            .all(|fold| (185..=227).contains(&folds.iter().filter(|own| **own == f64::from(fold)).count()))
    );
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
    assert_eq!((before.len(), &before), (4, &first(&lab)));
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
    // For each row, each set of features taken from it, and each background row that gives the others.
    let mut hybrids = String::from("a,b,c,d\n");
    for (row, set, other) in (0..ROWS * 16 * ROWS).map(|i| (i / ROWS / 16, i / ROWS % 16, i % ROWS)) {
        hybrids += &(line([0, 1, 2, 3].map(|i| rows[if set >> i & 1 == 1 { row } else { other }][i])) + "\n");
    }
    lab.write("hybrids.csv", hybrids);

    for learner in ["learn.boosting", "learn.forest", "learn.svr", "learn.nearest"] {
        let predicted = lab.show(&format!("predicted --set learner={learner}")).numbers("y");
        let worth = |row: usize, set: usize| {
            predicted[(row * 16 + set) * ROWS..][..ROWS].iter().sum::<f64>() / ROWS as f64
        };
        let shapley = |row: usize, i: usize| {
            let weight = |set: usize| [6.0, 2.0, 2.0, 6.0][set.count_ones() as usize] / 24.0;
            (0..16)
                .filter(|set| set >> i & 1 == 0)
                .map(|set| weight(set) * (worth(row, set | 1 << i) - worth(row, set)))
                .sum()
        };
        let shap = lab.show(&format!("shap --set learner={learner}"));
        let (mut expected, mut totals) = (Vec::new(), HashMap::new());
        for (cells, feature) in shap.matrix(&["row", "shap", "base"]).iter().zip(shap.texts("feature")) {
            expected.push(shapley(
                cells[0] as usize - 1,
                FEATURES.iter().position(|name| *name == feature).unwrap(),
            ));
            *totals.entry(cells[0] as usize - 1).or_insert(cells[2]) += cells[1];
        }
        assert_eq!(expected.len(), 4 * ROWS);
        assert_close(&shap.numbers("shap"), &expected, 1e-9);
        assert!(totals.iter().all(|(row, total)| (total - worth(*row, 15)).abs() < 1e-9), "{learner}");
    }
}
