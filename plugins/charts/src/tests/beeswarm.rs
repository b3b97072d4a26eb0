use crate::figure::theme::MISSING;
use crate::figure::{Ramp, Span};
use pozzolan_sdk::Table;
use serde_json::json;

use super::picture::{column, draw, refusal, scattered};
use crate::explained::bulk;
use crate::kinds::beeswarm::{Beeswarm, MOST_DOTS};

/// `shap` holds each feature's rows in turn.
fn table(features: &[&str], value: Vec<f64>, shap: Vec<f64>) -> Table {
    let rows = shap.len() / features.len();
    Table::new(shap.len())
        .with("row", (0..shap.len()).map(|i| (i % rows) as i64).collect::<Vec<_>>())
        .with("feature", (0..shap.len()).map(|i| features[i / rows]).collect::<Vec<_>>())
        .with("value", value)
        .with(column("shap [MPa]"), shap)
}

#[test]
fn features_are_ranked_and_dots_coloured_by_value() {
    let table = table(&["a&b", "<script>"], vec![f64::NAN, f64::NAN, 3.0, 9.0], vec![1.0, 2.0, -4.0, 4.0]);
    let picture = draw::<Beeswarm>(json!({}), &table).unwrap();
    assert!(picture.places("<script>")[0].y < picture.places("a&b")[0].y);
    let specks = picture.specks();
    let colors: Vec<_> = specks.iter().map(|(_, color)| color.clone()).collect();
    assert_eq!(
        colors,
        [Ramp::Rising.at(0.0), MISSING, MISSING, Ramp::Rising.at(1.0)].map(|color| color.to_string())
    );
    assert_eq!([specks[0].0.x, specks[3].0.x], ["−4", "4"].map(|tick| picture.places(tick)[0].x));
    assert!((specks[0].0.y - picture.places("<script>")[0].y).abs() < 3.0);
    assert_eq!([picture.says("SHAP value [MPa]"), picture.says("text or missing")], [1, 1]);
}

#[test]
fn the_rest_is_summed_by_row() {
    let table = table(&["a", "b", "c"], vec![1.0; 6], vec![-6.0, 6.0, 1.0, -3.0, 3.0, 1.0]);
    let picture = draw::<Beeswarm>(json!({ "features": 1 }), &table).unwrap();
    assert_eq!(picture.says("sum of 2 others"), 1);
    let positions: Vec<f64> = picture.specks().iter().map(|(at, _)| at.x).collect();
    assert_eq!(positions, ["−6", "−2", "4", "6"].map(|tick| picture.places(tick)[0].x));
}

#[test]
fn the_units_of_features_stay_off_the_axis() {
    let table = table(&["age", "water"], vec![1.0; 2], vec![1.0; 2])
        .with("shap", vec![1.0, 2.0])
        .with("unit", vec!["d", "kg"]);
    assert_eq!(draw::<Beeswarm>(json!({}), &table).unwrap().places("SHAP value").len(), 1);
}

#[test]
fn an_outlier_does_not_set_the_colours() {
    assert_eq!(bulk(&Vec::from_iter((0..99).map(f64::from).chain([1e9]))), Span::of([5.0, 94.0]));
    assert_eq!(bulk(&[&[0.0; 99][..], &[8.0]].concat()), Span::of([0.0, 8.0]));
}

#[test]
fn a_crowd_is_thinned_and_says_so() {
    let names: Vec<String> = (0..40).map(|i| format!("f{i}")).collect();
    let table = table(
        &names.iter().map(String::as_str).collect::<Vec<_>>(),
        scattered(100_000, 0),
        scattered(100_000, 1),
    );
    let picture = draw::<Beeswarm>(json!({ "features": 40 }), &table).unwrap();
    assert_eq!([picture.specks().len(), picture.says("shows 400 of up to 2500 rows")], [MOST_DOTS, 1]);
    assert!(refusal::<Beeswarm>(json!({ "features": 40, "height": 60 }), &table).contains("too small"));
}

#[test]
fn each_output_gets_a_panel() {
    let table = table(&["a", "a"], vec![0.0; 2], vec![0.0; 2]).with("output", vec!["cost", "co2"]);
    let picture = draw::<Beeswarm>(json!({}), &table).unwrap();
    assert_eq!([picture.says("(b) co2"), picture.says("SHAP value for cost")], [1, 1]);
    assert!(refusal::<Beeswarm>(json!({}), &table.select(["row"]).unwrap()).contains("`explain.shap`"));
}
