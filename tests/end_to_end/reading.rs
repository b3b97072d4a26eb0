//! Tests the reading of data files: what `inspect` says of an awkward one, that files of different formats
//! stack, that results read back unchanged, and that oversized input is refused before it fills the memory.

use pozzolan_sdk::random::{self, RngExt};
use serde_json::{Value as Json, json};

use crate::lab::{Call, Lab};
use crate::sheet::assert_close;

#[test]
fn inspect_prints_the_table_and_how_it_was_read() {
    let lab = Lab::empty();
    // This is a German machine's log, with a preamble, a row of units, and a point between thousands.
    lab.write(
        "cube $1.dat",
        b"Pr\xfcfung\r\nBreite [mm]:\t149,5\r\n\r\nZeit\tKraft\r\ns\tkN\r\n0,5\t-12,25\r\n1\t-1.310,5\r\n",
    );
    let inspect = |arguments: &str| Call::of(lab.command(&format!("inspect {arguments}")).arg("cube $1.dat"));
    let call = inspect("")
        .succeeds()
        .says("windows-1252")
        .says("separated by tabs")
        .says("decimal commas")
        .says("`Breite`");
    assert_eq!(call.out, "Zeit [s],Kraft [kN]\n0.5,-12.25\n1,-1310.5\n");

    // A value of the preamble can become a column.
    let with_width = inspect("--set preamble=[Breite]").succeeds();
    assert!(with_width.out.starts_with("Zeit [s],Kraft [kN],Breite [mm]\n0.5,-12.25,149.5\n"));
    inspect("--set decimal=dot").exits(2).says("`point` or `comma`");

    // The comma in `1,234` may mark decimals or thousands, so the user has to say which.
    lab.write("cube $1.dat", "a;b\n1,234;x\n");
    inspect("").exits(1).says("cube $1.dat: line 2, column 1 (`a`): `1,234`").says("decimal: comma");
    assert_eq!(inspect("--set decimal=comma --set separator=;").succeeds().out, "a,b\n1.234,x\n");
}

#[test]
fn files_of_any_format_unit_and_order_stack() {
    let lab = Lab::with("nodes: { tests: { uses: table.read, with: { path: 'data/*' } } }");
    lab.write("data/1.csv", "Mix,Strength (MPa),Cast\nA,40,2026-03-04\n");
    lab.write("data/2.txt", "Cubes of May\n\ncast;strength ;MIX\n;kgf/cm2;\n15.05.2026;500,0;B\n");
    lab.write("data/3.jsonl", "{\"strength [ksi]\": 5, \"mix\": \"C\", \"cast\": null}\n");
    let tests = lab.show("tests");
    assert_eq!(tests.texts("Mix"), ["A", "B", "C"]);
    assert_eq!(tests.texts("Cast"), ["2026-03-04", "2026-05-15", ""]);
    // 1 kgf/cm2 is 0.0980665 MPa, and 1 ksi is 6.894757 MPa.
    assert_close(&tests.numbers("Strength [MPa]"), &[40.0, 49.033_25, 34.473_786], 1e-6);
}

/// A reader could take most of these texts for a formula, a number, a gap, a date, a unit or a comment.
const AWKWARD_TEXTS: &[&str] = &[
    "=1+1",
    "-x",
    "+5",
    "@a",
    "'=b",
    "007",
    "12",
    "1,234",
    "NaN",
    "NA",
    "-",
    "Total",
    "max",
    " a ",
    "a,b;c",
    "\"q\"",
    "two\nlines",
    "03/04/2026",
    "true",
    "kg",
    "x [mm]",
    "# note",
    "Φ8",
    "28 d",
    "May 5, 2024",
    "1e3",
    "4PB",
    "5%",
    "A",
    "B",
    "plain words here too",
];

/// Random tables of awkward text go in as CSV, and must come back the same from each format of result.
#[test]
fn any_result_reads_back_as_the_same_table() {
    let lab = Lab::with("nodes: { t: { uses: table.read, with: { path: t.csv } } }");
    let mut random = random::seeded(9);
    let read = |file: &str| {
        let inspected = lab.call(&format!("inspect {file} --format json")).succeeds();
        serde_json::from_str::<Json>(&inspected.out).unwrap()
    };
    for round in 0..40 {
        // Each column of text draws on only two texts, so that all of it often looks like something else.
        let mut draw_text = || AWKWARD_TEXTS[random.random_range(0..AWKWARD_TEXTS.len())];
        let pools = [[draw_text(), draw_text()], [draw_text(), draw_text()]];
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(["a [text]", "b [text]", "load [kN]", "cast"]).unwrap();
        let mut rows = Vec::new();
        for _ in 0..random.random_range(1..5) {
            let texts = pools.map(|pool| pool[random.random_range(0..2)]);
            let load = f64::from(random.random_range(-9999..9999)) / 1000.0;
            let guarded = texts.map(pozzolan_sdk::spelling::guarded);
            writer.write_record([&guarded[0], &guarded[1], load.to_string().as_str(), "2026-03-04"]).unwrap();
            let load: Json = serde_json::from_str(&load.to_string()).unwrap();
            rows.push(json!({ "a": texts[0], "b": texts[1], "load": load, "cast": "2026-03-04" }));
        }
        lab.write("t.csv", writer.into_inner().unwrap());
        lab.run("").succeeds();
        let written = lab.sheet("results/t.csv");
        // A spreadsheet would take a cell that starts like this for a formula.
        for row in &written.rows {
            assert!(!row[..2].iter().any(|cell| cell.starts_with(['=', '+', '-', '@'])));
        }
        for file in ["t.csv", "results/t.csv", "results/t.parquet", "results/t.xlsx"] {
            assert_eq!(read(file), json!(rows), "{file} in round {round}:\n{}", lab.read("results/t.csv"));
        }
    }
}

#[cfg(unix)]
#[test]
fn input_past_the_limits_is_refused_within_two_gigabytes() {
    let lab = Lab::empty();
    let capped = |arguments: &str| lab.call_with_limits("ulimit -v 2000000", arguments);
    lab.write("wide.csv", "1,".repeat(3_000_000));
    capped("inspect wide.csv").exits(1).says("limit of 5000 columns");

    // This file is small, but its short rows would be padded to 400 million cells.
    let heading: String = (0..4000).map(|i| format!("c{i},")).collect();
    lab.write("ragged.csv", format!("{heading}\n{}", "1,2,3\n".repeat(100_000)));
    capped("inspect ragged.csv").exits(1).says("million cells");

    // `set_len` makes a sparse file, which takes no room on the disk.
    lab.write("huge.csv", "x\n1\n");
    for (bytes, limit) in [(2_000_000_001, "limit of 2 GB"), (200_000_000_000, "limit of 20 GB")] {
        std::fs::File::options().write(true).open(lab.path("huge.csv")).unwrap().set_len(bytes).unwrap();
        capped("inspect huge.csv").exits(1).says(limit);
    }

    // Each YAML alias doubles the one before it.
    let aliases: String = (1..60).map(|i| format!("a{i}: &a{i} [*a{0}, *a{0}]\n", i - 1)).collect();
    lab.pipeline(&format!("a0: &a0 [x]\n{aliases}"));
    capped("check .").exits(2).says("aliases expand");
    lab.write("a.csv", "x\n1\n");
    // So deep a formula could overflow the parser's stack.
    let deep = format!("{}x{}", "(".repeat(400), ")".repeat(400));
    lab.pipeline(&format!(
        "nodes:
  a: {{ uses: table.read, with: {{ path: a.csv }} }}
  b: {{ uses: table.derive, in: {{ data: a }}, with: {{ columns: {{ y: {deep} }} }} }}"
    ));
    capped("check .").exits(2).says("nested more than 50 deep");
}
