//! `explain.closed_form`: a short formula that comes near a model.

mod law;

use pozzolan_sdk::formula::Formula;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Quantity;
use pozzolan_sdk::statistics::{r2, rmse, sorted};
use pozzolan_sdk::{Scale, names};

use self::law::{Form, Input, Law};
use crate::probe::{self, Outcomes, Scope, cells, units};

/// Fits short formulas to a model's predictions, and says how well they follow it and over which ranges.
///
/// Each form takes, one by one, the inputs that help it most, by least squares on the rows of the data. Its numbers
/// are then rounded as far as the fit allows, and `r2`, `rmse` and `max_error` are those of the text as it stands.
/// They measure it against the model, whose own error comes on top.
///
/// The text can be pasted into `model.formula`. It takes each input as a plain number in the `unit` that the output
/// `terms` gives, and holds only from `low` to `high`. The power form is left out where the prediction changes its
/// sign.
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

struct Fit {
    output: usize,
    form: Form,
    law: Law,
    text: String,
    /// R2, RMSE and the greatest error.
    scores: [f64; 3],
}

impl Operator for ClosedForm {
    const NAME: &str = "explain.closed_form";
    const INPUTS: &[Port] = probe::PORTS;
    const OUTPUTS: &[Port] = &[
        Port::table(
            "formulas",
            "For each `output` and `form`, the `formula` and its fit to the model, the best first.",
        ),
        Port::table("terms", "Each formula's constant, and each `feature`'s `coefficient` and valid range."),
    ];
    const EXAMPLE: &str =
        "uses: explain.closed_form\nin: { model: strength }\nwith: { terms: 4, around: { age: 28 } }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let (signature, outputs) = self.scope.plan(plan)?;
        for (name, value) in &self.around {
            let input = probe::find(&signature.inputs, name, "input");
            if let Some(input) = plan.check(at!("around", name).key(), input) {
                plan.check(at!("around", name), value.in_unit_of(&input));
            }
        }
        Some(tables(&outputs, &[], &[], &[]).map(|table| table.layout().into()).into())
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (probe, host) = (self.scope.probe(task)?, task.host);
        let (rows, mut columns, mut inputs) = (probe.sample(self.rows)?, Vec::new(), Vec::new());
        let mut plain = Table::new(rows.rows());
        for column in probe.amounts()? {
            let (name, values) = (column.name.as_str(), rows.numbers(&column.name)?);
            if Scale::of(&values).deviation > 0.0 && values.iter().all(|x| x.is_finite()) {
                let around = names::position(name, self.around.keys().map(String::as_str))
                    .map_or(Ok(0.0), |i| self.around[i].in_unit_of(&column))?;
                let is_bare = Formula::parse(name).is_ok_and(|formula| formula.names() == [name]);
                plain = plain.with(name, values.clone());
                inputs.push(Input {
                    name: if is_bare { name.into() } else { format!("`{name}`") },
                    values,
                    around,
                });
                columns.push(column);
            } else {
                host.note(format!("`{name}` is in no formula, as it has gaps or does not vary"));
            }
        }
        // A formula with a number for each row would fit anything.
        let most = self.terms.min(rows.repeats()?.firsts.len().saturating_sub(2));
        let predicted = probe.predict(&rows)?;
        let fit = |i: usize| {
            let (output, form) = (i / self.forms.len(), self.forms[i % self.forms.len()]);
            let law = Law::select(form, &inputs, &predicted[output], most);
            law.map(|law| written(output, form, &law, &inputs, &plain, &predicted[output])).transpose()
        };
        let mut fits: Vec<Fit> =
            host.map(predicted.len() * self.forms.len(), fit)?.into_iter().flatten().collect();
        if fits.is_empty() {
            bail!("no formula fits: the power form needs predictions that are all above zero, or all below");
        }
        fits.sort_by(|a, b| a.output.cmp(&b.output).then(a.scores[1].total_cmp(&b.scores[1])));
        for Fit { output, text, scores, .. } in fits.chunk_by(|a, b| a.output == b.output).map(|own| &own[0])
        {
            if scores[0].is_finite() {
                let (name, text) = (&probe.outputs.0[*output].name, text.replace('`', ""));
                host.finding(format!("`{name} = {text}` follows the model with an R² of {:.3}.", scores[0]));
            }
        }
        host.method(format!(
            "Closed forms were fitted to {{model}} by least squares, on {}.",
            names::count(rows.rows(), "row")
        ));
        Ok(tables(&probe.outputs, &fits, &columns, &inputs).map(Into::into).into())
    }
}

/// The law with the fewest digits that leave its error within a hundredth, scored by evaluating its text.
fn written(output: usize, form: Form, law: &Law, inputs: &[Input], rows: &Table, y: &[f64]) -> Result<Fit> {
    let with = |law: Law| {
        let text = law.text(inputs);
        let found = Formula::parse(&text)?.bind(&rows.layout().settled())?.numbers(rows)?;
        let greatest = found.iter().zip(y).map(|(found, y)| (found - y).abs()).fold(0.0, f64::max);
        Ok::<_, Error>(Fit { output, form, law, text, scores: [r2(y, &found), rmse(y, &found), greatest] })
    };
    let (exact, size) = (with(law.clone())?, pozzolan_sdk::statistics::root_mean_square(y.iter().copied()));
    let is_close = |fit: &Fit| fit.scores[1] <= 1.01 * exact.scores[1] + 1e-7 * size;
    // A constant that is only a rounding error goes too.
    let without = |law: Law| [law.without_constant(), law];
    let shorter = (3..16)
        .flat_map(|digits| without(law.rounded(digits)))
        .filter_map(|law| with(law).ok())
        .find(is_close);
    Ok(shorter.unwrap_or(exact))
}

fn tables(outputs: &Outcomes, fits: &[Fit], columns: &[Column], inputs: &[Input]) -> [Table; 2] {
    let form = |fit: &Fit| format!("{:?}", fit.form).to_lowercase();
    let formulas = outputs
        .with_units(Table::new(fits.len()), fits.iter().map(|fit| fit.output))
        .with("form", cells(fits, form))
        .with("r2", cells(fits, |fit| fit.scores[0]))
        .with(outputs.column("rmse"), cells(fits, |fit| fit.scores[1]))
        .with(outputs.column("max_error"), cells(fits, |fit| fit.scores[2]))
        .with("formula", cells(fits, |fit| fit.text.as_str()));
    let mut terms = Vec::new();
    for fit in fits {
        terms.push((fit, None, fit.law.constant));
        terms.extend(fit.law.terms.iter().map(|term| (fit, Some(term.input), term.coefficient)));
    }
    let end = |end: f64| {
        cells(&terms, |term| {
            term.1.map_or(f64::NAN, |i| pozzolan_sdk::quantile(&sorted(inputs[i].values.clone()), end))
        })
    };
    let constant = Column::number("(constant)", None);
    let features = cells(&terms, |term| term.1.map_or(&constant, |i| &columns[i]));
    let terms = outputs
        .named(Table::new(terms.len()), terms.iter().map(|term| term.0.output))
        .with("form", cells(&terms, |term| form(term.0)))
        .with("feature", cells(&features, |feature| feature.name.as_str()))
        .with("coefficient", cells(&terms, |term| term.2))
        .with("low", end(0.0))
        .with("high", end(1.0))
        .with("unit", units(features.iter().copied()));
    [formulas, terms]
}
