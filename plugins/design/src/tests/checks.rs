//! These tests cover what a check knows before anything runs: the mistakes in the settings, and the columns
//! of the results.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::protocol::Planned;
use serde_json::{Value as Json, json};

use super::fake_model::{FakeModel, signature};
use super::hill_climber::search;
use crate::search::DesignSearch;

struct Checked {
    /// These are the columns of the front, if they are known.
    front: Option<Layout>,
    /// Each is written as `place: message (help)`.
    problems: Vec<String>,
}

fn check(settings: Json, models: Vec<Planned>) -> Checked {
    let operator: DesignSearch = serde_json::from_value(settings).unwrap();
    let mut plan = Plan::new([("models".to_string(), models)].into(), None);
    let front = match operator.plan(&mut plan).as_deref() {
        Some([Shape::Table(front), ..]) => Some(front.clone()),
        _ => None,
    };
    let mut problems = Vec::new();
    if let Err(error) = plan.verdict() {
        for problem in error.problems {
            let place = problem.at.clone().unwrap().path.join(".");
            problems.push(format!("{place}: {}", Error { problems: vec![problem] }));
        }
    }
    Checked { front, problems }
}

fn planned(label: &str, signature: Signature) -> Planned {
    Planned::new(label, Shape::Model(signature))
}

fn strength_and_inventory() -> Vec<Planned> {
    // An inventory cannot list its inputs until it has run.
    let inventory = signature(&[], &["cost [USD/m3]", "volume"], &[]);
    vec![planned("strength", FakeModel::strength().signature), planned("inventory", inventory)]
}

#[test]
fn a_sound_search_knows_its_columns() {
    let settings = json!({
        "vary": { "Cement": null, "water": null, "sand": [600, 900] },
        "fix": { "age": 28 },
        "maximize": "strength_lower",
        "minimize": ["inventory.cost", "cost / strength", "-water"],
        "subject_to": ["0.99 <= inventory.volume <= 1.01", "sand > 0"],
    });
    let Checked { front, problems } = check(settings, strength_and_inventory());
    assert!(problems.is_empty(), "{problems:?}");
    assert_eq!(
        front.unwrap().names().collect::<Vec<_>>().join(","),
        "cement,water,sand,age,strength,strength_lower,cost,volume,distance,cost / strength,-water"
    );
}

#[test]
fn a_derived_feature_is_planned_where_the_run_puts_it() {
    let mut model = FakeModel::strength();
    model.signature.features = vec![Column::number("binder", None)];
    let settings = json!({
        "vary": ["cement", "water"],
        "fix": { "age": 28 },
        "maximize": "strength",
        "subject_to": "binder <= 350",
        "corrected": false,
    });
    let planned_front = check(settings.clone(), vec![planned("a", model.signature.clone())]).front.unwrap();
    let front = search(settings, &[model]).unwrap().front;
    assert_eq!(planned_front.columns, front.layout().columns);
}

#[test]
fn every_mistake_is_reported_once_at_its_place() {
    let settings = json!({
        "vary": { "cemnt": null, "water": [200, 100] },
        "fix": { "water": 1 },
        "maximize": ["strenght", "cost > 1"],
        "minimize": ["cost", "inventory.cost"],
        "subject_to": ["cement / water", "volum < 1", "cost <", "cement < strength"],
    });
    let expected_starts = [
        "with.vary.water: the range of `water` runs from 200 down to 100",
        "with.vary.cemnt: no model has an input `cemnt` (did you mean `cement`?)",
        "with.fix.water: `water` is both varied and fixed",
        "with.vary: the input `age` is neither varied nor fixed",
        "with.maximize.0: `strenght` is no variable, fixed input, feature or output of a model (did you mean",
        "with.maximize.1: an objective is a number",
        "with.minimize.1: `inventory.cost` is an objective twice",
        "with.subject_to.0: a constraint is a condition",
        "with.subject_to.1: `volum` is no variable",
        "with.subject_to.2: the formula ends",
        "with.subject_to.3: kg/m3 and MPa cannot be added or compared",
    ];
    let problems = check(settings, strength_and_inventory()).problems;
    assert_eq!(problems.len(), expected_starts.len(), "{problems:#?}");
    for (problem, start) in problems.iter().zip(expected_starts) {
        assert!(problem.starts_with(start), "{problem}");
    }
}

/// Returns two models that both turn `x` into `y`. The first takes it in kg.
fn twin_models([first_label, second_label]: [&str; 2], second_input: &str) -> Vec<Planned> {
    vec![
        planned(first_label, signature(&["x [kg]"], &["y"], &[])),
        planned(second_label, signature(&[second_input], &["y"], &[])),
    ]
}

#[test]
fn models_must_agree_on_inputs_and_be_told_apart_on_outputs() {
    let settings = json!({ "vary": ["x", "z"], "minimize": "y" });
    let problems = check(settings, twin_models(["a", "b"], "x [m]")).problems;
    assert!(problems[0].starts_with("in.models.1: `a` and `b` disagree on an input"), "{problems:?}");
    assert!(problems[1].starts_with("with.vary.1: no model has an input `z`"));
    assert!(problems[2].ends_with("several models or cases give `y` (write one of `a.y`, `b.y`)"));
}

#[test]
fn names_of_nodes_are_checked_only_where_the_plan_has_them() {
    let settings = json!({ "vary": { "x": [0, 1] }, "minimize": "a.y", "subject_to": "b.y > 0" });
    let with_labels = check(settings.clone(), twin_models(["a", "b"], "x [g]"));
    assert!(with_labels.front.is_some() && with_labels.problems.is_empty());
    let without_labels = check(settings, twin_models(["", ""], "x [g]"));
    assert!(without_labels.front.is_none() && without_labels.problems.is_empty());
}

#[test]
fn an_unknown_model_may_give_any_name() {
    let unknown_model = || vec![Planned::new("loaded", Shape::Unknown)];
    let sound = check(json!({ "vary": "x", "minimize": "y", "subject_to": "z < x" }), unknown_model());
    assert!(sound.front.is_none() && sound.problems.is_empty());

    // There is nothing to vary, there is no objective, and the constraint is no condition.
    let unsound = check(json!({ "vary": [], "subject_to": "z + 1" }), unknown_model());
    assert_eq!(unsound.problems.len(), 3);
}
