//! `design.search` finds the best designs for some objectives, within constraints and within the data.

use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use crate::checks::{inventories, untested_values};
use crate::evaluation::{Evaluation, Evaluator, Requirement, feasible_rows};
use crate::models::{DATA_EDGE, Surrogate};
use crate::optimization::{Driver, History, StartOptimizer, Weights, choose_by_weights};
use crate::problem::{Problem, ProblemSettings, Purpose};
use crate::setup::{self, Prepared};
use crate::space::{DesignSpace, Extrapolation};
use crate::{comparison, summary};

/// A design that is nearer than this to the data is one of the tested mixes, apart from rounding.
const DISTANCE_OF_A_TESTED_MIX: f64 = 1e-4;

/// Searches for the designs that best trade off the outputs of some models.
///
/// Every input of every model is varied, fixed, or an output of another of the models. An amount
/// may also follow from a `binder`, its shares and a ratio of water, so varying those feeds an inventory. An
/// optimizer proposes values for the variables, the models predict their outputs, and the result is the
/// front: the designs that meet every constraint, and that no other design found beats in all objectives.
/// With one objective, that is a single design. A design for which any output is undefined does not count.
///
/// Objectives and constraints are formulas over the variables, the fixed inputs, the models' features and
/// outputs, and what comes with those, such as `strength_lower`. Where two models share a name, write
/// `node.output`.
///
/// A negative amount of a material is a mistake, and so is an age of 0 or less. With a `mix.inventory` among
/// the models, every material that a design may hold needs a row in it, or a place under its `ignore`.
///
/// An equation such as `a + b == 100` is met to nine digits: each proposal is moved onto it by Newton's
/// method. That needs a smooth formula, which a tree's prediction is not.
///
/// **A mix is castable**, unless `castable` is false:
///
/// - With an inventory and a varied aggregate, it makes a cubic metre with its `air`.
/// - Its amounts are rounded to about three digits, and all that is reported is for those. It meets an
///   equation to within 0.3 %.
/// - A material is absent, or has at least its least tested dose. A powder has at least
///   a twentieth of its range.
/// - Its total binder, its water/binder and any total of activators are within the tested range. So is its
///   volume, where the tested mixes make no cubic metre.
/// - Inputs that never varied apart stay in step, and shares that always made 100 % still do.
/// - It is no drier and no wetter than tested mixes with as much plasticizer, unless a constraint on a
///   model of the slump or the flow decides that.
///
/// **Its strength is corrected**, unless `corrected` is false, because a search is drawn to wherever a model
/// errs in its favour. It is the lower of the model's prediction and that of `learn.concrete` on the same
/// tests, less a share of the latter's uncertainty, which may also widen the interval. The model's own is
/// `NAME_uncorrected`. `NAME_nearest_test` was measured on the nearest mix at that age. `NAME_saving` is what
/// the design saves against the best tested mix that meets the constraints and is as good in all that is
/// maximised, and is empty if none is.
///
/// A fitted model knows nothing of mixes unlike those that were tested. So the search starts from the tested
/// ones, and unless `extrapolate` is set it keeps within each input's range and near a real recipe. The
/// column `distance` says how near, for the model that is furthest from its data: up to 1 is inside. A fixed
/// value that puts every design outside, such as an age that almost no test has, stops the search.
///
/// An optimizer for one objective is given several by a sweep of weights `w`. It is run once for each, to
/// minimise `max(w * (f - best) / (worst - best))`, with the best and worst of the front so far. With
/// `weights`, any optimizer gives one design instead: that with the least
/// `sum(w * (f - best) / (worst - best))`.
///
/// In `history`, generation 0 is the tested mixes. The hypervolume is that of the front as it stood, for up
/// to five objectives. Its reference point, in the `reference_` columns, lies a tenth of the last front's
/// extent beyond its worst values. It can dip a little where the front was thinned to `designs`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DesignSearch {
    #[serde(flatten)]
    pub problem: ProblemSettings,
    /// How much each objective counts, by name, or as a list with those to maximise first.
    weights: Option<Weights>,
    /// Allows designs outside the data that the models were fitted on, where their predictions are guesses.
    #[serde(default)]
    extrapolate: bool,
    /// The greatest `distance` from a tested recipe that a design may have. It is short of the data's edge at
    /// 1 because a search is drawn to wherever a model errs in its favour.
    #[serde(default = "default_reach")]
    #[schemars(range(min = 0.0, max = 1.0))]
    reach: f64,
    /// The most designs to keep. A larger front is thinned where it is most crowded.
    #[serde(default = "default_designs")]
    #[schemars(range(min = 2, max = 10_000))]
    designs: usize,
    /// The most runs that an optimizer for one objective makes to trace a front. Each objective gets at least
    /// one.
    #[serde(default = "default_sweeps")]
    #[schemars(range(min = 2, max = 1000))]
    sweeps: usize,
}

fn default_reach() -> f64 {
    0.75
}

fn default_designs() -> usize {
    200
}

fn default_sweeps() -> usize {
    15
}

/// These are the operator's outputs, under the names of their ports.
#[derive(Debug)]
pub struct SearchResults {
    pub front: Table,
    pub history: Table,
    pub tested: Table,
    pub generations: Table,
    pub nearest: Table,
}

impl Operator for DesignSearch {
    const NAME: &str = setup::OPERATOR_OF_PROPORTIONS;
    const INPUTS: &[Port] = &[
        Port::model("models", "The models that predict what a design gives.").many(),
        Port::optimizer("optimizer", "What proposes the designs.").or("optimize.nsga2"),
        setup::LIMITS,
    ];
    const OUTPUTS: &[Port] = &[
        Port::table(
            "front",
            "A row for each design, with its inputs and outputs, by rising first objective.",
        )
        .tagged(Tag::Front),
        Port::table(
            "history",
            "A row for each generation, with the best of each objective and the hypervolume.",
        ),
        Port::table(
            "tested",
            "The tested mixes within the ranges, as the models predict them, and whether each is `feasible`.",
        ),
        Port::table(
            "generations",
            "The objectives of the front as it stood after a few generations, early ones and the last.",
        ),
        comparison::NEAREST,
    ];
    const EXAMPLE: &str = "
uses: design.search
in: { models: [strength, inventory], optimizer: nsga2 }
with:
  vary:
    cement: { integer: [150, 450] }
    slag: null
    fly_ash: null
    water: null
    superplasticizer: null
    coarse_aggregate: null
    fine_aggregate: null
  cases: { early: { age: 3 }, late: { age: 28 } }
  minimize: [co2, cost]
  subject_to:
    - late.strength_lower >= 40
    - early.strength >= 15
    - volume == 1";
    const EXAMPLE_RESULT: &str = "\
        cement [kg/m3],early.strength [MPa],late.strength_lower [MPa],co2 [kg/m3],cost [USD/m3]";
    const CITATIONS: &[&str] = &[
        "Zitzler and Thiele (1999). Multiobjective evolutionary algorithms: a comparative case study and the \
         strength Pareto approach. IEEE Transactions on Evolutionary Computation 3(4), 257-271.",
    ];

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let problem = setup::planned_problem(&self.problem, None, Purpose::Building, plan)?;
        plan.check(at!(), self.weights_for(&problem))?;
        if !problem.has_known_layout() {
            return None;
        }
        let mut front = problem.layout().with_annotation(&problem.front_annotation());
        let tested = front.clone().with(feasible_column(&problem));
        front.columns.extend(comparison::columns(&problem));
        let empty_history = self.new_history(&problem);
        let history = empty_history.progress_table(&problem.goals.objectives).layout();
        let generations = empty_history.snapshot_table(&problem).layout();
        Some(vec![front.into(), history.into(), tested.into(), generations.into(), Shape::Unknown])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let Prepared { problem, models } = setup::prepare(&self.problem, None, Purpose::Building, task)?;
        let optimizer: Recipe = task.input("optimizer")?;
        let start_optimizer = |space, seed| optimizer.start(space, seed, task.host);
        let SearchResults { front, history, tested, generations, nearest } =
            self.solve(&problem, &models, &start_optimizer, task)?;

        let goals = summary::describe_goals(&problem.goals);
        let region = if self.extrapolate { "" } else { ", near the tested ones" };
        task.host.method(format!("{{optimizer}} searched {{models}} for the designs with {goals}{region}."));
        task.host.finding(summary::describe_designs(&problem, &front)?);
        Ok(vec![front.into(), history.into(), tested.into(), generations.into(), nearest.into()])
    }
}

impl DesignSearch {
    /// Runs the search. It stands apart from [`Operator::run`] so that tests can give it simple models and a
    /// simple optimizer.
    pub fn solve<S: Search>(
        &self,
        problem: &Problem,
        models: &[impl Surrogate],
        start_optimizer: StartOptimizer<S>,
        task: &Task,
    ) -> Result<SearchResults> {
        inventories::check_with_data(problem, models, None, task.host)?;
        let extrapolation = if self.extrapolate { Extrapolation::Allowed } else { Extrapolation::Refused };
        let space = DesignSpace::new(problem, models, extrapolation, task.host)?;
        let weights = self.weights_for(problem)?;
        let reach = if self.extrapolate { None } else { Some(self.reach) };
        let evaluator = Evaluator::for_ranges(problem, models, reach, &space, task.host)?;

        let mut history = self.new_history(problem);
        let driver = Driver {
            evaluate: &|points| evaluate_points(points, &space, &evaluator),
            start_optimizer,
            space: space.for_optimizer(problem.goals.objectives.len()),
            history: &mut history,
            task,
        };
        driver.search(space.points_near_tests(task.seed)?, self.sweeps, weights.as_deref())?;

        // A prediction's last digits may depend on its batch. So the best designs are evaluated again, and
        // the front is chosen by the very numbers that are reported.
        let best_designs = space.designs(&history.archive.best_points());
        let best = evaluator.evaluate_fully(&best_designs)?;
        if feasible_rows(&best.violations()).is_empty() {
            self.check_fixed_values_are_tested(problem, models)?;
            return Err(evaluator.explain_failure(&best_designs)?);
        }
        let tested = evaluator.evaluate_fully(&space.designs(&space.tested_designs()?))?;
        let (front, nearest) =
            comparison::compare(&evaluator, front_table(problem, &best, weights.as_deref())?, &tested)?;
        warn_of_extrapolation(problem, models, &front, task.host)?;
        warn_if_nothing_is_new(problem, &space, &front, task.host);
        Ok(SearchResults {
            front,
            history: history.progress_table(&problem.goals.objectives),
            tested: tested_table(problem, tested),
            nearest,
            generations: history.snapshot_table(problem),
        })
    }

    fn new_history(&self, problem: &Problem) -> History {
        History::new(problem.goals.objectives.len(), self.designs)
    }

    fn weights_for(&self, problem: &Problem) -> Result<Option<Vec<f64>>> {
        let Some(weights) = &self.weights else { return Ok(None) };
        Ok(Some(weights.for_objectives(&problem.goals.objective_names())?))
    }

    /// Fails if the fixed values alone keep every design beyond `reach`.
    fn check_fixed_values_are_tested(&self, problem: &Problem, models: &[impl Surrogate]) -> Result<()> {
        if self.extrapolate {
            return Ok(());
        }
        let mut errors = Vec::new();
        for untested in untested_values::find(problem, models, self.reach)? {
            let alternative = if untested.least_distance > DATA_EDGE {
                Extrapolation::HOW_TO_ALLOW
            } else {
                "set `reach: 1` to search up to the data's edge"
            };
            errors.push(untested.error(format!("fix it at a tested value, or {alternative}")));
        }
        Error::all(errors)
    }
}

/// Repairs and evaluates one batch of an optimizer's points.
fn evaluate_points(
    mut points: Matrix,
    space: &DesignSpace,
    evaluator: &Evaluator<impl Surrogate>,
) -> Result<Evaluated> {
    evaluator.repair(&mut points, space)?;
    let evaluation = evaluator.evaluate(&space.designs(&points))?;
    Ok(Evaluated { points, violations: evaluation.violations(), objectives: evaluation.objectives })
}

/// Returns the front among the feasible designs, or the one design of it that the weights choose.
fn front_table(problem: &Problem, evaluation: &Evaluation, weights: Option<&[f64]>) -> Result<Table> {
    let mut rows = evaluation.front_among(&feasible_rows(&evaluation.violations()));
    if let Some(weights) = weights
        && let Some(chosen) = choose_by_weights(&evaluation.objectives_of(&rows), weights)
    {
        rows = vec![rows[chosen]];
    }
    // The rows run from the best in the first objective to the worst, and the table is to rise in it.
    if problem.goals.objectives[0].is_maximized {
        rows.reverse();
    }
    Ok(evaluation.designs.take(&rows)?.with_annotation(&problem.front_annotation()))
}

/// Returns the tested mixes as the models predict them, for comparison with the front.
fn tested_table(problem: &Problem, tested: Evaluation) -> Table {
    let violations = tested.violations_of(|requirement| !matches!(requirement, Requirement::Castable(_)));
    let is_feasible: Vec<bool> = violations.iter().map(|violation| *violation == 0.0).collect();
    tested.designs.with(feasible_column(problem), is_feasible).with_annotation(&problem.front_annotation())
}

fn feasible_column(problem: &Problem) -> Column {
    Column::new(problem.layout().free_name("feasible"), ColumnKind::Boolean)
}

fn warn_of_extrapolation(
    problem: &Problem,
    models: &[impl Surrogate],
    front: &Table,
    host: Host,
) -> Result<()> {
    let outside = summary::count_further_than(DATA_EDGE, problem, front);
    if outside == 0 {
        return Ok(());
    }
    for untested in untested_values::find(problem, models, DATA_EDGE)? {
        host.warn(untested.message);
    }
    let designs = names::count(front.rows(), "design");
    host.warn(format!("the models extrapolate for {outside} of {designs}: test those before trusting them"));
    Ok(())
}

/// With a continuous variable, a front of tested mixes alone means that the optimizer never improved on its
/// start points. Among a few choices, the best may simply have been tested.
fn warn_if_nothing_is_new(problem: &Problem, space: &DesignSpace, front: &Table, host: Host) {
    let Ok(distances) = front.numbers(&problem.columns.distance.name) else { return };
    let are_all_tested = distances.iter().all(|distance| *distance < DISTANCE_OF_A_TESTED_MIX);
    if are_all_tested && !space.continuous_coordinates().is_empty() {
        host.warn(
            "the optimizer found nothing better than mixes that were tested: another may, or a larger budget",
        );
    }
}
