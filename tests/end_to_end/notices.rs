//! Tests the notices that a run gives about its data. Many notices of one kind are folded into one, so that
//! they do not bury the others. A data file that repeats another is named, since its rows would count twice.

use std::fs;

use crate::lab::{Call, Lab};

const READ: &str = "nodes: { data: { uses: table.read, with: { path: 'data/*' } } }";
const CUBES: &str = "mix,cast,load [kN],age\nA,2026-01-05,10.5,7\nB,2026-01-06,,28\n";

/// Returns the texts of the notices that a node gave in this run.
fn notices(run: &Call, node: &str) -> Vec<String> {
    let notices = run.node(node)["notices"].as_array().unwrap().clone();
    notices.iter().map(|notice| notice["text"].as_str().unwrap().into()).collect()
}

#[test]
fn similar_notices_of_any_plugin_fold_and_every_other_kind_is_shown_everywhere() {
    // The first 400 warnings differ only in names and numbers. The other 40 differ in their words.
    let similar = (1..=400).map(|gauge| format!("`gauge {gauge}` drifts by {gauge}.5 mm"));
    let distinct = (1..=40).map(|length| format!("the rig hums{}", " on".repeat(length)));
    let warnings = serde_json::json!(Vec::from_iter(similar.chain(distinct)));
    let lab = Lab::with(&format!(
        "
nodes:
  step: {{ uses: test.step, in: {{ data: data }}, with: {{ warn: {warnings} }} }}
  data: {{ uses: table.read, with: {{ path: 'data/*' }} }}"
    ))
    .with_plugin();
    lab.write("data/a.csv", CUBES);
    let texts = notices(&lab.run("").succeeds(), "step");
    assert_eq!(texts.len(), 1 + 40);
    assert!(
        texts[0].starts_with("`gauge 1` drifts by 1.5 mm (and 399 more like this, for `gauge 2`, `gauge 3`")
    );

    // A run from the cache, `show`, the run record and the report all have the first notice and the last.
    let cached = lab.call("run .").succeeds().out;
    let shown = lab.call("show . step").succeeds().err;
    for text in [cached, shown, lab.read("results/run.json"), lab.read("results/report.html")] {
        assert!(text.contains("399 more like this"), "{text}");
        assert!(text.contains(&texts[40]), "{text}");
    }
}

#[test]
fn the_same_notice_from_many_files_folds_and_names_them() {
    let lab = Lab::with(READ);
    // Each of the 26 files has a column that the others lack, which is worth a notice.
    for (number, letter) in ('a'..='z').enumerate() {
        lab.write(&format!("data/lab {letter} june.csv"), format!("load,gauge {letter}\n{number},1\n"));
    }
    let texts = notices(&lab.run("").succeeds(), "data");
    assert_eq!(texts.len(), 1, "{texts:?}");
    assert!(texts[0].contains("25 more like this"), "{texts:?}");
    assert!(texts[0].contains("lab c june.csv"), "{texts:?}");
}

#[test]
fn a_file_that_repeats_another_is_named_in_any_format() {
    let lab = Lab::with(READ);
    lab.write("data/cubes.csv", CUBES);
    lab.run("").succeeds();

    // The same table comes back as a workbook, as Parquet, as a plain copy and in German notation.
    // The file `other.csv` differs in one digit, and so is no repeat.
    fs::copy(lab.path("results/data.xlsx"), lab.path("data/workbook.xlsx")).unwrap();
    fs::copy(lab.path("results/data.parquet"), lab.path("data/cubes.parquet")).unwrap();
    lab.write("data/cubes (2).csv", CUBES);
    lab.write("data/cubes-de.csv", CUBES.replace(',', ";").replace('.', ",").replace('\n', "\r\n"));
    lab.write("data/other.csv", CUBES.replace("10.5", "10.6"));
    for state in ["ran", "cached"] {
        let run = lab.run("").succeeds();
        assert_eq!(run.node("data")["state"], state);
        let texts = notices(&run, "data");
        let mut copies: Vec<&str> =
            texts.iter().filter_map(|text| Some(text.split_once(" repeats data/cubes.csv,")?.0)).collect();
        copies.sort_unstable();
        assert_eq!(
            copies,
            ["data/cubes (2).csv", "data/cubes-de.csv", "data/cubes.parquet", "data/workbook.xlsx"]
        );
    }
}

/// Empty tables, photos, the frames or stages of one test, single values and a file that is read twice may
/// well be equal. Only the logs of two different beams should not be.
#[test]
fn equal_files_get_no_notice_where_that_is_normal() {
    let lab = Lab::with(
        "
nodes:
  empty: { uses: table.read, with: { path: 'empty/*' } }
  photos: { uses: test.pictures, with: { path: 'photos/*' } }
  frames: { uses: table.read, with: { path: 'frames/*' } }
  stages: { uses: table.read, with: { path: 'stages/{stage}.csv' } }
  peaks: { uses: table.read, with: { path: 'peaks/{cube}.csv' } }
  twice: { uses: table.read, with: { path: stages/1.csv }, matrix: { transpose: [false, false] } }
  logs: { uses: table.read, with: { path: 'stages/{beam}.csv' } }",
    )
    .with_plugin();
    for number in [1, 2] {
        lab.write(&format!("empty/{number}.csv"), "load,age\n");
        lab.write(&format!("photos/{number}.png"), "the same");
        lab.write(&format!("frames/Frame_00{number}.csv"), CUBES);
        lab.write(&format!("stages/{number}.csv"), CUBES);
        lab.write(&format!("peaks/{number}.csv"), "peak\n30\n");
    }
    let run = lab.run("").succeeds();
    for node in ["empty", "photos", "frames", "stages", "peaks", "twice", "logs"] {
        assert_eq!(notices(&run, node).concat().contains("repeats"), node == "logs", "{node}");
    }
}
