//! Predicts a class from a table, in a made-up study whose true probabilities are known.

use pozzolan_sdk::random::{self, RngExt};

use crate::lab::Lab;
use crate::serving::{Served, parsed};
use crate::sheet::{Sheet, assert_close};
use crate::tools::require_python;

const MODES: [&str; 3] = ["crushing", "debonding", "rupture"];
const LEARNERS: &str = "[learn.auto, learn.linear, learn.forest, learn.boosting, learn.mlp]";
const STUDY: &str = "
params: { target: mode }
nodes:
  beams: { uses: table.read, with: { path: beams.csv } }
  dataset:
    uses: model.dataset
    in: { data: beams }
    with: { target: $target, derive: { ratio: steel / 2 }, features: [plate, ratio, other], group_by: series }
  scores: { uses: model.validate, in: { data: dataset, learner: learn.linear } }
  model: { uses: model.fit, in: { data: dataset, learner: learn.linear } }
outputs: [scores]";

/// Crushing grows likelier with the steel, and debonding with the plate.
fn true_probabilities(plate: f64, steel: f64) -> [f64; 3] {
    let odds = [(5.0 * steel - 2.5).exp(), (6.0 * plate - 3.0).exp(), 1.0];
    odds.map(|one| one / odds.iter().sum::<f64>())
}

/// Returns the lab, and the log loss of the true probabilities. The column `lottery` depends on nothing.
fn study() -> (Lab, f64) {
    let mut random = random::seeded(5);
    let mut csv = "series,plate,steel,other,mode,lottery\n".to_string();
    let mut loss = 0.0;
    for row in 0..900 {
        let [plate, steel, other, draw]: [f64; 4] = random.random();
        let chances = true_probabilities(plate, steel);
        let mode = usize::from(draw > chances[0]) + usize::from(draw > chances[0] + chances[1]);
        loss -= chances[mode].ln() / 900.0;
        let label = if row % 50 == 0 { MODES[mode].to_uppercase() } else { MODES[mode].into() };
        csv += &format!(
            "S{},{plate},{steel},{other},{label},{}\n",
            row / 6,
            MODES[random.random_range(0..5) % 3]
        );
    }
    let lab = Lab::with(STUDY);
    lab.write("beams.csv", csv);
    (lab, loss)
}

#[test]
fn every_learner_comes_near_the_true_log_loss_and_none_learns_a_lottery() {
    let (lab, true_loss) = study();
    lab.edit(
        "pipeline.yaml",
        "validate, in: { data: dataset, learner: learn.linear",
        &format!("validate, in: {{ data: dataset, learner: {LEARNERS}"),
    );
    lab.run("").succeeds();
    let scores = lab.sheet("results/scores.csv");
    // The frequencies alone miss the truth by 0.3, and scikit-learn's logistic regression by about 0.01.
    for (loss, allowance) in scores.numbers("log_loss").into_iter().zip([0.02, 0.025, 0.08, 0.14, 0.07]) {
        assert!((true_loss - 0.015..true_loss + allowance).contains(&loss), "{loss} for {true_loss}");
    }
    assert_eq!(scores.numbers("baseline_balanced_accuracy"), [1.0 / 3.0; 5]);
    assert_eq!(lab.sheet("results/scores.confusion.csv").numbers("count").iter().sum::<f64>(), 5.0 * 900.0);

    lab.run("--set target=lottery").succeeds();
    let scores = lab.sheet("results/scores.csv");
    for (loss, baseline) in scores.numbers("log_loss").into_iter().zip(scores.numbers("baseline_log_loss")) {
        assert!((loss - baseline).abs() < 0.012, "{loss} for {baseline}");
    }
}

#[test]
fn a_saved_model_gives_the_true_probabilities_and_so_does_its_shared_copy() {
    let (lab, _) = study();
    lab.run("model").succeeds();
    lab.write("new.csv", "plate,steel,other\n0.9,0.2,0.5\n0.3,0.8,0.5\n7,0.5,0.5\n");
    lab.call("share results/model.model.parquet shared.parquet").succeeds();
    for model in ["results/model.model.parquet", "shared.parquet"] {
        let predicted = Sheet::parse(&lab.call(&format!("predict {model} new.csv")).succeeds().out);
        assert_eq!(predicted.texts("mode"), ["debonding", "crushing", "debonding"]);
        assert_eq!(predicted.texts("outside")[2], "true");
        let found =
            predicted.matrix(&["probability_crushing", "probability_debonding", "probability_rupture"]);
        assert_close(&found[0], &true_probabilities(0.9, 0.2), 0.05);
        assert_close(&found[1], &true_probabilities(0.3, 0.8), 0.05);
    }
}

#[test]
fn a_probability_is_explained_searched_and_shown_on_the_page() {
    let (lab, _) = study();
    lab.add_nodes(
        "
  shap: { uses: explain.shap, in: { model: model, data: beams }, with: { outputs: debonding, background: 20 } }
  search:
    uses: design.search
    in: { models: model }
    with:
      vary: { plate: [0, 1] }
      fix: { steel: 0.5, other: 0.5 }
      maximize: plate
      subject_to: [probability_debonding <= 0.3]
      extrapolate: true
",
    );
    lab.run("shap search").succeeds().says("`probability_debonding` depends most on `plate`, `ratio`");
    let plate = lab.sheet("results/search.csv").numbers("plate")[0];
    assert!((true_probabilities(plate, 0.5)[1] - 0.3).abs() < 0.05, "{plate}");

    lab.edit("pipeline.yaml", "outputs: [scores]", "outputs: [model]");
    let reply = parsed(
        Served::after_a_run(&lab)
            .post("/api/predict", r#"{"inputs": {"plate": 0.9, "steel": 0.2, "other": 0.5}}"#),
    );
    let model = &reply["models"][0];
    assert_eq!(model["outputs"][0]["value"], "debonding");
    assert_eq!(model["classes"][1]["name"], "debonding");
    assert!(model["classes"][1]["value"].as_f64().unwrap() > 0.8);
}

#[test]
fn a_class_of_one_row_is_named_and_the_loss_stays_finite() {
    let (lab, true_loss) = study();
    lab.append("beams.csv", "S999,0.5,0.5,0.5,debondign,rupture\n");
    lab.run("")
        .succeeds()
        .says("the class `debondign` of `mode` has only one row")
        .says("If it means `debonding`");
    assert!(lab.sheet("results/scores.csv").numbers("log_loss")[0] < true_loss + 0.04);
    lab.add_nodes("\n  auto: { uses: model.validate, in: { data: dataset, learner: learn.auto } }");
    assert!(lab.show("auto").numbers("log_loss")[0] < true_loss + 0.04);
}

#[test]
fn the_case_of_a_label_changes_no_importance() {
    let (lab, _) = study();
    lab.add_nodes("\n  drivers: { uses: explain.permutation, in: { model: model, data: beams } }");
    let of_mixed_case = lab.show("drivers").numbers("importance");
    lab.write("beams.csv", lab.read("beams.csv").to_lowercase());
    assert_close(&of_mixed_case, &lab.show("drivers").numbers("importance"), 1e-12);
}

#[test]
fn a_formula_keeps_its_own_classes() {
    let (lab, _) = study();
    lab.add_nodes(
        "
  code: { uses: model.formula, with: { outputs: { mode: \"if(plate > 0.1, 'Rupture', 'crushing')\" } } }
  rival: { uses: model.validate, in: { data: dataset, learner: code } }",
    );
    let beams = lab.sheet("beams.csv");
    let is_right = |(plate, mode): &(f64, String)| {
        mode.to_lowercase() == if *plate > 0.1 { "rupture" } else { "crushing" }
    };
    let modes = beams.texts("mode").into_iter().map(|mode| mode.to_string());
    let right = beams.numbers("plate").into_iter().zip(modes).filter(is_right).count();
    assert_close(&lab.show("rival").numbers("accuracy"), &[right as f64 / 900.0], 1e-9);

    lab.edit("pipeline.yaml", "'Rupture'", "'shear'");
    assert!(lab.run("rival").err.contains("the model predicts `shear`, which no row of the dataset has"));
}

#[test]
fn tuning_finds_the_depth_with_the_least_log_loss() {
    let (lab, _) = study();
    lab.add_nodes(
        "
  tuned: { uses: learn.tuned, in: { learner: learn.boosting }, with: { vary: { depth: { choice: [1, 8] }, trees: { choice: [100] } } } }
  best: { uses: model.fit, in: { data: dataset, learner: tuned } }
",
    );
    let choices = lab.show("best.choices");
    assert!(choices.rows.iter().any(|row| *row == ["depth", "1"]), "{:?}", choices.rows);
}

#[test]
#[ignore = "needs Python; .ci/run sets it up"]
fn a_classifier_from_python_is_scored_like_any_other() {
    require_python();
    let (lab, true_loss) = study();
    let lab = lab.trusted();
    lab.write(
        "mine.py",
        "from xgboost import XGBClassifier\n\ndef stumps():\n    return XGBClassifier(max_depth=1)\n",
    );
    lab.add_nodes("\n  mine: { uses: python.learner, with: { file: mine.py, function: stumps } }\n");
    lab.edit(
        "pipeline.yaml",
        "validate, in: { data: dataset, learner: learn.linear",
        "validate, in: { data: dataset, learner: mine",
    );
    assert!(lab.show("scores").numbers("log_loss")[0] < true_loss + 0.06);
}
