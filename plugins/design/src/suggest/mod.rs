//! `design.suggest`: the next mixes to cast.

pub mod draws;
mod outlook;
mod pool;

use pozzolan_sdk::annotations::Front;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, names, random};

use self::outlook::{Outlook, Prospect, Standing};
use self::pool::{Candidates, Pool, Ranges};
use crate::brief::Brief;
use crate::domain::Domain;
use crate::drive::Start;
use crate::judge::Judge;
use crate::problem::{EDGE, Problem};
use crate::scope::Source;
use crate::surrogate::Surrogate;
use crate::{dataless, materials, possible, untested};

const REACH: f64 = 1.5;
/// Each is drawn jointly with every suggestion.
const MOST_PENDING: usize = 200;
/// The exact hypervolume of each draw would take too long with more.
const MOST_OBJECTIVES: usize = 4;

/// Suggests the batch of mixes whose tests are expected to improve most on those tested so far.
///
/// It takes `design.search`'s objectives, constraints and cases. The mixes come from the ranges under `vary`, or from
/// a table of `candidates`, whose other columns formulas may use. It is meant to explore, so it goes further
/// from the tested mixes than a search, up to `reach`, and without limit where a range or a fixed value is written beyond the data.
/// A fixed value that puts every mix outside the data, such as an age that almost no test has, is named in a warning.
///
/// A fitted model's outputs are uncertain, and the more so away from its data. `learn.gaussian_process` knows by how
/// much. For any other learner, a Gaussian process through its predictions says so. Formulas and inventories are
/// exact. 256 possible truths are drawn, and `improvement` is the mean gain over the best tested mix that meets the
/// constraints; with several objectives, it is the gain in hypervolume. A draw that misses a constraint gains nothing,
/// and `chance` is the share that miss none. A constraint on exact values, or on an end of an interval, is simply met.
///
/// The mixes are chosen one by one. Each is drawn jointly with the `pending` ones and those before it, and gains
/// only what they leave, which spreads the batch. Beyond that, a mix's cases and outputs are drawn independently. A
/// model that is fed by another takes that one's prediction, not its draws. A mix that has been tested is not suggested again.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Suggest {
    #[serde(flatten)]
    pub brief: Brief,
    /// The number of mixes.
    #[schemars(range(min = 1, max = 100))]
    batch: usize,
    /// From ranges, each mix differs from the pending ones and the others by at least this share of some range.
    #[schemars(range(min = 0, max = 1))]
    #[schemars(extend("unit" = "1"))]
    spacing: f64,
    /// How many mixes an optimizer weighs for each suggestion, unless it has a budget of its own.
    #[schemars(range(min = 4, max = 1_000_000))]
    evaluations: usize,
    /// From ranges, the greatest `distance` from a tested recipe. The data's edge is at 1, and the default is 1.5. Far
    /// beyond it, a model predicts the mean of all tests for any mix, however absurd.
    #[schemars(range(min = 0))]
    reach: Option<f64>,
}

impl Default for Suggest {
    fn default() -> Self {
        Self { brief: Brief::default(), batch: 5, spacing: 0.1, evaluations: 2000, reach: None }
    }
}

impl Operator for Suggest {
    const NAME: &str = "design.suggest";
    const INPUTS: &[Port] = &[
        Port::model("models", "The models that predict what a mix gives.").many(),
        Port::table("candidates", "The mixes to choose from, in place of `vary`. It may list tested ones.")
            .optional(),
        Port::table("pending", "The mixes that have been cast, but not yet tested.").optional(),
        Port::optimizer("optimizer", "What searches the ranges.").or("optimize.ga"),
    ];
    const OUTPUTS: &[Port] =
        &[Port::table("mixes", "A row for each mix, in the order of choice, with its predictions.")
            .tagged(Tag::Front)];
    const EXAMPLE: &str = "
uses: design.suggest
in: { models: [strength, inventory] }
with:
  vary: [cement, slag, fly_ash, water, superplasticizer, coarse_aggregate, fine_aggregate]
  fix: { age: 28 }
  minimize: co2
  subject_to: [strength >= 50, volume == 1]
  batch: 3";
    const CITATIONS: &[&str] = &[
        "Jones, Schonlau and Welch (1998). Efficient global optimization of expensive black-box functions. Journal of \
         Global Optimization 13, 455-492.",
        "Daulton, Balandat and Bakshy (2020). Differentiable expected hypervolume improvement for parallel \
         multi-objective Bayesian optimization. Advances in Neural Information Processing Systems 33.",
    ];

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        if self.brief.maximize.len() + self.brief.minimize.len() > MOST_OBJECTIVES {
            let error = Error::new(format!("it takes at most {MOST_OBJECTIVES} objectives"));
            plan.problem(at!(), error.help("make constraints of the others"));
        }
        let listed =
            if plan.inputs("candidates").is_empty() { None } else { Some(plan.layout("candidates")?) };
        let problem = self.brief.plan(listed.as_ref(), plan)?;
        if !problem.sources.iter().any(Source::may_have_data) {
            plan.problem(Place::port("models"), dataless::nothing_to_learn());
        }
        if let Some(pending) = plan.layout("pending") {
            plan.check(Place::port("pending"), check_pending(&problem, &pending, listed.is_some()));
        }
        let added = prospects(&problem, &[]).layout().columns;
        let layout = added
            .into_iter()
            .fold(problem.layout(), Layout::with)
            .annotated(Front::KEY, &problem.annotation());
        problem.scope.complete.then(|| vec![layout.into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (listed, optimizer) = (task.optional::<Table>("candidates")?, task.input::<Recipe>("optimizer")?);
        let (problem, models) = self.brief.problem(listed.as_ref().map(Table::layout).as_ref(), task)?;
        let start = |space, seed| optimizer.start(space, seed, task.host);
        let batch = self.solve(&problem, &models, listed.as_ref(), &start, task)?;
        task.host.method(format!(
            "The next tests were chosen from {{models}} by their expected improvement towards {}.",
            problem.aim()
        ));
        task.host.finding(format!("To test next: {}", problem.summary(&batch)?));
        Ok(vec![batch.into()])
    }
}

impl Suggest {
    pub fn solve<S: Search, M: Surrogate>(
        &self,
        problem: &Problem,
        models: &[M],
        listed: Option<&Table>,
        start: Start<S>,
        task: &Task,
    ) -> Result<Table> {
        materials::check(problem, models, listed, task.host)?;
        if let Some(listed) = listed {
            check_candidates(problem, listed)?;
        }
        let reach = self.reach(problem, models, listed.is_some(), task.host)?;
        let (judge, host) = (Judge { problem, models, reach }, task.host);
        let domain = Domain::new(problem, models, true, host)?;
        let Self { evaluations, spacing, .. } = *self;
        let pool: &dyn Pool<M> = match listed {
            Some(listed) => &Candidates::new(&judge, listed, &domain.cast, host)?,
            None => &Ranges { judge: &judge, domain: &domain, start, evaluations, spacing, host },
        };
        let typical = pool.typical()?;
        let joined = |tables: &[Table]| Table::concat(typical.batch().schema_ref(), tables);

        // A model whose data lacks a variable cannot say which designs were tested.
        let tested = domain.cast.iter().filter_map(|table| pool.designs(table).ok());
        let tested = tested.map(|(designs, counts)| {
            designs.take(&Vec::from_iter((0..counts.len()).filter(|&row| counts[row])))
        });
        let standing = Standing::new(&judge, &joined(&tested.collect::<Result<Vec<_>>>()?)?, &typical)?;
        if standing.is_empty() {
            host.note(
                "no tested mix is known to meet the constraints, so any that does counts as an improvement",
            );
        }
        let pending = task.optional::<Table>("pending")?.filter(|pending| pending.rows() > 0);
        if let Some(pending) = pending.as_ref().filter(|pending| pending.rows() > MOST_PENDING) {
            bail!("at most {MOST_PENDING} mixes may be pending, not {}", pending.rows());
        }
        let pending = pending
            .map(|mixes| {
                domain
                    .as_fixed(&mixes)
                    .and_then(|mixes| pool.designs(&mixes))
                    .map_err(|error| error.context("`pending`"))
            })
            .transpose()?;
        let (mut taken, mut found) = (Vec::from_iter(pending.map(|(designs, _)| designs)), Vec::new());

        for i in 0..self.batch {
            host.progress(i, self.batch, "mixes")?;
            let (all, seed) = (joined(&taken)?, random::branch(task.seed, i as u64));
            let outlook = Outlook::new(&judge, &standing, &all, seed)?;
            match pool.best(&outlook, &all, seed)? {
                Some((design, prospect)) if prospect.violation == 0.0 => {
                    taken.push(design);
                    found.push(prospect);
                }
                Some((design, _)) if i == 0 => return Err(judge.failure(&design)?),
                None if i == 0 => bail!("every mix has been tested, or is pending"),
                _ => break,
            }
        }
        self.warn(&found, host);
        let designs = judge.trial(&joined(&taken[taken.len() - found.len()..])?, true)?.designs;
        let distances = designs.numbers(&problem.scope.distance.name).unwrap_or_default();
        if let far @ 1.. =
            distances.iter().filter(|own| reach.is_none() && listed.is_none() && **own > 2.0 * REACH).count()
        {
            host.warn(format!(
                "for {}, the predictions are guesses, far outside the data: `reach` limits that",
                names::count(far, "suggestion")
            ));
        }
        Ok(designs.beside(&prospects(problem, &found)).annotated(Front::KEY, &problem.annotation()))
    }

    /// The greatest distance from the data, if there is one. It warns of fixed values that leave no mix inside.
    fn reach(
        &self,
        problem: &Problem,
        models: &[impl Surrogate],
        has_candidates: bool,
        host: Host,
    ) -> Result<Option<f64>> {
        let mut default = REACH;
        for cause in untested::find(problem, models, EDGE)? {
            // The recipes keep the room that they would have had at the data's edge.
            let enough = cause.distance + (REACH - EDGE);
            if !has_candidates && self.reach.is_some_and(|reach| reach < cause.distance) {
                let line = format!("reach: {}", enough.ceil());
                return Err(
                    cause.error(format!("fix it at a tested value, or set `{line}` to go on all the same"))
                );
            }
            default = default.max(enough);
            host.warn(cause.message);
        }
        if has_candidates {
            return Ok(None);
        }
        let is_within_ranges = Domain::new(problem, models, false, Host::NONE).is_ok();
        Ok(self.reach.or(is_within_ranges.then_some(default)))
    }

    fn warn(&self, found: &[Prospect], host: Host) {
        let count =
            |test: fn(&&Prospect) -> bool| Some(found.iter().filter(test).count()).filter(|count| *count > 0);
        if found.len() < self.batch {
            host.warn(format!(
                "only {} of {} could be found that are new and meet the constraints",
                found.len(),
                self.batch
            ));
        }
        if let Some(hopeless) = count(|own| own.chance == 0.0) {
            host.warn(format!(
                "no draw meets the constraints for {}: they only come nearest",
                names::count(hopeless, "suggestion")
            ));
        }
        if let Some(idle) = count(|own| own.chance > 0.0 && own.improvement == 0.0) {
            host.warn(format!("no improvement is expected of {}", names::count(idle, "suggestion")));
        }
    }
}

/// Pending mixes need every variable, or with candidates those that a fitted model takes.
fn check_pending(problem: &Problem, pending: &Layout, has_candidates: bool) -> Result<()> {
    if pending.columns.iter().all(|column| column.kind == ColumnKind::Empty) {
        return Ok(());
    }
    let is_fitted_on = |column: &Column| {
        let mut sources = problem.sources.iter().filter(|source| source.takes(&column.name));
        sources.any(|source| source.signature.iter().any(|signature| !signature.features.is_empty()))
    };
    let variables = problem.inputs.iter().filter(|input| input.is_varied()).map(|input| &input.column);
    let needed = variables.filter(|column| !has_candidates || is_fitted_on(column));
    // Labels may look like numbers, so any kind of column can supply a text.
    let (texts, numbers): (Vec<Column>, Vec<Column>) =
        needed.cloned().partition(|column| column.kind == ColumnKind::Text);
    let missing = texts.iter().filter_map(|column| pending.column(&column.name).err());
    Error::all(missing.chain(pending.supplies(&numbers).err()))
}

fn check_candidates(problem: &Problem, candidates: &Table) -> Result<()> {
    let mut errors = Vec::new();
    for input in problem.inputs.iter().filter(|input| input.is_varied() && input.column.kind.is_numeric()) {
        let column = Column { unit: candidates.column(&input.column.name)?.unit, ..input.column.clone() };
        let values = candidates.numbers(&column.name)?;
        let least = (0..values.len())
            .filter(|&row| values[row] <= 0.0)
            .min_by(|&a, &b| values[a].total_cmp(&values[b]));
        if let Some(row) = least {
            let checked = possible::check(&column, &[values[row]], &problem.sources);
            errors.extend(
                checked.err().map(|error| error.context(format!("row {} of the candidates", row + 1))),
            );
        }
    }
    Error::all(errors).map_err(|error| error.at(Place::port("candidates")))
}

/// The columns that follow the designs'.
fn prospects(problem: &Problem, found: &[Prospect]) -> Table {
    let unit = if let [only] = &problem.goals.objectives[..] { only.column.unit.clone() } else { None };
    let column = |name: &str, unit| Column::number(problem.layout().free_name(name), unit);
    Table::new(found.len())
        .with(column("chance", None), found.iter().map(|own| own.chance).collect::<Vec<_>>())
        .with(column("improvement", unit), found.iter().map(|own| own.improvement).collect::<Vec<_>>())
}
