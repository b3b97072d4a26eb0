//! These tests read the order of the swarms, and the places and colours of their dots, from `chart.beeswarm`.

use pozzolan_sdk::Table;
use serde_json::json;

use super::picture::{draw, refusal};
use super::tables::{column, scattered};
use crate::figure::Ramp;
use crate::figure::theme::MISSING;
use crate::kinds::beeswarm::{Beeswarm, MOST_DOTS};

/// Makes a table like that of `explain.shap`. Both lists hold all rows of one feature, then those of the
/// next.
fn shap_table(features: &[&str], values: Vec<f64>, shap: Vec<f64>) -> Table {
    let entries = shap.len();
    let rows = entries / features.len();
    Table::new(entries)
        .with("row", (0..entries).map(|i| (i % rows) as i64).collect::<Vec<_>>())
        .with("feature", (0..entries).map(|i| features[i / rows]).collect::<Vec<_>>())
        .with("value", values)
        .with(column("shap [MPa]"), shap)
}

#[test]
fn features_are_ranked_and_dots_coloured_by_value() {
    let values = vec![f64::NAN, f64::NAN, 3.0, 9.0];
    let table = shap_table(&["a&b", "<script>"], values, vec![1.0, 2.0, -4.0, 4.0]);
    let picture = draw::<Beeswarm>(json!({}), &table).unwrap();
    let stronger = picture.places_of("<script>")[0];
    let weaker = picture.places_of("a&b")[0];
    assert!(stronger.y < weaker.y);

    let specks = picture.specks();
    let colors: Vec<&str> = specks.iter().map(|speck| speck.color.as_str()).collect();
    let expected = [Ramp::Rising.at(0.0), MISSING, MISSING, Ramp::Rising.at(1.0)];
    assert_eq!(colors, expected.map(|color| color.to_string()));
    assert_eq!(specks[0].at.x, picture.x_of_tick("−4"));
    assert_eq!(specks[3].at.x, picture.x_of_tick("4"));
    assert!((specks[0].at.y - stronger.y).abs() < 3.0);
    assert_eq!(picture.count_of("SHAP value [MPa]"), 1);
    assert_eq!(picture.count_of("text or missing"), 1);
}

#[test]
fn the_rest_is_summed_by_row() {
    let table = shap_table(&["a", "b", "c"], vec![1.0; 6], vec![-6.0, 6.0, 1.0, -3.0, 3.0, 1.0]);
    let picture = draw::<Beeswarm>(json!({ "features": 1 }), &table).unwrap();
    assert_eq!(picture.count_of("sum of 2 others"), 1);
    let positions: Vec<f64> = picture.specks().iter().map(|speck| speck.at.x).collect();
    assert_eq!(positions, ["−6", "−2", "4", "6"].map(|tick| picture.x_of_tick(tick)));
}

#[test]
fn the_units_of_features_stay_off_the_axis() {
    let table = shap_table(&["age", "water"], vec![1.0; 2], vec![1.0; 2])
        .with("shap", vec![1.0, 2.0])
        .with("unit", vec!["d", "kg"]);
    let picture = draw::<Beeswarm>(json!({}), &table).unwrap();
    assert_eq!(picture.places_of("SHAP value").len(), 1);
}

#[test]
fn a_crowd_is_thinned_and_says_so() {
    let names: Vec<String> = (0..40).map(|i| format!("f{i}")).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let table = shap_table(&names, scattered(100_000, 0), scattered(100_000, 1));
    let picture = draw::<Beeswarm>(json!({ "features": 40 }), &table).unwrap();
    assert_eq!(picture.specks().len(), MOST_DOTS);
    assert_eq!(picture.count_of("shows 400 of up to 2500 rows"), 1);
    assert!(refusal::<Beeswarm>(json!({ "features": 40, "height": 60 }), &table).contains("too small"));
}

#[test]
fn each_output_gets_a_panel() {
    let table = shap_table(&["a", "a"], vec![0.0; 2], vec![0.0; 2]).with("output", vec!["cost", "co2"]);
    let picture = draw::<Beeswarm>(json!({}), &table).unwrap();
    assert_eq!(picture.count_of("(b) co2"), 1);
    assert_eq!(picture.count_of("SHAP value for cost"), 1);
}

#[test]
fn another_table_is_refused_with_the_operator_to_connect() {
    let table = Table::new(1).with("row", vec![1.0]);
    assert!(refusal::<Beeswarm>(json!({}), &table).contains("`explain.shap`"));
}
