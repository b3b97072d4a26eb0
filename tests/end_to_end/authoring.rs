//! Tests the `plugin` commands, and follows docs/plugins.md from an empty folder to a working learner.

use std::env::consts::DLL_SUFFIX;
use std::path::Path;

use crate::lab::{Call, Lab};

#[test]
fn a_plugin_is_installed_replaced_listed_and_removed() {
    let built = Lab::empty().with_plugin();
    let lab = Lab::with("nodes: { nearest: { uses: learn.nearest } }").with_own_home();
    let library = built.path(&format!("plugins/stranger{DLL_SUFFIX}"));
    let install = || Call::of(lab.command("plugin install").arg(&library));

    // Only the test plugin has `learn.nearest`, which the pipeline needs. A second install replaces the
    // first.
    lab.call("check .").exits(2);
    install().succeeds().says("learn.nearest");
    built.rebuild_plugin();
    install().succeeds();
    lab.call("check .").succeeds();
    let listed = lab.call("plugin list --json").succeeds().events("plugin");
    let installed: Vec<_> = listed.iter().filter(|plugin| plugin["installed"] == true).collect();
    assert_eq!(installed.len(), 1);
    assert!(listed.len() > 10, "the standard plugins are listed too");

    // What is no plugin cannot be installed, and a standard plugin cannot be removed.
    lab.write("junk", "no library");
    lab.call("plugin install junk").exits(2).says("not a library");
    lab.call("plugin install .").exits(2).says("no Cargo.toml");
    lab.call("plugin remove trees").exits(2).says("a standard plugin");

    // A damaged library among the installed ones is listed as such, and can be removed.
    let folder = Path::new(installed[0]["path"].as_str().unwrap()).parent().unwrap();
    std::fs::write(folder.join(format!("broken{DLL_SUFFIX}")), "no library").unwrap();
    lab.call("plugin list").succeeds().says("cannot be used");
    lab.call("plugin remove broken").succeeds();

    lab.call(&format!("plugin remove {}", installed[0]["name"].as_str().unwrap())).succeeds();
    lab.call("check .").exits(2).says("no operator `learn.nearest`");
}

#[test]
fn a_new_plugin_needs_a_free_and_plain_name() {
    let lab = Lab::empty();
    lab.call("plugin new 2nd").exits(2).says("start with a letter");
    lab.call("plugin new forest").exits(2).says("`learn.forest` exists already");
    lab.write("mine/src/lib.rs", "my work");
    lab.call("plugin new mine").exits(2).says("exists already");
    assert_eq!(lab.read("mine/src/lib.rs"), "my work");
    assert!(!lab.path("mine/Cargo.toml").exists());
}

#[cfg(unix)]
#[test]
#[ignore = "builds a crate, which takes minutes; .ci/run runs it"]
fn the_manual_leads_to_a_learner_whose_rebuild_runs_only_its_own_nodes() {
    let lab = Lab::empty().with_own_home();
    let printed = crate::manual::follow(&lab, "docs/plugins.md", "## From nothing to a learner");
    assert!(printed.contains("test result: ok. 1 passed"), "{printed}");
    assert!(printed.contains("fitted by `learn.nearby`"), "{printed}");

    // A watch notices the new build, and runs only the learner and what follows from it.
    let watch = crate::running::Running::start(&lab, "watch study --json --set learner=learn.nearby");
    assert_eq!(watch.next_run().nodes("ran"), "");
    lab.edit("nearby/src/lib.rs", "neighbours: 5", "neighbours: 3");
    lab.call("plugin install nearby").succeeds();
    let following = "beeswarm drivers front learn.nearby pareto parity scores strength";
    assert_eq!(watch.next_run().nodes("ran"), following);
}
