//! Checks that, however a run fails, the last good results stay, and are marked as out of date wherever they
//! are read. The tests use the small study of `watching`, whose node `total` gives a sum of 93.

use std::fs;

use serde_json::{Value as Json, json};

use crate::lab::Lab;
use crate::running::{Gate, Running, eventually};
use crate::serving::Served;
use crate::watching::lab;

/// One row of this file has a cell too many.
const BROKEN_FILE: &str = "load,cube\n1,2\n3,4,5\n6,7\n";

/// Returns a lab that has run once. Its `total` depends on the node `step`, which can fail or wait.
fn lab_with_results() -> Lab {
    let lab = lab();
    lab.edit("pipeline.yaml", "nodes:", "params: { factor: 2 }\nnodes:");
    lab.edit("pipeline.yaml", "2 * load", "$factor * load");
    lab.edit(
        "pipeline.yaml",
        "data: doubled } }",
        "data: step } }\n  step: { uses: test.step, in: { data: doubled }, with: {} }",
    );
    lab.run("").succeeds();
    lab
}

/// Checks that the earlier results are still there, and that the record, the report and `status` mark them.
#[track_caller]
fn assert_marked(lab: &Lab) {
    let total = &lab.json("results/run.json")["results"][1];
    assert_eq!([&total["node"], &total["up_to_date"]], [&json!("total"), &json!(false)]);
    assert_eq!(lab.sheet("results/total.csv").numbers("sum"), [93.0]);
    let report = lab.read("results/report.html");
    let first_screen = report.split("<section id=").next().unwrap();
    assert!(first_screen.contains("are out of date: "));
    assert!(first_screen.contains("<code>total</code>"));
    let scores = report.split("<section id=\"trust\">").nth(1).unwrap().split("</section>").next().unwrap();
    // The mark gives the date of the last good run, whose year starts with 2.
    assert!(scores.contains("out of date: from 2"), "{scores}");
    assert!(scores.contains(">93<"), "{scores}");
    lab.call("status .").says("`total` stay, marked as out of date");
}

#[test]
fn every_kind_of_failure_keeps_and_marks_the_results() {
    // These are an unknown operator, bad YAML, bad UTF-8, missing data, broken data, an operator that
    // returns an error, and one that crashes.
    let failures: [fn(&Lab); 7] = [
        |lab| lab.edit("pipeline.yaml", "table.derive", "table.derve"),
        |lab| lab.edit("pipeline.yaml", "nodes:", "nodes: ["),
        |lab| lab.write("pipeline.yaml", b"pozzolan: \xff"),
        |lab| fs::remove_dir_all(lab.path("data")).unwrap(),
        |lab| lab.write("data/b.csv", BROKEN_FILE),
        |lab| lab.edit("pipeline.yaml", "with: {}", "with: { fault: error }"),
        |lab| lab.edit("pipeline.yaml", "with: {}", "with: { fault: abort }"),
    ];
    for fail in failures {
        let lab = lab_with_results();
        let pipeline = lab.read("pipeline.yaml");
        fail(&lab);
        for arguments in ["--set factor=2", ""] {
            lab.call(&format!("run . {arguments}")).says("`total` stay, marked as out of date");
            assert_marked(&lab);
        }
        assert!(lab.run("").events("done")[0]["out_of_date"].as_array().unwrap().contains(&json!("total")));

        // Undoing the damage leaves the marks in place until a run has succeeded.
        lab.write("pipeline.yaml", pipeline);
        lab.write("data/a.csv", "load,cube\n10,1\n");
        lab.write("data/b.csv", "load,cube\n20,2\n");
        assert_eq!(lab.call("status . --json").events("done")[0]["up_to_date"], false);
        lab.run("").succeeds();
        assert!(!lab.read("results/report.html").contains("out of date"));
    }
}

#[test]
fn a_slip_on_the_command_line_marks_nothing() {
    let lab = lab_with_results();
    let record = lab.read("results/run.json");
    for slip in ["totl", "--set factor=twice", "--force nothing"] {
        lab.run(slip).exits(2);
        assert_eq!(lab.read("results/run.json"), record);
    }
}

/// Starts a run, and returns it once it waits at the node `step`.
fn held_run(lab: &Lab, gate: &Gate) -> Running {
    lab.edit("pipeline.yaml", "with: {}", &format!("with: {{ {} }}", gate.setting()));
    let run = Running::start(lab, "run . --json");
    gate.arrivals(1);
    run
}

#[cfg(unix)]
#[test]
fn ctrl_c_marks_the_results() {
    let lab = lab_with_results();
    let gate = Gate::new();
    // 130 is the usual status after Ctrl-C.
    assert_eq!(held_run(&lab, &gate).interrupt(), Some(130));
    assert_marked(&lab);
    assert_eq!(lab.json("results/run.json")["mistakes"][0]["message"], "the run was interrupted");
}

#[test]
fn a_run_marks_the_results_while_it_works_so_that_a_kill_leaves_them_marked() {
    let lab = lab_with_results();
    let gate = Gate::new();
    let run = held_run(&lab, &gate);
    eventually("the report is marked", || lab.read("results/report.html").contains("has not ended"));
    drop(run);
    assert_marked(&lab);
    gate.open();
    lab.run("").succeeds();
    assert_eq!(lab.json("results/run.json")["unfinished"], Json::Null);
}

#[test]
fn a_page_that_starts_on_a_broken_study_shows_the_last_results() {
    let lab = lab_with_results();
    lab.write("data/b.csv", BROKEN_FILE);
    let served = Served::after_a_run(&lab);
    assert!(served.get("/view/summary").1.contains("are out of date"));
    assert!(served.get("/api/download?output=total").1.contains("93"));
    assert!(served.get("/view/node?name=total").1.contains("from an earlier run"));
    drop(served);

    // The same holds if the pipeline itself has a mistake.
    lab.edit("pipeline.yaml", "table.derive", "table.derve");
    let served = Served::after_a_run(&lab);
    assert!(served.get("/view/summary").1.contains(">93<"));
    assert!(served.get("/report.html").1.contains("table.derve"));
}
