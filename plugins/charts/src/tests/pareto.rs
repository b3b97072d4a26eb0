use pozzolan_sdk::Annotation;
use pozzolan_sdk::annotations::Front;
use pozzolan_sdk::{Column, Layout, Table};
use serde_json::json;

use super::picture::{column, draw, refusal, scattered};
use crate::kinds::pareto::Pareto;

fn front(objectives: usize, rows: usize) -> Table {
    let headings = ["strength [MPa]", "cost [USD/m3]", "co2 [kg/m3]", "d", "e", "f"];
    let columns: Vec<Column> = headings[..objectives].iter().map(|heading| column(heading)).collect();
    let mut maximize: Vec<String> = columns.iter().map(|column| column.name.clone()).collect();
    let front =
        Front { variables: vec!["slag".into()], minimize: maximize.split_off(1), maximize, series: None };
    let table = Table::new(rows).with("slag", scattered(rows, 9));
    columns
        .iter()
        .zip(0..)
        .fold(table, |table, (column, salt)| table.with(column, scattered(rows, salt)))
        .annotated(Front::KEY, &front)
}

#[test]
fn the_panels_follow_the_number_of_objectives() {
    for (objectives, panels) in [(1, 1), (2, 1), (3, 2), (4, 6), (5, 10), (6, 5)] {
        assert_eq!(draw::<Pareto>(json!({}), &front(objectives, 7)).unwrap().circles().len(), 7 * panels);
    }
}

#[test]
fn three_objectives_show_in_both_panels_with_their_directions() {
    let picture = draw::<Pareto>(json!({}), &front(3, 7)).unwrap();
    let labels = [
        "strength [MPa] (higher is better)",
        "cost [USD/m³] (lower is better)",
        "co2 [kg/m³] (lower is better)",
    ];
    assert_eq!(labels.map(|label| picture.says(label)), [2; 3]);
}

#[test]
fn any_table_is_drawn_by_its_named_columns() {
    let table = Table::new(2).with("a", vec![100.0, 500.0]).with("b", vec![60.0, 20.0]);
    let picture = draw::<Pareto>(json!({ "x": "a", "y": "b" }), &table).unwrap();
    for (at, (x, y)) in picture.circles().into_iter().zip([("100", "60"), ("500", "20")]) {
        assert!(at.x == picture.places(x)[0].x && (at.y - picture.places(y)[0].y).abs() < 3.0);
    }
    assert_eq!(picture.says("better"), 0);
    assert!(refusal::<Pareto>(json!({}), &table).contains("set `x` and `y`"));
    assert!(refusal::<Pareto>(json!({ "color": "slg" }), &front(2, 1)).contains("did you mean `slag`?"));
}

#[test]
fn stacked_fronts_get_a_legend() {
    let stacked =
        front(3, 2).with("optimizer", vec!["nsga2", "pso"]).annotated(Layout::CHOICES, &["optimizer"]);
    assert_eq!(draw::<Pareto>(json!({}), &stacked).unwrap().says("pso"), 1);
    let named = front(2, 8).with("mix", "abcdefgh".chars().map(String::from).collect::<Vec<_>>());
    assert!(refusal::<Pareto>(json!({ "color": "mix" }), &named).contains("8 different values"));
}

#[test]
fn a_crowd_is_thinned_and_says_so() {
    let picture = draw::<Pareto>(json!({}), &front(3, 100_000)).unwrap();
    assert!(picture.circles().len() <= 5000 && picture.says("Of 200000 points") == 1);
}
