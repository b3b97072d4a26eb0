//! Checks that the host stays sound with a plugin in C that misuses its standard streams, and checks none of
//! its limits. The plugin is `tests/plugin/c/careless.c`.

#![cfg(unix)]

use std::env::consts::DLL_SUFFIX;
use std::process::Command;

use crate::lab::{Call, Lab, checkout};

/// Makes a lab with the plugin, in which the node `data` reads `table`, beside the further `nodes`.
fn lab(table: &str, nodes: &str) -> Lab {
    let lab = Lab::with(&format!("nodes:\n  data: {{ uses: table.read, with: {{ path: a.csv }} }}{nodes}"));
    lab.write("a.csv", table);
    // This makes the folder that the compiler writes to.
    lab.write("plugins/README", "");
    let mut compiler = Command::new("cc");
    compiler.args(["-shared", "-fPIC", "-std=c99", "-Wall", "-Werror"]);
    compiler.arg(checkout("tests/plugin/c/careless.c"));
    Call::of(compiler.arg("-o").arg(lab.path(&format!("plugins/careless{DLL_SUFFIX}")))).succeeds();
    lab
}

#[test]
fn what_a_plugin_and_its_children_print_is_shown_and_never_enters_the_protocol() {
    let lab = lab("load\n1.5\n", "\n  noisy: { uses: c.noisy, in: { data: data } }");
    let run = lab
        .run("")
        .succeeds()
        .says("noisy: standard input has 0 bytes")
        .says("noisy: from a child")
        .says("noisy: last words without an end");
    // The plugin's child prints this word if it can write to any further file descriptor.
    assert!(!run.err.contains("inherited"), "{}", run.err);
    assert_eq!(run.nodes("ran"), "data noisy");
    assert_eq!(lab.read("results/noisy.csv"), lab.read("a.csv"));
}

#[test]
fn the_host_describes_any_operator_and_checks_the_settings_of_a_search() {
    // `c.asks` prints the host's description of `learn.linear`. It then asks for a search with a `share` of
    // 2, although the optimizer declares a maximum of 1.
    let lab = lab("value\n0.5\n", "\n  asks: { uses: c.asks, in: { data: data } }");
    let run = lab.run("").exits(1).says(r#"asks: {"name":"learn.linear","role":"learner""#);
    let reason = run.node("asks")["reason"].to_string();
    assert!(reason.contains("`optimize.c_careless`") && reason.contains("`share`"), "{reason}");
}

#[test]
fn a_learner_is_never_given_a_setting_or_a_target_that_it_does_not_take() {
    // The tuner tries shares above the learner's maximum of 1. The learner crashes if it is called at all.
    let tuned = "
  dataset: { uses: model.dataset, in: { data: data }, with: { target: y } }
  tuned:
    uses: learn.tuned
    in: { learner: learn.c_careless }
    with: { vary: { share: [1.1, 1.5] } }
  model: { uses: model.fit, in: { data: dataset, learner: tuned } }";
    let rows: String = (0..12).map(|row| format!("{row},{}\n", row * row % 7)).collect();
    let run = lab(&format!("x,y\n{rows}"), tuned).call("run .").says("share");
    assert!(run.status != Some(0) && !run.err.contains("crashed"), "{}", run.err);
}
