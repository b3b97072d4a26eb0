//! Tests `python.table` and `python.learner`, which run the user's own scripts, in a real interpreter.
//!
//! They need the packages in `tests/python/requirements.txt`, so a plain `cargo test` skips them.

use crate::lab::{Call, Lab, checkout};
use crate::running::{Running, eventually};
use crate::sheet::{Sheet, assert_close};
use crate::tools::require_python;

const TABLE: &str = "
nodes:
  data: { uses: table.read, with: { path: a.csv } }
  mine: { uses: python.table, in: { data: data }, with: { file: lab/mine.py, function: change } }";

/// Returns a trusted lab whose node `mine` calls the function `change` in this script.
fn lab_with_script(script: &str) -> Lab {
    let lab = Lab::with(TABLE).trusted();
    lab.write("a.csv", "mix,load [kN],cast\nA,10,2026-01-05\nB,,2026-01-06\nA,30,2026-01-07\n");
    lab.write("lab/mine.py", script);
    lab
}

#[test]
#[ignore = "needs Python; .ci/run sets it up"]
fn frames_go_in_and_out_with_their_units_and_print_breaks_nothing() {
    require_python();
    let lab = lab_with_script(
        "import os, sys
def change(tests, areas):
    print('in', tests.attrs['units']['load'], end='')
    os.write(1, b'\\xff{')
    assert sys.stdin.read() == ''
    both = tests.merge(areas)
    both['stress [MPa]'] = 1000 * both['load'] / both['area']
    both['cured'] = both['cast'] - both['cast'].min()
    return both.set_index('mix').drop(columns='cast')",
    );
    lab.write("b.csv", "mix,area [mm2]\nA,100\nB,200\n");
    lab.edit("pipeline.yaml", "  mine:", "  areas: { uses: table.read, with: { path: b.csv } }\n  mine:");
    lab.edit("pipeline.yaml", "data: data }", "data: [data, areas] }");
    lab.run("").succeeds().says("mine: in kN");
    // A duration comes back in seconds, of which a day has 86400.
    let expected = "mix,load [kN],area [mm2],stress [MPa],cured [s]\nA,10,100,100,0\nB,,200,,86400\n\
        A,30,100,300,172800\n";
    assert_eq!(lab.read("results/mine.csv"), expected);
    assert!(!lab.path("lab/__pycache__").exists());
}

#[test]
#[ignore = "needs Python; .ci/run sets it up"]
fn the_script_its_modules_its_files_and_the_packages_decide_what_runs_again() {
    require_python();
    let lab = lab_with_script(
        "from shared.factors import FACTOR
def change(tests):
    return tests.assign(scaled=tests['load'] * FACTOR + float(open('offset.txt').read()))",
    );
    lab.write("lab/shared/factors.py", "FACTOR = 2");
    lab.write("offset.txt", "0");
    let install_package = |version: &str| {
        lab.write("site/extra-1.dist-info/METADATA", format!("Name: extra\nVersion: {version}\n"));
    };
    // The first row has a load of 10, so its result is 10 * FACTOR + offset.
    let assert_run_gives = |reason: &str, first_result: f64| {
        let run = Call::of(lab.command("run . --json").env("PYTHONPATH", lab.path("site"))).succeeds();
        assert_eq!(run.node("mine")["reason"], reason);
        assert_eq!(lab.sheet("results/mine.csv").numbers("scaled")[0], first_result);
    };
    install_package("1.0");
    assert_run_gives("it has not run before", 20.0);
    lab.write("lab/unused.py", "");
    assert_run_gives("nothing changed", 20.0);
    lab.write("lab/shared/factors.py", "FACTOR = 3");
    assert_run_gives("lab/shared/factors.py changed", 30.0);
    lab.write("offset.txt", "1");
    assert_run_gives("offset.txt changed", 31.0);
    install_package("1.1");
    assert_run_gives("extra changed from 1.0 to 1.1", 31.0);
}

#[test]
#[ignore = "needs Python; .ci/run sets it up"]
fn a_change_to_an_editable_package_or_to_what_a_child_process_reads_reruns_the_script() {
    require_python();
    let lab = lab_with_script(
        "import editable, joblib
def apart():
    from deep.er import terms
    return terms.TERM + int(open('term.txt').read())
def change(tests):
    return tests.assign(sum=editable.TERM + joblib.Parallel(n_jobs=2)([joblib.delayed(apart)()])[0])",
    );
    lab.write("src/editable.egg-info/PKG-INFO", "Name: editable\nVersion: 1\n");
    // The script adds up one term from each of these files. All start at 1, and each in turn becomes 11.
    let terms = [("src/editable.py", "TERM = "), ("lab/deep/er/terms.py", "TERM = "), ("term.txt", "")];
    for (file, prefix) in terms {
        lab.write(file, format!("{prefix}1"));
    }
    let sum = || {
        Call::of(lab.command("run .").env("PYTHONPATH", lab.path("src"))).succeeds();
        lab.sheet("results/mine.csv").numbers("sum")[0]
    };
    assert_eq!(sum(), 3.0);
    for ((file, prefix), expected) in terms.iter().zip([13.0, 23.0, 33.0]) {
        lab.write(file, format!("{prefix}11"));
        assert_eq!(sum(), expected);
    }
}

#[test]
#[ignore = "needs Python; .ci/run sets it up"]
fn one_scripts_global_settings_do_not_reach_another() {
    require_python();
    let lab = lab_with_script(
        "import pandas\npandas.set_option('display.width', 7)\ndef change(tests): return tests",
    );
    lab.write(
        "next.py",
        "import pandas\ndef change(tests): return tests.assign(width=pandas.get_option('display.width'))",
    );
    let next = "  next:
    uses: python.table
    in: { data: mine }
    with: { file: next.py, function: change }
  mine:";
    lab.edit("pipeline.yaml", "  mine:", next);
    lab.run("--jobs 1").succeeds();
    // The second script sees pandas's default width, and not the 7 that the first has set.
    assert_eq!(lab.sheet("results/next.csv").numbers("width"), [80.0; 3]);
}

#[test]
#[ignore = "needs Python; .ci/run sets it up"]
fn a_watch_follows_the_script_through_a_traceback_and_a_missing_module() {
    require_python();
    let lab = lab_with_script("def change(tests):\n    return tests.assign(new=1 / 0)\n");
    let watch = Running::start(&lab, "watch . --json");
    watch.next_run().says("ZeroDivisionError").says(r#"File \"lab/mine.py\", line 2, in change"#);
    lab.write("lab/mine.py", "import later\ndef change(tests):\n    return tests.assign(new=later.VALUE)\n");
    watch.until("No module named 'later'");
    lab.write("lab/later.py", "VALUE = 7");
    watch.catches_up(&lab);
    assert_eq!(lab.sheet("results/mine.csv").numbers("new"), [7.0; 3]);
}

#[test]
#[ignore = "needs Python; .ci/run sets it up"]
fn check_runs_nothing_and_failures_name_their_cause() {
    require_python();
    let lab = lab_with_script("open('ran', 'w')\ndef chang(tests): pass");
    // The script leaves a file `ran` as soon as it is imported.
    lab.call("check .").succeeds();
    lab.call("status .").succeeds();
    assert!(!lab.path("ran").exists());
    lab.run("").exits(1).says("has no function `change`; did you mean `chang`?");

    // Each of these functions fails in another way.
    for (body, cause) in [
        ("pass", "returned nothing"),
        ("return tests.groupby('mix').agg({'mix': 'count'})", "both called `mix`"),
        ("import os; os._exit(3)", "exit"),
        ("raise SystemExit", "SystemExit"),
    ] {
        lab.write("lab/mine.py", format!("def change(tests):\n    {body}"));
        lab.run("").exits(1).says(cause);
    }

    // The interpreter, and then the script, cannot be found.
    lab.edit("pipeline.yaml", "function:", "python: nowhere/python, function:");
    lab.run("").exits(1).says("there is no program `./nowhere/python`");
    lab.edit("pipeline.yaml", "mine.py", "mien.py");
    lab.call("check .").exits(2).says("there is no file `lab/mien.py`");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs Python; .ci/run sets it up"]
fn no_interpreter_outlives_a_timeout_or_a_killed_host() {
    require_python();
    let script = "import os, time
def change(tests):
    os.fork()
    open('started', 'w')
    time.sleep(600)";
    let lab = lab_with_script(script);

    // Pozzolan is killed while the script and its child sleep.
    let run = Running::start(&lab, "run .");
    eventually("the script starts", || lab.path("started").exists());
    drop(run);
    eventually("all have ended", || lab.processes().is_empty());

    // The node runs past its timeout.
    lab.edit("pipeline.yaml", "uses: python.table", "timeout: 3s, uses: python.table");
    lab.run("").exits(1).says("timeout");

    // The interpreter ends, and leaves its child asleep.
    lab.edit("pipeline.yaml", "timeout: 3s, ", "");
    lab.edit("lab/mine.py", "os.fork()", "if os.fork(): os._exit(9)");
    lab.run("").exits(1).says("Python ended before it had answered");
    eventually("all have ended", || lab.processes().is_empty());
}

#[test]
#[ignore = "needs Python; .ci/run sets it up"]
fn xgboost_scores_as_in_a_notebook_and_can_be_tuned_explained_and_searched() {
    require_python();
    let lab = Lab::quick_mix_design();
    std::fs::copy(checkout("tests/python/methods.py"), lab.path("methods.py")).unwrap();
    std::fs::copy(checkout("tests/data/strength-with-folds.csv"), lab.path("data/strength.csv")).unwrap();
    let nodes = "  xgboost: { uses: python.learner, with: { file: methods.py, function: boosted } }
  small:
    uses: python.learner
    with: { file: methods.py, function: boosted, n_estimators: 40, learning_rate: 0.2 }
  tuned:
    uses: learn.tuned
    in: { learner: small }
    with: { vary: { max_depth: [1, 4] }, evaluations: 4, folds: 2 }
  scores: ";
    lab.edit("pipeline.yaml", "  scores: ", nodes);
    lab.edit("pipeline.yaml", "[$learner, linear, forest, svr, boosting]", "[xgboost]");
    lab.edit("pipeline.yaml", "target: strength", "target: strength\n      folds: fold");
    lab.edit("pipeline.yaml", "evaluations: 500000", "background: 5, evaluations: 200000");
    lab.run("--set learner=tuned").succeeds().says("max_depth: ");
    // benches/peers/study.py gives this score.
    assert_close(&lab.sheet("results/scores.csv").numbers("rmse"), &[5.58], 0.005);
    assert!(lab.sheet("results/front.csv").rows.len() > 3);

    // Each test has a SHAP value for each of the study's 11 features, and they add up to its prediction.
    let call = lab.call("predict --trust results/strength.model.parquet data/strength.csv").succeeds();
    let predicted = Sheet::parse(&call.out);
    let shap = lab.show("drivers --set learner=tuned");
    let base = shap.numbers("base")[0];
    let values = shap.numbers("shap");
    let totals: Vec<f64> = values.chunks(11).map(|row| base + row.iter().sum::<f64>()).collect();
    assert_close(&totals, &predicted.numbers("strength"), 1e-6);
}

#[cfg(unix)]
#[test]
#[ignore = "needs Python; .ci/run sets it up"]
fn the_manuals_example_runs() {
    require_python();
    let lab = Lab::empty();
    assert!(crate::manual::follow(&lab, "docs/python.md", "## An example").contains("max_depth: "));
    // The example predicts each of the 1030 tests of the mix-design study.
    assert_eq!(lab.sheet("predicted.csv").rows.len(), 1030);
}

#[test]
#[ignore = "needs Python; .ci/run sets it up"]
fn a_model_with_version_1_of_the_payload_still_predicts() {
    require_python();
    let lab = Lab::empty();
    std::fs::copy(checkout("tests/data/models-1/python/line.model.parquet"), lab.path("m.parquet")).unwrap();
    lab.write("a.csv", "x\n10\n");
    let predicted = Sheet::parse(&lab.call("predict --trust m.parquet a.csv").succeeds().out);
    assert_eq!(predicted.numbers("y"), [30.0]);
}

#[test]
#[ignore = "needs Python; .ci/run sets it up"]
fn a_saved_model_stands_alone_and_runs_only_when_it_is_trusted() {
    require_python();
    let lab = Lab::with(
        "
nodes:
  data: { uses: table.read, with: { path: a.csv } }
  dataset: { uses: model.dataset, in: { data: data }, with: { target: y } }
  mine: { uses: python.learner, with: { file: mine.py, function: make } }
  blend: { uses: learn.blend, in: { learners: [mine] } }
  model: { uses: model.fit, in: { data: dataset, learner: blend } }",
    )
    .trusted();
    lab.write("a.csv", "x,kind,y\n1,a,20\n2,b,43\n,a,30\n4,b,71\n");
    lab.write("mine.py", "from classes import Noisy\ndef make():\n    return Noisy()");
    let classes = "import numpy as np
open('ran', 'w')
SHIFT = float(open('shift.txt').read())
class Noisy:
    def fit(self, X, y):
        assert list(X) == ['x', 'kind=a', 'kind=b'][:X.shape[1]] or len(X) < 4
        assert not X.isna().any().any()
        self.level = y.mean() + np.random.rand()
    def predict(self, X):
        from late import full
        return full(len(X), self.level + SHIFT)";
    lab.write("late.py", "from numpy import full");
    lab.write("shift.txt", "0");
    lab.write("classes.py", classes);
    lab.run("--jobs 1").succeeds();
    // The fit draws a random number, and yet a run without the cache gives the same bytes.
    assert!(lab.results("results") == lab.cold_results());

    // Another lab has the model but none of its scripts. The file `ran` shows whether their code has run.
    let other = Lab::with("nodes: { model: { uses: model.load, with: { path: m.parquet } } }");
    std::fs::copy(lab.path("results/model.model.parquet"), other.path("m.parquet")).unwrap();
    other.write("new.csv", "x,kind\n3,a\n");
    other.call("predict m.parquet new.csv").exits(1).says("holds code").says("--trust");
    other.run("").exits(1).says("trust: true");
    assert!(!other.path("ran").exists());

    // A data file that the code reads does not travel with the model, and must be as it was at the fit.
    other.write("shift.txt", "30");
    other
        .call("predict --trust m.parquet new.csv")
        .exits(1)
        .says("reads shift.txt, which must be here as it was");
    other.write("shift.txt", "0");
    let predicted =
        Sheet::parse(&other.call("predict --trust m.parquet new.csv").succeeds().out).numbers("y");
    // The model predicts the mean of `y`, which is 41, plus a random number below 1.
    assert!((41.0..42.0).contains(&predicted[0]));
    assert!(other.path("ran").exists());
}
