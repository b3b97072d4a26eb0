//! Checks that a plugin that uses only the public SDK can add a learner with intervals, an action that the
//! page offers, and a kind of file. The learner and the action are in `tests/plugin/src/intervals.rs`.

use serde_json::{Value as Json, json};

use crate::lab::Lab;
use crate::serving::{Served, parsed, refused};
use crate::sheet::assert_close;

const PIPELINE: &str = "
nodes:
  tests: { uses: table.read, with: { path: tests.csv } }
  set: { uses: model.dataset, in: { data: tests }, with: { target: strength, allow: [load] } }
  strength: { uses: model.fit, in: { data: set, learner: learn.proportional } }
outputs: [strength]";

/// Returns a study of loads from 10 to 49 kN, in which the strength is twice the load, give or take 4 %.
fn study() -> Lab {
    let lab = Lab::with(PIPELINE).with_plugin();
    let mut tests = String::from("load [kN],strength [MPa]\n");
    for load in 10..50 {
        let scatter = 1.0 + 0.02 * f64::from(load % 5 - 2);
        tests += &format!("{load},{}\n", 2.0 * f64::from(load) * scatter);
    }
    lab.write("tests.csv", tests);
    lab
}

/// Asks the server for the model's prediction at this load.
fn predict(served: &Served, load: f64) -> Json {
    let body = json!({ "inputs": { "load": load } });
    parsed(served.post("/api/predict", &body.to_string()))["models"][0].clone()
}

/// Returns the `value`, or the `lower` or `upper` end, of a predicted strength.
fn number(prediction: &Json, key: &str) -> f64 {
    prediction["outputs"][0][key].as_f64().unwrap()
}

#[test]
fn a_plugins_intervals_keep_their_shape_and_are_calibrated() {
    let lab = study();
    let served = Served::after_a_run(&lab);
    let form = parsed(served.get("/api/form"));
    assert_eq!(form["fields"][0]["range"], json!([10.0, 49.0]));
    assert_eq!(form["models"][0]["coverage"], 0.9);

    // The learner's interval runs from 0.9 to 1.3 times the prediction. Calibration moves each end by one
    // margin, and inwards here, since the tests scatter less than that.
    let mut margins = Vec::new();
    for load in [20.0, 40.0] {
        let prediction = predict(&served, load);
        assert_eq!(prediction["outside"], false);
        let value = number(&prediction, "value");
        margins.push(0.9 * value - number(&prediction, "lower"));
        margins.push(number(&prediction, "upper") - 1.3 * value);
    }
    assert!(margins[0] < -0.5, "{margins:?}");
    assert_close(&margins, &[margins[0]; 4], 1e-9);

    let untested = predict(&served, 80.0);
    assert_eq!(untested["outside"], true);
    assert_eq!(untested["beyond"], json!(["load"]));
}

#[test]
fn a_plugins_action_is_offered_and_takes_only_the_setting_that_it_asks_for() {
    let lab = study();
    let served = Served::after_a_run(&lab);
    let actions = parsed(served.get("/api/form"))["actions"].as_array().unwrap().clone();
    let names: Vec<&Json> = actions.iter().map(|action| &action["name"]).collect();
    assert_eq!(names, ["explain", "batch", "nearest", "reserve"]);
    // The first three actions are standard, and the last is the plugin's.
    let reserve = &actions[3];
    assert_eq!(reserve["subject"], "prediction");
    assert_eq!(reserve["view"], "table");
    assert_eq!(reserve["questions"][0]["setting"], "required");
    assert_eq!(reserve["questions"][0]["initial"], 30);

    let ask = |mut body: Json| {
        body["inputs"] = json!({ "load": 30 });
        served.post("/api/reserve", &body.to_string())
    };
    // The reserve is the interval's lower end less the required strength, here 40.5 MPa in three spellings.
    let expected = number(&predict(&served, 30.0), "lower") - 40.5;
    for required in [json!(40.5), json!("40,5"), json!("0,0405 GPa")] {
        let result = parsed(ask(json!({ "required": required })));
        assert_eq!(result["model"], "strength");
        assert_eq!(result["columns"][0]["unit"], "MPa");
        assert_eq!(result["rows"][0][0], result["values"][0]["reserve"]);
        assert_close(&[result["rows"][0][0].as_f64().unwrap()], &[expected], 1e-9);
    }

    refused(ask(json!({})), 400, "a value is needed for `required`");
    refused(ask(json!({ "required": -1 })), 400, "required");
    refused(ask(json!({ "required": 40, "column": "mine" })), 400, "does not ask for `column`");
    refused(served.get("/api/reserve"), 405, "POST is for");
    refused(served.post("/api/reserv", "{}"), 404, "did you mean `reserve`?");
}

#[test]
fn inspect_reads_a_file_with_the_plugin_that_declares_its_extension() {
    let lab = Lab::empty().with_plugin();
    lab.write("cube.SCAN", "load\n1\n2\n");
    lab.call("inspect cube.SCAN --format csv").succeeds().says("(image)");
}
