//! Checks that studies which share a results folder leave each other's files alone, even after they move.
//!
//! The first study to write a file keeps its plain name, and a later one gets a prefix, as in
//! `cubes-tests.csv`. Each study is given another load, so a file's load shows which study last wrote it.

use std::fs;

use serde_json::{Value as Json, json};

use crate::crashes::files_below;
use crate::lab::Lab;

/// Writes a study in `folder` whose two outputs, `tests` and the one named by `extra`, hold that one load.
fn write_study(lab: &Lab, folder: &str, extra: &str, load: u32) {
    let node = "{ uses: table.read, with: { path: tests.csv } }";
    lab.write(
        &format!("{folder}/pipeline.yaml"),
        format!("pozzolan: 1\nnodes: {{ tests: {node}, {extra}: {node} }}"),
    );
    set_load(lab, folder, load);
}

fn set_load(lab: &Lab, folder: &str, load: u32) {
    lab.write(&format!("{folder}/tests.csv"), format!("load\n{load}\n"));
}

/// Returns a lab in which `beams`, with a load of 1, and then `cubes`, with 2, have written to `shared`.
fn two_studies() -> Lab {
    let lab = Lab::empty();
    write_study(&lab, "beams", "spans", 1);
    write_study(&lab, "cubes", "sizes", 2);
    lab.call("run beams --out shared").succeeds();
    lab.call("run cubes --out shared").succeeds().says("`cubes-tests.csv`").says("cubes-report.html");
    lab
}

/// Lists each CSV file of a folder with its load, as in `tests=1`.
fn loads(lab: &Lab, folder: &str) -> String {
    let mut loads = Vec::new();
    for name in lab.results(folder).into_keys() {
        if let Some(stem) = name.strip_suffix(".csv") {
            let load = lab.sheet(&format!("{folder}/{name}")).numbers("load")[0];
            loads.push(format!("{stem}={load}"));
        }
    }
    loads.join(" ")
}

fn rename(lab: &Lab, from: &str, to: &str) {
    fs::rename(lab.path(from), lab.path(to)).unwrap();
}

fn copy(lab: &Lab, from: &str, to: &str) {
    for file in files_below(lab.path(from)) {
        let name = file.strip_prefix(lab.path(from)).unwrap().to_str().unwrap();
        lab.write(&format!("{to}/{name}"), fs::read(&file).unwrap());
    }
}

#[test]
fn each_study_replaces_deletes_and_marks_only_its_own() {
    let lab = two_studies();
    assert_eq!(loads(&lab, "shared"), "cubes-tests=2 sizes=2 spans=1 tests=1");
    let record = lab.read("shared/run.json");

    // `cubes` drops its output `sizes`, and adds one whose name `beams` has taken.
    write_study(&lab, "cubes", "spans", 3);
    lab.call("run cubes --out shared").succeeds();
    lab.call("gc cubes --out shared").succeeds();
    assert_eq!(loads(&lab, "shared"), "cubes-spans=3 cubes-tests=3 spans=1 tests=1");
    lab.call("status beams --out shared").succeeds().says("Up to date");

    // A failure of `cubes` is noted in its own record, and not in that of `beams`.
    lab.edit("cubes/pipeline.yaml", "tests.csv", "gone.csv");
    lab.call("run cubes --out shared").exits(2).says("cubes-report.html");
    assert_eq!(lab.json("shared/cubes-run.json")["ok"], false);
    assert_eq!(lab.read("shared/run.json"), record);

    // `beams` drops its `spans`, and `cubes` runs only its own node of that name.
    write_study(&lab, "beams", "depths", 4);
    write_study(&lab, "cubes", "spans", 5);
    lab.call("run beams --out shared").succeeds();
    lab.call("run cubes spans --out shared").succeeds();
    assert_eq!(loads(&lab, "shared"), "cubes-spans=5 cubes-tests=3 depths=4 tests=4");
}

#[test]
fn a_report_links_to_no_file_of_another_study_even_an_equal_or_a_deleted_one() {
    let lab = Lab::empty();
    write_study(&lab, "lab", "more", 1);
    lab.write("lab/again.yaml", lab.read("lab/pipeline.yaml"));
    lab.call("run lab").succeeds();
    fs::remove_file(lab.path("lab/results/tests.csv")).unwrap();
    lab.call("status lab/again.yaml").succeeds().says("will write");
    lab.call("run lab/again.yaml").succeeds();
    let report = lab.read("lab/results/again-report.html");
    let links: Vec<&str> = report.split("href=\"./").skip(1).collect();
    // Each of the two outputs has three formats.
    assert_eq!(links.len(), 6);
    assert!(links.iter().all(|link| link.starts_with("again-")));
}

#[test]
fn a_study_keeps_its_results_when_the_two_are_moved_or_copied_together() {
    let lab = Lab::empty();
    write_study(&lab, "first", "spans", 1);
    lab.call("run first").succeeds();
    fs::remove_dir_all(lab.path("first/.pozzolan")).unwrap();
    copy(&lab, "first", "copy");
    rename(&lab, "first", "moved");
    for (folder, load) in [("copy", 2), ("moved", 3)] {
        write_study(&lab, folder, "depths", load);
        lab.call(&format!("run {folder}")).succeeds();
        assert_eq!(loads(&lab, &format!("{folder}/results")), format!("depths={load} tests={load}"));
    }

    // The pipeline's file may get another name too.
    rename(&lab, "moved/pipeline.yaml", "moved/beams.yaml");
    set_load(&lab, "moved", 4);
    lab.call("run moved/beams.yaml").succeeds();
    assert_eq!(loads(&lab, "moved/results"), "depths=4 tests=4");
}

#[test]
fn a_study_that_moves_alone_is_known_and_neither_a_copy_nor_a_twin_is_taken_for_it() {
    let lab = two_studies();
    // A copy of `cubes` is a new study, since the original is still there.
    copy(&lab, "cubes", "copy");
    set_load(&lab, "copy", 3);
    lab.call("run copy --out shared").succeeds();
    // `beams` moves away. A twin with the same pipeline must not inherit its files.
    rename(&lab, "beams", "girders");
    write_study(&lab, "twin", "spans", 4);
    lab.call("run twin --out shared").succeeds();
    // `cubes` moves into the folder that `beams` has left, and each still writes its own files.
    rename(&lab, "cubes", "beams");
    for (folder, load) in [("beams", 5), ("girders", 6)] {
        set_load(&lab, folder, load);
        lab.call(&format!("run {folder} --out shared")).succeeds();
    }
    let expected =
        "copy-sizes=3 copy-tests=3 cubes-tests=5 sizes=5 spans=6 tests=6 twin-spans=4 twin-tests=4";
    assert_eq!(loads(&lab, "shared"), expected);
}

#[test]
fn the_names_of_a_study_are_free_once_its_files_are_deleted() {
    let lab = two_studies();
    for entry in fs::read_dir(lab.path("shared")).unwrap().flatten().filter(|entry| entry.path().is_file()) {
        fs::remove_file(entry.path()).unwrap();
    }
    lab.call("run cubes --out shared").succeeds();
    assert_eq!(loads(&lab, "shared"), "sizes=2 tests=2");
    assert!(lab.path("shared/report.html").exists());
}

/// Turns a folder's list of written files into format 1, which did not name their studies.
fn downgrade(lab: &Lab, folder: &str) {
    let name = format!("{folder}/.pozzolan/written.json");
    let mut files: Json = lab.json(&name)["files"].take();
    for entry in files.as_object_mut().unwrap().values_mut() {
        entry.as_object_mut().unwrap().remove("study").unwrap();
    }
    lab.write(&name, json!({ "format": 1, "files": files }).to_string());
}

#[test]
fn results_whose_list_names_no_study_stay_with_the_one_that_made_them() {
    let lab = Lab::empty();
    write_study(&lab, "beams", "spans", 1);
    write_study(&lab, "cubes", "spans", 2);
    for folder in ["shared", "beams/results"] {
        lab.call(&format!("run beams --out {folder}")).succeeds();
        downgrade(&lab, folder);
    }
    write_study(&lab, "beams", "depths", 3);
    lab.call("run cubes --out shared").succeeds();
    lab.call("run beams --out shared").succeeds();
    assert_eq!(loads(&lab, "shared"), "cubes-spans=2 cubes-tests=2 depths=3 tests=3");
    lab.call("run beams --cache elsewhere").succeeds();
    assert_eq!(loads(&lab, "beams/results"), "depths=3 tests=3");
}

#[test]
fn studies_may_write_to_a_new_folder_at_one_time() {
    let lab = Lab::empty();
    let folders = ["a", "b", "c", "d"];
    std::thread::scope(|scope| {
        for (folder, load) in folders.into_iter().zip(1..) {
            write_study(&lab, folder, "more", load);
            let lab = &lab;
            scope.spawn(move || {
                let done =
                    &lab.call(&format!("run {folder} --out shared --json")).succeeds().events("done")[0];
                let record = lab.json(done["record"].as_str().unwrap());
                let file = record["results"][0]["files"].as_object().unwrap().keys().next().unwrap();
                assert_eq!(lab.sheet(&format!("shared/{file}")).numbers("load"), [f64::from(load)]);
            });
        }
    });
    // Each study has two outputs, and none has replaced another's.
    assert_eq!(loads(&lab, "shared").split(' ').count(), 2 * folders.len());
}
