//! The mistakes that are found before anything runs.

use pozzolan_sdk::protocol::Planned;
use serde_json::json;

use super::*;

fn study() -> Vec<(&'static str, Shape)> {
    // An inventory cannot list its inputs until it has run.
    let inventory = signature(&[], &["cost [USD/m3]", "volume"], &[]);
    vec![("strength", Fake::strength().signature.into()), ("inventory", inventory.into())]
}

/// The shapes, and each problem as `place: message (help)`.
fn plan(json: Value, models: Vec<(&str, Shape)>) -> (Option<Vec<Shape>>, Vec<String>) {
    let models = models.into_iter().map(|(label, shape)| Planned::new(label, shape)).collect();
    let mut plan = Plan::new([("models".to_string(), models)].into(), None);
    let shapes = settings(json).plan(&mut plan);
    let describe = |problem: pozzolan_sdk::Problem| {
        let place = problem.at.clone().unwrap().path.join(".");
        format!("{place}: {}", Error { problems: vec![problem] })
    };
    (shapes, plan.verdict().err().into_iter().flat_map(|error| error.problems).map(describe).collect())
}

#[test]
fn a_sound_search_knows_its_columns() {
    let json = json!({
        "vary": { "Cement": null, "water": null, "sand": [600, 900] }, "fix": { "age": 28 },
        "maximize": "strength_lower", "minimize": ["inventory.cost", "cost / strength", "-water"],
        "subject_to": ["0.99 <= inventory.volume <= 1.01", "sand > 0"],
    });
    let (shapes, problems) = plan(json, study());
    assert_eq!(problems, [""; 0]);
    let Shape::Table(front) = &shapes.unwrap()[0] else { panic!("the front is a table") };
    assert_eq!(
        front.names().collect::<Vec<_>>().join(","),
        "cement,water,sand,age,strength,strength_lower,cost,volume,distance,cost / strength,-water"
    );
}

#[test]
fn every_mistake_is_reported_once_at_its_place() {
    let json = json!({
        "vary": { "cemnt": null, "water": [200, 100] }, "fix": { "water": 1 },
        "maximize": ["strenght", "cost > 1"], "minimize": ["cost", "inventory.cost"],
        "subject_to": ["cement / water", "volum < 1", "cost <", "cement < strength"],
    });
    let expected = [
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
    let problems = plan(json, study()).1;
    assert_eq!(problems.len(), expected.len(), "{problems:#?}");
    problems.iter().zip(expected).for_each(|(found, start)| assert!(found.starts_with(start), "{found}"));
}

#[test]
fn models_must_agree_on_inputs_and_be_told_apart_on_outputs() {
    let models = |labels: [&'static str; 2], unit: &str| {
        let shapes = ["x [kg]", unit].map(|input| signature(&[input], &["y"], &[]).into());
        labels.into_iter().zip(shapes).collect()
    };
    let problems = plan(json!({ "vary": ["x", "z"], "minimize": "y" }), models(["a", "b"], "x [m]")).1;
    assert!(problems[0].starts_with("in.models.1: `a` and `b` disagree on an input"), "{problems:?}");
    assert!(problems[1].starts_with("with.vary.1: no model has an input `z`"));
    assert!(problems[2].ends_with("several models or cases give `y` (write one of `a.y`, `b.y`)"));

    let sound = json!({ "vary": { "x": [0, 1] }, "minimize": "a.y", "subject_to": "b.y > 0" });
    assert!(plan(sound.clone(), models(["a", "b"], "x [g]")).1.is_empty());
    assert_eq!(plan(sound, models(["", ""], "x [g]")), (None, Vec::new()));
}

#[test]
fn an_unknown_model_may_give_any_name() {
    let unknown = || vec![("loaded", Shape::Unknown)];
    assert_eq!(
        plan(json!({ "vary": "x", "minimize": "y", "subject_to": "z < x" }), unknown()),
        (None, Vec::new())
    );
    assert_eq!(plan(json!({ "vary": [], "subject_to": "z + 1" }), unknown()).1.len(), 3);
}
