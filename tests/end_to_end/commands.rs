//! Tests what `show` and `operators` print.

use serde_json::{Value as Json, json};

use crate::lab::Lab;

#[test]
fn show_prints_each_format_and_publishes_nothing() {
    let lab = Lab::with("nodes: { a: { uses: table.read, with: { path: a.csv } } }");
    lab.write("a.csv", "mix,load [kN]\nA,1.23456\nB,\n");
    assert_eq!(lab.call("show . a --format csv").succeeds().out, lab.read("a.csv"));
    assert_eq!(lab.call("show . a --format table").succeeds().out, "mix  load [kN]\nA        1.235\nB\n");
    let rows: Json = serde_json::from_str(&lab.call("show . a.data --format json").succeeds().out).unwrap();
    assert_eq!(rows, json!([{ "mix": "A", "load": 1.23456 }, { "mix": "B", "load": null }]));
    assert!(!lab.path("results").exists());
}

#[test]
fn a_result_in_parquet_reads_back_with_its_units() {
    let lab = Lab::with(
        "
params: { file: a.csv }
nodes:
  a: { uses: table.read, with: { path: $file, units: { Time: d } } }",
    );
    lab.write("a.csv", "Time,load [kN]\n7,0.1\n");
    lab.run("").succeeds();
    assert_eq!(
        lab.call("show . a --set file=results/a.parquet").succeeds().out,
        "Time [d],load [kN]\n7,0.1\n"
    );
}

#[test]
fn operators_lists_all_or_describes_one() {
    let lab = Lab::empty();
    lab.call("operators").succeeds().says("design.search").says("table.read");
    assert!(!lab.call("operators learn").succeeds().says("learn.svr").out.contains("table.read"));
    lab.call("operators learn.forest")
        .succeeds()
        .says("trees: a whole number")
        .says("default `400`")
        .says("uses: learn.forest");
    lab.call("operators learn.forrest").exits(2).says("did you mean `learn.forest`?");
}
