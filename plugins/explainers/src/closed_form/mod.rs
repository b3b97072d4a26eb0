//! The operator `explain.closed_form` finds short formulas that come near a model.
//!
//! For each output and form, [`selection`] chooses the inputs of a law, [`fitting`] fits its numbers, and
//! [`rounding`] writes it with as few digits as it bears.

mod fitting;
mod law;
mod least_squares;
mod rounding;
mod selection;
mod tables;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Quantity;
use pozzolan_sdk::{Scale, names};

use crate::chosen_outputs::ChosenOutputs;
use crate::explained_model::ExplainedModel;
use crate::scope::{self, Scope};
use law::{Form, Variable};
use tables::Approximation;

/// Fits short formulas to a model's predictions, and says how well they follow it and over which ranges.
///
/// Each form takes, one by one, the inputs that help it most, by least squares on the rows of the data. Its
/// numbers are then rounded as far as the fit allows, and `r2`, `rmse` and `max_error` are those of the text
/// as it stands. They measure it against the model, whose own error comes on top.
///
/// The text can be pasted into `model.formula`. It takes each input as a plain number in the `unit` that the
/// output `terms` gives, and holds only from `low` to `high`. The power form is left out where the prediction
/// changes its sign.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct ClosedForm {
    #[serde(flatten)]
    scope: Scope,
    /// The forms to try.
    forms: OneOrMany<Form>,
    /// The most inputs in a formula.
    #[schemars(range(min = 1, max = 20))]
    terms: usize,
    /// Values from which some inputs count, as in `(water_binder - 0.35)`. The others count from zero.
    around: IndexMap<String, Quantity>,
    /// The most rows to fit on, drawn at random.
    #[schemars(range(min = 10, max = 100_000))]
    rows: usize,
}

impl Default for ClosedForm {
    fn default() -> Self {
        let forms = OneOrMany(vec![Form::Linear, Form::Product, Form::Power]);
        Self { scope: Scope::default(), forms, terms: 5, around: IndexMap::new(), rows: 2000 }
    }
}

impl Operator for ClosedForm {
    const NAME: &str = "explain.closed_form";
    const INPUTS: &[Port] = scope::MODEL_AND_DATA;
    const OUTPUTS: &[Port] = &[
        Port::table(
            "formulas",
            "For each `output` and `form`, the `formula` and its fit to the model, the best first.",
        ),
        Port::table("terms", "Each formula's constant, and each `feature`'s `coefficient` and valid range."),
    ];
    const EXAMPLE: &str =
        "uses: explain.closed_form\nin: { model: strength }\nwith: { terms: 4, around: { age: 28 } }";
    const EXAMPLE_RESULT: &str = "output,form,r2,rmse [MPa],max_error [MPa],formula\n… 3 rows";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let outputs = self.scope.plan(plan)?;
        let signature = plan.signature("model")?.in_numbers();
        for (name, origin) in &self.around {
            if let Some(input) = plan.check(at!("around", name).key(), scope::find_input(&signature, name)) {
                plan.check(at!("around", name), origin.in_unit_of(&input));
            }
        }
        Some(vec![
            tables::formulas(&outputs, &[]).layout().into(),
            tables::terms(&outputs, &[], &[]).layout().into(),
        ])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let explained = ExplainedModel::from_ports(&self.scope, task)?;
        let rows = explained.sample(self.rows)?;
        let variables = self.variables(&explained, &rows)?;
        let approximations = self.approximations(&explained, &rows, &variables)?;
        if approximations.is_empty() {
            bail!("no formula fits: the power form needs predictions that are all above zero, or all below");
        }

        let outputs = &explained.outputs;
        report_best_formulas(outputs, &approximations, task.host);
        let row_count = names::count(rows.rows(), "row");
        task.host.method(format!("Closed forms were fitted to {{model}} by least squares, on {row_count}."));
        Ok(vec![
            tables::formulas(outputs, &approximations).into(),
            tables::terms(outputs, &approximations, &variables).into(),
        ])
    }
}

impl ClosedForm {
    /// Returns the inputs that a formula can use, and tells the user of the others.
    fn variables(&self, explained: &ExplainedModel, rows: &Table) -> Result<Vec<Variable>> {
        let mut variables = Vec::new();
        for column in explained.numeric_inputs()? {
            let name = &column.name;
            let values = rows.numbers(name)?;
            if Scale::of(&values).deviation > 0.0 && values.iter().all(|value| value.is_finite()) {
                let origin = self.origin_of(&column)?;
                variables.push(Variable { column, values, origin });
            } else {
                explained.host.note(format!("`{name}` is in no formula, as it has gaps or does not vary"));
            }
        }
        Ok(variables)
    }

    fn origin_of(&self, input: &Column) -> Result<f64> {
        match names::position(&input.name, self.around.keys().map(String::as_str)) {
            Some(i) => self.around[i].in_unit_of(input),
            None => Ok(0.0),
        }
    }

    /// Returns a law of each form that fits, output by output, and for each the best first.
    fn approximations(
        &self,
        explained: &ExplainedModel,
        rows: &Table,
        variables: &[Variable],
    ) -> Result<Vec<Approximation>> {
        // A formula with a number for each distinct row would fit anything, and its constant is a number too.
        let distinct_rows = rows.repeats()?.firsts.len();
        let most_terms = self.terms.min(distinct_rows.saturating_sub(2));
        let predictions = explained.predict(rows)?;

        let attempts = explained.host.map(predictions.len() * self.forms.len(), |i| {
            let output = i / self.forms.len();
            let form = self.forms[i % self.forms.len()];
            let targets = &predictions[output];
            let Some(law) = selection::select_law(form, variables, targets, most_terms) else {
                return Ok(None);
            };
            let written = rounding::write_briefly(&law, variables, targets)?;
            Ok(Some(Approximation { output, form, written }))
        })?;
        let mut approximations: Vec<Approximation> = attempts.into_iter().flatten().collect();
        approximations.sort_by(|first, second| {
            first.output.cmp(&second.output).then(first.written.rmse.total_cmp(&second.written.rmse))
        });
        Ok(approximations)
    }
}

/// Puts the best formula of each output at the top of the report.
fn report_best_formulas(outputs: &ChosenOutputs, approximations: &[Approximation], host: Host) {
    for of_one_output in approximations.chunk_by(|first, second| first.output == second.output) {
        let best = &of_one_output[0];
        let r2 = best.written.r2;
        // An output that is constant has no R².
        if r2.is_finite() {
            let name = &outputs.columns[best.output].name;
            // The whole formula stands in backticks, so those round its names must go.
            let text = best.written.text.replace('`', "");
            host.finding(format!("`{name} = {text}` follows the model with an R² of {r2:.3}."));
        }
    }
}
