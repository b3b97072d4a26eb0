//! `design.search`: the best designs for some objectives, within constraints and within the data.

use pozzolan_sdk::annotations::Front;
use pozzolan_sdk::names;
use pozzolan_sdk::pareto::non_dominated;
use pozzolan_sdk::prelude::*;

use crate::brief::Brief;
use crate::domain::{Domain, OUTSIDE};
use crate::drive::{Driver, Start};
use crate::judge::Judge;
use crate::problem::{EDGE, Problem};
use crate::record::Record;
use crate::surrogate::Surrogate;
use crate::trial::Trial;
use crate::weights::{self, Weights};
use crate::{materials, untested};

/// Searches for the designs that best trade off the outputs of some models.
///
/// Every input of every model is varied, fixed, or an output of another of the models: so a formula can turn shares into
/// the masses that an inventory needs. An optimizer proposes values for the variables, the
/// models predict their outputs, and the result is the front: the designs that meet every constraint, and
/// that no other design found beats in all objectives. With one objective, that is a single design. A design
/// for which any output is undefined does not count.
///
/// Objectives and constraints are formulas over the variables, the fixed inputs, the models' features and outputs, and what
/// comes with those, such as `strength_lower`. Where two models share a name, write `node.output`.
///
/// A negative amount of a material is a mistake, and so is an age of 0 or less. With a `mix.inventory` among the models,
/// every material that a design may hold needs a row in it, or a place under its `ignore`.
///
/// An equation such as `volume == 1` is met to nine digits: each proposal is moved onto it by Newton's method, in
/// the variables that have plain ranges. That needs a smooth formula, which a tree's prediction is not.
///
/// A fitted model knows nothing of mixes unlike those that were tested. So the search starts from the tested
/// ones, and unless `extrapolate` is set it keeps within each input's range and near a real recipe. The
/// column `distance` says how near, for the model that is furthest from its data: up to 1 is inside. A fixed
/// value that puts every design outside, such as an age that almost no test has, stops the search.
///
/// An optimizer for one objective is given several by a sweep of weights `w`. It is run once for each, to
/// minimise `max(w * (f - best) / (worst - best))`, with the best and worst of the front so far. With `weights`,
/// any optimizer gives one design instead: that with the least `sum(w * (f - best) / (worst - best))`.
///
/// In `history`, generation 0 is the tested mixes. The hypervolume is that of the front as it stood, for up
/// to five objectives. Its reference point, in the `reference_` columns, lies a tenth of the last front's
/// extent beyond its worst values. It can dip a little where the front was thinned to `designs`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DesignSearch {
    #[serde(flatten)]
    pub brief: Brief,
    /// How much each objective counts, by name, or as a list with those to maximise first.
    pub weights: Option<Weights>,
    /// Allows designs outside the data that the models were fitted on, where their predictions are guesses.
    #[serde(default)]
    pub extrapolate: bool,
    /// The greatest `distance` from a tested recipe that a design may have. It is short of the data's edge at 1
    /// because a search is drawn to wherever a model errs in its favour.
    #[serde(default = "three_quarters")]
    #[schemars(range(min = 0.0, max = 1.0))]
    pub reach: f64,
    /// The most designs to keep. A larger front is thinned where it is most crowded.
    #[serde(default = "two_hundred")]
    #[schemars(range(min = 2, max = 10_000))]
    pub designs: usize,
    /// The most runs that an optimizer for one objective makes to trace a front. Each objective gets at least
    /// one.
    #[serde(default = "fifteen")]
    #[schemars(range(min = 2, max = 1000))]
    pub sweeps: usize,
}

fn three_quarters() -> f64 {
    0.75
}

fn two_hundred() -> usize {
    200
}

fn fifteen() -> usize {
    15
}

impl Operator for DesignSearch {
    const NAME: &str = "design.search";
    const INPUTS: &[Port] = &[
        Port::model("models", "The models that predict what a design gives.").many(),
        Port::optimizer("optimizer", "What proposes the designs.").or("optimize.nsga2"),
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
    const CITATIONS: &[&str] = &[
        "Zitzler and Thiele (1999). Multiobjective evolutionary algorithms: a comparative case study and the \
         strength Pareto approach. IEEE Transactions on Evolutionary Computation 3(4), 257-271.",
    ];

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let problem = self.brief.plan(None, plan)?;
        plan.check(at!(), self.weights(&problem))?;
        let (front, objectives) =
            (problem.layout().annotated(Front::KEY, &problem.annotation()), &problem.goals.objectives);
        let (record, tested) =
            (Record::new(objectives.len(), self.designs), front.clone().with(feasible(&front)));
        let all = [front, record.history(objectives).layout(), tested, record.snapshots(&problem).layout()];
        problem.scope.complete.then(|| all.map(Shape::from).into())
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let ((problem, models), optimizer) =
            (self.brief.problem(None, task)?, task.input::<Recipe>("optimizer")?);
        let tables =
            self.solve(&problem, &models, &|space, seed| optimizer.start(space, seed, task.host), task)?;
        let aim = format!("{{optimizer}} searched {{models}} for the designs with {}", problem.aim());
        task.host.method(if self.extrapolate { aim + "." } else { aim + ", near the tested ones." });
        task.host.finding(problem.summary(&tables[0])?);
        Ok(tables.map(Into::into).into())
    }
}

impl DesignSearch {
    fn weights(&self, problem: &Problem) -> Result<Option<Vec<f64>>> {
        self.weights.as_ref().map(|weights| weights.of(problem.goals.names())).transpose()
    }

    /// Fails if the fixed values alone keep every design beyond `reach`.
    fn refuse_untested_values(&self, problem: &Problem, models: &[impl Surrogate]) -> Result<()> {
        if self.extrapolate {
            return Ok(());
        }
        Error::all(untested::find(problem, models, self.reach)?.iter().map(|cause| {
            cause.error(if cause.distance > EDGE {
                format!("fix it at a tested value, or {OUTSIDE}")
            } else {
                "fix it at a tested value, or set `reach: 1` to search up to the data's edge".into()
            })
        }))
    }

    /// The operator's outputs.
    pub fn solve<S: Search>(
        &self,
        problem: &Problem,
        models: &[impl Surrogate],
        start: Start<S>,
        task: &Task,
    ) -> Result<[Table; 4]> {
        materials::check(problem, models, None, task.host)?;
        let domain = Domain::new(problem, models, self.extrapolate, task.host)?;
        let weights = self.weights(problem)?;
        let judge = Judge { problem, models, reach: (!self.extrapolate).then_some(self.reach) };
        let evaluate = |mut points: Matrix| {
            judge.repair(&mut points, &domain)?;
            let trial = judge.trial(&domain.designs(&points), false)?;
            Ok(Evaluated { points, violations: trial.violations(), objectives: trial.objectives })
        };
        let (objectives, steps) = (problem.goals.objectives.len(), domain.steps());
        let space = Space { dimensions: steps.len(), objectives, steps, ..Space::default() };
        let mut record = Record::new(objectives, self.designs);
        let driver = Driver { evaluate: &evaluate, start, space, record: &mut record, task };
        driver.search(domain.tested_points(task.seed)?, self.sweeps, weights.as_deref())?;
        // They are judged again on the very numbers that are reported, whose last digits may depend on the batch.
        let designs = domain.designs(&record.finalists());
        let finalists = judge.trial(&designs, true)?;
        if !finalists.violations().contains(&0.0) {
            self.refuse_untested_values(problem, models)?;
            return Err(judge.failure(&designs)?);
        }
        let tested = judge.trial(&domain.designs(&domain.tested_inside()?), true)?;
        let is_feasible: Vec<bool> = tested.violations().iter().map(|violation| *violation == 0.0).collect();
        let front = report(problem, &finalists, weights.as_deref())?;
        warn_of_extrapolation(problem, models, &front, task.host)?;
        let distances = front.numbers(&problem.scope.distance.name);
        if domain.steps().contains(&0)
            && distances.is_ok_and(|all| all.iter().all(|distance| *distance < 1e-4))
        {
            task.host.warn("the optimizer found nothing better than mixes that were tested: another may, or a larger budget");
        }
        Ok([
            front,
            record.history(&problem.goals.objectives),
            tested
                .designs
                .with(feasible(&problem.layout()), is_feasible)
                .annotated(Front::KEY, &problem.annotation()),
            record.snapshots(problem),
        ])
    }
}

fn feasible(designs: &Layout) -> Column {
    Column::new(designs.free_name("feasible"), ColumnKind::Boolean)
}

/// The front among some designs, of which there must be one, or the one that the weights choose.
fn report(problem: &Problem, trial: &Trial, weights: Option<&[f64]>) -> Result<Table> {
    let violations = trial.violations();
    let feasible: Vec<usize> = (0..violations.len()).filter(|&row| violations[row] == 0.0).collect();
    let objectives = |rows: &[usize]| rows.iter().map(|&row| trial.objectives.row(row)).collect::<Vec<_>>();
    let mut rows: Vec<usize> =
        non_dominated(&objectives(&feasible)).into_iter().map(|i| feasible[i]).collect();
    if let Some(chosen) = weights.and_then(|weights| weights::choose(&objectives(&rows), weights)) {
        rows = vec![rows[chosen]];
    }
    if problem.goals.objectives[0].maximize {
        rows.reverse();
    }
    Ok(trial.designs.take(&rows)?.annotated(Front::KEY, &problem.annotation()))
}

fn warn_of_extrapolation(
    problem: &Problem,
    models: &[impl Surrogate],
    front: &Table,
    host: Host,
) -> Result<()> {
    let outside = problem.count_outside(front);
    if outside == 0 {
        return Ok(());
    }
    for cause in untested::find(problem, models, EDGE)? {
        host.warn(cause.message);
    }
    let designs = names::count(front.rows(), "design");
    host.warn(format!("the models extrapolate for {outside} of {designs}: test those before trusting them"));
    Ok(())
}
