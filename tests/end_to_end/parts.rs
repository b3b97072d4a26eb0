//! Tests how a node's work is divided into tasks. Each file that a pattern finds is a *part* of the table,
//! with a task of its own, so that a new file costs little. The parts must agree on columns and units.
//! A list of inputs, or a `matrix` of settings, also makes a task for each entry.

use crate::lab::Lab;

/// The names in braces become columns. The test plugin's `test.total` counts the parts that it is given.
const BY_FILE: &str = "
params: { data: 'data/{beam}/stage_{stage}.csv' }
nodes:
  data: { uses: table.read, with: { path: $data } }
  doubled: { uses: table.derive, in: { data: data }, with: { columns: { twice: 2 * load } } }
  total: { uses: test.total, in: { data: doubled } }
outputs: [doubled, total]";

#[test]
fn a_new_file_costs_one_task_in_each_node_that_goes_by_parts() {
    let lab = Lab::with(BY_FILE).with_plugin();
    lab.write("data/007/stage_10.csv", "load [kN],note\n1,a\n");
    lab.write("data/007/stage_2.csv", "Note,Load (N)\nb,2500\n");
    lab.run("").succeeds().says("converted from N to kN");
    // Stage 2 sorts before stage 10, and the first file gives the columns their order and spelling.
    let expected = "beam,stage,Note,Load [kN],twice [kN]\n007,2,b,2.5,5\n007,10,a,1,2\n";
    assert_eq!(lab.read("results/doubled.csv"), expected);

    lab.write("data/008/stage_1.csv", "load [kN],note\n4,c\n");
    let run = lab.run("").succeeds();
    for node in ["data", "doubled"].map(|name| run.node(name)) {
        assert_eq!(node["tasks_ran"], 1);
        assert_eq!(node["tasks_cached"], 2);
    }
    assert_eq!(run.node("data")["reason"], "data/008/stage_1.csv is new");
    assert_eq!(lab.sheet("results/total.csv").numbers("parts"), [3.0]);
}

#[test]
fn a_conflict_names_both_files() {
    let lab = Lab::with(BY_FILE).with_plugin();
    lab.write("data/A/stage_1.csv", "load [kN]\n1\n");
    lab.write("data/B/stage_1.csv", "load [mm]\n1\n");
    let message = "column `load` in data/B/stage_1.csv and data/A/stage_1.csv: mm cannot be converted to kN";
    lab.call("check .").exits(1).says(message);
    assert_eq!(lab.run("").exits(1).node("data")["reason"], message);
}

#[test]
fn a_path_in_set_is_relative_to_the_current_folder_and_not_to_the_study() {
    let lab = Lab::empty();
    lab.write(
        "study/pipeline.yaml",
        "pozzolan: 1\nparams: { data: a.csv }\nnodes: { a: { uses: table.read, with: { path: $data } } }",
    );
    lab.write("study/a.csv", "x\n1\n");
    lab.write("a.csv", "x\n2\n");
    assert_eq!(lab.call("show study a").succeeds().out, "x\n1\n");
    assert_eq!(lab.call("show study a --set data=*.csv").succeeds().out, "x\n2\n");
}

#[test]
fn a_matrix_and_a_list_make_a_task_each_and_come_back_stacked() {
    let lab = Lab::quick_mix_design();
    lab.edit("pipeline.yaml", "with: { trees: 10 } }", "with: { trees: 10 }, matrix: { depth: [1, 8] } }");
    lab.edit("pipeline.yaml", "[$learner, linear, forest, svr, boosting]", "[linear, forest]");
    lab.run("scores strength parity --set learner=forest").succeeds();
    let scores = lab.sheet("results/scores.csv");
    assert_eq!(scores.texts("learner"), ["linear", "forest", "forest"]);
    assert_eq!(scores.texts("depth"), ["", "1", "8"]);
    // Trees of depth 1 are much worse than those of depth 8, which shows that each task got its own setting.
    assert!(scores.numbers("rmse")[1] > scores.numbers("rmse")[2] + 3.0);
    assert!(lab.path("results/strength.1.model.parquet").exists());
    assert!(lab.path("results/strength.8.model.parquet").exists());

    // A further entry costs one task, and a wrong one is underlined.
    lab.edit("pipeline.yaml", "[1, 8]", "[1, 8, 3]");
    assert_eq!(lab.run("scores").succeeds().node("scores")["tasks_ran"], 1);
    lab.edit("pipeline.yaml", "[1, 8, 3]", "[1, deep]");
    lab.call("check .").exits(2).says("^^^^").says("`depth` must be a whole number");
}

#[test]
fn images_pass_through_the_store_as_images() {
    let pipeline = "nodes:
  photos: { uses: test.pictures, with: { path: '{crack}.png' } }
  total: { uses: test.total, in: { data: photos } }";
    let lab = Lab::with(pipeline).with_plugin();
    // These are only the first bytes of a PNG file. Nothing here decodes them.
    lab.write("a.png", [0x89, b'P', b'N', b'G']);
    lab.write("b.png", [0x89, b'P', b'N', b'G', 0]);
    assert_eq!(lab.show("total").numbers("images"), [2.0]);
    assert_eq!(lab.show("photos").rows, [["a", "(image)"], ["b", "(image)"]]);
}

#[test]
fn labels_that_are_numbers_in_one_file_stack_as_text() {
    let lab = Lab::with("nodes:\n  all: { uses: table.read, with: { path: '*.csv' } }");
    lab.write("a.csv", "mix,load\n7,1\n");
    lab.write("b.csv", "mix,load\n7b,2\n");
    lab.call("run .").succeeds().says("so all of it is text");
    assert_eq!(lab.show("all").texts("mix"), ["7", "7b"]);
}
