//! These tests show that the tables of designs keep the roles of the models' extras, and that the ends of an
//! interval belong to their output under whatever name it gets there.

use pozzolan_sdk::prelude::*;
use serde_json::json;

use super::fake_model::{FakeModel, signature};
use super::hill_climber::search;

/// Returns a model of `strength` whose extras are its two ends and the flag for rows outside the data.
fn model_with_extras(extras: Vec<Column>) -> FakeModel {
    let signature = Signature { extras, ..signature(&["cement", "age"], &["strength"], &[]) };
    FakeModel::new(signature, |mix| {
        let strength = mix[0] * mix[1];
        vec![strength, strength - 5.0, strength + 5.0, 0.0]
    })
}

fn extras_with_roles() -> Vec<Column> {
    let strength = Column::number("strength", None);
    vec![strength.lower_end(), strength.upper_end(), Column::outside()]
}

fn extras_without_roles() -> Vec<Column> {
    extras_with_roles().into_iter().map(|extra| Column { role: None, ..extra }).collect()
}

fn role_of(name: &str, table: &Table) -> Option<ColumnRole> {
    table.column(name).unwrap().role
}

#[test]
fn the_ends_follow_an_output_that_is_named_after_its_node() {
    for extras in [extras_with_roles(), extras_without_roles()] {
        // The second model shares only the output, so the ends keep their short names.
        let plain = FakeModel::new(signature(&["cement"], &["strength"], &[]), |mix| vec![mix[0]]);
        let settings =
            json!({ "vary": { "cement": [0, 1] }, "fix": { "age": 28 }, "maximize": "a.strength" });
        let results = search(settings, &[model_with_extras(extras), plain]).unwrap();

        for table in [&results.front, &results.tested] {
            assert_eq!(role_of("strength_lower", table), Some(ColumnRole::Lower { of: "a.strength".into() }));
            assert_eq!(role_of("strength_upper", table), Some(ColumnRole::Upper { of: "a.strength".into() }));
            assert_eq!(role_of("outside", table), Some(ColumnRole::Outside));
        }
    }
}

#[test]
fn each_case_has_its_ends_whatever_the_model_calls_them() {
    let mut extras = extras_with_roles();
    extras[0].name = "least".into();
    let settings = json!({
        "vary": { "cement": [0, 1] },
        "cases": { "early": { "age": 3 }, "late": { "age": 28 } },
        "maximize": "late.least",
    });
    let front = search(settings, &[model_with_extras(extras)]).unwrap().front;
    assert_eq!(role_of("early.least", &front), Some(ColumnRole::Lower { of: "early.strength".into() }));
    assert_eq!(role_of("late.least", &front), Some(ColumnRole::Lower { of: "late.strength".into() }));
}

#[test]
fn an_end_has_no_role_in_a_table_that_lacks_its_output() {
    let settings =
        json!({ "vary": { "cement": [0, 1] }, "fix": { "age": 28 }, "maximize": "strength_lower" });
    let results = search(settings, &[model_with_extras(extras_with_roles())]).unwrap();
    assert_eq!(role_of("strength_lower", &results.front), Some(ColumnRole::Lower { of: "strength".into() }));
    assert_eq!(role_of("strength_lower", &results.generations), None);
    let progress = pozzolan_contracts::agreed_columns::SEARCH_PROGRESS.role();
    assert_eq!(role_of("best_strength_lower", &results.history), Some(progress));
}
