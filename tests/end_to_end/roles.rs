//! Tests that what a column means travels with it: through operators, through the cache, and through the
//! Parquet files among the results. That meaning is the column's role, such as the lower end of an interval,
//! and, where its unit differs from row to row, the name of the column that holds those units.

use std::fs;

use pozzolan_sdk::{ColumnRole, Layout, Table};

use crate::lab::Lab;

/// A model's predictions for its own tests, and the same under names that give no hint of their roles.
const PREDICTIONS: &str = "
nodes:
  tests: { uses: table.read, with: { path: tests.csv } }
  dataset: { uses: model.dataset, in: { data: tests }, with: { target: strength, features: [cement] } }
  linear: { uses: learn.linear }
  model: { uses: model.fit, in: { data: dataset, learner: linear } }
  predicted: { uses: model.predict, in: { model: model, data: tests } }
  renamed:
    uses: table.select
    in: { data: predicted }
    with: { rename: { strength: fc, strength_measured: tested, strength_lower: least } }";

/// A lab with the nodes of [`PREDICTIONS`] and further ones. It has enough mixes for an interval.
fn lab_with(further_nodes: &str) -> Lab {
    let lab = Lab::with(&format!("{PREDICTIONS}\n{further_nodes}"));
    let mut tests = String::from("mix,cement [kg/m3],strength [MPa]\n");
    for i in 0..30 {
        tests += &format!("M{i},{},{}\n", 250 + 10 * i, 25 + i + i % 3);
    }
    lab.write("tests.csv", tests);
    lab
}

/// The columns of a result, as its Parquet file describes them to any program that reads Arrow's metadata.
fn written_layout(lab: &Lab, result: &str) -> Layout {
    let file = fs::read(lab.path(&format!("results/{result}.parquet"))).unwrap();
    // The footer holds the schema as the start of an Arrow stream in base64, which begins with five slashes.
    let footer = String::from_utf8_lossy(&file);
    let (_, after_key) = footer.rsplit_once("ARROW:schema").unwrap();
    let schema = decode_base64(&after_key[after_key.find("/////").unwrap()..]);
    Table::from_stream(&schema).unwrap().layout()
}

/// Decodes a text up to its first character that is no digit of base64.
fn decode_base64(text: &str) -> Vec<u8> {
    const DIGITS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let digits = text.chars().map_while(|digit| DIGITS.find(digit));
    let bits: String = digits.map(|value| format!("{value:06b}")).collect();
    (0..bits.len() / 8).map(|i| u8::from_str_radix(&bits[8 * i..8 * i + 8], 2).unwrap()).collect()
}

fn role(layout: &Layout, column: &str) -> Option<ColumnRole> {
    layout.column(column).unwrap().role.clone()
}

#[test]
fn a_measured_value_still_belongs_to_its_prediction_after_a_rename() {
    let lab = lab_with("");
    lab.run("").succeeds();
    let renamed = written_layout(&lab, "renamed");
    assert_eq!(renamed.column("fc").unwrap().heading(), "fc [MPa]");
    assert_eq!(role(&renamed, "tested"), Some(ColumnRole::Measured { of: "fc".into() }));
}

#[test]
fn the_ends_of_an_interval_follow_a_rename_of_either_column() {
    let lab = lab_with("");
    lab.run("").succeeds();
    let renamed = written_layout(&lab, "renamed");
    assert_eq!(role(&renamed, "least"), Some(ColumnRole::Lower { of: "fc".into() }));
    assert_eq!(role(&renamed, "strength_upper"), Some(ColumnRole::Upper { of: "fc".into() }));
}

#[test]
fn roles_come_back_from_a_parquet_file_and_pass_through_other_operators() {
    let lab = lab_with("");
    lab.run("").succeeds();
    lab.write("saved.parquet", fs::read(lab.path("results/renamed.parquet")).unwrap());
    lab.pipeline(
        "
nodes:
  saved: { uses: table.read, with: { path: saved.parquet } }
  strong: { uses: table.filter, in: { data: saved }, with: { where: fc > 30 } }
  doubled: { uses: table.derive, in: { data: strong }, with: { columns: { twice: 2 * tested } } }
  stacked: { uses: table.stack, in: { data: [doubled, saved] } }
  joined: { uses: table.join, in: { data: stacked, other: saved }, with: { on: mix } }
  alone: { uses: table.select, in: { data: saved }, with: { drop: fc } }",
    );
    lab.run("").succeeds();

    let joined = written_layout(&lab, "joined");
    assert_eq!(role(&joined, "tested"), Some(ColumnRole::Measured { of: "fc".into() }));
    assert_eq!(role(&joined, "tested_other"), Some(ColumnRole::Measured { of: "fc_other".into() }));
    assert_eq!(role(&joined, "twice"), None);
    assert_eq!(role(&written_layout(&lab, "alone"), "tested"), None);
}

#[test]
fn row_units_are_found_under_any_name() {
    let lab = lab_with(
        "  summary: { uses: table.describe, in: { data: tests } }
  relabelled: { uses: table.select, in: { data: summary }, with: { rename: { unit: symbol } } }
  wide: { uses: table.pivot, in: { data: relabelled }, with: { names: column, values: max, by: [] } }",
    );
    assert_eq!(lab.show("wide").headings, ["cement [kg/m3]", "strength [MPa]"]);
}

#[test]
fn the_reason_for_dropping_a_row_has_its_role() {
    let lab = lab_with("  cleaned: { uses: table.clean, in: { data: tests }, with: { repeats: strength } }");
    lab.run("").succeeds();
    assert_eq!(role(&written_layout(&lab, "cleaned.dropped"), "reason"), Some(ColumnRole::Reason));
}

#[test]
fn a_table_of_predictions_is_scored_and_shuffled_by_its_measurements() {
    let lab = lab_with(
        "  on_tests: { uses: model.score, in: { model: model, data: tests } }
  on_predictions: { uses: model.score, in: { model: model, data: predicted } }
  shuffled_tests: { uses: explain.permutation, in: { model: model, data: tests } }
  shuffled_predictions: { uses: explain.permutation, in: { model: model, data: predicted } }",
    );
    let rmse = |node: &str| lab.show(node).numbers("rmse")[0];
    // In `predicted`, the column `strength` holds predictions. A score against those would be 0.
    assert!(rmse("on_tests") > 0.5);
    assert_eq!(rmse("on_predictions"), rmse("on_tests"));
    // The two nodes may draw different folds, so their errors agree only roughly.
    assert!((rmse("shuffled_predictions") / rmse("shuffled_tests") - 1.0).abs() < 0.3);
}
