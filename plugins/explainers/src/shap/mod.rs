//! The operator `explain.shap` gives each feature's share of each prediction.
//!
//! It draws a [`background`], chooses the [`players`] among which to share, and finds their [`values`] and,
//! if asked, their [`interactions`]. The mathematics is in [`shapley`](crate::shapley).

mod background;
mod interactions;
mod players;
mod record;
mod settings;
mod tables;
mod values;

use pozzolan_sdk::action::{Action, Subject, Supply, View};
use pozzolan_sdk::origins::Origins;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{names, random};

use crate::chosen_outputs::has_any_output;
use crate::scope;
use crate::unpredicted::Refusals;
use background::Candidates;
use interactions::Interactions;
use players::Players;
use record::{ShapRecord, Variant};
pub use settings::Shap;
use settings::{Method, Over};
use tables::Explanation;

/// The page explains a prediction again at each keystroke, so it compares with fewer tests than a pipeline
/// does. More would be steadier and slower.
const PAGE_BACKGROUND: usize = 40;
/// Against that background, this budget is exact for up to nine inputs, which take (2^9 - 2) * 40 = 20,400
/// predictions. It is still quick enough to follow typing.
const PAGE_EVALUATIONS: u64 = 24_000;
/// The report's finding names at most this many features.
const FEATURES_IN_FINDING: usize = 3;
/// A SHAP value below this share of the mean prediction is a rounding error, such as a constant model gives.
const ROUNDING_SHARE: f64 = 1e-12;

/// Each step that draws random numbers has a seed of its own, so that none shifts the draws of another.
#[derive(Clone, Copy)]
enum RandomStep {
    Background = 0,
    Values = 1,
    InteractionRows = 2,
    InteractionValues = 3,
}

impl RandomStep {
    fn seed(self, task: &Task) -> u64 {
        random::branch(task.seed, self as u64)
    }
}

impl Operator for Shap {
    const NAME: &str = "explain.shap";
    const INPUTS: &[Port] = &[
        Port::model("model", "The model to explain."),
        Port::table("data", "The rows whose predictions are explained.").traced(),
        Port::table(
            "background",
            "The rows to compare with. By default, a sample of `data`, or of the model's own tests where \
             `data` has fewer rows than both they and 100.",
        )
        .optional(),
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
            "If asked for: the `interaction` of each `feature` and `other`, with their values. Where the \
             two are the same, it is the main effect.",
        ),
    ];
    const EXAMPLE: &str = "\
uses: explain.shap
in: { model: strength, data: tests }
with: { background: 50, interactions: true }";
    const EXAMPLE_RESULT: &str = "\
        row,feature,value,unit,shap [MPa],base [MPa],prediction [MPa]\n\
        … 11330 rows";
    const CITATIONS: &[&str] = &[
        "Lundberg, S. M. and Lee, S.-I. (2017). A unified approach to interpreting model predictions. \
         Advances in Neural Information Processing Systems 30.",
        "Lundberg, S. M. et al. (2020). From local explanations to global understanding with explainable AI \
         for trees. Nature Machine Intelligence 2, 56-67.",
        "Mitchell, R., Cooper, J., Frank, E. and Holmes, G. (2022). Sampling permutations for Shapley value \
         estimation. Journal of Machine Learning Research 23(43), 1-46.",
    ];

    fn actions() -> Vec<Action> {
        let explain = Action::new("explain", "What drives this prediction", Subject::Prediction)
            .input("model", Supply::Model)
            .input("data", Supply::Row)
            .input("background", Supply::SampleOfTests)
            // A visitor types the inputs, and need not know the features that are derived from them.
            .setting("over", "inputs")
            .setting("background", PAGE_BACKGROUND)
            .setting("evaluations", PAGE_EVALUATIONS)
            .shown_as(View::Waterfall);
        vec![explain]
    }

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let signature = plan.signature("model")?.in_numbers();
        scope::check_table_on_port(plan, "data", &signature.inputs);
        scope::check_table_on_port(plan, "background", &signature.inputs);
        if self.method == Method::Trees && self.over == Over::Inputs && players::derives_features(&signature)
        {
            let error = Error::new("the trees split on derived features, so they cannot explain the inputs");
            plan.problem(at!("method"), error.help("leave out `method`, or set `over: features`"));
        }
        let outputs = plan.check(at!(), scope::choose_outputs(&signature, &self.outputs))?;
        let layouts = tables::layouts(&signature.inputs, &outputs).ok()?;
        Some(layouts.into_iter().map(Shape::from).collect())
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let host = task.host;
        let model = task.input::<Model>("model")?.in_numbers(host)?;
        let (rows, origins) = Origins::take_from(task.input("data")?);
        let data = model.inputs_of(&rows, host)?;
        let outputs = scope::choose_outputs(&model.signature, &self.outputs)?;
        let predictions = outputs.predict(&model, &data, host)?;
        if data.rows() > 0 && !(0..data.rows()).any(|row| has_any_output(&predictions, row)) {
            return Err(Refusals::ask(&model, &outputs, &data, host)?.nothing_to_explain());
        }

        let candidates = Candidates::choose(&model, &data, task)?;
        let background =
            candidates.draw(self.background, &model, &outputs, RandomStep::Background.seed(task), host)?;
        let players = Players::new(&model, self.over, &data, &background.rows, &outputs, host)?;
        let values = values::find(self, &players, &predictions, RandomStep::Values.seed(task))?;
        let interactions = if self.interactions {
            let row_seed = RandomStep::InteractionRows.seed(task);
            Interactions::find(self, &players, row_seed, RandomStep::InteractionValues.seed(task))?
        } else {
            Interactions::default()
        };

        let record = ShapRecord {
            variant: Variant::Interventional,
            over: players.over,
            method: values.method,
            evaluations: values.evaluations,
            background_rows: background.positions.len(),
            background_from: background.source,
        };
        let explanation = Explanation {
            players: players.explained_values(),
            outputs,
            values: values.attributions,
            bases: values.bases,
            predictions,
            interactions,
        };
        record.report(host);
        warn_of_missing_values(&explanation, &model, &data, &origins, host)?;
        report_main_features(&explanation, host);
        Ok(vec![
            explanation.values_table()?.with_annotation(&record).into(),
            explanation.importance_table().into(),
            tables::background_table(&background.rows, &background.positions).into(),
            explanation.interactions_table()?.into(),
        ])
    }
}

/// A row's values are missing if the model gives no number for it, or for one of its mixtures with the
/// background.
fn warn_of_missing_values(
    explanation: &Explanation,
    model: &Model,
    data: &Table,
    origins: &Origins,
    host: Host,
) -> Result<()> {
    let rows = explanation.rows_with_missing_values();
    if !rows.is_empty() {
        let refusals = Refusals::ask(model, &explanation.outputs, data, host)?;
        for warning in refusals.warnings("SHAP values are missing for", &rows, origins) {
            host.warn(warning);
        }
    }
    Ok(())
}

/// Names, at the top of the report, the features on which each output depends most.
fn report_main_features(explanation: &Explanation, host: Host) {
    for (position, output) in explanation.outputs.columns.iter().enumerate() {
        let mut main_features = explanation.ranked_players(position);
        let rounding = ROUNDING_SHARE * explanation.bases[position].abs();
        main_features.retain(|feature| feature.mean_absolute_value > rounding);
        main_features.truncate(FEATURES_IN_FINDING);
        if !main_features.is_empty() {
            let listed = names::joined(main_features.iter().map(|feature| format!("`{}`", feature.name)));
            host.finding(format!("The predicted `{}` depends most on {listed}.", output.name));
        }
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::protocol::Planned;
    use pozzolan_sdk::{Place, schema};

    use super::*;

    /// Plans on a table of this one column, for a model that predicts a strength and a slump from `ln(age)`.
    fn plan_with_column(shap: &Shap, column: &str) -> Result<Vec<Shape>> {
        let number = |name: &str, unit: &str| Column::number(name, Unit::parse(unit));
        let outputs = vec![number("strength", "MPa"), number("slump", "mm")];
        let mut signature = Signature::new(vec![number("age", "d")], outputs);
        signature.features = vec![Column::number("log_age", None)];
        let data = Layout::new([number(column, "h")]);

        let mut inputs = IndexMap::new();
        inputs.insert("model".to_string(), vec![Planned::new("model", Shape::from(signature))]);
        inputs.insert("data".to_string(), vec![Planned::new("data", Shape::from(data))]);
        let mut plan = Plan::new(inputs, None);
        let shapes = shap.plan(&mut plan);
        plan.verdict()?;
        Ok(shapes.unwrap())
    }

    fn planned_shap_column(shap: &Shap) -> Column {
        match &plan_with_column(shap, "age").unwrap()[0] {
            Shape::Table(layout) => layout.column("shap").unwrap().clone(),
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn values_have_one_unit_only_where_the_outputs_share_it() {
        let of_both = planned_shap_column(&Shap::default());
        assert_eq!(of_both, Column::number("shap", None).with_units_in("output_unit"));
        let of_slump =
            planned_shap_column(&Shap { outputs: OneOrMany(vec!["Slump".into()]), ..Shap::default() });
        assert_eq!(of_slump, Column::number("shap", Unit::parse("mm")));
    }

    #[test]
    fn every_mistake_is_reported_at_its_place() {
        let outputs = OneOrMany(vec!["strenght".into()]);
        let shap = Shap { outputs, over: Over::Inputs, method: Method::Trees, ..Shap::default() };
        let problems = plan_with_column(&shap, "agee").unwrap_err().problems;
        let places: Vec<Place> = problems.iter().filter_map(|problem| problem.at.clone()).collect();
        assert_eq!(places, [Place::port("data"), at!("method"), at!("outputs", 0)]);
        assert_eq!(problems[2].help.as_deref(), Some("did you mean `strength`?"));
    }

    #[test]
    fn the_action_connects_every_port_and_has_valid_settings() {
        let action = Shap::actions().remove(0);
        assert!(Shap::INPUTS.iter().all(|port| action.inputs.contains_key(&*port.name)));
        let settings = schemars::schema_for!(Shap);
        schema::checked(Shap::NAME, settings.as_value(), action.settings).unwrap();
    }
}
