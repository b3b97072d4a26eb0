//! Checks that what users stored with an earlier release still opens whole, and predicts the same.
//! The stored files must never be written again.

use std::fs;
use std::path::Path;

use crate::lab::{Call, Lab, checkout};
use crate::sheet::{Sheet, assert_close};

/// These compute in single precision, whose last digits depend on the processor.
const NETWORKS: [&str; 11] = [
    "mlp",
    "wide",
    "lstm",
    "cnn",
    "cnn_lstm",
    "evolved",
    "pinn",
    "encoder",
    "response",
    "image_classifier",
    "segmenter",
];

/// Returns the names of the models in a folder.
fn model_names(folder: &Path) -> Vec<String> {
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    files.filter_map(|file| Some(file.strip_suffix(".model.parquet")?.to_string())).collect()
}

/// Compares a model's predictions with those in the CSV file beside it.
fn assert_predicts_the_same(folder: &Path, name: &str) {
    let rows = match name {
        "pinn" | "encoder" | "response" => "beams/rows.parquet",
        "image_classifier" | "segmenter" => "photos/rows.parquet",
        _ => "rows.csv",
    };
    let files = [folder.join(format!("{name}.model.parquet")), checkout("tests/data/models-1").join(rows)];
    let found = Sheet::parse(&Call::of(Lab::empty().command("predict").args(files)).succeeds().out);
    let expected = Sheet::parse(&fs::read_to_string(folder.join(format!("{name}.csv"))).unwrap());
    let tolerance = if NETWORKS.contains(&name) { 1e-3 } else { 1e-8 };
    for heading in &expected.headings {
        // A column whose first cell is a number is compared within the tolerance, and any other exactly.
        match expected.texts(heading)[0].parse::<f64>() {
            Ok(_) => assert_close(&found.numbers(heading), &expected.numbers(heading), tolerance),
            Err(_) => assert_eq!(found.texts(heading), expected.texts(heading), "{name}"),
        }
    }
}

#[test]
fn stored_models_still_predict_what_they_did() {
    for folder in ["models-1", "models-1/beams", "models-1/photos", "release-1/models"] {
        let folder = checkout("tests/data").join(folder);
        for name in model_names(&folder) {
            assert_predicts_the_same(&folder, &name);
        }
    }

    // A new learner must add a stored model, so that later releases are held to it.
    let stored = ["release-1/models", "models-1"]
        .map(|folder| model_names(&checkout("tests/data").join(folder)))
        .concat();
    for learner in crate::learners::all("learner") {
        assert!(stored.contains(&learner.replace("learn.", "")), "{learner} needs a stored model");
    }
}

#[test]
fn a_stored_model_gives_no_impossible_answer_and_can_be_shared() {
    let lab = Lab::empty();
    lab.write("old.parquet", fs::read(checkout("tests/data/release-1/models/linear.model.parquet")).unwrap());
    let heading = format!("{},age", crate::study::MATERIALS.join(","));
    let negative_slag = "300,-5,0,180,0,1000,800,28";
    // A linear model would give this mix a negative strength.
    let hardly_any_cement = "20,0,0,300,0,800,600,3";
    let ordinary = "300,0,0,180,0,1000,800,28";
    lab.write("mixes.csv", format!("{heading}\n{negative_slag}\n{hardly_any_cement}\n{ordinary}\n"));
    lab.call("share old.parquet shared.parquet").succeeds();
    let predict = |model: &str| Sheet::parse(&lab.call(&format!("predict {model} mixes.csv")).succeeds().out);
    let by_old = predict("old.parquet");
    let by_shared = predict("shared.parquet");
    assert_eq!(by_old.texts("strength")[..2], ["", "0"]);
    assert_eq!(by_old.texts("reason")[0], "No prediction: `slag` cannot be negative.");
    assert_eq!(by_old.texts("strength"), by_shared.texts("strength"));
}

#[test]
fn stored_tables_open_whole() {
    let results = checkout("tests/data/release-1/study/results");
    for name in ["dataset", "scores"] {
        let expected = fs::read_to_string(results.join(format!("{name}.csv"))).unwrap();
        for extension in ["parquet", "csv", "xlsx"] {
            let file = results.join(format!("{name}.{extension}"));
            assert_eq!(Call::of(Lab::empty().command("inspect").arg(file)).succeeds().out, expected);
        }
    }
}

#[test]
fn a_stored_run_record_compares_with_a_new_run_of_its_study() {
    let lab = Lab::empty();
    let study = checkout("tests/data/release-1/study");
    for (from, to) in
        [("pipeline.yaml", "pipeline.yaml"), ("tests.csv", "tests.csv"), ("results/run.json", "old.json")]
    {
        lab.write(to, fs::read(study.join(from)).unwrap());
    }
    lab.run("").succeeds();
    let stored = Sheet::parse(&fs::read_to_string(study.join("results/scores.csv")).unwrap());
    assert_close(&lab.sheet("results/scores.csv").numbers("rmse"), &stored.numbers("rmse"), 1e-9);

    lab.edit("pipeline.yaml", "water / cement", "cement / water");
    lab.run("").succeeds();
    let difference = lab.call("diff old.json results/run.json").succeeds();
    // The stored run has an RMSE of 11.09 MPa.
    difference.says("the setting `derive` changed").says("11.09");
}
