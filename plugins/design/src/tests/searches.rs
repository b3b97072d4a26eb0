//! These tests cover what `design.search` finds, and how it fails.

use pozzolan_sdk::annotations::Front;
use pozzolan_sdk::pareto::{hypervolume, non_dominated};
use pozzolan_sdk::prelude::*;
use serde_json::{Value as Json, json};

use super::fake_model::{FakeModel, signature};
use super::hill_climber::{Fault, search, search_with_fault};
use crate::search::SearchResults;

/// Returns the settings of a search for the strongest mix, with some of them changed.
fn strongest_mix(changes: Json) -> Json {
    let mut settings = json!({ "vary": ["cement", "water"], "fix": { "age": 28 }, "maximize": "strength" });
    for (name, value) in changes.as_object().unwrap() {
        settings[name] = value.clone();
    }
    settings
}

fn numbers(table: &Table, name: &str) -> Vec<f64> {
    table.numbers(name).unwrap()
}

fn first(table: &Table, name: &str) -> f64 {
    numbers(table, name)[0]
}

fn last(table: &Table, name: &str) -> f64 {
    numbers(table, name).pop().unwrap()
}

/// Searches for 40 designs that trade strength against cost.
fn strength_against_cost(models: &[FakeModel]) -> SearchResults {
    let changes = json!({ "minimize": "cost", "subject_to": "water / cement >= 0.48", "designs": 40 });
    search(strongest_mix(changes), models).unwrap()
}

/// Returns the negated strength and the cost of each design, which are both minimised.
fn minimised_objectives(front: &Table) -> Matrix {
    let weakness = numbers(front, "strength").iter().map(|strength| -strength).collect();
    Matrix::from_columns(front.rows(), &[weakness, numbers(front, "cost")])
}

#[test]
fn the_front_is_feasible_unbeaten_sorted_and_inside_the_data() {
    let models = [FakeModel::strength(), FakeModel::cost()];
    let front = strength_against_cost(&models).front;
    let headings: Vec<String> = front.layout().columns.iter().map(Column::heading).collect();
    assert_eq!(
        headings.join(","),
        "cement [kg/m3],water [kg/m3],age [d],strength [MPa],strength_lower [MPa],cost [USD/m3],distance"
    );
    let annotation: Front = front.layout().read_annotation().unwrap().unwrap();
    assert_eq!(annotation.variables, ["cement", "water"]);
    assert_eq!(models[0].assessments.get(), 2, "once for the front, and once for the tested mixes");

    for (water, cement) in numbers(&front, "water").into_iter().zip(numbers(&front, "cement")) {
        assert!(water / cement >= 0.48);
    }
    assert!(numbers(&front, "distance").iter().all(|distance| *distance <= 1.0));
    assert!(numbers(&front, "strength").is_sorted());
    let objectives = minimised_objectives(&front);
    assert_eq!(front.rows(), 40);
    assert_eq!(non_dominated(&objectives.iter_rows().collect::<Vec<_>>()).len(), 40);
}

#[test]
fn the_history_starts_with_the_tested_mixes_and_ends_with_the_front() {
    let SearchResults { front, history, .. } =
        strength_against_cost(&[FakeModel::strength(), FakeModel::cost()]);
    assert_eq!(numbers(&history, "evaluations")[..2], [3.0, 33.0]);
    assert_eq!(last(&history, "best_strength"), last(&front, "strength"));

    let reference = [-last(&history, "reference_strength"), last(&history, "reference_cost")];
    let volume = hypervolume(&minimised_objectives(&front).iter_rows().collect::<Vec<_>>(), &reference);
    assert!((last(&history, "hypervolume") / volume - 1.0).abs() < 1e-12);
}

#[test]
fn only_extrapolation_leaves_the_data() {
    let best_design = |extrapolate: bool| {
        let vary = json!({ "cement": [null, 500], "water": null });
        let changes = json!({ "vary": vary, "extrapolate": extrapolate, "castable": false });
        search(strongest_mix(changes), &[FakeModel::strength()]).unwrap().front
    };
    let inside = best_design(false);
    assert!(first(&inside, "cement") <= 400.0);
    assert!((0.65..=0.75).contains(&first(&inside, "distance")));

    let outside = best_design(true);
    assert_eq!(first(&outside, "cement"), 500.0);
    assert!(first(&outside, "distance") > 3.0);
}

#[test]
fn a_constraint_may_name_an_extra_or_compare_with_zero() {
    let changes = json!({ "maximize": [], "minimize": "cement", "subject_to": "a.strength_lower - 35 >= 0" });
    let front = search(strongest_mix(changes), &[FakeModel::strength()]).unwrap().front;
    assert!((35.0..35.2).contains(&first(&front, "strength_lower")));
}

#[test]
fn a_sweep_traces_a_hollow_front_of_unlike_scales() {
    let model = FakeModel::new(signature(&["x", "y"], &["f"], &[]), |inputs| {
        vec![1000.0 * (1.0 - inputs[0] * inputs[0] + inputs[1])]
    });
    let settings = json!({ "vary": { "x": [0, 1], "y": [0, 1] }, "minimize": ["x", "f"] });
    let front = search(settings, &[model]).unwrap().front;
    assert_eq!(front.layout().names().collect::<Vec<_>>(), ["x", "y", "f"]);

    // The true front has a hypervolume of 1000 / 3.
    let objectives = Matrix::from_table(&front.select(["x", "f"]).unwrap()).unwrap();
    assert!(hypervolume(&objectives.iter_rows().collect::<Vec<_>>(), &[1.0, 1000.0]) > 320.0);
}

#[test]
fn whole_numbers_choices_and_an_equation_give_the_exact_optimum() {
    let model = FakeModel::new(signature(&["bars", "size", "x", "y"], &["f"], &[]), |inputs| {
        let &[bars, size, x, y] = inputs else { panic!("the model has four inputs") };
        vec![(bars - 3.3).powi(2) + (size - 20.0).abs() + x * x + 2.0 * y * y]
    });
    let settings = json!({
        "vary": {
            "bars": { "integer": [1, 9] },
            "size": { "choice": [8, 16, 32] },
            "x": [0, 9],
            "y": [0, 9],
            "kind": { "choice": ["I", "II"] },
        },
        "minimize": "f",
        "subject_to": ["x + y == 3", "kind == 'II'"],
    });
    let front = search(settings, &[model]).unwrap().front;
    assert_eq!(first(&front, "bars"), 3.0);
    assert_eq!(first(&front, "size"), 16.0);
    assert!((first(&front, "x") + first(&front, "y") - 3.0).abs() < 1e-9);
    assert!((first(&front, "x") - 2.0).abs() < 0.01);
    assert_eq!(front.texts("kind").unwrap(), [Some("II".into())]);
}

#[test]
fn weights_give_the_one_design_where_the_slopes_balance() {
    let model = FakeModel::new(signature(&["x"], &["f"], &[]), |x| vec![500.0 * (1.0 - x[0]).powi(2)]);
    let settings = json!({ "vary": { "x": [0, 1] }, "minimize": ["x", "f"], "weights": { "x": 1, "f": 2 } });
    let found = numbers(&search(settings, &[model]).unwrap().front, "x");
    assert!(found.len() == 1 && (found[0] - 0.75).abs() < 0.02, "{found:?}");
}

#[test]
fn each_case_has_its_results_and_a_model_that_they_do_not_touch_has_one() {
    let hardening =
        FakeModel::new(signature(&["Cement [t/m3]", "age"], &["strength"], &[]), |mix| vec![mix[0] * mix[1]]);
    let settings = json!({
        "vary": { "cement": [0, 1] },
        "cases": { "early": { "age": 10 }, "late": { "age": 100 } },
        "minimize": "late.cost",
        "subject_to": ["early.strength >= 4", "late.a.strength >= 30"],
    });
    let front = search(settings, &[hardening, FakeModel::cost()]).unwrap().front;
    assert_eq!(
        front.layout().names().collect::<Vec<_>>(),
        ["Cement", "early.strength", "late.strength", "cost"]
    );
    assert!((40.0..40.1).contains(&first(&front, "late.strength")));
}

/// Returns a model that gives no number for a negative `x`.
fn square_root() -> FakeModel {
    FakeModel::new(signature(&["x"], &["root"], &[]), |x| vec![x[0].sqrt()])
}

#[test]
fn a_design_without_a_prediction_is_infeasible_whatever_the_goals_read() {
    // In each of these, a negative `x` would win if a missing number were harmless or counted as zero.
    for mut settings in [
        json!({ "minimize": "x" }),
        json!({ "minimize": "root" }),
        json!({ "minimize": ["x", "root"] }),
        json!({ "minimize": "coalesce(root, -1)" }),
        json!({ "minimize": "x", "subject_to": "root <= 1" }),
        json!({ "minimize": "x", "subject_to": "x < 1 or root > 0" }),
    ] {
        settings["vary"] = json!({ "x": [-1, 1] });
        let front = search(settings.clone(), &[square_root()]).unwrap().front;
        assert!(numbers(&front, "x").iter().all(|x| (0.0..0.01).contains(x)), "{settings}");
    }
}

#[test]
fn a_tested_mix_without_a_prediction_is_not_feasible() {
    let model = FakeModel {
        results: |mix| vec![if mix[0] < 250.0 { f64::NAN } else { 40.0 }; 2],
        ..FakeModel::strength()
    };
    let results = search(strongest_mix(json!({ "maximize": [], "minimize": "cement" })), &[model]).unwrap();
    assert_eq!(numbers(&results.tested, "cement"), [200.0, 300.0, 400.0]);
    assert_eq!(numbers(&results.tested, "feasible"), [0.0, 1.0, 1.0]);
    assert!(first(&results.front, "cement") >= 250.0);
}

#[test]
fn a_search_in_which_no_design_has_a_prediction_says_so() {
    let settings = json!({ "vary": { "x": [-2, -1] }, "minimize": "a.root" });
    let error = search(settings, &[square_root(), square_root()]).unwrap_err();
    assert!(error.to_string().contains("`a.root` is undefined"), "{error}");
}

#[test]
fn failures_say_what_and_by_how_much() {
    for (changes, expected) in [
        (
            json!({ "fix": { "age": 365 } }),
            "`age` at 365 is outside the data, which has 7 to 56 d (set `extrapolate",
        ),
        (
            json!({ "vary": { "cement": [500, 600], "water": null } }),
            "`cement` lies outside the data, which has 200 to 400",
        ),
        (json!({ "vary": ["cement", "water", "z"], "subject_to": "z > 0" }), "`z` has no range"),
        (json!({ "subject_to": ["cost <= 10", "water > 0"] }), "the closest misses `cost <= 10` by 4 ("),
        (json!({ "subject_to": "cement + water == 700" }), "misses `cement + water == 700` by 100"),
        (
            json!({ "cases": { "a": { "age": 7 }, "b": { "age": 90 } }, "maximize": "a.strength" }),
            "`age` at 90 is outside",
        ),
        (
            json!({ "cases": { "early": { "age": 7 }, "late": {} } }),
            "write one of `early.strength`, `late.strength`",
        ),
        (json!({ "weights": { "strenght": 1 } }), "did you mean `strength`?"),
        (
            json!({ "vary": { "cement": [390, 400], "water": [140, 150] }, "castable": false }),
            "0.9167 beyond `reach`",
        ),
    ] {
        let models = [FakeModel::strength(), FakeModel::cost()];
        let message = search(strongest_mix(changes), &models).unwrap_err().to_string();
        assert!(message.contains(expected) && message.lines().count() == 1, "{message}");
    }
}

#[test]
fn an_optimizer_is_not_trusted() {
    let refusal = |fault: Fault| {
        search_with_fault(strongest_mix(json!({})), &[FakeModel::strength()], fault).unwrap_err().to_string()
    };
    assert!(refusal(|_| Matrix::new(1, 1, vec![0.5])).contains("1 coordinates, not 2"));
    assert!(refusal(|_| Matrix::new(1, 2, vec![0.5, f64::NAN])).contains("coordinate NaN"));
    assert!(refusal(|_| Matrix::new(1, 2, vec![0.5, 1.5])).contains("coordinate 1.5"));
    assert!(refusal(|points| points.take(&[])).contains("empty batch"));
}
