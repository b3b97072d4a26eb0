//! `design.search`: the best designs for some objectives, within constraints and within the data.

use pozzolan_annotations::Front;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::protocol::Planned;

use crate::domain::Domain;
use crate::drive::{Driver, Start};
use crate::inputs::{Fixed, Vary};
use crate::problem::Problem;
use crate::record::Record;
use crate::scope::{self, Source};
use crate::surrogate::{Hosted, Surrogate};
use crate::trial::Judge;

/// Searches for the designs that best trade off the outputs of some models.
///
/// Every input of every model is either varied or fixed. An optimizer proposes values for the variables, the
/// models predict their outputs, and the result is the front: the designs that meet every constraint, and
/// that no other design found beats in all objectives. With one objective, that is a single design. A design
/// for which any output is undefined does not count.
///
/// Objectives and constraints are formulas over the variables, the fixed inputs, the models' outputs and what
/// comes with those, such as `strength_lower`. Where two models share a name, write `node.output`. A search
/// cannot hit an exact value, so give an equality some room: `0.99 <= volume <= 1.01`.
///
/// A fitted model knows nothing of mixes unlike those that were tested. So the search starts from the tested
/// ones, and unless `extrapolate` is set it keeps within each input's range and near a real recipe. The
/// column `distance` says how near, for the model that is furthest from its data: up to 1 is inside.
///
/// An optimizer for one objective is given several by a sweep of weights `w`. It is run once for each, to
/// minimise `max(w * (f - best) / (worst - best))`, with the best and worst of the front so far.
///
/// In `history`, generation 0 is the tested mixes. The hypervolume is that of the front as it stood, for up
/// to five objectives. Its reference point, in the `reference_` columns, lies a tenth of the last front's
/// extent beyond its worst values. It can dip a little where the front was thinned to `designs`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DesignSearch {
    /// The inputs to vary: a list, to use their ranges in the training data, or a map of `name: [low, high]`.
    /// A range or an end that is null is the data's.
    pub vary: Vary,
    /// The inputs to hold, as `name: value`, in the models' units.
    #[serde(default)]
    pub fix: IndexMap<String, Fixed>,
    /// The outputs, variables or formulas to make as high as possible.
    #[serde(default)]
    pub maximize: OneOrMany<FormulaText>,
    /// The outputs, variables or formulas to make as low as possible.
    #[serde(default)]
    pub minimize: OneOrMany<FormulaText>,
    /// Conditions that every design must meet, such as `strength >= 40`.
    #[serde(default)]
    pub subject_to: OneOrMany<FormulaText>,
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
        Port::optimizer("optimizer", "What proposes the designs."),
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
    ];
    const EXAMPLE: &str = "
uses: design.search
in: { models: [strength, inventory], optimizer: nsga2 }
with:
  vary:
    cement: [150, 400]
    slag: null
    fly_ash: null
    water: null
    superplasticizer: null
    coarse_aggregate: null
    fine_aggregate: null
  fix: { age: 28 }
  minimize: [co2, cost]
  subject_to:
    - strength >= 45
    - 0.99 <= volume <= 1.01";
    const CITATIONS: &[&str] = &[
        "Zitzler and Thiele (1999). Multiobjective evolutionary algorithms: a comparative case study and the \
         strength Pareto approach. IEEE Transactions on Evolutionary Computation 3(4), 257-271.",
    ];

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let source = |input: &Planned| Source {
            label: input.label.clone(),
            signature: if let Shape::Model(signature) = &input.shape {
                Some(signature.clone())
            } else {
                None
            },
        };
        let sources: Vec<Source> = plan.inputs("models").iter().map(source).collect();
        if self.lacks_labels(&sources) {
            // The run asks the host for them, and makes the same checks.
            return None;
        }
        let problem = plan.check(at!(), Problem::new(self, &sources))?;
        let front = problem.layout().annotated(Front::KEY, &problem.annotation());
        let history = Record::new(problem.objectives.len(), self.designs).history(&problem.objectives);
        problem.scope.complete.then(|| vec![front.into(), history.layout().into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (host, optimizer) = (task.host, task.input::<Recipe>("optimizer")?);
        let models: Vec<Hosted> =
            task.list("models")?.into_iter().map(|model| Hosted { model, host }).collect();
        let source =
            |hosted: &Hosted| Source { label: String::new(), signature: Some(hosted.signature().clone()) };
        let mut sources: Vec<Source> = models.iter().map(source).collect();
        if self.lacks_labels(&sources) {
            sources.iter_mut().zip(host.labels("models")?).for_each(|(source, label)| source.label = label);
        }
        let problem = Problem::new(self, &sources)?;
        let tables =
            self.solve(&problem, &models, &|space, seed| optimizer.start(space, seed, host), task)?;
        Ok(tables.map(Into::into).into())
    }
}

impl DesignSearch {
    /// The text of every objective and constraint.
    pub fn formulas(&self) -> impl Iterator<Item = &FormulaText> {
        self.maximize.iter().chain(self.minimize.iter()).chain(self.subject_to.iter())
    }

    fn lacks_labels(&self, sources: &[Source]) -> bool {
        sources.iter().any(|source| source.label.is_empty()) && scope::needs_labels(self, sources)
    }

    /// The front and the history.
    pub fn solve<S: Search>(
        &self,
        problem: &Problem,
        models: &[impl Surrogate],
        start: Start<S>,
        task: &Task,
    ) -> Result<[Table; 2]> {
        let domain = Domain::new(problem, models, task.host)?;
        let judge = Judge { problem, domain: &domain, models };
        let mut record = Record::new(problem.objectives.len(), self.designs);
        let driver = Driver { evaluate: &|points| judge.evaluate(points), start, record: &mut record, task };
        driver.search(domain.tested_points(task.seed)?, self.sweeps)?;
        Ok([judge.report(&record.finalists(), task.host)?, record.history(&problem.objectives)])
    }
}
