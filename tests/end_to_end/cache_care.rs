//! Tests the commands that look after a study without changing it (`status`, `graph` and `gc`), the flag
//! `--force`, a cache that is moved, and the shell's completions.
//!
//! Most tests use the small study of `watching`, in which `data` reads two files, `doubled` derives a column
//! and `total` sums it up. That last operator comes from the test plugin, `stranger`.

use std::fs;
use std::time::{Duration, SystemTime};

use crate::crashes::files_below;
use crate::lab::Lab;
use crate::watching::lab;

#[test]
fn status_says_what_would_run_and_why_and_runs_nothing() {
    let lab = lab();
    let status = || lab.call("status . --json").succeeds();
    assert_eq!(status().nodes("stale"), "data doubled total");
    assert_eq!(lab.run("").succeeds().nodes("ran"), "data doubled total");
    lab.call("status .").succeeds().says("Up to date");

    lab.write("data/a.csv", "load,cube\n11,1\n");
    lab.call("status .").succeeds().says("will run data     1 of 2 tasks  data/a.csv changed");
    assert_eq!(status().nodes("waiting"), "doubled total");

    // After a change to the data, a setting and the plugin, the run gives the reasons that `status` foresaw.
    lab.edit("pipeline.yaml", "twice:", "double:");
    lab.rebuild_plugin();
    let foreseen = status();
    let run = lab.run("").succeeds();
    assert_eq!(foreseen.node("total")["reason"], "the plugin `stranger` changed");
    for node in ["data", "doubled", "total"] {
        let foreseen_reason = foreseen.node(node)["reason"].as_str().unwrap().to_string();
        let given_reason = run.node(node)["reason"].as_str().unwrap().to_string();
        assert!(given_reason.starts_with(&foreseen_reason), "{given_reason} after {foreseen_reason}");
    }
}

#[test]
fn force_runs_a_node_and_an_unchanged_result_stops_there() {
    let lab = lab();
    lab.run("").succeeds();
    let forced = lab.run("--force doubled").succeeds();
    assert_eq!(forced.nodes("ran"), "doubled");
    assert_eq!(forced.node("doubled")["tasks_ran"], 2, "there is a task for each file");
    lab.run("--force dubled").exits(2).says("did you mean `doubled`?");
}

#[test]
fn gc_frees_by_age_or_size_and_keeps_what_is_current() {
    let lab = lab();
    // This runs the study on one version of its data, and returns the nodes that were not cached.
    let run = |version: u32| {
        lab.write("data/a.csv", format!("load,cube\n{version},1\n"));
        lab.run("").succeeds().nodes("ran")
    };
    let gc = |flags: &str, field: &str| {
        lab.call(&format!("gc . --json {flags}")).succeeds().events("gc")[0][field].as_u64().unwrap()
    };
    run(1);
    run(2);
    let last_month = SystemTime::now() - Duration::from_secs(31 * 86_400);
    for file in files_below(lab.path(".pozzolan")) {
        fs::File::options().write(true).open(file).unwrap().set_modified(last_month).unwrap();
    }
    // Version 2 was computed last month, but has been current until now.
    run(3);
    assert!(gc("--dry-run", "bytes_removed") > 0);
    assert_eq!(gc("--older-than 60d", "bytes_removed"), 0);
    // This frees version 1 alone, so only that has to be computed again.
    gc("--older-than 30d", "bytes_removed");
    assert_eq!([run(3), run(2), run(1)], ["", "", "data doubled total"]);

    // A limit on the size frees something, but never what the current version, now version 1, needs.
    let all = gc("--max-size 1GB", "bytes_kept");
    assert!(gc(&format!("--max-size {}", all - 1), "bytes_kept") < all);
    assert_eq!(gc("--max-size 1", "bytes_kept"), gc("", "bytes_needed"));
    fs::remove_dir_all(lab.path("results")).unwrap();
    assert_eq!([run(1), run(2)], ["", "data doubled total"]);
}

#[test]
fn a_copied_or_moved_study_keeps_its_cache_hits() {
    let lab = lab();
    let copy = Lab::empty();
    lab.run("").succeeds();
    for file in files_below(lab.path("")) {
        copy.write(file.strip_prefix(lab.path("")).unwrap().to_str().unwrap(), fs::read(&file).unwrap());
    }
    let run = copy.run("").succeeds();
    assert_eq!(run.nodes("ran"), "");
    assert_eq!(run.node("total")["reason"], "nothing changed");
    assert_eq!(run.err, "");
    let moved = Lab::empty();
    fs::rename(lab.path(""), moved.path("renamed")).unwrap();
    assert_eq!(moved.call("run renamed --json --plugin-dir renamed/plugins").succeeds().nodes("ran"), "");
}

#[test]
fn the_graph_is_printed_in_each_form_without_any_data() {
    let lab = Lab::mix_design();
    fs::remove_dir_all(lab.path("data")).unwrap();
    lab.call("graph . --set learner=learn.svr").succeeds().says("<- data: dataset; learner: learn.svr");
    lab.call("graph . --format dot")
        .succeeds()
        .says("digraph")
        .says("\"scores\" -> \"parity\" [label=\"predictions\"];");
    lab.edit("pipeline.yaml", "  pareto: ", "  end: ");
    // `end` is a keyword in Mermaid, so that node must be given another identifier, here `_16`.
    lab.call("graph . --format mermaid").succeeds().says("tests --> dataset").says("front --> _16");
}

#[test]
fn completions_know_the_commands_and_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        Lab::empty().call(&format!("completions {shell}")).succeeds().says("watch").says("plugin-dir");
    }
}

#[test]
fn gc_keeps_what_each_results_folder_needs() {
    let lab = lab();
    lab.edit("pipeline.yaml", "nodes:", "params: { factor: 2 }\nnodes:");
    lab.edit("pipeline.yaml", "2 * load", "$factor * load");
    lab.run("").succeeds();
    lab.run("--set factor=3 --out what-if").succeeds();
    lab.call("gc .").succeeds();
    lab.call("status .").succeeds().says("Up to date");
}
