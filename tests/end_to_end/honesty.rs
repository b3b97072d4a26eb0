//! Checks that the scores are those that a new mix, or a new lab, would see. For that, the rows of one mix or
//! one lab must form a group, which is never split between folds. The score `groups` counts those groups.

use pozzolan_sdk::random::{self, RngExt};

use crate::campaign::{self, Test, csv, csv_with, paste, score, study};
use crate::sheet::assert_close;

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let values: Vec<f64> = values.collect();
    values.iter().sum::<f64>() / values.len() as f64
}

/// Returns twelve mixes of five batches each, whose amounts differ by more than weighing would explain.
fn batches() -> Vec<Test> {
    let mut random = random::seeded(8);
    let mut tests = campaign::tests(12, &[28.0; 5], 3);
    for test in &mut tests {
        for amount in [&mut test.cement, &mut test.water, &mut test.sand, &mut test.gravel] {
            *amount = (*amount * (1.0 + random.random_range(-0.045..0.045))).round();
        }
    }
    tests
}

#[test]
fn batches_that_were_weighed_with_scatter_share_a_fold() {
    let mut random = random::seeded(9);
    // Each of fifteen mixes is batched four times, and each amount is weighed with a scatter of 1 %.
    let mut tests = campaign::tests(15, &[28.0; 4], 4);
    for test in &mut tests {
        for amount in [&mut test.cement, &mut test.water, &mut test.sand, &mut test.gravel] {
            *amount = (*amount * (1.0 + 0.01 * random::normal(&mut random))).round();
        }
    }
    let lab = study(csv(&tests));
    lab.run("").succeeds();
    let folds = lab.sheet("results/scores.predictions.csv").numbers("fold");
    assert!(folds.chunks(4).all(|mix| mix.iter().all(|fold| *fold == mix[0])), "{folds:?}");
    // Mixes that happen to be alike may be joined, but most must stay apart.
    assert!(score(&lab, "groups") >= 13.0);
}

#[test]
fn a_column_that_names_the_mix_is_used_whatever_it_is_called() {
    // The amounts alone do not show that there are only twelve mixes.
    assert!(score(&study(csv(&batches())), "groups") > 15.0);
    for (heading, prefix) in [("Sorte", "B"), ("Mix design", "D-"), ("Artikel", "10")] {
        let lab = study(csv_with(&batches(), heading, |test| format!("{prefix}{:02}", test.mix)));
        assert!((11.0..=12.0).contains(&score(&lab, "groups")));
        let folds = lab.sheet("results/scores.predictions.csv").numbers("fold");
        assert!(folds.chunks(5).all(|mix| mix.iter().all(|fold| *fold == mix[0])), "{folds:?}");
        lab.call("run .").succeeds().says(&format!("not taken as features: `{heading}`"));
    }
}

#[test]
fn an_amount_under_group_by_stays_a_feature_and_a_number_for_each_group_does_not() {
    let tests = campaign::tests(20, &[7.0, 28.0], 5);
    let lab = study(csv_with(&tests, "set", |test| test.mix.to_string()));
    let all = "the features are `cement`, `water`, `sand`, `gravel`, `age`\n";
    paste(&lab, "group_by: set");
    lab.call("run .").succeeds().says(all);
    lab.edit("pipeline.yaml", "group_by: set", "group_by: [cement, water], exclude: set");
    lab.call("run .").succeeds().says(all);
}

/// Turns a lab's number into the text that stands for it in the data.
type NameOfLab = fn(usize) -> String;

/// Writes sixty mixes from that many labs as CSV. Each lab finds all its strengths higher or lower than the
/// others do.
fn from_labs(labs: usize, heading: &str, name: NameOfLab) -> String {
    let mut tests = campaign::tests(60, &[28.0], 6);
    for test in &mut tests {
        // The labs' offsets are multiples of 5 MPa up to 30 MPa, in no order.
        test.strength += 5.0 * (test.mix % labs * 3 % 7) as f64;
    }
    csv_with(&tests, heading, |test| name(test.mix % labs))
}

#[test]
fn with_five_labs_or_papers_the_score_is_for_an_unseen_one() {
    let named: [(&str, NameOfLab); 4] = [
        ("Plant", |lab| format!("P{lab}")),
        ("Ref. no", |lab| (17 + 3 * lab).to_string()),
        ("Izvor", |lab| format!("[{}]", lab + 1)),
        ("From", |lab| format!("Author ({})", 2001 + lab)),
    ];
    for (heading, name) in named {
        let lab = study(from_labs(6, heading, name));
        lab.call("run .").succeeds().says("the scores are for an unseen paper, lab or plant");
        assert_eq!(score(&lab, "groups"), 6.0);
        // The offset of an unseen lab cannot be known, so an honest error is large.
        assert!(score(&lab, "rmse") > 10.0);
        assert!(score(&lab, "coverage") > 0.6);
        assert!(lab.read("results/report.html").contains("that the model has not seen"));
    }
}

#[test]
fn the_papers_are_the_groups_unless_each_belongs_to_one_lab() {
    let tests = campaign::tests(70, &[28.0], 6);
    // The column `Ref` names ten papers, and the second column is filled from the number of the mix.
    let groups = |heading: &str, value_of_mix: fn(usize) -> usize| {
        let cells = |test: &Test| format!("R{},K{}", test.mix % 10, value_of_mix(test.mix));
        score(&study(csv_with(&tests, &format!("Ref,{heading}"), cells)), "groups")
    };
    // The source of a material is no lab.
    assert_eq!(groups("Waste source", |mix| mix % 5), 10.0);
    // With seven plants each paper draws on several, and with five each paper belongs to one.
    assert_eq!(groups("Plant", |mix| mix % 7), 10.0);
    assert_eq!(groups("Plant", |mix| mix % 5), 5.0);
}

#[test]
fn with_fewer_labs_or_where_it_is_listed_their_column_is_a_feature() {
    // A model that is told the lab learns its offset, so the error is small.
    let few = study(from_labs(4, "Lab", |lab| format!("L{lab}")));
    assert!(score(&few, "rmse") < 4.0);

    let listed = study(from_labs(6, "Lab", |lab| format!("L{lab}")));
    paste(&listed, "features: [cement, water, Lab]");
    listed.call("run .").succeeds().says("`group_by: Lab`");
    assert!(score(&listed, "rmse") < 4.0);
}

#[test]
fn each_age_has_its_scores_and_a_baseline_that_knows_it() {
    let tests = campaign::tests(25, &[2.0, 7.0, 56.0], 7);
    let lab = study(csv_with(&tests, "mix,row", |test| format!("M{},{}", test.mix, test.mix + 5)));
    let baseline = score(&lab, "age_baseline_rmse");
    let predictions = lab.sheet("results/scores.predictions.csv");
    let folds = predictions.numbers("fold");
    let ages = predictions.numbers("age");
    let measured = predictions.numbers("measured");
    let predicted = predictions.numbers("predicted");
    let rows = measured.len();

    // The baseline predicts the mean strength at the same age in the other folds.
    let squared_baseline_error = |row: usize| {
        let training = (0..rows).filter(|&other| folds[other] != folds[row] && ages[other] == ages[row]);
        (mean(training.map(|other| measured[other])) - measured[row]).powi(2)
    };
    assert_close(&[baseline], &[mean((0..rows).map(squared_baseline_error)).sqrt()], 1e-9);

    let by_age = lab.sheet("results/scores.by_age.csv");
    assert_eq!(by_age.numbers("age [d]"), [2.0, 7.0, 56.0]);
    let rmse_at = |age: f64| {
        let rows_at_age = (0..rows).filter(|&row| ages[row] == age);
        mean(rows_at_age.map(|row| (measured[row] - predicted[row]).powi(2))).sqrt()
    };
    assert_close(&by_age.numbers("rmse"), &[2.0, 7.0, 56.0].map(rmse_at), 1e-9);
    assert_eq!(lab.sheet("results/scores.csv").rows.len(), 1);

    // The predictions carry the data's columns. Its `row` is renamed, since they have one of their own.
    // Row 74 is the last, and belongs to mix 24.
    assert_eq!(predictions.numbers("cement [kg/m3]"), Vec::from_iter(tests.iter().map(|test| test.cement)));
    assert_eq!([predictions.texts("mix")[74], predictions.texts("row_input")[74]], ["M24", "29"]);
}

#[test]
fn the_folds_of_auto_have_the_members_of_the_saved_model() {
    // `learn.auto` drops its Gaussian process above 3,000 rows. The whole table has 3,030, and each fold has
    // fewer. The scores must still equal those of a learner that never has that member.
    let lab = study(csv(&campaign::tests(1010, &[3.0, 7.0, 28.0], 10)));
    let without_process = "  plain: { uses: learn.auto, with: { gaussian_process: false } }\noutputs:";
    lab.edit("pipeline.yaml", "outputs:", without_process);
    lab.edit(
        "pipeline.yaml",
        "learner: $learner } }\n  model",
        "learner: [learn.auto, plain] }, with: { folds: 2 } }\n  model",
    );
    let errors = lab.show("scores").numbers("rmse");
    assert_eq!(errors[0], errors[1]);
}

#[test]
fn renaming_the_files_changes_no_score() {
    let tests = campaign::tests(30, &[7.0, 28.0], 11);
    let scores = |names: [&str; 3]| {
        let lab = study(csv(&tests[..20]));
        std::fs::remove_file(lab.path("data/a.csv")).unwrap();
        for (name, part) in names.into_iter().zip([&tests[..18], &tests[18..36], &tests[36..]]) {
            lab.write(&format!("data/{name}.csv"), csv(part));
        }
        lab.run("--set learner=learn.boosting").succeeds();
        [lab.read("results/scores.csv"), lab.read("results/scores.by_age.csv")]
    };
    assert_eq!(scores(["a", "b", "c"]), scores(["z", "y", "x"]));
}
