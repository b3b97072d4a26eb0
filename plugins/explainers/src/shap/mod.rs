//! `explain.shap`: each feature's share of each prediction.

mod interactions;
mod subject;
mod tables;

use pozzolan_sdk::offers::Tested;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, SliceRandom};
use pozzolan_sdk::{Place, names};

use crate::probe::{self, Outcomes};
use crate::shapley::{Game, exact, sampled, trees};
use subject::Subject;
use tables::Explanation;

const BACKGROUND: usize = 100;
const MOST_BACKGROUND: usize = 100_000;
const MOST_EVALUATIONS: u64 = 10_000_000_000;

/// Shares out each prediction among the features, by interventional Shapley values.
///
/// The worth `v(S)` of a set of features is the mean prediction when those keep the row's values, and the
/// others take the values of each background row in turn. Of `n` features, feature `i` gets the sum, over
/// every set `S` without it, of `|S|! (n - |S| - 1)! / n! (v(S + i) - v(S))`. A row's values and `base`, the
/// background's mean prediction, add up to its prediction.
///
/// The values are exact for forests and boosted trees, and for any other model where trying every set fits
/// within `evaluations`. Otherwise they are estimated from random orders of the features, each also taken in
/// reverse, and still add up exactly. Where the budget lets each row meet the whole background, that estimate
/// is exact for a model in which no more than two features interact. `standard_error` says how far it may be off.
///
/// `interactions` splits each value further, into a share for each pair of features and a main effect. A pair's
/// share is listed under both its orders, with half in each, so that a feature's shares add up to its value.
///
/// The values describe the model, not the material. Mixing two rows can give a mix that nobody could cast,
/// such as a water-binder ratio that does not follow from its water and binder, and related features share
/// their credit. `over: inputs` derives the features afresh for each such mix.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Shap {
    /// What the prediction is shared among.
    over: Over,
    /// The most background rows, drawn at random where there are more. The default is 100, or every row on
    /// the port `background`.
    #[schemars(range(min = 1, max = MOST_BACKGROUND))]
    background: Option<usize>,
    /// The most mixed rows that the model is asked to predict, in all. The method for trees needs none.
    #[schemars(range(min = 1, max = MOST_EVALUATIONS))]
    evaluations: u64,
    /// The model's outputs to explain. By default, all of them.
    outputs: OneOrMany<ColumnName>,
    /// How the values are computed.
    method: Method,
    /// Whether to fill the output `interactions`. It has a budget of `evaluations` of its own.
    interactions: bool,
    /// The most rows whose interactions are found, drawn at random.
    #[schemars(range(min = 1, max = 100_000))]
    interaction_rows: usize,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Over {
    /// What the learner sees, such as `log_age`. For a model with no learner, such as a formula, its inputs.
    Features,
    /// The measured columns, such as `age`. Where features are derived, the method for trees does not apply.
    Inputs,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Method {
    /// The first of the others that suits the model and the budget.
    Auto,
    /// Exactly, from the model's trees.
    Trees,
    /// Exactly, by trying every set of features.
    Exact,
    /// By random orders of the features.
    Sampling,
}

/// How the values came about. It is kept with the first output.
#[derive(Serialize)]
struct Record {
    variant: &'static str,
    over: Over,
    method: Method,
    evaluations: u64,
    background_rows: usize,
    /// The port that the background was drawn from.
    background_from: &'static str,
}

impl Default for Shap {
    fn default() -> Self {
        Self {
            over: Over::Features,
            background: None,
            evaluations: 4_000_000,
            outputs: OneOrMany::default(),
            method: Method::Auto,
            interactions: false,
            interaction_rows: 200,
        }
    }
}

impl Operator for Shap {
    const NAME: &str = "explain.shap";
    const INPUTS: &[Port] = &[
        Port::model("model", "The model to explain."),
        Port::table("data", "The rows whose predictions are explained."),
        Port::table("background", "The rows to compare with. By default, a sample of `data`, or of the model's own tests where `data` has fewer rows than both they and 100.").optional(),
    ];
    const OUTPUTS: &[Port] = &[
        Port::table(
            "values",
            "For each `output`, `row` (from 1) and `feature`: the feature's `value` and `unit`, or its \
             `label` if it is text, with its `shap` value, the `base` and the `prediction`.",
        ),
        Port::table("importance", "For each `output` and `feature`, the `mean_abs_shap`, largest first."),
        Port::table("background", "The background that was used: each `row`, with the model's inputs."),
        Port::table(
            "interactions",
            "If asked for: the `interaction` of each `feature` and `other`, with their values. Where the two are the \
             same, it is the main effect.",
        ),
    ];
    const EXAMPLE: &str = "uses: explain.shap\nin: { model: strength, data: tests }\nwith: { background: 50, interactions: true }";
    const CITATIONS: &[&str] = &[
        "Lundberg, S. M. and Lee, S.-I. (2017). A unified approach to interpreting model predictions. \
         Advances in Neural Information Processing Systems 30.",
        "Lundberg, S. M. et al. (2020). From local explanations to global understanding with explainable AI \
         for trees. Nature Machine Intelligence 2, 56-67.",
        "Mitchell, R., Cooper, J., Frank, E. and Holmes, G. (2022). Sampling permutations for Shapley value \
         estimation. Journal of Machine Learning Research 23(43), 1-46.",
    ];

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let signature = plan.signature("model")?;
        for port in ["data", "background"] {
            if let Some(layout) = plan.layout(port) {
                plan.check(Place::port(port), layout.supplies(&signature.inputs));
            }
        }
        if self.method == Method::Trees && self.over == Over::Inputs && subject::derives(&signature) {
            let error = Error::new("the trees split on derived features, so they cannot explain the inputs");
            plan.problem(at!("method"), error.help("leave out `method`, or set `over: features`"));
        }
        let outputs =
            Outcomes(plan.check(at!(), probe::chosen(&signature.outputs, &self.outputs, "output"))?);
        Some(tables::layouts(&signature.inputs, &outputs).ok()?.map(Shape::from).into())
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (model, host): (Model, _) = (task.input("model")?, task.host);
        let data = model.inputs_of(&task.input("data")?, host)?;
        let outputs = Outcomes(probe::chosen(&model.signature.outputs, &self.outputs, "output")?);
        let (from, source, size) = match task.optional("background")? {
            Some(table) => {
                ("background", model.inputs_of(&table, host)?, self.background.unwrap_or(usize::MAX))
            }
            None => {
                // A few chosen mixes, compared with themselves, would show little or nothing.
                let tested =
                    model.ask::<Tested>(&(), host)?.filter(|own| data.rows() < own.rows().min(BACKGROUND));
                let from = if tested.is_some() { "model" } else { "data" };
                let source = model.inputs_of(tested.as_ref().unwrap_or(&data), host)?;
                if source.rows() == 1 {
                    host.warn(
                        "a row is compared with itself, so its values are zero: connect a `background`",
                    );
                }
                (from, source, self.background.unwrap_or(BACKGROUND))
            }
        };
        let drawn =
            draw(&model, &outputs, &source, size, task).map_err(|error| error.at(Place::port(from)))?;
        let background = source.take(&drawn)?;

        let pool = Table::concat(data.batch().schema_ref(), &[data.clone(), background.clone()])?;
        let subject = Subject::new(&model, self.over, &outputs, pool, host)?;
        let (mut explanation, method, evaluations) = subject.play(data.rows(), |game| {
            let (method, evaluations, [values, errors]) =
                self.solve(&subject, game, random::branch(task.seed, 1))?;
            let (players, predictions) = (subject.pool.head(data.rows()), game.predictions.to_vec());
            let (outputs, bases, pairs) = (outputs.clone(), game.bases(), Default::default());
            Ok((
                Explanation { players, outputs, values, errors, bases, predictions, pairs },
                method,
                evaluations,
            ))
        })?;
        explanation.scale_to(outputs.predict(&model, &data, host)?);
        if self.interactions {
            explanation.pairs = self.pairs(&subject, data.rows(), task)?;
        }
        let record = Record {
            variant: "interventional",
            over: subject.over,
            method,
            evaluations,
            background_rows: drawn.len(),
            background_from: from,
        };
        host.note(record.sentence());
        let said = record.sentence().replace(&format!("`{from}`"), &format!("{{{from}}}"));
        let sources = if method == Method::Sampling { "{@Lundberg}{@Mitchell}" } else { "{@Lundberg}" };
        host.method(format!("{{model}} was explained by {said}.{sources}"));
        let undefined =
            |&row: &usize| explanation.values.iter().any(|of| of.row(row).iter().any(|v| !v.is_finite()));
        if let rows @ 1.. = (0..data.rows()).filter(undefined).count() {
            let rows = names::count(rows, "row");
            host.warn(format!("SHAP values are missing for {rows}, where the model gave no prediction"));
        }

        for (output, ranked) in outputs.0.iter().zip(explanation.ranked()) {
            let first =
                ranked.iter().filter(|(_, mean)| *mean > 0.0).take(3).map(|(name, _)| format!("`{name}`"));
            if let first @ [_, ..] = &first.collect::<Vec<_>>()[..] {
                host.finding(format!(
                    "The predicted `{}` depends most on {}.",
                    output.name,
                    names::joined(first)
                ));
            }
        }
        Ok(vec![
            explanation.values()?.annotated("pozzolan:shap", &record).into(),
            explanation.importance().into(),
            tables::background(&background, &drawn).into(),
            explanation.interactions()?.into(),
        ])
    }
}

impl Shap {
    /// The method that was used, the evaluations that it took, and for each output the values and any standard errors.
    fn solve(&self, subject: &Subject, game: &Game, seed: u64) -> Result<(Method, u64, [Vec<Matrix>; 2])> {
        if matches!(self.method, Method::Auto | Method::Trees)
            && let Some(values) = subject.by_trees(game, trees::values)?
        {
            return Ok((Method::Trees, 0, [values, Vec::new()]));
        }
        let too_few = |need: String, help: &str| {
            let error = Error::new(format!("{need} evaluations, and the budget is {}", self.evaluations));
            Err(error.help(format!("raise `evaluations`, {help}")).at(at!("evaluations")))
        };
        match (self.method, exact::cost(game)) {
            (Method::Trees, _) => {
                Err(Error::new("the model is no sum of trees").help("leave out `method`").at(at!("method")))
            }
            (Method::Auto | Method::Exact, Some(cost)) if cost <= self.evaluations => {
                Ok((Method::Exact, cost, [exact::values(game)?, Vec::new()]))
            }
            (Method::Exact, cost) => {
                let cost = cost.map_or("over 10^19".into(), |cost| cost.to_string());
                too_few(format!("trying every set takes {cost}"), "lower `background`, or leave out `method`")
            }
            (Method::Auto | Method::Sampling, _) => match sampled::walks(game, self.evaluations) {
                Some(walks) => {
                    Ok((Method::Sampling, sampled::cost(game, walks), sampled::values(game, walks, seed)?))
                }
                None => too_few(
                    format!("sampling takes at least {}", sampled::cost(game, 1)),
                    "or explain fewer rows",
                ),
            },
        }
    }
}

/// The background's rows in `source`, rising. One that the model cannot predict would leave no base.
fn draw(model: &Model, outputs: &Outcomes, source: &Table, size: usize, task: &Task) -> Result<Vec<usize>> {
    let mut rows: Vec<usize> = (0..source.rows()).collect();
    rows.shuffle(&mut random::seeded(random::branch(task.seed, 0)));
    let (mut drawn, mut skipped) = (Vec::new(), 0);
    for rows in rows.chunks(size.max(1)) {
        let predicted = outputs.predict(model, &source.take(rows)?, task.host)?;
        for (i, &row) in rows.iter().enumerate() {
            match predicted.iter().all(|output| output[i].is_finite()) {
                _ if drawn.len() == size => break,
                true => drawn.push(row),
                false => skipped += 1,
            }
        }
        if drawn.len() == size {
            break;
        }
    }
    if drawn.is_empty() {
        bail!("there is no row that the model can predict, to serve as the background");
    }
    if skipped > 0 {
        let skipped = names::count(skipped, "row");
        task.host.warn(format!("the background leaves out {skipped} that the model cannot predict"));
    }
    drawn.sort_unstable();
    Ok(drawn)
}

impl Record {
    fn sentence(&self) -> String {
        let over = if self.over == Over::Features { "features" } else { "inputs" };
        let how = match self.method {
            Method::Trees => "exact from its trees".into(),
            Method::Sampling => format!("estimated from {} evaluations", self.evaluations),
            Method::Exact | Method::Auto => "exact by enumeration".to_string(),
        };
        let (rows, from) = (names::count(self.background_rows, "row"), self.background_from);
        let of = if from == "model" { "from the tests behind" } else { "of" };
        format!("{} SHAP values over the model's {over}, {how}, against {rows} {of} `{from}`", self.variant)
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::protocol::Planned;

    use super::*;

    fn plan(shap: &Shap, data: &[&str]) -> Result<Vec<Shape>> {
        let number = |name: &str, unit| Column::number(name, Unit::parse(unit));
        let mut signature =
            Signature::new(vec![number("age", "d")], vec![number("strength", "MPa"), number("slump", "mm")]);
        signature.features = vec![Column::number("log_age", None)];
        let data = Layout::new(data.iter().map(|name| number(name, "h")));
        let inputs = [("model", Shape::from(signature)), ("data", data.into())];
        let inputs = inputs.map(|(port, shape)| (port.into(), vec![Planned::new(port, shape)]));
        let mut plan = Plan::new(inputs.into(), None);
        let shapes = shap.plan(&mut plan);
        plan.verdict().map(|()| shapes.unwrap())
    }

    #[test]
    fn values_have_a_unit_where_the_outputs_share_one() {
        let unit = |shap: &Shap| match &plan(shap, &["age"]).unwrap()[0] {
            Shape::Table(layout) => layout.column("shap").unwrap().unit.clone(),
            other => panic!("{other:?}"),
        };
        assert_eq!(unit(&Shap::default()), None);
        assert_eq!(
            unit(&Shap { outputs: OneOrMany(vec!["Slump".into()]), ..Shap::default() }),
            Unit::parse("mm")
        );
    }

    #[test]
    fn every_mistake_is_reported_at_its_place() {
        let outputs = OneOrMany(vec!["strenght".into()]);
        let shap = Shap { outputs, over: Over::Inputs, method: Method::Trees, ..Shap::default() };
        let problems = plan(&shap, &["agee"]).unwrap_err().problems;
        let places: Vec<Place> = problems.iter().filter_map(|problem| problem.at.clone()).collect();
        assert_eq!(places, [Place::port("data"), at!("method"), at!("outputs", 0)]);
        assert_eq!(problems[2].help.as_deref(), Some("did you mean `strength`?"));
    }
}
