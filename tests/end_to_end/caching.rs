//! Checks that a change runs the nodes that it affects again, and no others.

use std::path::PathBuf;

use crate::lab::{Call, Lab};

#[test]
fn only_what_a_change_affects_runs_again() {
    let lab = Lab::quick_mix_design();
    // The study needs sixteen of its nodes, and a second run needs none of them.
    assert_eq!(lab.run("").succeeds().events("node").len(), 16);
    assert_eq!(lab.run("").succeeds().nodes("ran"), "");

    // Another learner runs only the fit and what follows from it. Its scores are cached, but now come first.
    let swapped = lab.run("--set learner=forest").succeeds();
    assert_eq!(swapped.nodes("ran"), "beeswarm drivers front pareto parity strength");
    assert_eq!(swapped.node("strength")["reason"], "its `learner` is `forest` in place of `boosting`");

    // These edits change no meaning: a comment, the order and spelling of settings, a default that is
    // written out, and the name of a node.
    lab.edit("pipeline.yaml", "# a model: cost, co2, volume", "# another comment");
    lab.edit("pipeline.yaml", "c: 0.1, gamma: 0.1", "gamma: 1e-1, c: 0.10");
    lab.edit("pipeline.yaml", "trees: 10 }", "trees: 10.0, extra: false }");
    lab.edit("pipeline.yaml", "  inventory:", "  sums:");
    lab.edit("pipeline.yaml", "[strength, inventory]", "[strength, sums]");
    assert_eq!(lab.run("").succeeds().nodes("ran"), "");

    // A file that is spelt differently is read again, but nothing follows until a value changes.
    lab.edit("data/materials.csv", "0.85,", "0.850,");
    assert_eq!(lab.run("").succeeds().nodes("ran"), "materials");
    lab.edit("data/materials.csv", "0.850,", "0.9,");
    let changed = lab.run("").succeeds();
    assert_eq!(changed.nodes("ran"), "front materials pareto sums");
    assert_eq!(changed.node("materials")["reason"], "data/materials.csv changed");

    // Of the four learners that are scored, only the one that changed is scored again.
    lab.edit("pipeline.yaml", "trees: 10.0", "trees: 11");
    let scores = lab.run("").succeeds().node("scores");
    assert_eq!(scores["tasks_ran"], 1);
    assert_eq!(scores["tasks_cached"], 3);
}

/// Lists the standard plugins that the binary has unpacked in the lab's folder `home`, on Linux or macOS.
fn unpacked_libraries(lab: &Lab) -> Vec<PathBuf> {
    let mut libraries = Vec::new();
    for folder in ["home/.cache/pozzolan/plugins", "home/Library/Caches/pozzolan/plugins"] {
        let Ok(entries) = std::fs::read_dir(lab.path(folder)) else { continue };
        for entry in entries.flatten() {
            let path = entry.path();
            if path.extension().is_some_and(|extension| extension != "json") {
                libraries.push(path);
            }
        }
    }
    libraries
}

#[test]
fn a_fully_cached_run_loads_no_plugin() {
    let lab = Lab::quick_mix_design();
    let run = || Call::of(lab.command("run .").env("HOME", lab.path("home"))).succeeds();
    run();
    assert!(unpacked_libraries(&lab).len() >= 9 || cfg!(windows));

    // A plugin must be unpacked before it is loaded, so one that stays deleted was not loaded.
    for library in unpacked_libraries(&lab) {
        std::fs::remove_file(library).unwrap();
    }
    run().says("16 cached");
    assert_eq!(unpacked_libraries(&lab).len(), 0);
}

#[test]
fn a_task_depends_on_the_plugins_and_files_that_it_reached() {
    let lab = Lab::with(
        "
nodes:
  data: { uses: table.read, with: { path: a.csv } }
  dataset: { uses: model.dataset, in: { data: data }, with: { target: y } }
  theirs: { uses: model.fit, in: { data: dataset, learner: learn.nearest } }
  ours: { uses: model.fit, in: { data: dataset, learner: learn.linear } }
  shap: { uses: explain.shap, in: { model: theirs, data: data } }
  noted: { uses: test.step, in: { data: data }, with: { note: note.txt } }
outputs: [shap, ours, noted]",
    )
    .with_plugin();
    lab.write("a.csv", "x,y\n1,20\n2,40\n3,50\n");
    lab.write("note.txt", "one");
    lab.run("").succeeds();

    // `learn.nearest` and `test.step` come from the test plugin, and `shap` reaches it through the model.
    lab.rebuild_plugin();
    let rebuilt = lab.run("").succeeds();
    assert_eq!(rebuilt.nodes("ran"), "noted shap theirs");
    assert_eq!(rebuilt.node("shap")["reason"], "the plugin `stranger` changed");

    // `test.step` reads the file that its setting `note` names.
    lab.write("note.txt", "two");
    let noted = lab.run("").succeeds();
    assert_eq!(noted.nodes("ran"), "noted");
    assert_eq!(noted.node("noted")["reason"], "note.txt changed");
    assert_eq!(lab.sheet("results/noted.csv").texts("note"), ["two"; 3]);
}

#[test]
fn the_seed_reaches_every_node() {
    let lab = Lab::quick_mix_design();
    lab.edit("pipeline.yaml", "pozzolan: 1", "pozzolan: 1\nseed: $seed");
    lab.edit("pipeline.yaml", "  learner: boosting", "  learner: boosting\n  seed: 0");
    assert_ne!(lab.show("scores"), lab.show("scores --set seed=1"));
}
