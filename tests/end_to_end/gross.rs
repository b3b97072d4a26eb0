//! Checks that a gross error in the data, such as a slipped decimal point, is named by its file and row and
//! is not fitted.

use crate::campaign::{self, HEADING, Test, csv, paste, score, study};
use crate::lab::Lab;
use crate::sheet::{Sheet, assert_close};

/// Puts an error in one test.
type Spoil = fn(&mut Test);

/// The file `data/a.csv` has this many tests, and `data/b.csv` has the others.
const ROWS_IN_FIRST_FILE: usize = 90;
/// This is the position of the test that is spoilt, which is the fifth in the second file.
const SPOILT_ROW: usize = ROWS_IN_FIRST_FILE + 4;

const PSI_PER_MPA: f64 = 145.037_737_7;
const KGF_PER_CM2_PER_MPA: f64 = 10.197_162_13;

/// Returns 120 sound tests, of forty mixes at three ages.
fn tests() -> Vec<Test> {
    campaign::tests(40, &[3.0, 7.0, 28.0], 12)
}

/// Returns a study of two files, with one value changed in the fifth row of the second.
fn spoilt(spoil: Spoil) -> Lab {
    let mut tests = tests();
    spoil(&mut tests[SPOILT_ROW]);
    let lab = study(csv(&tests[..ROWS_IN_FIRST_FILE]));
    lab.write("data/b.csv", csv(&tests[ROWS_IN_FIRST_FILE..]));
    lab
}

/// Returns the same study with no value changed.
fn unspoilt() -> Lab {
    spoilt(|_| ())
}

#[test]
fn a_gross_value_is_named_by_file_and_row_and_is_not_fitted() {
    let clean_rmse = score(&unspoilt(), "rmse");
    let slips: [(&str, Spoil); 9] = [
        ("strength", |test| test.strength *= 10.0),
        ("strength", |test| test.strength /= 10.0),
        ("strength", |test| test.strength = 9999.0),
        ("strength", |test| test.strength = -1.0),
        ("strength", |test| test.strength = 0.0),
        ("water", |test| test.water = -99.0),
        ("water", |test| test.water /= 10.0),
        ("gravel", |test| test.gravel *= 10.0),
        ("age", |test| test.age = 0.0),
    ];
    for (name, spoil) in slips {
        let lab = spoilt(spoil);
        lab.call("run .").succeeds().says(&format!("data/b.csv, data row 5: `{name}` is"));
        // The value is left empty, which may move the error by 8 % at most.
        assert_close(&[score(&lab, "rmse")], &[clean_rmse], 0.08 * clean_rmse);
        let dataset = lab.sheet("results/dataset.csv");
        assert_eq!(dataset.texts(name)[SPOILT_ROW], "");
        assert!(dataset.texts("doubt")[SPOILT_ROW].starts_with(&format!("{name} was")));
    }
}

#[test]
fn one_slip_does_not_widen_what_counts_as_tested_unless_the_user_keeps_it() {
    let lab = spoilt(|test| test.cement *= 100.0);
    // This mix has far more cement than any that was tested, but less than the slip.
    let rich = Test { cement: 1200.0, ..tests()[SPOILT_ROW].clone() };
    lab.write("rich.csv", csv(&[rich]));
    let is_outside = || {
        lab.run("").succeeds();
        let predicted = Sheet::parse(&lab.call("predict results/model.model.parquet rich.csv").out);
        predicted.texts("outside") == ["true"]
    };
    assert!(is_outside());
    paste(&lab, "keep_unusual: [cement]");
    assert!(!is_outside());
}

#[test]
fn after_a_filter_a_row_is_numbered_among_those_that_remain() {
    let lab = spoilt(|test| test.strength *= 100.0);
    let filter = "  late: { uses: table.filter, in: { data: tests }, with: { where: age > 3 } }\n  dataset:";
    lab.edit("pipeline.yaml", "in: { data: tests }", "in: { data: late }");
    lab.edit("pipeline.yaml", "  dataset:", filter);
    // The filter drops the first and the fourth row of the file, so the fifth becomes the third.
    lab.call("run .").succeeds().says("row 3 of those that come from data/b.csv");
}

#[test]
fn a_file_on_another_scale_stops_the_run_until_its_heading_is_mended() {
    let clean_rmse = score(&unspoilt(), "rmse");
    for (file, rows, unit, factor) in [
        ("data/b.csv", ROWS_IN_FIRST_FILE..120, "psi", PSI_PER_MPA),
        ("data/b.csv", ROWS_IN_FIRST_FILE..120, "kgf/cm2", KGF_PER_CM2_PER_MPA),
        ("data/a.csv", 0..ROWS_IN_FIRST_FILE, "psi", PSI_PER_MPA),
    ] {
        // The strengths are in the other unit, but their heading still says MPa.
        let mut wrong = tests()[rows].to_vec();
        for test in &mut wrong {
            test.strength *= factor;
        }
        let lab = unspoilt();
        lab.write(file, csv(&wrong));
        lab.call("run .")
            .exits(1)
            .says(&format!("`strength` in {file} (data rows 1 to"))
            .says(&format!("`strength [{unit}]`"));
        lab.edit(file, "[MPa]", &format!("[{unit}]"));
        assert_close(&[score(&lab, "rmse [MPa]")], &[clean_rmse], 1e-6);
    }
}

#[test]
fn rows_in_psi_among_those_in_megapascals_stop_the_run() {
    let mut tests = tests();
    for test in &mut tests[50..62] {
        test.strength *= 145.0;
    }
    study(csv(&tests))
        .call("run .")
        .exits(1)
        .says("data/a.csv, data rows 51, 52, 53")
        .says("if they are in psi");
}

#[test]
fn a_file_of_early_tests_and_one_very_strong_concrete_are_no_gross_values() {
    let lab = study(csv(&campaign::tests(30, &[28.0], 13)));
    lab.write("data/early.csv", csv(&campaign::tests(30, &[0.5], 13)));
    lab.write("data/ultra.csv", format!("{HEADING}\n1150,190,1000,0,28,175\n"));
    assert_eq!(score(&lab, "rows"), 30.0 + 30.0 + 1.0);
    assert!(!lab.read("results/dataset.csv").contains("left out"));
}

#[test]
fn a_file_that_repeats_part_of_another_is_named_and_counts_once() {
    let lab = study(csv(&tests()));
    let rmse_without_copy = score(&lab, "rmse");
    lab.write("data/2025.csv", csv(&tests()[30..75]));
    lab.call("run .").succeeds().says("data/2025.csv repeats data/a.csv in 45 of its 45 rows");
    assert_eq!(score(&lab, "rmse"), rmse_without_copy);
    assert_eq!(score(&lab, "rows"), 120.0);
}

#[test]
fn a_copy_in_whole_psi_counts_once() {
    let lab = study(csv(&tests()));
    let mut copy = tests();
    for test in &mut copy {
        test.strength = (PSI_PER_MPA * test.strength).round();
    }
    lab.write("data/b.csv", csv(&copy[..50]).replace("MPa", "psi"));
    lab.call("run .").succeeds().says("data/b.csv repeats data/a.csv in 50 of its 50 rows");
}

#[test]
fn with_single_letters_as_headings_a_slip_is_still_named_and_a_negative_mass_gets_no_number() {
    let mut tests = campaign::tests(12, &[7.0, 28.0], 14);
    tests[4].cement *= 10.0;
    let lab = study(csv(&tests).replace(HEADING, "C,W,sand,G,age,strength"));
    lab.call("run .").succeeds().says("data/a.csv, data row 5: `C` is");
    lab.write("asked.csv", "C,W,sand,G,age\n2500,180,780,1000,28\n350,-180,780,1000,28\n");
    let answers = Sheet::parse(&lab.call("predict results/model.model.parquet asked.csv").out);
    assert_eq!(answers.texts("outside")[0], "true");
    assert_eq!(answers.texts("reason")[1], "No prediction: `W` cannot be negative.");
}
