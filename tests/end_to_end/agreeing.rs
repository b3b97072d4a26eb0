//! Checks that code in a study's folder runs only once the user has agreed for that folder, since a study
//! may come from someone else.
//!
//! The exit status tells the cases apart. A run that is refused exits with 2. One that is allowed exits with
//! 1 here, because the stand-in for Python that it starts gives no answer.

#![cfg(unix)]

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use crate::lab::{Call, Lab, checkout};
use crate::running::Running;

/// This pipeline runs no code of the user's.
const PLAIN: &str = "pozzolan: 1\nnodes:\n  data: { uses: table.read, with: { path: a.csv } }\n";
/// This node does, and can be added to the end of `PLAIN`.
const CODE: &str = "  mine: { uses: python.table, with: { file: a.py, function: f, python: ./python } }\n";

/// Writes a study whose interpreter only leaves the file `ran`, so that any start of it shows.
fn study(lab: &Lab, folder: &str) {
    lab.write(&format!("{folder}/pipeline.yaml"), format!("{PLAIN}{CODE}"));
    lab.write(&format!("{folder}/a.csv"), "load\n1\n");
    lab.write(&format!("{folder}/a.py"), "");
    let interpreter = format!("{folder}/python");
    lab.write(&interpreter, "#!/bin/sh\ntouch ran\n");
    fs::set_permissions(lab.path(&interpreter), fs::Permissions::from_mode(0o755)).unwrap();
}

/// Says whether the interpreter has been started since the last call.
fn has_run(lab: &Lab, folder: &str) -> bool {
    fs::remove_file(lab.path(folder).join("ran")).is_ok()
}

#[test]
fn no_command_starts_anything_before_the_user_agrees() {
    let lab = Lab::empty();
    study(&lab, "theirs");
    for command in ["check", "status", "graph", "gc", "diff --list"] {
        lab.call(&format!("{command} theirs")).succeeds();
    }
    for command in ["run theirs", "show theirs mine", "run theirs --executor slurm"] {
        lab.call(command).exits(2).says("`mine` would run code").says(&format!("pozzolan {command} --trust"));
    }
    lab.call("show theirs data").succeeds();
    for command in ["watch", "serve --port 0"] {
        Running::start(&lab, &format!("{command} theirs --json")).next_run().says("--trust");
    }
    assert!(!has_run(&lab, "theirs"));
    assert!(!lab.path("theirs/results").exists());
}

#[test]
fn the_suggested_command_agrees_for_that_folder_and_that_user_alone() {
    let lab = Lab::empty();
    // The apostrophe and the space must be quoted in the command that the refusal suggests.
    let folder = "Ana's study";
    let other_folders = ["Ana's study/inner", "Ana's study 2", "."];
    study(&lab, folder);
    for other in other_folders {
        study(&lab, other);
    }
    let run = |folder: &str| Call::of(lab.command("run --json").arg(folder));
    let error = &run(folder).exits(2).events("error")[0];
    let (_, pasted) = error["help"].as_str().unwrap().split_once("run: ").unwrap();
    Call::of(lab.prepare(&mut Command::new("sh")).args(["-c", pasted])).exits(1);
    assert!(has_run(&lab, folder));

    // A link leads to the same folder. A folder inside it, beside it or above it is another.
    symlink(folder, lab.path("link")).unwrap();
    run("link").exits(1);
    assert!(has_run(&lab, folder));
    for other in other_folders {
        run(other).exits(2);
        assert!(!has_run(&lab, other));
    }

    // Each lab has the settings of a different user.
    let other_user = Lab::empty();
    Call::of(other_user.command("run").arg(lab.path(folder))).exits(2);
    Call::of(other_user.command("status").arg(lab.path(folder))).succeeds();
    assert!(!has_run(&lab, folder));
}

#[test]
fn a_new_study_is_trusted_and_settings_that_cannot_be_written_stop_nothing() {
    let lab = Lab::empty();
    lab.call("new fresh").succeeds();
    study(&lab, "fresh");
    lab.call("run fresh").exits(1);
    assert!(has_run(&lab, "fresh"));

    // No folder can be made below a file.
    let no_folder = lab.path("fresh/a.csv/settings");
    Call::of(lab.command("run fresh --trust").env("POZZOLAN_CONFIG_DIR", no_folder)).says("not remembered");
    assert!(has_run(&lab, "fresh"));
}

#[test]
fn a_watched_pipeline_that_gains_code_waits_for_the_agreement() {
    let lab = Lab::empty();
    study(&lab, ".");
    lab.write("pipeline.yaml", PLAIN);
    let watch = Running::watch(&lab);
    lab.write("pipeline.yaml", format!("{PLAIN}{CODE}"));
    watch.next_run().says("you have not agreed");
    assert!(!has_run(&lab, "."));
    lab.call("check . --trust").succeeds();
    watch.until("did not list its versions");
    assert!(has_run(&lab, "."));
}

#[test]
fn a_pipeline_cannot_trust_a_model_for_the_user() {
    let lab = Lab::with("nodes: { model: { uses: model.load, with: { path: m.parquet, trust: true } } }");
    let python_model = checkout("tests/data/models-1/python/line.model.parquet");
    fs::copy(python_model, lab.path("m.parquet")).unwrap();
    lab.run("").exits(2).says("`model` would run code");
    lab.run("--trust").succeeds();
}
