//! These tests hold the choices of `design.suggest` against closed forms of the normal distribution.

use pozzolan_sdk::Searching;
use pozzolan_sdk::prelude::*;
use serde_json::{Value as Json, json};

use super::fake_model::{FakeModel, infos_of, signature};
use crate::setup;
use crate::suggest::Suggest;

/// Returns a model whose `y` is `10 - z`, with a standard deviation of 2, except at the tested `x` of 0. Its
/// errors go together where the values of `x` are less than about 1 apart. It has no number for `z` below 0.
fn model() -> FakeModel {
    let results = |inputs: &[f64]| vec![if inputs[1] < 0.0 { f64::NAN } else { 10.0 - inputs[1] }];
    let covariance = |first: f64, second: f64| {
        if first == 0.0 || second == 0.0 { 0.0 } else { 4.0 * (-(first - second).powi(2)).exp() }
    };
    FakeModel {
        tested: Some(mixes(&[0.0], &[0.0])),
        covariance: Some(covariance),
        ..FakeModel::new(signature(&["x", "z"], &["y"], &[]), results)
    }
}

fn mixes(x: &[f64], z: &[f64]) -> Table {
    Table::new(x.len()).with("x", x.to_vec()).with("z", z.to_vec())
}

fn nothing_pending() -> Table {
    mixes(&[], &[])
}

fn suggest(settings: Json, candidates: &Table, pending: Table) -> Result<Table> {
    let operator: Suggest = serde_json::from_value(settings)?;
    let models = [model()];
    let problem = setup::checked_problem(&operator.problem, &infos_of(&models), Some(&candidates.layout()))?;
    let no_optimizer = |_, _| -> Result<Searching> { bail!("a list needs no optimizer") };
    let task = Task::new(Host::NONE, 0).with("pending", pending);
    operator.solve(&problem, &models, Some(candidates), &no_optimizer, &task).map(|(mixes, _)| mixes)
}

fn normal_density(deviations: f64) -> f64 {
    (-deviations * deviations / 2.0).exp() / std::f64::consts::TAU.sqrt()
}

#[test]
fn the_improvement_and_the_chance_are_those_of_the_normal_distribution() {
    // The only candidate has the same prediction as the tested mix.
    let candidate = mixes(&[5.0], &[0.0]);
    let free = suggest(json!({ "maximize": "y" }), &candidate, nothing_pending()).unwrap();
    assert!((free.numbers("improvement").unwrap()[0] - 2.0 * normal_density(0.0)).abs() < 0.01);

    // The limit lies one standard deviation above the prediction.
    let settings = json!({ "maximize": "y", "subject_to": "y <= 12" });
    let capped = suggest(settings, &candidate, nothing_pending()).unwrap();
    let improvement = 2.0 * (normal_density(0.0) - normal_density(1.0));
    assert!((capped.numbers("improvement").unwrap()[0] - improvement).abs() < 0.01);
    assert!((capped.numbers("chance").unwrap()[0] - 0.8413).abs() < 0.005);
}

#[test]
fn a_batch_spreads_and_allows_for_what_is_pending_or_tested() {
    let candidates = mixes(&[0.0, 5.0, 5.05, 9.0], &[0.0, 0.0, 0.1, 0.5]);
    let chosen = |batch: usize, pending: Table| {
        let settings = json!({ "maximize": "y", "batch": batch });
        suggest(settings, &candidates, pending).unwrap().numbers("x").unwrap()
    };
    assert_eq!(chosen(9, nothing_pending()), [5.0, 9.0, 5.05]);
    assert_eq!(chosen(1, mixes(&[5.1], &[0.0])), [9.0]);
}

#[test]
fn an_impossible_constraint_is_explained_by_the_closest_candidate() {
    let settings = json!({ "maximize": "y", "subject_to": "x > 10" });
    let error = suggest(settings, &mixes(&[5.0, 9.0], &[0.0, 0.5]), nothing_pending()).unwrap_err();
    assert!(error.to_string().contains("misses `x > 10` by 1"), "{error}");
}

#[test]
fn a_candidate_without_a_prediction_is_never_suggested() {
    let candidates = mixes(&[9.0, 5.0], &[-1.0, 0.0]);
    for settings in [json!({ "maximize": "x" }), json!({ "minimize": "y" })] {
        let suggested = suggest(settings, &candidates, nothing_pending()).unwrap();
        assert_eq!(suggested.numbers("x").unwrap(), [5.0]);
    }
}

#[test]
fn a_pending_mix_without_a_prediction_takes_nothing_from_a_suggestion() {
    let improvement_beside = |pending: Table| {
        let suggested = suggest(json!({ "maximize": "x" }), &mixes(&[5.0], &[0.0]), pending).unwrap();
        suggested.numbers("improvement").unwrap()[0]
    };
    assert_eq!(improvement_beside(mixes(&[9.0], &[0.0])), 0.0);
    assert!((improvement_beside(mixes(&[9.0], &[-1.0])) - 5.0).abs() < 1e-9);
}
