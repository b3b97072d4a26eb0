//! Tests the `table.*` operators that select, join, reshape, clean and check tables. Most tables here are
//! small enough to check by hand. In each small pipeline the node under test is called `result`.

use std::collections::BTreeSet;

use crate::lab::Lab;
use crate::sheet::assert_close;

/// Returns a lab with a node that reads each of these named CSV texts, and with `node` as its node `result`.
fn lab_with(files: &[(&str, &str)], node: &str) -> Lab {
    let lab = Lab::empty();
    let mut pipeline = String::from("nodes:\n");
    for (name, text) in files {
        lab.write(&format!("{name}.csv"), text);
        pipeline += &format!("  {name}: {{ uses: table.read, with: {{ path: {name}.csv }} }}\n");
    }
    lab.pipeline(&format!("{pipeline}  result: {node}"));
    lab
}

/// Returns an output as CSV, without the marks that only say how to read it back.
fn csv(lab: &Lab, output: &str) -> String {
    lab.call(&format!("show . {output} --format csv")).succeeds().out.replace(" [text]", "")
}

/// Returns the mix-design study with further nodes.
fn study(nodes: &str) -> Lab {
    let lab = Lab::quick_mix_design();
    lab.add_nodes(nodes);
    lab
}

/// Mix A has two cubes at 28 days, and the only cube of mix C has no strength.
const CUBES: (&str, &str) =
    ("cubes", "mix,age [d],strength [MPa]\nA,7,20\nA,28,30\nB,28,41\nA,28,34\nC,28,\n");

#[test]
fn select_picks_renames_and_converts() {
    let lab = lab_with(
        &[("a", "Peak Load [kN],width,id\n1.5,100,x\n")],
        "
    uses: table.select
    in: { data: a }
    with: { columns: [width, 'load [N]'], rename: { peak_load: load }, units: { width: mm } }",
    );
    lab.run("").succeeds().says("converted from kN to N");
    assert_eq!(csv(&lab, "result"), "width [mm],load [N]\n100,1500\n");
    lab.edit("pipeline.yaml", "[width, 'load [N]']", "[widht, 'load [mm]']");
    lab.call("check .").exits(2).says("did you mean `width`?").says("kN cannot be converted to mm");
}

#[test]
fn a_rename_does_not_hide_that_a_column_comes_from_the_target() {
    let lab = study(
        "  twice: { uses: table.derive, in: { data: tests }, with: { columns: { a: 2 * strength, b: a } } }
  picked: { uses: table.select, in: { data: twice }, with: { drop: a, rename: { strength: fc } } }
  leaky: { uses: model.dataset, in: { data: picked }, with: { target: fc, features: [b] } }",
    );
    lab.run("leaky").exits(2).says("`b` is computed from the target `fc`");
}

#[test]
fn filter_counts_the_rows_that_it_cannot_judge() {
    let lab = lab_with(
        &[CUBES],
        "{ uses: table.filter, in: { data: cubes }, with: { where: [age == 28, strength < 40] } }",
    );
    lab.run("").succeeds().says("left out 1 row");
    assert_eq!(lab.show("result").numbers("strength"), [30.0, 34.0]);
    lab.edit("pipeline.yaml", "strength < 40", "strength");
    lab.call("check .").exits(2).says("not true or false");
}

#[test]
fn join_keeps_every_row_and_reports_what_does_not_match() {
    let mixes = ("mixes", "Mix,water [kg/m3],strength [MPa]\na,160,30\nB,170,40\nD,180,50\n");
    let lab = lab_with(
        &[CUBES, mixes],
        "{ uses: table.join, in: { data: cubes, other: mixes }, with: { on: mix, how: left } }",
    );
    lab.run("")
        .succeeds()
        .says("`A` with `a`")
        .says("mix = C (cubes.csv, data row 5)")
        .says("Mix = D (mixes.csv, data row 3)");
    assert_close(&lab.show("result").numbers("water"), &[160.0, 160.0, 170.0, 160.0, f64::NAN], 0.0);
    assert_eq!(lab.show("result").numbers("strength_other")[2], 40.0);
    assert_eq!(lab.show("result.problems").texts("table"), ["data", "other"]);
    lab.edit("pipeline.yaml", "left", "inner");
    assert_eq!(lab.show("result").texts("mix"), ["A", "A", "B", "A"]);
    lab.edit("pipeline.yaml", "inner", "outer");
    assert_eq!(lab.show("result").texts("mix"), ["A", "A", "B", "A", "C", "D"]);

    // A key that repeats needs `many`. Each of A's three cubes then has two rows, and B and C one each.
    lab.write("mixes.csv", "mix,water [kg/m3]\nA,160\nA,165\n");
    lab.run("").exits(1).says("would multiply rows: mix = A (2 rows");
    lab.edit("pipeline.yaml", "how: outer", "many: true");
    assert_eq!(lab.show("result").rows.len(), 8);
}

#[test]
fn join_matches_keys_across_kinds_and_units_but_not_empty_ones() {
    let lab = lab_with(
        &[
            ("a", "id,age [d],x\n7,1,1\n8,2,2\n,1,3\n"),
            ("b", "code,age [h],y\n007,24,10\n008,24,20\n,24,30\n"),
        ],
        "{ uses: table.join, in: { data: a, other: b }, with: { on: { id: code, age: age }, how: outer } }",
    );
    assert_eq!(csv(&lab, "result"), "id,age [d],x,y\n7,1,1,10\n8,2,2,\n,1,3,\n008,1,,20\n,1,,30\n");
    lab.edit("b.csv", "[h]", "[mm]");
    lab.call("check .").exits(2).says("the key `age` is in d in `a`, but in mm in `b`");
}

#[test]
fn join_refuses_to_make_more_than_ten_million_rows() {
    // Each of the 4000 rows matches all 4000.
    let same = format!("k,x\n{}", "1,2\n".repeat(4000));
    let lab = lab_with(
        &[("a", &same)],
        "{ uses: table.join, in: { data: a, other: a }, with: { on: k, many: true } }",
    );
    lab.run("").exits(1).says("16000000 rows, and the limit is 10000000");
}

#[test]
fn stack_matches_columns_and_names_both_sides_of_a_conflict() {
    let lab = lab_with(
        &[("a", "load [kN],Mix ID\n1,x\n"), ("b", "mix_id,Load (N),extra\ny,2500,3\n")],
        "{ uses: table.stack, in: { data: [a, b] }, with: { source: lab } }",
    );
    lab.run("").succeeds().says("`Load` in `b` was converted from N to kN").says("`a` has no `extra`");
    assert_eq!(csv(&lab, "result"), "lab,load [kN],Mix ID,extra\na,1,x,\nb,2.5,y,3\n");
    lab.edit("b.csv", "(N)", "(mm)");
    lab.call("check .").exits(2).says("column `load` is in kN in `a`, but in mm in `b`");
}

#[test]
fn group_gives_statistics_with_their_units() {
    let lab = lab_with(
        &[CUBES],
        "
    uses: table.group
    in: { data: cubes }
    with:
      by: mix
      columns: { n: count(), 'mean [kPa]': mean(strength), 'scatter [%]': cov(strength), oldest: max(age) }",
    );
    let groups = lab.show("result");
    assert_eq!(groups.headings, ["mix", "n", "mean [kPa]", "scatter [%]", "oldest [d]"]);
    assert_close(&groups.numbers("n"), &[3.0, 1.0, 1.0], 0.0);
    assert_close(&groups.numbers("mean"), &[28000.0, 41000.0, f64::NAN], 1e-9);
    // Mix A has 20, 30 and 34 MPa, with a mean of 28 and a sample variance of 52. One cube has no scatter.
    assert_close(&groups.numbers("scatter"), &[100.0 * 52f64.sqrt() / 28.0, f64::NAN, f64::NAN], 1e-12);
    lab.edit("pipeline.yaml", "max(age)", "mean(mix), b: meen(age), c: max(age) - min(age)");
    lab.call("check .").exits(2).says("holds text").says("did you mean `mean`?").says("is not one statistic");
}

/// The figures are those of pandas 3.1.
#[test]
fn group_and_clean_agree_with_pandas_on_yehs_table() {
    let lab = study(
        "  ages:
    uses: table.group
    in: { data: tests }
    with:
      by: age
      columns: { n: count(), mean: mean(strength), std: std(strength), median: median(strength) }
  fenced: { uses: table.clean, in: { data: tests }, with: { iqr: 1.5, columns: strength } }
  scored: { uses: table.clean, in: { data: tests }, with: { z_score: 3, columns: water } }",
    );
    let first = &lab.show("ages").matrix(&["age", "n", "mean", "std", "median"])[0];
    assert_close(first, &[28.0, 425.0, 36.748611764705885, 14.711076872141907, 33.76], 1e-11);
    lab.run("fenced scored")
        .succeeds()
        .says("25 repeated, 8 with outliers")
        .says("25 repeated, 2 with outliers");
}

#[test]
fn pivot_needs_an_aggregate_for_a_repeated_cell() {
    let lab = lab_with(
        &[CUBES],
        "{ uses: table.pivot, in: { data: cubes }, with: { names: age, values: strength } }",
    );
    lab.run("").exits(1).says("data rows 2 and 4: two rows fill the cell of mix = A, age = 28");
    lab.edit("pipeline.yaml", "names:", "aggregate: mean, names:");
    assert_eq!(csv(&lab, "result"), "mix,strength_7 [MPa],strength_28 [MPa]\nA,20,32\nB,,41\nC,,\n");
}

#[test]
fn units_survive_a_trip_through_a_long_table() {
    let wide = "mix,water [kg/m3],strength [MPa],ratio\nA,160,30.5,0.4\nB,170,,0.5\n";
    let lab = lab_with(
        &[("wide", wide)],
        "{ uses: table.unpivot, in: { data: wide } }
  back: { uses: table.pivot, in: { data: result }, with: { names: name, values: value } }",
    );
    assert_eq!(lab.show("result").texts("unit")[..3], ["kg/m3", "MPa", ""]);
    assert_eq!(csv(&lab, "back"), wide);
    lab.write("wide.csv", "mix,a [kN],b [N]\nA,1,500\n");
    assert_eq!(csv(&lab, "result"), "mix,name,value [kN]\nA,a,1\nA,b,0.5\n");
}

#[test]
fn a_unit_after_the_name_of_gathered_values_is_theirs() {
    let lab = lab_with(
        &[("wide", "mix,a [kN],b\nA,1,500\n")],
        "{ uses: table.unpivot, in: { data: wide }, with: { values: 'load [N]' } }",
    );
    assert_eq!(lab.show("result").texts("load"), ["1000", "500"]);
    lab.write("wide.csv", "mix,a [kN],b [mm]\nA,1,500\n");
    lab.call("check .").exits(2).says("`b` cannot be given in N");
}

#[test]
fn split_keeps_a_datasets_groups_whole_and_its_parts_are_datasets() {
    let lab = study(
        "  parts:
    uses: table.split
    in: { data: dataset }
    with: { test: 0.15, validation: 0.15, stratify: strength }
  rows: { uses: table.split, in: { data: dataset }, with: { test: 0.3, group_by: [] } }
  fitted: { uses: model.fit, in: { data: parts.train, learner: linear } }",
    );
    lab.run("fitted rows").succeeds().says("by the dataset's groups").says("row by row: 721 train, 309 test");

    // The study has 1030 tests. Since no group is divided, the shares are met only roughly.
    let sides = ["train", "test", "validation"].map(|side| lab.show(&format!("parts.{side}")));
    assert_close(&sides.each_ref().map(|side| side.rows.len() as f64 / 1030.0), &[0.7, 0.15, 0.15], 0.02);
    let groups = sides.each_ref().map(|side| BTreeSet::from_iter(side.texts("group")));
    assert!((0..3).all(|i| groups[i].is_disjoint(&groups[(i + 1) % 3])));
}

#[test]
fn clean_lists_each_dropped_row_with_its_reason() {
    let lab = lab_with(
        &[("a", "id,x\na,1\nb,2\na,1\nc,\nd,3\ne,4\nf,100\n")],
        "{ uses: table.clean, in: { data: a }, with: { repeats: true } }",
    );
    assert_eq!(lab.show("result.dropped").texts("reason"), ["repeats row 1"]);

    // The remaining 1, 2, 3, 4 and 100 have quartiles of 2 and 4, so the fences are -1 and 7.
    lab.edit("pipeline.yaml", "repeats: true", "repeats: id, missing: [x], iqr: 1.5");
    let dropped = lab.show("result.dropped");
    assert_eq!(dropped.numbers("row"), [3.0, 4.0, 7.0]);
    assert_eq!(dropped.texts("reason")[1..], ["`x` is empty", "`x` is outside the IQR fences, -1 to 7"]);
    assert_eq!(lab.show("result").texts("id"), ["a", "b", "d", "e"]);
}

#[test]
fn correlate_gives_a_matrix_and_its_pairs() {
    let lab = lab_with(
        &[("a", "x,y,id\n1,8,a\n2,2,b\n3,1,c\n4,,d\n")],
        "{ uses: table.correlate, in: { data: a }, with: { method: spearman } }",
    );
    // `y` falls wherever `x` rises, so their ranks are opposed. The row with a gap does not count.
    assert_eq!(lab.show("result").matrix(&["x", "y"]), [[1.0, -1.0], [-1.0, 1.0]]);
    assert_eq!(lab.show("result.pairs").numbers("rows"), [3.0]);
}

#[test]
fn require_converts_a_table_and_reports_every_breach() {
    let lab = lab_with(
        &[("a", "Specimen,Width (cm),lab\nS1,15,x\nS2,15,y\n")],
        "{ uses: table.require, in: { data: a }, with: { contract: specimens } }",
    );
    assert_eq!(csv(&lab, "result"), "specimen,width [mm],lab\nS1,150,x\nS2,150,y\n");

    // This table breaks the contract three times. With `strict: false` the breaches are only listed.
    lab.write("a.csv", "Specimen,Width (cm),lab\nS1,15,x\nS1,1500,y\n,15,z\n");
    let run = lab.run("").exits(1).says("`width` is above 5000 mm in a.csv, data row 2 (15000)");
    run.says("`specimen` is empty in a.csv, data row 3").says("repeats an earlier key in a.csv, data row 2");
    lab.edit("pipeline.yaml", "specimens", "specimens, strict: false");
    assert_eq!(lab.show("result.breaches").numbers("row"), [2.0, 2.0, 3.0]);

    // A missing column and a wrong unit are found without a run.
    lab.write("a.csv", "id,width [kg]\nS1,1\n");
    lab.call("check .").exits(2).says("no column `specimen`").says("cannot be converted to mm");

    // A strain field may stay in pixels, but its strains become plain ratios.
    lab.write("a.csv", "x [px],y [px],exx [%]\n1,2,0.5\n");
    lab.edit("pipeline.yaml", "specimens, strict: false", "strain_field");
    assert_eq!(csv(&lab, "result"), "x [px],y [px],exx\n1,2,0.005\n");

    // A contract can also come from the user's own file, and an edit to that file counts.
    lab.edit("pipeline.yaml", "contract: strain_field", "file: mine.json");
    lab.write("mine.json", r#"{ "columns": [{ "name": "x", "kind": "number", "min": 1 }] }"#);
    lab.run("").succeeds();
    lab.edit("mine.json", "1", "2");
    lab.run("").exits(1).says("`x` is below 2 px in a.csv, data row 1");
}

#[test]
fn correct_overrides_cells_and_is_never_silent() {
    let lab = lab_with(
        &[
            ("cubes", "cube,width [mm],mass [kg]\n007,15,8.1\n008,150,8.2\n"),
            ("fixes", "cube,Width [cm],mass [kg],reason\n7,15,,mistyped\n9,15,8,lost\n"),
        ],
        "{ uses: table.correct, in: { data: cubes, corrections: fixes }, with: { on: cube } }",
    );
    let run = lab.run("").succeeds().says("cube = 007: `width` was corrected from 15 to 150 mm (mistyped)");
    run.says("no row of `data` matches 1 correction: cube = 9 (fixes.csv, data row 2)");
    assert_eq!(csv(&lab, "result"), "cube,width [mm],mass [kg]\n007,150,8.1\n008,150,8.2\n");
    assert_eq!(
        lab.show("result.changes").rows,
        [["1", "cube = 007", "width", "15", "150", "mm", "mistyped"]]
    );

    // An empty list of corrections changes nothing, and a misspelt column is a mistake.
    lab.write("fixes.csv", "cube,width [mm],reason\n");
    assert_eq!(lab.show("result").numbers("width"), [15.0, 150.0]);
    lab.write("fixes.csv", "cube,widht [mm]\n7,150\n");
    lab.call("check .").exits(2).says("did you mean `width`?");
}

#[test]
fn tables_without_rows_or_values_pass_through_every_operator() {
    let operators = [
        "select, in: { data: a }, with: { units: { x: mm } }",
        "filter, in: { data: a }, with: { where: x > 1 }",
        "join, in: { data: a, other: b }, with: { on: k, how: outer }",
        "join, in: { data: b, other: a }, with: { on: { k: x }, how: outer }",
        "stack, in: { data: [a, b] }",
        "group, in: { data: a }, with: { by: k }",
        "group, in: { data: a }, with: { columns: { n: count(), m: median(x), f: first(k), l: last(x) } }",
        "pivot, in: { data: a }, with: { names: k, values: x, aggregate: mean }",
        "unpivot, in: { data: a }, with: { columns: [x, cement] }",
        "clean, in: { data: a }, with: { missing: k, z_score: 3, iqr: 1.5, columns: x }",
        "correlate, in: { data: a }, with: { columns: [x, cement], method: spearman }",
        "require, in: { data: a }, with: { contract: mixes, strict: false }",
        "correct, in: { data: a, corrections: b }, with: { on: k }",
        "correct, in: { data: b, corrections: a }, with: { on: k }",
    ];
    let mut nodes = String::from("{ uses: table.describe, in: { data: a } }");
    for (i, operator) in operators.iter().enumerate() {
        nodes += &format!("\n  n{i}: {{ uses: table.{operator} }}");
    }
    for rows in ["", "p,,,\nq,,,\n"] {
        let table = format!("k,x,cement,water\n{rows}");
        lab_with(&[("a", &table), ("b", "k,x\np,1\n")], &nodes).run("").succeeds();
    }
}

#[test]
fn split_refuses_a_single_row() {
    let lab = lab_with(&[("a", "k,x\np,1\n")], "{ uses: table.split, in: { data: a } }");
    lab.run("").exits(1).says("1 row cannot be split 2 ways");
}
