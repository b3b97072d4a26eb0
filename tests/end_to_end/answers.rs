//! Checks that a saved model gives no impossible answer, such as a negative strength. It must also say which
//! of the lab's data it holds, so that a user knows what is given away with the file.

use crate::campaign::{self, HEADING, csv, study};
use crate::lab::{Call, Lab, checkout};
use crate::sheet::{Sheet, assert_close};

/// The mixes are, in order: ordinary, with negative sand, at an age of 0, far too lean, and at an age that
/// only one mix of forty was tested at.
/// The columns are cement, water, sand, gravel, age and an empty strength.
const MIXES: &str = "\
370,180,780,1020,28,
370,180,-780,1020,28,
370,180,780,1020,0,
60,300,780,1020,7,
370,180,780,1020,2,
";

/// Returns a study that has fitted this learner, and that can predict and explain `MIXES`.
fn fitted(learner: &str) -> Lab {
    let mut tests = campaign::tests(40, &[7.0, 28.0], 14);
    tests.extend(campaign::tests(1, &[2.0], 14));
    let lab = study(csv(&tests));
    lab.write("mixes.csv", format!("{HEADING}\n{MIXES}"));
    let nodes = "  mixes: { uses: table.read, with: { path: mixes.csv } }
  predicted: { uses: model.predict, in: { model: model, data: mixes } }
  drivers: { uses: explain.shap, in: { model: model, data: mixes } }
outputs:";
    lab.edit("pipeline.yaml", "outputs:", nodes);
    lab.edit("pipeline.yaml", "learn.linear", learner);
    lab.run("").succeeds();
    lab
}

#[test]
fn an_impossible_mix_gets_a_reason_and_no_number_and_no_strength_is_negative() {
    let lab = fitted("learn.linear");
    let by_command = Sheet::parse(&lab.call("predict results/model.model.parquet mixes.csv").succeeds().out);
    assert_eq!(by_command, lab.show("predicted"));
    // The two impossible mixes get no number. The lean one gets 0, where the straight line is negative.
    assert_eq!(by_command.texts("strength [MPa]")[1..4], ["", "", "0"]);
    assert_eq!(by_command.texts("strength_lower")[1..4], ["", "", "0"]);
    let reasons = by_command.texts("reason");
    assert_eq!(
        reasons[..3],
        ["", "No prediction: `sand` cannot be negative.", "No prediction: `age` must be above 0."]
    );
    assert!(reasons[3].contains("negative `strength`"));
    assert_eq!(by_command.texts("outside"), ["false", "true", "true", "true", "true"]);

    // The explanation must add up to the same answers. Each mix has a row for each of its five features.
    let mut totals = Vec::new();
    for rows_of_mix in lab.show("drivers").matrix(&["shap", "base"]).chunks(5) {
        let base = rows_of_mix[0][1];
        totals.push(base + rows_of_mix.iter().map(|row| row[0]).sum::<f64>());
    }
    assert_close(&totals, &by_command.numbers("strength [MPa]"), 1e-9);
}

#[test]
fn coded_levels_and_a_signed_target_keep_their_negative_numbers() {
    // A factorial design codes its levels as -1, 0 and 1. This one has nine runs, each made three times.
    let mut table = String::from("cement,water,strength\n");
    for run in 0..27 {
        let cement = run % 3 - 1;
        let water = run / 3 % 3 - 1;
        table += &format!("{cement},{water},{}\n", 4 * cement - 3 * water);
    }
    let lab = study(table);
    lab.run("").succeeds();
    let predicted = Sheet::parse(&lab.call("predict results/model.model.parquet data/a.csv").succeeds().out);
    assert_close(&predicted.numbers("strength"), &predicted.numbers("strength_measured"), 0.5);
}

#[test]
fn a_shared_model_holds_no_test_and_predicts_the_same() {
    let lab = fitted("learn.boosting");
    // Forty mixes were tested at two ages, and one more at a third.
    lab.call("inspect results/model.model.parquet").succeeds().says("the inputs of 81 tested rows");
    lab.call("share results/model.model.parquet sent.parquet").succeeds();
    lab.call("inspect sent.parquet --format table").succeeds().says("holds: no test rows");
    // A file that exists is not overwritten.
    lab.call("share results/model.model.parquet sent.parquet").exits(1).says("sent.parquet");

    let predictions =
        |model: &str| Sheet::parse(&lab.call(&format!("predict {model} mixes.csv")).succeeds().out);
    assert_eq!(predictions("sent.parquet"), predictions("results/model.model.parquet"));

    // Without the tested rows, an explainer has no inputs unless it is given some.
    lab.pipeline(
        "
nodes:
  sent: { uses: model.load, with: { path: sent.parquet } }
  curves: { uses: explain.dependence, in: { model: sent } }",
    );
    lab.call("show . curves").exits(1).says("connect a table of its inputs");
}

#[test]
fn a_model_that_predicts_from_its_tests_says_so_and_is_not_shared() {
    let lab = fitted("learn.auto");
    lab.call("inspect results/model.model.parquet").succeeds().says("their results can be worked out");
    let refusal = lab.call("share results/model.model.parquet sent.parquet").exits(1);
    refusal.says("`learn.concrete` predicts from the tests themselves").says("learn.boosting");
    assert!(!lab.path("sent.parquet").exists());
}

#[test]
fn every_standard_learner_says_what_it_holds() {
    for entry in std::fs::read_dir(checkout("tests/data/release-1/models")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "parquet") {
            let description = Call::of(Lab::empty().command("inspect").arg(&path)).succeeds().out;
            assert!(description.contains("holds,"), "{description}");
            assert!(!description.contains("does not say"), "{description}");
        }
    }
}
