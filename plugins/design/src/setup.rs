//! This gives an operator its checked [`Problem`], from its settings and the models on its port `models`.
//!
//! A check does so from the shapes that a plan foretells, and a run from the models themselves.

use pozzolan_sdk::prelude::*;

use crate::checks::{inventories, missing_data};
use crate::models::{HostedModel, Surrogate};
use crate::problem::{ModelInfo, Problem, ProblemSettings, needs_node_names};

/// Returns the problem as far as the models are known, and notes its mistakes in the `plan`. `candidates` has
/// the columns of a table of designs to choose from.
pub fn planned_problem(
    settings: &ProblemSettings,
    candidates: Option<&Layout>,
    plan: &mut Plan,
) -> Option<Problem> {
    let mut models = Vec::new();
    for input in plan.inputs("models") {
        let signature = match &input.shape {
            Shape::Model(signature) => Some(signature.clone()),
            _ => None,
        };
        models.push(ModelInfo { label: input.label.clone(), signature });
    }

    // The plan just before a run has no labels. The run asks the host for them, and makes the same checks.
    let lacks_labels = models.iter().any(|model| model.label.is_empty());
    if lacks_labels && needs_node_names(settings, &models, candidates) {
        return None;
    }
    let problem = plan.check(at!(), checked_problem(settings, &models, candidates))?;
    plan.check(at!(), missing_data::check_signatures(&problem))?;
    Some(problem)
}

/// Takes the models from a task's port.
pub fn take_models(task: &Task) -> Result<Vec<HostedModel>> {
    Ok(task.list("models")?.into_iter().map(|model| HostedModel::new(model, task.host)).collect())
}

/// Returns the problem that a run solves.
pub fn problem_to_run(
    settings: &ProblemSettings,
    models: &[HostedModel],
    candidates: Option<&Layout>,
    host: Host,
) -> Result<Problem> {
    let mut infos = Vec::new();
    for model in models {
        infos.push(ModelInfo { label: String::new(), signature: Some(model.signature().clone()) });
    }
    // A task that has asked for its nodes' names runs again when one is renamed, so it asks only if it must.
    if needs_node_names(settings, &infos, candidates) {
        for (info, label) in infos.iter_mut().zip(host.labels("models")?) {
            info.label = label;
        }
    }
    checked_problem(settings, &infos, candidates)
}

/// Fails with every mistake that the settings and the models' signatures show, each at its place.
pub fn checked_problem(
    settings: &ProblemSettings,
    models: &[ModelInfo],
    candidates: Option<&Layout>,
) -> Result<Problem> {
    let mut errors = Vec::new();
    let problem = Problem::new(settings, models, candidates, &mut errors);
    if let Some(problem) = &problem
        && let Err(error) = inventories::check_signatures(problem)
    {
        errors.push(error);
    }
    Error::all(errors)?;
    Ok(problem.expect("settings without a mistake give a problem"))
}
