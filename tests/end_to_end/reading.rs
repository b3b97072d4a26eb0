//! Tests `inspect`, the stacking of files, the reading back of results, and the limits on input.

use pozzolan_sdk::random::{self, RngExt};
use serde_json::{Value as Json, json};

use crate::lab::{Call, Lab};

#[test]
fn inspect_prints_the_table_and_how_it_was_read() {
    let lab = Lab::empty();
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
    assert!(
        inspect("--set preamble=[Breite]")
            .succeeds()
            .out
            .starts_with("Zeit [s],Kraft [kN],Breite [mm]\n0.5,-12.25,149.5\n")
    );
    inspect("--set decimal=dot").exits(2).says("`point` or `comma`");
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
    crate::sheet::assert_close(&tests.numbers("Strength [MPa]"), &[40.0, 49.033_25, 34.473_786], 1e-6);
}

/// Tables of awkward text go in as marked CSV, and must come back the same from each format of result.
#[test]
fn any_result_reads_back_as_the_same_table() {
    let cells = [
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
    let lab = Lab::with("nodes: { t: { uses: table.read, with: { path: t.csv } } }");
    let mut random = random::seeded(9);
    let read = |file: &str| {
        serde_json::from_str::<Json>(&lab.call(&format!("inspect {file} --format json")).succeeds().out)
            .unwrap()
    };
    for round in 0..40 {
        let pools = [0; 2].map(|_| [0; 2].map(|_| cells[random.random_range(0..cells.len())]));
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(["a [text]", "b [text]", "load [kN]", "cast"]).unwrap();
        let mut rows = Vec::new();
        for _ in 0..random.random_range(1..5) {
            let [a, b] = pools.map(|pool| pool[random.random_range(0..2)]);
            let load = f64::from(random.random_range(-9999..9999)) / 1000.0;
            let guarded = [a, b].map(pozzolan_sdk::spelling::guarded);
            writer.write_record([&guarded[0], &guarded[1], load.to_string().as_str(), "2026-03-04"]).unwrap();
            let load: Json = serde_json::from_str(&load.to_string()).unwrap();
            rows.push(json!({ "a": a, "b": b, "load": load, "cast": "2026-03-04" }));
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
    lab.write(
        "ragged.csv",
        format!("{}\n{}", (0..4000).map(|i| format!("c{i},")).collect::<String>(), "1,2,3\n".repeat(100_000)),
    );
    capped("inspect ragged.csv").exits(1).says("million cells");
    lab.write("huge.csv", "x\n1\n");
    for (bytes, limit) in [(2_000_000_001, "limit of 2 GB"), (200_000_000_000, "limit of 20 GB")] {
        std::fs::File::options().write(true).open(lab.path("huge.csv")).unwrap().set_len(bytes).unwrap();
        capped("inspect huge.csv").exits(1).says(limit);
    }

    let aliases: String = (1..60).map(|i| format!("a{i}: &a{i} [*a{0}, *a{0}]\n", i - 1)).collect();
    lab.pipeline(&format!("a0: &a0 [x]\n{aliases}"));
    capped("check .").exits(2).says("aliases expand");
    lab.write("a.csv", "x\n1\n");
    let deep = format!("{}x{}", "(".repeat(400), ")".repeat(400));
    lab.pipeline(&format!(
        "nodes:
  a: {{ uses: table.read, with: {{ path: a.csv }} }}
  b: {{ uses: table.derive, in: {{ data: a }}, with: {{ columns: {{ y: {deep} }} }} }}"
    ));
    capped("check .").exits(2).says("nested more than 50 deep");
}
