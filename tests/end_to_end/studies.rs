//! Runs the studies of the papers' methods on a part of their data, and the study that suggests mixes.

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
    for (name, learners) in [("grout-impact", 9), ("plastic-mortar", 6), ("ash-concrete", 3)] {
        let lab = study(name);
        lab.run("").succeeds();
        let scores = lab.sheet("results/scores.csv").matrix(&["rmse", "baseline_rmse"]);
        assert_eq!(scores.len(), learners, "{name}: {scores:?}");
        assert!(scores.iter().all(|row| row[0] < 0.8 * row[1]), "{name}: {scores:?}");
    }
}

#[test]
fn suggestions_are_new_spread_and_of_one_cubic_metre_with_any_learner() {
    let lab = study("next-mixes");
    let tested = lab.sheet("data/strength.csv").matrix(&MATERIALS);
    let mut all = Vec::new();
    for learner in ["learn.gaussian_process", "learn.boosting"] {
        lab.run(&format!("next --set batch=3 --set learner={learner}")).succeeds();
        let next = lab.sheet("results/next.csv");
        assert_close(&next.numbers("volume"), &[1.0; 3], 1e-9);
        assert!(
            next.matrix(&["chance", "improvement"]).iter().all(|row| row[0] > 0.05 && row[1] > 0.0),
            "{next:?}"
        );
        all.extend(scaled(&next.matrix(&MATERIALS), &tested));
        lab.write("data/pending.csv", lab.read("results/next.csv"));
    }
    for i in 0..6 {
        for j in 0..i {
            let differ = all[i].iter().zip(&all[j]).any(|(first, second)| (first - second).abs() > 0.0999);
            assert!(differ, "{i} and {j}");
        }
    }
}

#[test]
fn a_swapped_learner_shows_in_the_diff_beside_the_old_one_with_the_mixes_that_moved() {
    let lab = study("next-mixes");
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
    let rows = (0..50).map(|i| format!("{i},{},{}\n", i * 7 % 11, if i < 10 { "north" } else { "south" }));
    lab.write("tests.csv", format!("x,y,plant\n{}", rows.collect::<String>()));
    let held = lab.show("scores.predictions").matrix(&["repeat", "row"]);
    for repeat in 1..=20 {
        let from_north = held.iter().filter(|row| row[0] == f64::from(repeat) && row[1] <= 10.0);
        assert_eq!(from_north.count(), 2);
    }
}
