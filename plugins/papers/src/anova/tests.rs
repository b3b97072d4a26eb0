//! The expected values are those of statsmodels' `anova_lm` and SciPy's `tukey_hsd`.

use pozzolan_sdk::FromValue;
use pozzolan_sdk::prelude::*;
use serde_json::{Value as Json, json};

use super::Anova;

/// Three levels of `a` and two of `b` are each cast three times, and each `lot` is tested at two ages.
fn tests(keeps: impl Fn(usize) -> bool) -> Table {
    let column = |value: fn(usize) -> usize| Vec::from_iter((0..36).map(|row| value(row) as f64));
    let a = column(|row| row % 3);
    let b = column(|row| row / 3 % 2);
    let age = column(|row| [7, 28][row / 6 % 2]);
    let lot = column(|row| row % 6 + 6 * (row / 12));
    let noise = |row: usize| 2.0 * ((row * row) as f64).sin() + (5.0 * lot[row]).cos();
    let y = Vec::from_iter(
        (0..36).map(|row| 30.0 + 2.0 * a[row] + a[row] * b[row] + age[row] / 7.0 + noise(row)),
    );
    let table = Table::new(36).with("a", a).with("b", b).with("age", age).with("lot", lot).with("y", y);
    table
        .with("round", column(|row| row / 12))
        .take(&Vec::from_iter((0..36).filter(|&row| keeps(row))))
        .unwrap()
}

fn unbalanced() -> Table {
    tests(|row| row % 7 != 0 && row % 11 != 3)
}

fn run(mut settings: Json, data: Table) -> Result<Vec<Table>> {
    settings["value"] = "y".into();
    let anova: Anova = serde_json::from_value(settings)?;
    anova.run(&Task::new(Host::NONE, 0).with("data", data))?.into_iter().map(Table::from_value).collect()
}

fn assert_tests(terms: &Table, expected: &[[f64; 2]]) {
    let found = terms.numbers("f").unwrap().into_iter().zip(terms.numbers("p").unwrap());
    let found = Vec::from_iter(found.filter(|(f, _)| !f.is_nan()));
    assert_eq!(found.len(), expected.len());
    for ((f, p), [expected_f, expected_p]) in found.into_iter().zip(expected) {
        assert!((f / expected_f - 1.0).abs() < 1e-9 && (p / expected_p - 1.0).abs() < 1e-9, "{f} {p}");
    }
}

#[test]
fn balanced_and_unbalanced_designs_agree_with_statsmodels() {
    let balanced = &run(json!({ "factors": ["a", "b"] }), tests(|_| true)).unwrap()[0];
    assert_tests(
        balanced,
        &[
            [1.1227849599e+01, 2.2904911447e-04],
            [3.5704990226e+00, 6.8513211020e-02],
            [4.0298648144e-01, 6.7188488633e-01],
        ],
    );
    assert!((balanced.numbers("share").unwrap().iter().sum::<f64>() - 100.0).abs() < 1e-9);
    assert_tests(
        &run(json!({ "factors": ["a", "b"] }), unbalanced()).unwrap()[0],
        &[
            [7.9095740524e+00, 2.5811921042e-03],
            [2.6722383366e+00, 1.1634172113e-01],
            [3.3865179278e-01, 7.1638079416e-01],
        ],
    );
    assert_tests(
        &run(json!({ "factors": ["a", "b"], "type": 3 }), unbalanced()).unwrap()[0],
        &[
            [8.0495911326e+00, 2.3800018295e-03],
            [2.5299679631e+00, 1.2597089127e-01],
            [3.3865179278e-01, 7.1638079416e-01],
        ],
    );
}

#[test]
fn unequal_means_are_compared_as_by_scipy() {
    let tables = run(json!({ "factors": "a" }), unbalanced()).unwrap();
    for (found, expected) in
        tables[2].numbers("p").unwrap().into_iter().zip([0.123164331, 0.001305036, 0.151035944])
    {
        assert!((found - expected).abs() < 1e-7, "{found}");
    }
    assert!((tables[2].numbers("difference_lower").unwrap()[0] - -5.9399265).abs() < 1e-5);
    assert_eq!(
        tables[1].texts("letters").unwrap().into_iter().flatten().collect::<Vec<_>>(),
        ["b", "ab", "a"]
    );
}

/// The terms between batches are those of the batches' means. Those within have the batch as a further
/// factor.
#[test]
fn batches_that_are_tested_at_two_ages_are_the_replicates_however_they_are_numbered() {
    let between = [
        [2.9156180109e+01, 2.4711403824e-05],
        [9.2717765467e+00, 1.0179627675e-02],
        [1.0464645372e+00, 3.8113591836e-01],
    ];
    let within = [
        [3.7152092403e+01, 5.3747755453e-05],
        [1.8569423241e-01, 8.3286921905e-01],
        [1.3521534570e+00, 2.6750513499e-01],
        [1.9274104774e-01, 8.2719896295e-01],
    ];
    for batch in ["lot", "round"] {
        let terms =
            &run(json!({ "factors": ["a", "b", "age"], "batch": batch }), tests(|_| true)).unwrap()[0];
        assert_tests(terms, &[&between[..], &within].concat());
    }
    let without_ages = &run(json!({ "factors": ["a", "b"], "batch": "lot" }), tests(|_| true)).unwrap()[0];
    assert_tests(without_ages, &between);
}

#[test]
fn with_one_batch_for_each_mix_the_specimens_are_the_replicates() {
    let first_round = || tests(|row| row < 12);
    let [named, unnamed] = [json!("lot"), json!([])]
        .map(|batch| run(json!({ "factors": ["a", "b"], "batch": batch }), first_round()).unwrap());
    assert_eq!(named[0].numbers("f").unwrap()[..3], unnamed[0].numbers("f").unwrap()[..3]);
}

#[test]
fn without_replicates_the_interaction_is_the_residual() {
    let terms = &run(json!({ "factors": ["a", "b"] }), tests(|row| row < 6)).unwrap()[0];
    assert_tests(terms, &[[1.1866479885e+00, 4.5732097954e-01], [2.4207727997e-01, 6.7141197916e-01]]);
    assert!(terms.texts("reason").unwrap()[2].as_ref().unwrap().contains("part of the residual"));
    let alone = &run(json!({ "factors": "a" }), tests(|row| row < 3)).unwrap()[0];
    assert_tests(alone, &[]);
    assert!(alone.texts("reason").unwrap()[0].as_ref().unwrap().contains("no replicates"));
}

#[test]
fn an_empty_cell_costs_the_interaction_a_degree_of_freedom_and_rules_out_type_three() {
    let gapped = || tests(|row| row % 6 != 5);
    let terms = &run(json!({ "factors": ["a", "b"] }), gapped()).unwrap()[0];
    assert_eq!(terms.numbers("df").unwrap(), [2.0, 1.0, 1.0, 25.0]);
    assert!(terms.texts("reason").unwrap()[2].is_some());
    let refusal = run(json!({ "factors": ["a", "b"], "type": "III" }), gapped()).unwrap_err();
    assert!(refusal.to_string().contains("cells are empty"));
}

/// The pairs differ by 2 with a variance of 1/16, so F, the square of their paired t, is 3 × 4 × 16.
#[test]
fn a_batch_that_is_split_among_treatments_is_a_block() {
    let data = |factor: &str| {
        Table::new(6)
            .with("batch", vec!["B1", "B1", "B2", "B2", "B3", "B3"])
            .with(factor, ["water", "air"].repeat(3))
            .with("y", vec![40.0, 38.0, 48.0, 46.25, 34.0, 31.75])
    };
    let f = |settings: Json, factor: &str| {
        let tests = run(settings, data(factor)).unwrap()[0].numbers("f").unwrap();
        tests.into_iter().find(|f| !f.is_nan()).unwrap()
    };
    assert!((f(json!({ "factors": "curing" }), "curing") - 192.0).abs() < 1e-8);
    assert!((f(json!({ "factors": "kept", "within": "kept" }), "kept") - 192.0).abs() < 1e-8);
    assert!(f(json!({ "factors": "curing", "within": [] }), "curing") < 1.0);
}

#[test]
fn an_orthogonal_array_gives_its_level_means() {
    let column = |level: fn(usize) -> usize| Vec::from_iter((0..9).map(|run| level(run) as f64));
    let data = Table::new(9)
        .with("a", column(|run| run / 3))
        .with("b", column(|run| run % 3))
        .with("c", column(|run| (run / 3 + run) % 3))
        .with("y", vec![1.0, 2.0, 6.0, 4.0, 5.0, 9.0, 8.0, 7.0, 12.0]);
    let means = &run(json!({ "factors": ["a", "b", "c"], "compare": "a" }), data).unwrap()[1];
    assert_eq!(means.numbers("y").unwrap(), [3.0, 6.0, 9.0]);
}
