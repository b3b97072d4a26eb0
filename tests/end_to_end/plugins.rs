//! Tests plugins from outside the binary: good ones, ones that crash, and libraries that are no plugins.
//!
//! `with_plugin` copies the test plugin from `tests/plugin` into the lab, under the name `stranger`. It has
//! `learn.nearest`, `learn.average`, `optimize.darts`, and `test.step`, which can be told to fail.

use crate::lab::{Call, Lab};
use crate::sheet::{Sheet, assert_close};

/// The mix-design study has this many features, so each test has this many rows of SHAP values.
const FEATURE_COUNT: usize = 11;

#[test]
fn a_third_partys_learner_and_optimizer_work_with_the_standard_operators() {
    // The study keeps every eighth test, to save time. It gets a learner `both`, which averages a standard
    // learner and the plugin's.
    let lab = Lab::quick_mix_design().with_plugin();
    let lines: Vec<String> =
        lab.read("data/strength.csv").lines().step_by(8).map(|line| format!("{line}\n")).collect();
    let test_count = lines.len() - 1;
    lab.write("data/strength.csv", lines.concat());
    lab.edit("pipeline.yaml", "[$learner, linear, forest, svr, boosting]", "[linear, learn.nearest, both]");
    lab.edit(
        "pipeline.yaml",
        "  scores: ",
        "  both: { uses: learn.average, in: { learners: [linear, learn.nearest] } }\n  scores: ",
    );
    lab.edit("pipeline.yaml", "evaluations: 500000", "background: 5, evaluations: 100000");
    lab.run("--set learner=both --set optimizer=optimize.darts").succeeds();

    // Validation lists the predictions of one learner after another.
    let predicted = lab.sheet("results/scores.predictions.csv").numbers("predicted");
    let [linear, nearest, both] = [0, 1, 2].map(|learner| &predicted[learner * test_count..][..test_count]);
    for (row, &by_linear) in linear.iter().enumerate() {
        // A negative strength is shown as 0, but averaged as it is.
        if by_linear > 0.0 {
            assert_close(&[both[row]], &[(by_linear + nearest[row]) / 2.0], 1e-9);
        }
    }

    // The plugin's optimizer finds mixes within the study's limits on the volume.
    let front = lab.sheet("results/front.csv");
    assert!(front.rows.len() > 3);
    assert!(front.numbers("volume").iter().all(|volume| (0.99..=1.01).contains(volume)));

    // The SHAP values of each test add up to what the saved model predicts for it.
    let saved = lab.call("predict results/strength.model.parquet data/strength.csv").succeeds();
    let shap = lab.show("drivers --set learner=both");
    let totals: Vec<f64> = shap
        .numbers("shap")
        .chunks(FEATURE_COUNT)
        .map(|row| shap.numbers("base")[0] + row.iter().sum::<f64>())
        .collect();
    assert_close(&totals, &Sheet::parse(&saved.out).numbers("strength"), 1e-9);

    // The saved model needs the plugin, which an environment variable can also point to.
    std::fs::rename(lab.path("plugins"), lab.path("elsewhere")).unwrap();
    let mut predict = lab.command("predict results/strength.model.parquet data/strength.csv");
    Call::of(&mut predict).exits(1).says("no plugin offers `learn.average`");
    Call::of(predict.env("POZZOLAN_PLUGIN_PATH", lab.path("elsewhere"))).succeeds();
}

#[test]
fn a_plugin_that_fails_in_any_way_takes_only_its_own_branch_down() {
    let lab = Lab::with(
        "
nodes:
  data: { uses: table.read, with: { path: a.csv } }
  error: { uses: test.step, in: { data: data }, with: { fault: error } }
  panic: { uses: test.step, in: { data: data }, with: { fault: panic } }
  abort: { uses: test.step, in: { data: data }, with: { fault: abort } }
  segfault: { uses: test.step, in: { data: data }, with: { fault: segfault } }
  after: { uses: test.step, in: { data: segfault } }
  dataset: { uses: model.dataset, in: { data: data }, with: { target: y } }
  crashing: { uses: learn.nearest, with: { fault: segfault } }
  nested: { uses: model.fit, in: { data: dataset, learner: crashing } }
  sound: { uses: test.step, in: { data: data }, with: { print: 'no line end {' } }",
    )
    .with_plugin();
    lab.write("a.csv", "x,y\n1,20\n2,40\n");
    for jobs in [1, 3] {
        let run = lab.run(&format!("--jobs {jobs}")).exits(1);
        assert_eq!(run.nodes("failed"), "abort error nested panic segfault");
        assert_eq!(run.nodes("skipped"), "after");
        // Only Unix names the signal that ended a process.
        let signal = |name| if cfg!(unix) { name } else { "crashed" };
        let reasons = [
            ("error", "the rig is broken"),
            ("panic", "panicked: the rig blew up"),
            ("abort", signal("SIGABRT")),
            ("segfault", signal("SIGSEGV")),
            ("nested", "`learn.nearest`"),
        ];
        for (node, text) in reasons {
            assert!(run.node(node)["reason"].as_str().unwrap().contains(text), "{}", run.node(node));
        }
        assert_eq!(run.events("done")[0]["ok"], false);
        assert_eq!(lab.read("results/sound.csv"), "x,y\n1,20\n2,40\n");
    }
}

/// A study from somebody else must not run code just because a library lies beside its pipeline.
#[test]
fn plugins_are_not_loaded_from_the_studys_folder() {
    let lab = Lab::with("nodes: { nearest: { uses: learn.nearest } }").with_plugin();
    std::fs::copy(lab.path("pipeline.yaml"), lab.path("plugins/pipeline.yaml")).unwrap();
    let mut inside = Lab::empty().command("check .");
    Call::of(inside.current_dir(lab.path("plugins")).env("POZZOLAN_PLUGIN_PATH", ""))
        .exits(2)
        .says("no operator `learn.nearest`");
}

#[test]
fn two_plugins_may_not_offer_one_name() {
    let lab = Lab::empty().with_plugin();
    let suffix = std::env::consts::DLL_SUFFIX;
    std::fs::copy(lab.path(&format!("plugins/stranger{suffix}")), lab.path(&format!("plugins/twin{suffix}")))
        .unwrap();
    // Two copies with the same bytes count as one plugin. Once they differ, they clash.
    lab.call("operators").succeeds().says("learn.nearest");
    lab.rebuild_plugin();
    lab.call("operators").exits(2).says("already offered").says("twin").says("stranger");
}

/// These tests build a plugin from `tests/plugin/c/plain.c`, to show that the interface needs no Rust.
#[cfg(unix)]
mod c {
    use super::*;
    use crate::lab::checkout;

    /// Compiles `plain.c` with these flags as the plugin `name`, and returns a lab that uses it.
    fn lab_with_c_plugin(name: &str, flags: &[&str]) -> Lab {
        let lab = Lab::with(
            "nodes:
  a: { uses: table.read, with: { path: a.csv } }
  b: { uses: c.copy, in: { data: a } }",
        );
        lab.write("a.csv", "load [kN],mix\n1.5,A\n");
        // This makes the folder that the compiler writes to.
        lab.write("plugins/README", "");
        let mut compiler = std::process::Command::new("cc");
        compiler.args(["-shared", "-fPIC", "-std=c99", "-Wall", "-Werror", "-Wno-unused-function"]);
        let library = lab.path(&format!("plugins/{name}{}", std::env::consts::DLL_SUFFIX));
        Call::of(compiler.args(flags).arg(checkout("tests/plugin/c/plain.c")).arg("-o").arg(library))
            .succeeds();
        lab
    }

    #[test]
    fn a_plugin_built_for_version_1_of_the_interface_runs() {
        let lab = lab_with_c_plugin("copy", &[]);
        lab.call("run .").succeeds().says("copied in C");
        assert_eq!(lab.read("results/b.csv"), lab.read("a.csv"));
    }

    #[test]
    fn a_learner_in_c_is_fitted_saved_and_applied() {
        let lab = lab_with_c_plugin("plain", &[]);
        lab.pipeline(
            "
nodes:
  data: { uses: table.read, with: { path: a.csv } }
  dataset: { uses: model.dataset, in: { data: data }, with: { target: y } }
  model: { uses: model.fit, in: { data: dataset, learner: learn.c_mean } }",
        );
        lab.write("a.csv", "x,y\n1,10\n2,20\n3,60\n");
        lab.run("").succeeds();
        let predicted = lab.call("predict results/model.model.parquet a.csv").succeeds();
        // The learner always predicts the mean of 10, 20 and 60.
        assert_eq!(Sheet::parse(&predicted.out).numbers("y"), [30.0; 3]);
    }

    #[test]
    fn a_plugin_built_with_the_current_header_runs() {
        let header = checkout("core/abi/include/pozzolan.h");
        lab_with_c_plugin("plain", &["-include", header.to_str().unwrap()])
            .call("run .")
            .succeeds()
            .says("copied in C");
    }

    #[test]
    fn other_libraries_are_refused_by_name() {
        lab_with_c_plugin("future", &["-DVERSION=99"])
            .call("run .")
            .exits(2)
            .says("future")
            .says("version 99 of the plugin interface");
        lab_with_c_plugin("plain", &["-DNO_ENTRY"])
            .call("run .")
            .exits(2)
            .says("plain")
            .says("not a Pozzolan plugin");
        let lab = lab_with_c_plugin("copy", &[]);
        lab.write(&format!("plugins/junk{}", std::env::consts::DLL_SUFFIX), "no library");
        lab.call("run .").exits(2).says("junk").says("not a library");
    }
}
