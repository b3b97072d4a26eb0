//! Runs the shipped studies that follow the methods of published papers, and the study `next-mixes`, which
//! suggests the mixes to test next. It also checks that a holdout can be stratified by any column.

use crate::lab::Lab;
use crate::sheet::assert_close;
use crate::study::{MATERIALS, scaled};

/// Returns a shipped study. If it has Yeh's tests, only every fifth is kept, to save time.
pub fn study(name: &str) -> Lab {
    let lab = Lab::shipped(name);
    if lab.path("data/strength.csv").exists() {
        let rows: String =
            lab.read("data/strength.csv").lines().step_by(5).map(|line| format!("{line}\n")).collect();
        lab.write("data/strength.csv", rows);
    }
    lab
}

#[test]
fn each_papers_study_scores_its_learners() {
    for (name, learner_count) in [("grout-impact", 9), ("plastic-mortar", 6), ("ash-concrete", 3)] {
        let lab = study(name);
        lab.run("").succeeds();
        let scores = lab.sheet("results/scores.csv");
        assert_eq!(scores.rows.len(), learner_count, "{name}: {scores:?}");
        // Every learner must clearly beat the baseline.
        for (rmse, baseline_rmse) in scores.numbers("rmse").into_iter().zip(scores.numbers("baseline_rmse")) {
            assert!(rmse < 0.8 * baseline_rmse, "{name}: {scores:?}");
        }
    }
}

#[test]
fn suggestions_are_new_spread_and_of_one_cubic_metre_with_any_learner() {
    let lab = study("next-mixes");
    let tested = lab.sheet("data/strength.csv").matrix(&MATERIALS);
    let mut suggested = Vec::new();
    for learner in ["learn.concrete", "learn.boosting"] {
        lab.run(&format!("next --set batch=3 --set learner={learner}")).succeeds();
        let next = lab.sheet("results/next.csv");
        assert_close(&next.numbers("volume"), &[1.0; 3], 0.004);
        assert!(next.numbers("chance").iter().all(|chance| *chance > 0.05), "{next:?}");
        assert!(next.numbers("improvement").iter().all(|improvement| *improvement > 0.0), "{next:?}");
        suggested.extend(scaled(&next.matrix(&MATERIALS), &tested));
        // The first three mixes are now cast but not yet tested, so the next three must keep away from them.
        lab.write("data/pending.csv", lab.read("results/next.csv"));
    }
    // Any two of the six mixes differ in some material by a tenth of its tested range, but for rounding.
    for i in 0..6 {
        for j in 0..i {
            let mut masses = suggested[i].iter().zip(&suggested[j]);
            assert!(masses.any(|(first, second)| (first - second).abs() > 0.0999), "{i} and {j}");
        }
    }
}

#[test]
fn a_swapped_learner_shows_in_the_diff_beside_the_old_one_with_the_mixes_that_moved() {
    let lab = study("next-mixes");
    // These are the CO2 of the second suggested mix with the old learner, and with the new.
    let co2 = ["learn.linear", "learn.boosting"].map(|learner| {
        lab.run(&format!("--set batch=2 --set learner={learner}")).succeeds();
        lab.sheet("results/next.csv").numbers("co2")[1]
    });
    lab.call("diff .").succeeds().says("learn.linear → learn.boosting, strength").says("next moved");
    let diff = lab.call("diff . --json").succeeds().events("diff").remove(0);
    let mut moves = diff["designs"].as_array().unwrap().iter();
    let moved = moves.find(|change| change["row"] == "row 2" && change["score"] == "co2 [kg/m3]").unwrap();
    assert_close(&["old", "new"].map(|side| moved[side].as_f64().unwrap()), &co2, 1e-6);
    assert!(lab.path("results/scores.csv").exists());
    assert!(!lab.path("results/scores.confusion.csv").exists());
}

#[test]
fn a_holdout_gets_its_share_of_each_label_of_any_column() {
    let lab = Lab::with(
        "nodes:
  tests: { uses: table.read, with: { path: tests.csv } }
  dataset: { uses: model.dataset, in: { data: tests }, with: { target: y, features: [x], group_by: x } }
  scores:
    uses: model.validate
    in: { data: dataset, learner: learn.linear }
    with: { scheme: holdout, test_share: 0.2, stratify: plant, repeats: 20 }",
    );
    let mut tests = String::from("x,y,plant\n");
    for i in 0..50 {
        let plant = if i < 10 { "north" } else { "south" };
        tests += &format!("{i},{},{plant}\n", i * 7 % 11);
    }
    lab.write("tests.csv", tests);

    // Rows 1 to 10 come from the north plant, so each repeat must hold out a fifth of those ten.
    let held_out = lab.show("scores.predictions");
    let mut counts_from_north = [0; 20];
    for (repeat, row) in held_out.numbers("repeat").into_iter().zip(held_out.numbers("row")) {
        if row <= 10.0 {
            counts_from_north[repeat as usize - 1] += 1;
        }
    }
    assert_eq!(counts_from_north, [2; 20]);
}
