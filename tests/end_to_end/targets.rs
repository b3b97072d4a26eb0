//! Tests the rules that hold for every model, whichever learner made it:
//!
//! - A dataset says whether its target holds numbers, classes or masks, and the learner must suit it.
//! - A row whose feature is undefined gets no number from a prediction, an explanation or a search.
//! - The tests nearest to a row are the same for any model.
//! - A learner that wraps another keeps to that one's limits, and can still be explained by its trees.

use crate::campaign::{self, HEADING};
use crate::lab::Lab;
use crate::sheet::assert_close;

/// Returns a made-up study of thirty mixes at two ages, with further nodes. Its column `finish` holds text.
fn study(nodes: &str) -> Lab {
    let finish = |test: &campaign::Test| if test.water > 180.0 { "smooth" } else { "rough" }.to_string();
    let lab = campaign::study(campaign::csv_with(&campaign::tests(30, &[7.0, 28.0], 3), "finish", finish));
    lab.edit("pipeline.yaml", "outputs:", &format!("{}\noutputs:", nodes.trim_start_matches('\n')));
    lab
}

#[test]
fn a_target_of_text_is_a_class_without_any_photo() {
    let lab = study("");
    lab.edit("pipeline.yaml", "target: strength", "target: finish");
    // The dataset takes all 30 * 2 tests. It is the learner that refuses them.
    assert_eq!(lab.show("dataset").rows.len(), 60);
    let fitting =
        lab.call("run . model --set learner=learn.svr").says("`learn.svr` predicts numbers, not classes");
    assert_ne!(fitting.status, Some(0));
}

#[test]
fn check_refuses_a_learner_for_another_kind_of_target_however_it_is_wrapped() {
    let lab = study("  wrapped: { uses: learn.prepare, in: { learner: learn.segmenter } }");
    lab.call("check . --set learner=wrapped").exits(2).says("`learn.segmenter` predicts masks, not numbers");
    lab.edit("pipeline.yaml", "target: strength", "target: finish");
    for learner in ["svr", "gaussian_process", "concrete", "lstm", "cnn", "cnn_lstm", "wide", "evolved"] {
        let refusal = lab.call(&format!("check . --set learner=learn.{learner}")).exits(2);
        refusal.says("predicts numbers, not classes").says("the target `finish` holds text");
    }
}

/// Nothing here is concrete, so only the logarithm says that a `span` of 0 is impossible. A learner that
/// filled that gap in would give it a greater `sag` than a span of 1 has.
#[test]
fn a_row_with_an_undefined_feature_gets_no_number_by_any_way() {
    let lab = Lab::with(
        "
nodes:
  tests: { uses: table.read, with: { path: tests.csv } }
  rows: { uses: table.read, with: { path: rows.csv } }
  dataset:
    uses: model.dataset
    in: { data: tests }
    with: { target: sag, derive: { log_span: ln(span) }, features: [log_span, heat] }
  model: { uses: model.fit, in: { data: dataset, learner: learn.linear } }
  predicted: { uses: model.predict, in: { model: model, data: rows } }
  by_feature: { uses: explain.shap, in: { model: model, data: rows, background: tests } }
  by_input:
    uses: explain.shap
    in: { model: model, data: rows, background: tests }
    with: { over: inputs }
  best:
    uses: design.search
    in: { models: model }
    with: { vary: { span: { choice: [0, 1] } }, fix: { heat: 20 }, maximize: sag, extrapolate: true }",
    );
    let mut tests = String::from("span,heat,sag\n");
    for i in 0..30_u32 {
        let span = f64::from(1 + i);
        let heat = f64::from(10 + i * 7 % 23);
        tests += &format!("{span},{heat},{}\n", 10.0 + 5.0 * span.ln() + 0.5 * heat);
    }
    lab.write("tests.csv", tests);
    // The two middle rows have a span of 0. The last only lacks its heat, which the learner may fill in.
    lab.write("rows.csv", "span,heat\n5,20\n0,20\n0,\n5,\n");

    let has_number = |values: Vec<f64>| Vec::from_iter(values.iter().map(|value| value.is_finite()));
    let predicted = lab.show("predicted");
    assert_eq!(has_number(predicted.numbers("sag")), [true, false, false, true]);
    assert!(predicted.texts("reason")[2].contains("`log_span`, which is undefined"));
    for explainer in ["by_feature", "by_input"] {
        let shares = has_number(lab.show(explainer).numbers("shap"));
        // Each of the four rows has two SHAP values.
        assert_eq!(shares, [true, true, false, false, false, false, true, true], "{explainer}");
    }
    assert_eq!(lab.show("best").numbers("span"), [1.0]);
}

/// `model` holds its tests. A shared model and a formula hold none, and must be given them.
const NEAREST: &str = "
  rows: { uses: table.read, with: { path: rows.csv } }
  law: { uses: model.formula, with: { outputs: { strength: 90 * cement / (water + sand + gravel) + age } } }
  shared: { uses: model.share, in: { model: model } }
  held: { uses: model.nearest, in: { model: model, data: rows } }
  given: { uses: model.nearest, in: { model: [model, shared, law], data: rows, tests: tests } }
  lacking: { uses: model.nearest, in: { model: shared, data: rows } }";

#[test]
fn the_nearest_tests_are_those_of_brute_force_for_any_model() {
    let lab = study(NEAREST);
    campaign::paste(&lab, "exclude: finish");
    let heading = HEADING.replacen("cement [kg/m3]", "cement [t/m3]", 1);
    lab.write("rows.csv", format!("{heading}\n0.3,170,700,1000,21,\n0.45,200,850,950,10,\n"));

    let materials = ["cement", "water", "sand", "gravel"];
    let tests = lab.sheet("data/a.csv");
    let mixes = tests.matrix(&materials);
    let ages = tests.numbers("age");
    let scaled_mixes = crate::study::scaled(&mixes, &mixes);
    // These are the mixes of `rows.csv`, in kg/m3.
    let asked = [vec![300.0, 170.0, 700.0, 1000.0], vec![450.0, 200.0, 850.0, 950.0]];
    let scaled_rows = crate::study::scaled(&asked, &mixes);

    // Each row gets the five tests whose mixes are nearest. Within one mix, the nearer age comes first.
    let mut expected = Vec::new();
    for (row, age) in scaled_rows.iter().zip([21.0, 10.0]) {
        let squared_distance = |test: usize| -> f64 {
            row.iter().zip(&scaled_mixes[test]).map(|(asked, tested)| (asked - tested).powi(2)).sum()
        };
        let key = |test: usize| [squared_distance(test), (ages[test] - age).abs()];
        let mut order: Vec<usize> = (0..mixes.len()).collect();
        order.sort_by(|&first, &second| key(first).partial_cmp(&key(second)).unwrap());
        expected.extend_from_slice(&order[..5]);
    }
    let expected_in = |name: &str| Vec::from_iter(expected.iter().map(|&test| tests.numbers(name)[test]));

    let held = lab.show("held");
    assert_eq!(held.numbers("row"), [[1.0; 5], [2.0; 5]].concat());
    assert_eq!(held.numbers("cement"), expected_in("cement"));
    assert_eq!(held.numbers("age"), expected_in("age"));
    assert_eq!(lab.show("given").numbers("strength"), expected_in("strength").repeat(3));
    lab.call("run . lacking").exits(1).says("the model holds no tests").says("connect a table of tests");
}

#[test]
fn check_refuses_a_tuning_beyond_a_limit() {
    let lab = study(
        "
  network: { uses: learn.prepare, in: { learner: learn.mlp } }
  tuned: { uses: learn.tuned, in: { learner: network }, with: { vary: { learner.dropout: [1.1, 1.5] } } }",
    );
    lab.call("check . --set learner=tuned").exits(2).says("`learner.dropout` must be a number").says("`1.1`");
}

#[test]
fn a_range_with_whole_ends_has_fractions_where_its_setting_takes_them() {
    let lab = study(
        "
  tuned:
    uses: learn.tuned
    in: { learner: learn.svr }
    with: { vary: { gamma: [1, 2] }, evaluations: 4 }",
    );
    let gamma = lab.show("model.choices --set learner=tuned").numbers("value")[0];
    assert!(1.0 < gamma && gamma < 2.0, "{gamma}");
}

/// `learn.prepare` and `learn.tuned` both wrap the trees. The trees take other columns than the model does,
/// in another order, so a SHAP value that is credited to the wrong column would show.
#[test]
fn wrapped_trees_are_explained_from_their_structure_as_they_are_by_trying_every_set() {
    let lab = study(
        "
  few: { uses: learn.boosting, with: { trees: 20, rate: 0.2 } }
  prepared: { uses: learn.prepare, in: { learner: few }, with: { features: [age, water, cement], log: age } }
  tuned:
    uses: learn.tuned
    in: { learner: prepared }
    with: { vary: { learner.depth: [2, 3] }, evaluations: 4 }
  by_trees: { uses: explain.shap, in: { model: model, data: tests }, with: { method: trees, background: 10 } }
  by_sets: { uses: explain.shap, in: { model: model, data: tests }, with: { method: exact, background: 10 } }
",
    );
    let shares = |node: &str| lab.show(&format!("{node} --set learner=tuned")).numbers("shap");
    assert_close(&shares("by_trees"), &shares("by_sets"), 1e-9);
}
