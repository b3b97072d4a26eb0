//! Tests datasets and models on awkward input: columns that leak the target, gaps, few rows, other units,
//! and damaged model files. Each must give a sound result, or a refusal that names the cause.

use crate::lab::{Call, Lab, checkout};
use crate::sheet::{Sheet, assert_close};

const FIT: &str = "
params: { learner: learn.linear, exclude: [] }
nodes:
  data: { uses: table.read, with: { path: data.csv } }
  dataset: { uses: model.dataset, in: { data: data }, with: { target: strength, exclude: $exclude } }
  model: { uses: model.fit, in: { data: dataset, learner: $learner } }
  scores: { uses: model.validate, in: { data: dataset, learner: $learner } }
  shap: { uses: explain.shap, in: { model: model, data: data } }
outputs: [model, scores, shap]";

/// Returns a lab with the pipeline `FIT`, whose data has this heading and one row for each index.
fn with_rows(heading: &str, row_count: u32, row_at: impl Fn(u32) -> String) -> Lab {
    let lab = Lab::with(FIT);
    let rows: Vec<String> = (0..row_count).map(row_at).collect();
    lab.write("data.csv", format!("{heading}\n{}\n", rows.join("\n")));
    lab
}

#[test]
fn a_column_that_gives_the_target_away_is_refused_by_name() {
    let strength = |i: u32| f64::from(20 + i * 7 % 31);
    // A 150 mm cube carries 22.5 kN for each MPa, so `peak` is the target in other units. `No` counts rows.
    let lab = with_rows("No,cement,peak [kN],strength [MPa]", 30, |i| {
        format!("{i},{},{},{}", 300 + i % 9, 22.5 * strength(i), strength(i))
    });
    lab.call("run .").exits(1).says("`peak` gives the target `strength` away");
    lab.call("run . --set exclude=[peak]").succeeds().says("not taken as features: `No`");
}

#[test]
fn text_gaps_and_few_rows_give_sound_results() {
    let row = |i: u32| {
        let x = if i == 3 { String::new() } else { (i * 5 % 7).to_string() };
        let cement_type = ["I", "II"][i as usize % 2];
        let strength = 30 + i * i;
        format!("{x},{cement_type},1,{strength}")
    };
    let lab = with_rows("x,type,constant,strength", 5, row);
    for learner in ["linear", "svr", "forest", "boosting"] {
        lab.call(&format!("run . --set learner=learn.{learner}"))
            .succeeds()
            .says("`x` is empty in 1 row")
            .says("has no interval");
        assert!(lab.sheet("results/scores.csv").numbers("rmse")[0].is_finite());
        assert!(lab.sheet("results/shap.csv").numbers("shap").iter().all(|shap| shap.is_finite()));
    }
}

#[test]
fn rows_that_all_have_the_same_features_are_refused() {
    with_rows("x,strength", 3, |i| format!("1,{}", 30 + i)).call("run .").exits(1).says("is one group");
}

#[test]
fn a_prediction_converts_units_and_says_where_it_is_outside_the_data() {
    let lab = with_rows("cement [kg/m3],strength [MPa]", 40, |i| {
        format!("{},{}", 200 + 5 * i, 20 + i / 2 + i * 7 % 5)
    });
    lab.run("").succeeds();

    // The tests have 200 to 395 kg/m3 of cement, so the second mix is far outside them.
    lab.write("new.csv", "mix,Cement (t/m3),strength\nA,0.3,1\nB,0.9,2\n");
    lab.write("same.csv", "cement [kg/m3]\n300\n900\n");
    let call = lab
        .call("predict results/model.model.parquet new.csv")
        .succeeds()
        .says("converted from t/m3 to kg/m3");
    let predicted = Sheet::parse(&call.out);
    let same = Sheet::parse(&lab.call("predict results/model.model.parquet same.csv").out);
    assert_close(&predicted.numbers("strength [MPa]"), &same.numbers("strength"), 1e-9);
    assert_eq!(predicted.texts("outside"), ["false", "true"]);
    assert_eq!(predicted.texts("strength_measured"), ["1", "2"]);

    // The strengths scatter by up to 2 MPa about their line, so the interval is a few MPa wide.
    let lower = predicted.numbers("strength_lower")[0];
    let value = predicted.numbers("strength")[0];
    let upper = predicted.numbers("strength_upper")[0];
    assert!(lower < value - 1.0, "{lower} {value} {upper}");
    assert!(value + 1.0 < upper, "{lower} {value} {upper}");
    assert!(upper - lower < 8.0, "{lower} {value} {upper}");

    // A unit of another kind is refused, and so are files that hold no model.
    lab.write("new.csv", "cement [MPa]\n1\n");
    lab.call("predict results/model.model.parquet new.csv").exits(1).says("MPa cannot be converted to kg/m3");
    lab.call("predict data.csv new.csv").exits(1).says("cannot load data.csv");
    lab.call("predict results/scores.parquet new.csv").exits(1).says("holds a table, not a model");
}

#[test]
fn a_formula_is_a_model_like_any_other() {
    let lab = Lab::with(
        "
nodes:
  law:
    uses: model.formula
    with:
      units: { w: m, h: m }
      outputs: { area: w * h, 'edge [m]': 2 * (w + h) }
  best:
    uses: design.search
    in: { models: law, optimizer: optimize.nsga2 }
    with: { vary: { w: [0, 10], h: [0, 10] }, maximize: area, subject_to: edge <= 12 }",
    );
    // The largest rectangle with a perimeter of 12 m is a square of 3 by 3 m.
    assert_close(&lab.show("best").numbers("area [m2]"), &[9.0], 0.02);
}

#[test]
fn a_damaged_model_is_refused_and_never_predicts_wrongly() {
    let lab = Lab::empty();
    let whole = std::fs::read(checkout("tests/data/models-1/boosting.model.parquet")).unwrap();
    lab.write("rows.csv", std::fs::read(checkout("tests/data/models-1/rows.csv")).unwrap());
    lab.write("m.parquet", &whole);
    let expected = lab.call("predict m.parquet rows.csv").succeeds().out;
    // One byte is changed at each of about 25 places. Some bytes do not matter, and change no prediction.
    for position in (0..whole.len()).step_by(whole.len() / 25) {
        let mut damaged = whole.clone();
        damaged[position] ^= 0x55;
        lab.write("m.parquet", damaged);
        let call = lab.call("predict m.parquet rows.csv");
        let is_refused = call.status == Some(1) && call.err.contains("m.parquet");
        assert!(call.out == expected || is_refused, "{call:?}");
    }
}

#[test]
fn the_models_that_the_fuzzer_found_are_refused() {
    let lab = Lab::empty();
    for file in std::fs::read_dir(checkout("tests/data/fuzzed")).unwrap().map(|entry| entry.unwrap()) {
        let name = file.file_name().into_string().unwrap();
        // A file's name starts with its learner, which decides the kind of rows that it takes.
        let rows = match name.split('-').next().unwrap() {
            "encoder" => "beams/rows.parquet",
            "image_classifier" | "segmenter" => "photos/rows.parquet",
            _ => "rows.csv",
        };
        let rows = checkout("tests/data/models-1").join(rows);
        let call = Call::of(lab.command("predict").args([file.path(), rows])).exits(1);
        assert!(call.err.contains("damaged") || call.err.contains("two columns"), "{call:?}");
    }
}

#[test]
fn a_matrix_of_datasets_scores_each_on_its_own() {
    let lab = Lab::with(
        "
params: { sets: [[cement], [cement, water, age]] }
nodes:
  tests: { uses: table.read, with: { path: a.csv } }
  dataset:
    uses: model.dataset
    in: { data: tests }
    with: { target: strength }
    matrix: { features: $sets }
  scores: { uses: model.validate, in: { data: dataset, learner: learn.linear } }
  parity: { uses: chart.parity, in: { data: scores.predictions } }",
    );
    lab.write("a.csv", std::fs::read(checkout("pipelines/mix-design/data/strength.csv")).unwrap());
    let alone = ["[[cement]]", "[[cement,water,age]]"]
        .map(|set| lab.show(&format!("scores --set sets={set}")).numbers("rmse")[0]);
    assert_eq!(lab.show("scores").numbers("rmse"), alone);
    // The chart has a panel for each dataset, with all 1030 tests in it.
    assert_eq!(lab.call("show . parity").succeeds().out.matches("n = 1030").count(), 2);
}

#[test]
fn a_column_computed_from_the_target_is_refused_and_one_from_age_splits_no_mix() {
    let lab = Lab::with(
        "
params: { formula: 30 * sqrt(age) }
nodes:
  tests: { uses: table.read, with: { path: a.csv } }
  more: { uses: table.derive, in: { data: tests }, with: { columns: { extra: $formula } } }
  dataset: { uses: model.dataset, in: { data: more }, with: { target: strength } }",
    );
    lab.write("a.csv", std::fs::read(checkout("pipelines/mix-design/data/strength.csv")).unwrap());
    // A group holds one mix at all its ages. If `extra` told mixes apart, each age would be a group of its
    // own, and the 1030 tests would make far more groups than this.
    assert!(lab.show("dataset").numbers("group").iter().all(|group| *group < 330.0));
    lab.call("check . --set formula=strength/cement")
        .exits(2)
        .says("`extra` is computed from the target `strength`");
}

#[test]
fn an_age_of_zero_gets_no_prediction() {
    let lab = Lab::quick_mix_design();
    lab.run("strength").succeeds();
    let materials = crate::study::MATERIALS.join(",");
    let mix = "300,0,0,180,0,1000,800";
    lab.write("new.csv", format!("{materials},age\n{mix},0\n{mix},7\n"));
    let call = lab
        .call("predict results/strength.model.parquet new.csv")
        .succeeds()
        .says("nothing is predicted for 1 row");
    let strengths = Sheet::parse(&call.out).numbers("strength");
    let is_empty: Vec<bool> = strengths.iter().map(|strength| strength.is_nan()).collect();
    assert_eq!(is_empty, [true, false]);
}
