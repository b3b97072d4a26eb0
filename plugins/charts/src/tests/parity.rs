use pozzolan_sdk::{Layout, Table};
use serde_json::json;

use super::picture::{column, draw, refusal, scattered};
use crate::kinds::parity::Parity;

fn table(measured: Vec<f64>, predicted: Vec<f64>) -> Table {
    Table::new(measured.len())
        .with(column("measured [MPa]"), measured)
        .with(column("predicted [MPa]"), predicted)
}

#[test]
fn points_lie_at_their_ticks_on_equal_axes() {
    let table = table(vec![10.0, 20.0, 30.0, f64::NAN], vec![10.0, 30.0, 20.0, 5.0]);
    let picture = draw::<Parity>(json!({ "width": 100, "height": 80 }), &table).unwrap();
    assert!(picture.0.contains(r#"width="100mm" height="80mm""#));
    assert_eq!(picture.says("R² = 0.000, RMSE = 8.16 MPa, n = 3"), 1);
    let [a, b, c] = picture.circles()[..] else { panic!("three points") };
    assert_eq!([a.x, b.x, c.x], ["10", "20", "30"].map(|tick| picture.places(tick)[0].x));
    assert!(((c.x - a.x) - (a.y - b.y)).abs() < 0.02);
    assert!((picture.places("30")[1].y - b.y).abs() < 3.0);
}

#[test]
fn predictions_are_converted_to_the_measured_unit() {
    let table = Table::new(2)
        .with(column("test [MPa]"), vec![1000.0, 2000.0])
        .with(column("model [GPa]"), vec![1.0, 2.0])
        .with(column("age [d]"), vec![7.0, 28.0]);
    let picture = draw::<Parity>(json!({ "measured": "test", "predicted": "model" }), &table).unwrap();
    assert_eq!([picture.says("R² = 1.000"), picture.says("model [MPa]")], [1, 1]);
    assert!(
        refusal::<Parity>(json!({ "measured": "test", "predicted": "age" }), &table)
            .contains("cannot be converted")
    );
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
        .annotated(Layout::CHOICES, &["folds"]);
    let picture = draw::<Parity>(json!({}), &table).unwrap();
    assert_eq!([picture.says("(d) slump, folds = 10"), picture.says("measured slump [mm]")], [1, 2]);
    assert!(refusal::<Parity>(json!({ "by": [] }), &table).contains("different units"));
}

#[test]
fn text_stays_text() {
    let table = table(vec![1.0, 2.0], vec![1.0, 2.0]).with("learner", vec!["<script>", "a&b\0σ]]>"]);
    let picture = draw::<Parity>(json!({ "title": "</title><script>\u{ffff}" }), &table).unwrap();
    assert_eq!([picture.says("<script>"), picture.says("a&b\u{fffd}σ]]>")], [2, 1]);
}

#[test]
fn any_magnitude_keeps_its_scores() {
    for size in [1e-200, 1e200] {
        let table = table(vec![size, 3.0 * size], vec![1.5 * size, 2.5 * size]);
        assert_eq!(draw::<Parity>(json!({}), &table).unwrap().says("R² = 0.750"), 1);
    }
    assert_eq!(
        draw::<Parity>(json!({}), &table(vec![0.1; 7], vec![0.1; 7])).unwrap().says("R² undefined"),
        1
    );
}

#[test]
fn a_crowd_is_counted_in_cells() {
    let picture = draw::<Parity>(json!({}), &table(scattered(100_000, 0), scattered(100_000, 1))).unwrap();
    assert_eq!(
        [picture.says("n = 100000"), picture.says("counted in cells"), picture.circles().len()],
        [1, 1, 0]
    );
}

#[test]
fn what_cannot_be_drawn_is_refused() {
    assert!(refusal::<Parity>(json!({}), &table(vec![], vec![])).contains("no rows"));
    assert!(
        refusal::<Parity>(json!({}), &table(vec![1.0], vec![f64::NAN]))
            .contains("lacks a finite `predicted`")
    );
    let table = table(scattered(60, 0), scattered(60, 1));
    assert!(refusal::<Parity>(json!({ "by": "measured" }), &table).contains("60 panels"));
    assert!(
        refusal::<Parity>(json!({ "by": "measured", "height": 30 }), &table.head(20)).contains("too small")
    );
}
