//! Tests the commands that look after a study without changing it (`status`, `graph` and `gc`), the flag
//! `--force`, and a cache that is moved.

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
    lab.edit("pipeline.yaml", "twice:", "double:");
    lab.rebuild_plugin();
    let foreseen = status();
    let run = lab.run("").succeeds();
    assert_eq!(foreseen.node("total")["reason"], "the plugin `stranger` changed");
    for node in ["data", "doubled", "total"] {
        let [foreseen, given] =
            [&foreseen, &run].map(|call| call.node(node)["reason"].as_str().unwrap().to_string());
        assert!(given.starts_with(&foreseen), "{given} after {foreseen}");
    }
}

#[test]
fn force_runs_a_node_and_an_unchanged_result_stops_there() {
    let lab = lab();
    lab.run("").succeeds();
    let forced = lab.run("--force doubled").succeeds();
    assert_eq!(forced.nodes("ran"), "doubled");
    assert_eq!(forced.node("doubled")["tasks_ran"], 2);
    lab.run("--force dubled").exits(2).says("did you mean `doubled`?");
}

#[test]
fn gc_frees_by_age_or_size_and_keeps_what_is_current() {
    let lab = lab();
    let run = |load: u32| {
        lab.write("data/a.csv", format!("load,cube\n{load},1\n"));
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
    gc("--older-than 30d", "bytes_removed");
    assert_eq!([run(3), run(2), run(1)], ["", "", "data doubled total"]);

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
    lab.call("graph . --format mermaid").succeeds().says("tests --> dataset").says("front --> _15");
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
