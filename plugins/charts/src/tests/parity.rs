//! These tests check the points, the scores and the panels of `chart.parity`, and what it refuses.

use pozzolan_sdk::Table;
use pozzolan_sdk::annotations::Choices;
use serde_json::json;

use super::picture::{draw, refusal};
use super::tables::{column, scattered};
use crate::kinds::parity::Parity;

fn predictions(measured: Vec<f64>, predicted: Vec<f64>) -> Table {
    Table::new(measured.len())
        .with(column("measured [MPa]"), measured)
        .with(column("predicted [MPa]"), predicted)
}

#[test]
fn points_lie_at_their_ticks_on_equal_axes() {
    let table = predictions(vec![10.0, 20.0, 30.0, f64::NAN], vec![10.0, 30.0, 20.0, 5.0]);
    let picture = draw::<Parity>(json!({ "width": 100, "height": 80 }), &table).unwrap();
    assert!(picture.svg.contains(r#"width="100mm" height="80mm""#));
    assert_eq!(picture.count_of("R² = 0.000, RMSE = 8.16 MPa, n = 3"), 1);

    let [first, second, third] = picture.circles()[..] else { panic!("three points") };
    assert_eq!([first.x, second.x, third.x], ["10", "20", "30"].map(|tick| picture.x_of_tick(tick)));
    let across_20_mpa = third.x - first.x;
    let up_20_mpa = first.y - second.y;
    assert!((across_20_mpa - up_20_mpa).abs() < 0.02);
    let vertical_tick = picture.places_of("30")[1];
    assert!((vertical_tick.y - second.y).abs() < 3.0);
}

#[test]
fn predictions_are_converted_to_the_measured_unit() {
    let table = Table::new(2)
        .with(column("test [MPa]"), vec![1000.0, 2000.0])
        .with(column("model [GPa]"), vec![1.0, 2.0])
        .with(column("age [d]"), vec![7.0, 28.0]);
    let picture = draw::<Parity>(json!({ "measured": "test", "predicted": "model" }), &table).unwrap();
    assert_eq!(picture.count_of("R² = 1.000"), 1);
    assert_eq!(picture.count_of("model [MPa]"), 1);

    let other_quantity = refusal::<Parity>(json!({ "measured": "test", "predicted": "age" }), &table);
    assert!(other_quantity.contains("cannot be converted"));
    assert!(refusal::<Parity>(json!({ "measured": "tets" }), &table).contains("did you mean `test`?"));
}

#[test]
fn each_target_and_stacked_choice_gets_a_panel_with_its_unit() {
    let table = Table::new(8)
        .with("folds", vec![5i64, 5, 5, 5, 10, 10, 10, 10])
        .with("learner", vec!["forest"; 8])
        .with("row", [0i64, 1].repeat(4))
        .with("target", ["strength", "strength", "slump", "slump"].repeat(2))
        .with("unit", ["MPa", "MPa", "mm", "mm"].repeat(2))
        .with("measured", scattered(8, 0))
        .with("predicted", scattered(8, 1))
        .with_annotation(&Choices(vec!["folds".into()]));
    let picture = draw::<Parity>(json!({}), &table).unwrap();
    assert_eq!(picture.count_of("(d) slump, folds = 10"), 1);
    assert_eq!(picture.count_of("measured slump [mm]"), 2);
    assert!(refusal::<Parity>(json!({ "by": [] }), &table).contains("different units"));
}

#[test]
fn text_stays_text() {
    let table = predictions(vec![1.0, 2.0], vec![1.0, 2.0]).with("learner", vec!["<script>", "a&b\0σ]]>"]);
    let picture = draw::<Parity>(json!({ "title": "</title><script>\u{ffff}" }), &table).unwrap();
    assert_eq!(picture.count_of("<script>"), 2);
    assert_eq!(picture.count_of("a&b\u{fffd}σ]]>"), 1);
}

#[test]
fn any_magnitude_keeps_its_scores() {
    for size in [1e-200, 1e200] {
        let table = predictions(vec![size, 3.0 * size], vec![1.5 * size, 2.5 * size]);
        assert_eq!(draw::<Parity>(json!({}), &table).unwrap().count_of("R² = 0.750"), 1);
    }
}

#[test]
fn measured_values_that_are_all_equal_have_no_r2() {
    let table = predictions(vec![0.1; 7], vec![0.1; 7]);
    assert_eq!(draw::<Parity>(json!({}), &table).unwrap().count_of("R² undefined"), 1);
}

#[test]
fn a_crowd_is_counted_in_cells() {
    let table = predictions(scattered(100_000, 0), scattered(100_000, 1));
    let picture = draw::<Parity>(json!({}), &table).unwrap();
    assert_eq!(picture.count_of("n = 100000"), 1);
    assert_eq!(picture.count_of("counted in cells"), 1);
    assert!(picture.circles().is_empty());
}

#[test]
fn a_table_without_a_whole_row_is_refused() {
    assert!(refusal::<Parity>(json!({}), &predictions(vec![], vec![])).contains("no rows"));
    let unpredicted = predictions(vec![1.0], vec![f64::NAN]);
    assert!(refusal::<Parity>(json!({}), &unpredicted).contains("lacks a finite `predicted`"));
}

#[test]
fn panels_that_do_not_fit_are_refused() {
    let table = predictions(scattered(60, 0), scattered(60, 1));
    assert!(refusal::<Parity>(json!({ "by": "measured" }), &table).contains("60 panels"));
    let too_low = refusal::<Parity>(json!({ "by": "measured", "height": 30 }), &table.head(20));
    assert!(too_low.contains("too small"));
}
