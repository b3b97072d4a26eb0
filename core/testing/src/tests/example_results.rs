//! An example's result is compared to the digits that are written, and the true one can be pasted.

use pozzolan_sdk::Value;
use pozzolan_sdk::prelude::*;

use super::assert_fails;
use super::operators::{Diagonal, Multiple, features, targets, training};
use crate::Trial;
use crate::example_result::{check, render};

fn tests() -> Value {
    let strength = Column::number("strength", Unit::parse("MPa"));
    Value::Table(
        Table::new(4)
            .with("mix", vec!["A, \"wet\"", "007", "C", "D"])
            .with(strength, vec![41.2549, 39.999_99, f64::NAN, 12.0])
            .with(Column::ratio("strain"), vec![-1.234_56e-5, 0.5, 123_456.7, 0.0])
            .with("svg", vec!["<svg>\n</svg>"; 4]),
    )
}

#[test]
fn a_table_is_written_in_the_form_that_is_checked() {
    let rendered = render(&tests()).unwrap();
    let lines: Vec<&str> = rendered.lines().collect();
    let expected = [
        "mix,strength [MPa],strain",
        r#""A, ""wet""",41.25,-1.235e-5"#,
        "007,40.00,0.5",
        "C,,123457",
        "… 4 rows",
    ];
    assert_eq!(lines, expected);
    check(&rendered, &tests()).unwrap();
}

#[test]
fn an_author_chooses_the_columns_the_rows_and_the_digits() {
    for expected in ["strength [MPa]\n41", "strain, strength [MPa]\n-1e-5, 41.255\n... 4 rows", "… 4 rows"]
    {
        check(expected, &tests()).unwrap();
    }
}

#[test]
fn a_long_text_may_be_cut_short() {
    check("svg\n<svg> …", &tests()).unwrap();
    assert_fails(check("svg\n<html> …", &tests()), "not `<html> …`");
}

#[test]
fn each_kind_of_difference_is_named() {
    assert_fails(check("strength [MPa]\n41.26", &tests()), "is `41.2549` in row 1, not `41.26`");
    assert_fails(check("strength [MPa]\n41\n40\n0", &tests()), "is `` in row 3");
    assert_fails(check("mix\n\"A, \"\"wet\"\"\"\n7", &tests()), "is `007` in row 2");
    assert_fails(check("strength [psi]\n41", &tests()), "no column `strength [psi]`");
    assert_fails(check("… 5 rows", &tests()), "it has 4 rows");
    assert_fails(check("mix,strain\nA", &tests()), "cannot be read");
}

#[test]
fn the_true_result_keeps_the_columns_that_the_author_chose() {
    let code = "const EXAMPLE_RESULT: &str = \"\\\nstrength [MPa]\n41.25\n… 4 rows\";";
    assert_fails(check("strength [psi]\n5983", &tests()), code);
}

#[test]
fn a_models_result_is_its_signature() {
    let model = Value::Model(Trial::of(Entry::learner::<Multiple>()).fit_on(&training()).unwrap().model);
    let rendered = "inputs: water [kg/m3]\noutputs: slump [mm]\nextras: slump_lower [mm], slump_upper [mm]";
    assert_eq!(render(&model).unwrap(), rendered);
    check("outputs: slump [mm]", &model).unwrap();
    assert_fails(check("outputs: slump [cm]", &model), rendered);
}

#[test]
fn a_trial_checks_the_result_only_with_the_settings_of_the_example() {
    let trial = || Trial::of(Entry::learner::<Multiple>());
    let other_features = features().take(&[1, 0]).unwrap();
    assert_fails(trial().fit(&other_features, &targets()), "another result than it says");
    trial().with("factor: 1").fit(&other_features, &targets()).unwrap();
    trial().ignoring_example_result().fit(&other_features, &targets()).unwrap();

    assert_fails(trial().changing_example("factor: 7").fit(&features(), &targets()), "another result");

    let search = Trial::of(Entry::optimizer::<Diagonal>()).search(1, |point| point[0] + 1.0);
    assert_fails(search, "\"\\\nobjective\n1\";");
}
