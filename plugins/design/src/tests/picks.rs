//! These tests cover which row `design.pick` chooses.

use pozzolan_sdk::annotations::Front;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{FromValue, schema};
use schemars::generate::SchemaSettings;
use serde_json::{Value as Json, json};

use crate::pick::Pick;

/// Returns the front of a search for high strength at low cost. Its knee is at 45 MPa.
fn front() -> Table {
    let annotation =
        Front { maximize: vec!["strength".into()], minimize: vec!["cost".into()], ..Front::default() };
    Table::new(4)
        .with("strength", vec![20.0, 45.0, 52.0, 60.0])
        .with("cost", vec![50.0, 55.0, 70.0, 90.0])
        .with_annotation(&annotation)
}

fn strength_of_pick(settings: Json, designs: Table) -> Result<f64> {
    let operator: Pick = serde_json::from_value(settings)?;
    let chosen = operator.run(&Task::new(Host::NONE, 0).with("data", designs))?.remove(0);
    Ok(Table::from_value(chosen)?.numbers("strength")?[0])
}

#[test]
fn a_pick_is_the_knee_the_weighted_choice_or_the_cheapest_that_will_do() {
    assert_eq!(strength_of_pick(json!({}), front()).unwrap(), 45.0);
    assert_eq!(strength_of_pick(json!({ "weights": [9, 1] }), front()).unwrap(), 60.0);
    let cheapest = json!({ "minimize": "cost", "subject_to": "strength >= 50" });
    assert_eq!(strength_of_pick(cheapest, front()).unwrap(), 52.0);
}

#[test]
fn an_impossible_pick_says_how_near_the_closest_row_comes() {
    let error = strength_of_pick(json!({ "subject_to": "strength >= 70" }), front()).unwrap_err();
    assert!(error.to_string().contains("by 10"), "{error}");
}

#[test]
fn a_row_without_a_number_is_never_picked() {
    let designs = front().with("cost", vec![f64::NAN, 55.0, 70.0, 90.0]);
    assert_eq!(strength_of_pick(json!({ "minimize": "cost" }), designs.clone()).unwrap(), 45.0);
    let weakest = json!({ "minimize": "strength", "subject_to": "cost <= 80" });
    assert_eq!(strength_of_pick(weakest, designs).unwrap(), 45.0);
}

#[test]
fn a_damaged_annotation_is_an_error() {
    let designs = front().annotated(Front::KEY, &"no front");
    let error = strength_of_pick(json!({}), designs).unwrap_err();
    assert!(error.to_string().contains("damaged"), "{error}");
}

#[test]
fn the_schema_refuses_a_negative_weight() {
    let generator = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let pick_schema = generator.into_generator().into_root_schema_for::<Pick>().to_value();
    let is_accepted = |weights: Json| {
        let settings = serde_json::from_value(json!({ "weights": weights })).unwrap();
        schema::checked(Pick::NAME, &pick_schema, settings).is_ok()
    };
    assert!(is_accepted(json!([2, 0])) && is_accepted(json!({ "strength": 2, "cost": 0 })));
    assert!(!is_accepted(json!([2, -1])) && !is_accepted(json!({ "strength": 2, "cost": -1 })));
}
