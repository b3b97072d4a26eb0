//! Checks that the mistakes in a pipeline or a command line are all reported at once, each with its place.
//! Such a mistake exits with status 2, whereas a node that fails while it runs exits with 1.

use crate::lab::Lab;

/// This pipeline has twelve mistakes. `Lab::with` writes the format's version as line 1 of the file, so
/// `params` is on line 2.
const WRONG: &str = "
params: { rounds: 10 }
nodes:
  tests: { uses: table.read, with: { path: tests.csv } }
  a: { uses: table.derive, in: { data: b }, with: { columns: { x: 1 } } }
  b: { uses: table.derive, in: { data: a }, with: { columns: { y: 2 } } }
  forest: { uses: learn.forrest }
  boosting: { uses: learn.boosting, with: { tres: $rounds, rate: 7 } }
  dataset:
    uses: model.dataset
    in: { dta: tests }
    with:
      target: strength
      derive: { ratio: water / (cement, sum: water + strength }
      features: [cemnt, ratio]
  fit: { uses: model.fit, in: { data: dataset, learner: tests } }
  chart: { uses: chart.parity, in: { data: fit.histroy } }
  lost: { uses: table.read, with: { path: test.csv } }
outputs: [chart, lost, scores]";

#[test]
fn check_and_run_report_every_mistake_with_its_place_and_a_remedy() {
    let lab = Lab::with(WRONG);
    lab.write("tests.csv", "cement [kg/m3],water [kg/m3],strength [MPa]\n300,150,40\n");
    // Each mistake has a line, a column, a part of its message and a part of its help.
    let expected = [
        (5, 40, "`a`, `b` need each other in a cycle", "comes earlier"),
        (7, 19, "there is no operator `learn.forrest`", "`learn.forest`"),
        (8, 45, "`learn.boosting` has no setting `tres`", "`trees`"),
        (8, 66, "`rate` must be a number", ""),
        (11, 11, "`model.dataset` has no input `dta`", "`data`"),
        (14, 32, "this `(` is never closed", "add a `)`"),
        (14, 46, "kg/m3 and MPa cannot be added or compared", ""),
        (15, 18, "`tests` has no column `cemnt`", "`cement`"),
        (16, 57, "`tests` is a table, but the input `learner` takes a learner", "`boosting`"),
        (17, 44, "`fit` has no output `histroy`", "`history`"),
        (18, 43, "there is no file `test.csv`", "`tests.csv`"),
        (19, 24, "there is no node or operator `scores`", "choose from"),
    ];
    for command in ["check", "run"] {
        let call = lab
            .call(&format!("{command} . --json"))
            .exits(2)
            .says("pipeline.yaml:15:18")
            .says("^^^^^ did you mean");
        let errors = call.events("error");
        assert_eq!(errors.len(), expected.len(), "{}", call.err);
        for (error, (line, column, message, help)) in errors.iter().zip(expected) {
            assert_eq!(error["line"], line, "{error}");
            assert_eq!(error["column"], column, "{error}");
            assert!(error["message"].as_str().unwrap().contains(message), "{error}");
            assert!(error["help"].as_str().unwrap_or_default().contains(help), "{error}");
        }

        // No node starts while there is a mistake.
        assert!(call.events("node").is_empty());
        assert!(call.events("done")[0]["ok"] == false);
    }
    assert!(!lab.path("results").exists());
}

#[test]
fn mistakes_that_lie_behind_a_model_are_found_before_it_is_fitted() {
    let lab = Lab::mix_design();
    lab.call("check .").succeeds().says("No mistakes in 17 nodes");

    // The search now names an output that no model has and leaves an input open, and the explanation is
    // given a table that lacks the model's inputs.
    lab.edit("pipeline.yaml", "minimize: [cost, co2]", "minimize: [cost, co3]");
    lab.edit("pipeline.yaml", "fix: { age: 28 }", "fix: {}");
    lab.edit("pipeline.yaml", "model: strength, data: tests", "model: strength, data: materials");
    lab.call("check .").exits(2).says("`co3`").says("`age`").says("`materials` has no column `cement`");
}

#[test]
fn mistakes_in_the_call_exit_with_two() {
    let lab = Lab::mix_design();
    lab.call("run . --set lerner=forest").exits(2).says("did you mean `learner`?");
    lab.call("run . --set learner=forrest").exits(2).says("did you mean `forest`?").says("--set");
    lab.call("run . --set learner").exits(2).says("name=value");
    lab.call("run . scors").exits(2).says("did you mean `scores`?");
    lab.call("run . --jobs 0").exits(2);
    lab.call("run nowhere").exits(2).says("there is no pipeline file nowhere");
    lab.call("run . --plugin-dir nowhere").exits(2).says("nowhere");
    lab.call("new . --from mix-design").exits(2).says("exists already");
    lab.call("new other --from mixdesing").exits(2).says("did you mean `mix-design`?");
}

#[test]
fn a_node_can_be_shown_while_another_is_wrong() {
    let lab = Lab::mix_design();
    lab.edit("pipeline.yaml", "target: strength", "target: strenght");
    // The node `tests` reads the study's 1030 strength tests, and comes before the misspelt target.
    assert_eq!(lab.show("tests").rows.len(), 1030);
    lab.call("show . dataset").exits(2).says("did you mean `strength`?");
}

#[test]
fn broken_yaml_is_shown_at_its_line() {
    let lab = Lab::with("nodes:\n  a: { uses: table.read\n  b: [");
    lab.call("check .").exits(2).says("not valid YAML").says("pipeline.yaml:4");
    lab.write("pipeline.yaml", "pozzolan: 2\nnodes: { a: { uses: learn.linear } }");
    lab.call("check .").exits(2).says("reads version 1 of the format, not 2");
    lab.write("pipeline.yaml", "");
    lab.call("check .").exits(2).says("no `nodes`");
}

#[test]
fn one_mistake_neither_hides_nor_invents_another_further_on() {
    let lab = Lab::mix_design();
    lab.edit("pipeline.yaml", "target: strength", "target: strenght");
    lab.edit("pipeline.yaml", "ln(age)", "ln(agee)");
    lab.edit("pipeline.yaml", "[cost, co2]", "[cots, co2]");
    let check = lab.call("check . --json").exits(2).says("`strenght`").says("`agee`").says("`cots`");
    assert_eq!(check.events("error").len(), 3, "{}", check.err);
}
