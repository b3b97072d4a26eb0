//! The studies of the papers' methods, on a part of their data, and the study that suggests mixes.

use crate::lab::Lab;
use crate::sheet::assert_close;
use crate::study::{MATERIALS, scaled};

fn study(name: &str) -> Lab {
    let lab = Lab::empty();
    lab.call(&format!("new . --from {name}")).succeeds();
    if lab.path("data/strength.csv").exists() {
        let rows: String =
            lab.read("data/strength.csv").lines().step_by(5).map(|line| format!("{line}\n")).collect();
        lab.write("data/strength.csv", rows);
    }
    lab
}

#[test]
fn each_papers_study_scores_its_learners_and_has_the_papers_budget() {
    for (name, learners) in [("grout-impact", 9), ("plastic-mortar", 6), ("ash-concrete", 3)] {
        let lab = study(name);
        lab.call("check . --set budget=paper").succeeds();
        lab.run("").succeeds();
        let scores = lab.sheet("results/scores.csv").matrix(&["rmse", "baseline_rmse"]);
        assert!(
            scores.len() == learners && scores.iter().all(|row| row[0] < 0.8 * row[1]),
            "{name}: {scores:?}"
        );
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
    for (a, b) in (0..6).flat_map(|a| (0..a).map(move |b| (a, b))) {
        assert!(all[a].iter().zip(&all[b]).any(|(a, b)| (a - b).abs() > 0.0999), "{a} and {b}");
    }
}
