//! These tests check where an axis gets its unit from: the column itself, the column of units that it names,
//! or the one that the chart describes for its input. A column's name alone gives none.

use pozzolan_sdk::{Column, Table};
use serde_json::json;

use super::picture::{draw, refusal};
use crate::kinds::bar::Bar;
use crate::kinds::line::Line;
use crate::kinds::parity::Parity;

/// Makes a table of scores for two targets, with their units in a column `in`.
fn scores(score: Column) -> Table {
    Table::new(2)
        .with("target", vec!["strength", "slump"])
        .with("in", vec!["MPa", "mm"])
        .with(score, vec![5.0, 20.0])
}

#[test]
fn a_column_of_any_name_says_where_its_units_stand() {
    let table = scores(Column::number("spread", None).with_units_in("in"));
    let picture = draw::<Bar>(json!({ "value": "spread", "name": [] }), &table).unwrap();
    assert_eq!(picture.count_of("spread [MPa]"), 1);
    assert_eq!(picture.count_of("spread [mm]"), 1);
    assert!(picture.plotted.column("in").is_ok());
    assert!(refusal::<Bar>(json!({ "value": "spread", "by": [] }), &table).contains("add `in` to `by`"));
}

#[test]
fn a_squared_column_gets_the_squared_unit() {
    let table = scores(Column::number("variance", None).with_squared_units_in("in"));
    let picture = draw::<Bar>(json!({ "value": "variance", "name": [] }), &table).unwrap();
    assert_eq!(picture.count_of("variance [mm²]"), 1);
}

#[test]
fn a_name_alone_gives_no_unit() {
    let table =
        Table::new(1).with("unit", vec!["MPa"]).with("output_unit", vec!["MPa"]).with("rmse", vec![5.0]);
    let picture = draw::<Bar>(json!({ "value": "rmse", "name": [] }), &table).unwrap();
    assert_eq!(picture.count_of("MPa"), 0);
}

#[test]
fn a_table_made_by_hand_has_the_units_that_the_chart_describes() {
    let table =
        Table::new(2).with("step", vec![1.0, 2.0]).with("value", vec![6.0, 5.0]).with("unit", vec!["MPa"; 2]);
    assert_eq!(draw::<Line>(json!({}), &table).unwrap().count_of("value [MPa]"), 1);
}

#[test]
fn what_a_column_says_itself_comes_before_what_the_chart_describes() {
    let table = Table::new(2)
        .with("unit", vec!["d"; 2])
        .with("in", vec!["MPa"; 2])
        .with("measured", vec![1.0, 2.0])
        .with(Column::number("predicted", None).with_units_in("in"), vec![1.0, 2.0]);
    assert_eq!(draw::<Parity>(json!({}), &table).unwrap().count_of("predicted [MPa]"), 1);
}
