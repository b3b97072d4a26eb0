//! This is the operator `design.suggest`: its settings, its checks, and what it tells the user.

use pozzolan_sdk::origins::Origins;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, names};

use super::acquisition::AcquisitionValue;
use super::batch::{self, Batch};
use super::candidates::{self, CandidatePool};
use super::pool::Pool;
use super::ranges::RangePool;
use crate::checks::{inventories, missing_data, untested_values};
use crate::evaluation::Evaluator;
use crate::models::{DATA_EDGE, Surrogate};
use crate::optimization::StartOptimizer;
use crate::problem::{ModelInfo, Problem, ProblemSettings, Purpose};
use crate::setup::{self, Prepared};
use crate::space::{DesignSpace, Extrapolation};
use crate::{comparison, summary};

/// A suggestion may go somewhat beyond the edge of the data, since it is meant to explore. This was chosen by
/// trial: a larger reach suggests mixes that nobody would cast, and a smaller one finds less that is new.
const DEFAULT_REACH: f64 = 1.5;
/// Where nothing limits the distance from the data, the user is warned of suggestions beyond this.
const FAR_OUTSIDE: f64 = 2.0 * DEFAULT_REACH;
/// With more objectives, the exact hypervolume of each draw would take too long.
const MOST_OBJECTIVES: usize = 4;

/// Suggests the batch of mixes whose tests are expected to improve most on those tested so far.
///
/// It takes `design.search`'s objectives, constraints and cases, and its mixes are as castable and as
/// corrected. The mixes come from the ranges under `vary`, or from a table of `candidates`, whose other
/// columns formulas may use. It is meant to explore, so it goes further from the tested mixes than a search,
/// up to `reach`, and without limit where a range or a fixed value is written beyond the data. A fixed value
/// that puts every mix outside the data, such as an age that almost no test has, is named in a warning.
///
/// A fitted model's outputs are uncertain, and the more so away from its data. `learn.gaussian_process` knows
/// by how much, and for a mix's strength `learn.concrete` does. Otherwise a Gaussian process through the
/// model's predictions says so. The intervals are widened to that uncertainty, so they agree with the
/// `chance`. Formulas and inventories are exact. 256 possible truths are drawn, and `improvement` is the mean
/// gain over the best tested mix that meets the constraints; with several objectives, it is the gain in
/// hypervolume. A draw that misses a constraint gains nothing, and `chance` is the share that miss none. A
/// constraint on exact values, or on an end of an interval, is simply met.
///
/// The mixes are chosen one by one. Each is drawn jointly with the `pending` ones and those before it, and
/// gains only what they leave, which spreads the batch. Beyond that, a mix's cases and outputs are drawn
/// independently. A model that is fed by another takes that one's prediction, not its draws. A mix that has
/// been tested is not suggested again.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Suggest {
    #[serde(flatten)]
    pub problem: ProblemSettings,
    /// The number of mixes.
    #[schemars(range(min = 1, max = 100))]
    batch: usize,
    /// From ranges, each mix differs from the pending ones and the others by at least this share of some
    /// range.
    #[schemars(range(min = 0, max = 1))]
    #[schemars(extend("unit" = "1"))]
    spacing: f64,
    /// How many mixes an optimizer weighs for each suggestion, unless it has a budget of its own.
    #[schemars(range(min = 4, max = 1_000_000))]
    evaluations: usize,
    /// From ranges, the greatest `distance` from a tested recipe. The data's edge is at 1, and the default is
    /// 1.5. Far beyond it, a model predicts the mean of all tests for any mix, however absurd.
    #[schemars(range(min = 0))]
    reach: Option<f64>,
}

impl Default for Suggest {
    fn default() -> Self {
        Self { problem: ProblemSettings::default(), batch: 5, spacing: 0.1, evaluations: 2000, reach: None }
    }
}

impl Operator for Suggest {
    const NAME: &str = "design.suggest";
    const INPUTS: &[Port] = &[
        Port::model("models", "The models that predict what a mix gives.").many(),
        Port::table("candidates", "The mixes to choose from, in place of `vary`. It may list tested ones.")
            .optional()
            .traced(),
        Port::table("pending", "The mixes that have been cast, but not yet tested.").optional(),
        Port::optimizer("optimizer", "What searches the ranges.").or("optimize.ga"),
        setup::LIMITS,
    ];
    const OUTPUTS: &[Port] = &[
        Port::table("mixes", "A row for each mix, in the order of choice, with its predictions.")
            .tagged(Tag::Front),
        comparison::NEAREST,
    ];
    const EXAMPLE: &str = "
uses: design.suggest
in: { models: [strength, inventory] }
with:
  vary: [cement, slag, fly_ash, water, superplasticizer, coarse_aggregate, fine_aggregate]
  fix: { age: 28 }
  minimize: co2
  subject_to: [strength >= 50, volume == 1]
  batch: 3";
    const EXAMPLE_RESULT: &str = "\
        cement [kg/m3],water [kg/m3],strength [MPa],co2 [kg/m3],chance,improvement [kg/m3]\n\
        … 3 rows";
    const CITATIONS: &[&str] = &[
        "Jones, Schonlau and Welch (1998). Efficient global optimization of expensive black-box functions. \
         Journal of Global Optimization 13, 455-492.",
        "Daulton, Balandat and Bakshy (2020). Differentiable expected hypervolume improvement for parallel \
         multi-objective Bayesian optimization. Advances in Neural Information Processing Systems 33.",
    ];

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        if self.problem.maximize.len() + self.problem.minimize.len() > MOST_OBJECTIVES {
            let error = Error::new(format!("it takes at most {MOST_OBJECTIVES} objectives"));
            plan.problem(at!(), error.help("make constraints of the others"));
        }
        let has_candidates = !plan.inputs("candidates").is_empty();
        let candidates = if has_candidates { Some(plan.layout("candidates")?) } else { None };
        let problem = setup::planned_problem(&self.problem, candidates.as_ref(), Purpose::Experiments, plan)?;
        if !problem.models.iter().any(ModelInfo::may_have_data) {
            plan.problem(Place::port("models"), missing_data::nothing_to_learn());
        }
        if let Some(pending) = plan.layout("pending") {
            plan.check(Place::port("pending"), check_pending_columns(&problem, &pending, has_candidates));
        }
        if !problem.has_known_layout() {
            return None;
        }

        let mut layout = problem.layout();
        for column in
            comparison::columns(&problem).into_iter().chain(acquisition_table(&problem, &[]).layout().columns)
        {
            layout = layout.with(column);
        }
        Some(vec![layout.with_annotation(&problem.front_annotation()).into(), Shape::Unknown])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let candidates: Option<Table> = task.optional("candidates")?;
        let optimizer: Recipe = task.input("optimizer")?;
        let candidate_columns = candidates.as_ref().map(Table::layout);
        let Prepared { problem, models } =
            setup::prepare(&self.problem, candidate_columns.as_ref(), Purpose::Experiments, task)?;
        let start_optimizer = |space, seed| optimizer.start(space, seed, task.host);
        let (mixes, nearest) = self.solve(&problem, &models, candidates.as_ref(), &start_optimizer, task)?;

        task.host.method(format!(
            "The next tests were chosen from {{models}} by their expected improvement towards {}.",
            summary::describe_goals(&problem.goals)
        ));
        task.host.finding(format!("To test next: {}", summary::describe_designs(&problem, &mixes)?));
        Ok(vec![mixes.into(), nearest.into()])
    }
}

impl Suggest {
    /// Returns the suggested mixes, and their nearest tests. It stands apart from [`Operator::run`] so that
    /// tests can give it simple models.
    pub fn solve<S: Search, M: Surrogate>(
        &self,
        problem: &Problem,
        models: &[M],
        candidates: Option<&Table>,
        start_optimizer: StartOptimizer<S>,
        task: &Task,
    ) -> Result<(Table, Table)> {
        let host = task.host;
        inventories::check_with_data(problem, models, candidates, host)?;
        if let Some(candidates) = candidates {
            let (_, origins) = Origins::take_from(candidates.clone());
            candidates::check_amounts(problem, candidates, &origins)?;
        }
        let reach = self.settle_reach(problem, models, candidates.is_some(), host)?;
        let space = DesignSpace::new(problem, models, Extrapolation::Allowed, host)?;
        let evaluator = Evaluator::for_ranges(problem, models, reach, &space, host)?;
        let pool: &dyn Pool<M> = match candidates {
            Some(candidates) => &CandidatePool::new(problem, candidates, &space.comparable_tests, host)?,
            None => &RangePool {
                evaluator: &evaluator,
                space: &space,
                start_optimizer,
                evaluations: self.evaluations,
                spacing: self.spacing,
                host,
            },
        };

        let Batch { designs, values, tested } = batch::choose(self.batch, pool, &evaluator, &space, task)?;
        self.warn_of_weak_suggestions(&values, host);
        let designs = evaluator.evaluate_fully(&designs)?.designs;
        if reach.is_none() && candidates.is_none() {
            warn_of_guesses(problem, &designs, host);
        }
        let (designs, nearest) = comparison::compare(&evaluator, designs, &evaluator.evaluate(&tested)?)?;
        Ok((
            designs.beside(&acquisition_table(problem, &values)).with_annotation(&problem.front_annotation()),
            nearest,
        ))
    }

    /// Returns the greatest distance from the data that a suggestion may have, if there is such a limit. It
    /// also warns of fixed values that leave no mix inside the data.
    fn settle_reach(
        &self,
        problem: &Problem,
        models: &[impl Surrogate],
        has_candidates: bool,
        host: Host,
    ) -> Result<Option<f64>> {
        let mut default_reach = DEFAULT_REACH;
        for untested in untested_values::find(problem, models, DATA_EDGE)? {
            // This leaves the mixes the room that they would have had at the data's edge.
            let sufficient_reach = untested.least_distance + (DEFAULT_REACH - DATA_EDGE);
            if !has_candidates && self.reach.is_some_and(|reach| reach < untested.least_distance) {
                let setting = format!("reach: {}", sufficient_reach.ceil());
                let help = format!("fix it at a tested value, or set `{setting}` to go on all the same");
                return Err(untested.error(help));
            }
            default_reach = default_reach.max(sufficient_reach);
            host.warn(untested.message);
        }

        // The user has drawn up the candidates, so any of them may be cast.
        if has_candidates {
            return Ok(None);
        }
        if self.reach.is_some() {
            return Ok(self.reach);
        }
        // A range or a value that a search would refuse shows that the user means to leave the data.
        let is_within_data = DesignSpace::new(problem, models, Extrapolation::Refused, Host::NONE).is_ok();
        if is_within_data { Ok(Some(default_reach)) } else { Ok(None) }
    }

    fn warn_of_weak_suggestions(&self, values: &[AcquisitionValue], host: Host) {
        if values.len() < self.batch {
            let found = values.len();
            host.warn(format!(
                "only {found} of {} could be found that are new and meet the constraints",
                self.batch
            ));
        }
        let without_chance = values.iter().filter(|value| value.chance == 0.0).count();
        if without_chance > 0 {
            let suggestions = names::count(without_chance, "suggestion");
            host.warn(format!("no draw meets the constraints for {suggestions}: they only come nearest"));
        }
        let without_gain =
            values.iter().filter(|value| value.chance > 0.0 && value.improvement == 0.0).count();
        if without_gain > 0 {
            host.warn(format!("no improvement is expected of {}", names::count(without_gain, "suggestion")));
        }
    }
}

fn warn_of_guesses(problem: &Problem, designs: &Table, host: Host) {
    let far_outside = summary::count_further_than(FAR_OUTSIDE, problem, designs);
    if far_outside > 0 {
        let suggestions = names::count(far_outside, "suggestion");
        host.warn(format!(
            "for {suggestions}, the predictions are guesses, far outside the data: `reach` limits that"
        ));
    }
}

/// Pending mixes need every variable. With candidates, they need only those that a fitted model takes.
fn check_pending_columns(problem: &Problem, pending: &Layout, has_candidates: bool) -> Result<()> {
    // A file without rows says that nothing is pending, whatever its headings are.
    if pending.columns.iter().all(|column| column.kind == ColumnKind::Empty) {
        return Ok(());
    }
    let mut errors = Vec::new();
    let mut numbers = Vec::new();
    for variable in problem.variables() {
        let is_fitted_on = |model: &ModelInfo| model.takes(&variable.name) && !model.features().is_empty();
        if has_candidates && !problem.models.iter().any(is_fitted_on) {
            continue;
        }
        // Labels may look like numbers, so any kind of column can supply a text.
        if variable.kind != ColumnKind::Text {
            numbers.push(variable.clone());
        } else if let Err(error) = pending.column(&variable.name) {
            errors.push(error);
        }
    }
    if let Err(error) = pending.supplies(&numbers) {
        errors.push(error);
    }
    Error::all(errors)
}

/// Returns the columns `chance` and `improvement`, which follow those of the designs.
fn acquisition_table(problem: &Problem, values: &[AcquisitionValue]) -> Table {
    // With several objectives the improvement is a hypervolume, which has no useful unit.
    let unit = match problem.goals.objectives.as_slice() {
        [only] => only.column.unit.clone(),
        _ => None,
    };
    let layout = problem.layout();
    let chances: Vec<f64> = values.iter().map(|value| value.chance).collect();
    let improvements: Vec<f64> = values.iter().map(|value| value.improvement).collect();
    Table::new(values.len())
        .with(Column::number(layout.free_name("chance"), None), chances)
        .with(Column::number(layout.free_name("improvement"), unit), improvements)
}
