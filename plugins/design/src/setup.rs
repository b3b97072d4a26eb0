//! This gives an operator its checked [`Problem`], from its settings and the models on its port `models`.
//!
//! A check does so from the shapes that a plan foretells, and a run from the models themselves.

use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use crate::checks::{inventories, missing_data};
use crate::models::{self, Caution, CautiousModel, Surrogate, TestedInputs};
use crate::problem::{self, LIMITS_PORT, ModelInfo, Problem, ProblemSettings, Purpose, needs_node_names};
use crate::proportions::Proportions;

/// This operator loads the model of the [`Proportions`], which exists only within a run.
pub const OPERATOR_OF_PROPORTIONS: &str = "design.search";

/// This is the port for a table of the limits of exposure.
pub const LIMITS: Port = Port::table(
    LIMITS_PORT,
    "The limits of each exposure `class`, in place of those that EN 206 recommends: its greatest \
     `water_cement` and its least `cement`.",
)
.optional();

/// Returns the problem as far as the models are known, and notes its mistakes in the `plan`. `candidates` has
/// the columns of a table of designs to choose from.
pub fn planned_problem(
    settings: &ProblemSettings,
    candidates: Option<&Layout>,
    purpose: Purpose,
    plan: &mut Plan,
) -> Option<Problem> {
    let mut models = Vec::new();
    for input in plan.inputs("models") {
        let signature = match &input.shape {
            Shape::Model(signature) if settings.corrected => {
                Some(models::with_own_values(signature.clone().in_numbers()))
            }
            Shape::Model(signature) => Some(signature.clone().in_numbers()),
            _ => None,
        };
        models.push(ModelInfo { label: input.label.clone(), signature });
    }

    // The plan just before a run has no labels. The run asks the host for them, and makes the same checks.
    let lacks_labels = models.iter().any(|model| model.label.is_empty());
    if let Some((signature, _)) =
        plan.check(at!(), proportions(settings, &models, candidates, &TestedInputs::default()))?
    {
        models.push(info_on_proportions(Some(signature)));
    } else if !models.iter().all(ModelInfo::has_known_inputs) {
        // The amounts that follow from proportions are not known until an inventory's materials are.
        let (declared, _) = problem::declared_and_unset(settings, &models, candidates);
        if Proportions::are_among(&declared) {
            models.push(info_on_proportions(None));
        }
    }
    if lacks_labels && needs_node_names(settings, &models, candidates) {
        return None;
    }
    let mut problem = plan.check(at!(), checked_problem(settings, &models, candidates))?;
    plan.check(at!(), missing_data::check_signatures(&problem))?;
    if let Some(class) = &settings.class {
        plan.check(at!(), problem::require_class(&mut problem, class, purpose, |_| None))?;
    }
    // A plan knows neither the rows of the user's limits, nor the materials of every inventory.
    if plan.inputs(LIMITS_PORT).is_empty() && models.iter().all(ModelInfo::has_known_inputs) {
        plan.check(at!(), problem::require_exposure(&mut problem, settings, None))?;
    }
    Some(problem)
}

/// The problem that a run solves, with its models.
pub struct Prepared {
    pub problem: Problem,
    pub models: Vec<CautiousModel>,
}

pub fn prepare(
    settings: &ProblemSettings,
    candidates: Option<&Layout>,
    purpose: Purpose,
    task: &Task,
) -> Result<Prepared> {
    let host = task.host;
    let caution =
        Caution { corrects_strengths: settings.corrected, widens_intervals: purpose == Purpose::Experiments };
    let mut models = Vec::new();
    let mut infos = Vec::new();
    for model in task.list::<Model>("models")? {
        let model = CautiousModel::new(model.in_numbers(host)?, caution, host)?;
        infos.push(ModelInfo { label: String::new(), signature: Some(model.signature().clone()) });
        models.push(model);
    }
    if models.iter().any(CautiousModel::has_reference) {
        host.method(
            "Since a search is drawn to a model's errors, each strength is the lower of the model's and that \
             of a law of concrete fitted on the same tests, less a share of its uncertainty.",
        );
    }
    if let Some((signature, proportions)) =
        proportions(settings, &infos, candidates, &TestedInputs::of(&models)?)?
    {
        let formulas = proportions.formulas.iter().map(|(heading, formula)| format!("{heading} = {formula}"));
        host.note(format!("the amounts follow from the proportions: {}", names::joined(formulas)));
        infos.push(info_on_proportions(Some(signature.clone())));
        models.push(CautiousModel::new(
            Model::new(OPERATOR_OF_PROPORTIONS, signature, &proportions)?,
            caution,
            host,
        )?);
    }
    // A task that has asked for its nodes' names runs again when one is renamed, so it asks only if it must.
    if needs_node_names(settings, &infos, candidates) {
        for (info, label) in infos.iter_mut().zip(host.labels("models")?) {
            info.label = label;
        }
    }

    let mut problem = checked_problem(settings, &infos, candidates)?;
    if let Some(class) = &settings.class {
        let coverages = models.iter().map(CautiousModel::coverage).collect::<Result<Vec<_>>>()?;
        problem::require_class(&mut problem, class, purpose, |model| coverages[model])?;
    }
    problem::require_exposure(&mut problem, settings, task.optional::<Table>(LIMITS_PORT)?.as_ref())?;
    Ok(Prepared { problem, models })
}

fn proportions(
    settings: &ProblemSettings,
    models: &[ModelInfo],
    candidates: Option<&Layout>,
    tested: &TestedInputs,
) -> Result<Option<(Signature, Proportions)>> {
    let (declared, unset) = problem::declared_and_unset(settings, models, candidates);
    Proportions::find(&declared, &unset, tested, settings.castable)
}

fn info_on_proportions(signature: Option<Signature>) -> ModelInfo {
    ModelInfo { label: Proportions::LABEL.into(), signature }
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
