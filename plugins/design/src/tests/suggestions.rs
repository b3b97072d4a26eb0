//! What is suggested, beside closed forms.

use pozzolan_sdk::Searching;
use serde_json::json;

use super::*;
use crate::problem::Problem;
use crate::scope::Source;
use crate::suggest::Suggest;

/// `y` is 10 with a deviation of 2, except at the tested `x` of 0. Values of `x` under 1 apart go together.
fn model() -> Fake {
    let covariance = |a: f64, b: f64| if a * b == 0.0 { 0.0 } else { 4.0 * (-(a - b).powi(2)).exp() };
    let tested = Some(Table::new(1).with("x", vec![0.0]).with("z", vec![0.0]));
    Fake {
        tested,
        covariance: Some(covariance),
        ..Fake::new(signature(&["x", "z"], &["y"], &[]), |x| vec![10.0 - x[1]])
    }
}

fn mixes(x: &[f64], z: &[f64]) -> Table {
    Table::new(x.len()).with("x", x.to_vec()).with("z", z.to_vec())
}

fn suggest(json: Value, listed: &Table, pending: Table) -> Result<Table> {
    let (settings, models) = (serde_json::from_value::<Suggest>(json)?, [model()]);
    let source = Source { label: "m".into(), signature: Some(models[0].signature.clone()) };
    let problem = Problem::new(&settings.brief, &[source], Some(&listed.layout()))?;
    let start = |_, _| -> Result<Searching> { bail!("a list needs no optimizer") };
    settings.solve(
        &problem,
        &models,
        Some(listed),
        &start,
        &Task::new(Host::NONE, 0).with("pending", pending),
    )
}

#[test]
fn the_improvement_and_the_chance_are_those_of_the_normal_distribution() {
    let only = |json: Value, name: &str| {
        suggest(json, &mixes(&[5.0], &[0.0]), mixes(&[], &[])).unwrap().numbers(name).unwrap()[0]
    };
    let density = |z: f64| (-z * z / 2.0).exp() / std::f64::consts::TAU.sqrt();
    assert!((only(json!({ "maximize": "y" }), "improvement") - 2.0 * density(0.0)).abs() < 0.01);
    let capped = json!({ "maximize": "y", "subject_to": "y <= 12" });
    assert!((only(capped.clone(), "improvement") - 2.0 * (density(0.0) - density(1.0))).abs() < 0.01);
    assert!((only(capped, "chance") - 0.8413).abs() < 0.005);
}

#[test]
fn a_batch_spreads_and_allows_for_what_is_pending_or_tested() {
    let listed = mixes(&[0.0, 5.0, 5.05, 9.0], &[0.0, 0.0, 0.1, 0.5]);
    let chosen = |batch: usize, pending| {
        suggest(json!({ "maximize": "y", "batch": batch }), &listed, pending).unwrap().numbers("x").unwrap()
    };
    assert_eq!(chosen(9, mixes(&[], &[])), [5.0, 9.0, 5.05]);
    assert_eq!(chosen(1, mixes(&[5.1], &[0.0])), [9.0]);
    let impossible = suggest(json!({ "maximize": "y", "subject_to": "x > 10" }), &listed, mixes(&[], &[]));
    assert!(impossible.unwrap_err().to_string().contains("misses `x > 10` by 1"));
}
