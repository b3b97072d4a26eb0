//! `table.regress` fits a response `surface` or a user's own `formula` by least squares, and gives the
//! `solution` with the uncertainty of each coefficient.

mod errors;
mod formula;
mod solution;
mod surface;
#[cfg(test)]
mod tests;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::mean;
use pozzolan_sdk::{Groups, names};

use self::formula::Unfitted;
use self::solution::Solution;
use self::surface::Surface;
use crate::batches::{self, BatchSetting};

const MOST_FACTORS: usize = 20;
const MOST_COEFFICIENTS: usize = 50;

/// Fits a response surface or your own formula by least squares, with each coefficient's standard error.
///
/// Give `factors` for a surface, or a `formula` with its `coefficients`. The coefficients are for the units
/// that the columns have. The specimens of one batch that have the same inputs are averaged first, and the
/// errors allow for batches that are tested several times.
///
/// `predicted_r2` is that of predicting each row from the others. A small `lack_of_fit_p` says that the fit
/// misses the means of replicates by more than they scatter. For a formula that is not linear in its
/// coefficients, the errors and intervals are approximate.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Regress {
    /// The column of results.
    value: ColumnName,
    /// The columns of numbers that a surface is fitted on.
    #[serde(default)]
    factors: OneOrMany<ColumnName>,
    /// The terms of the surface.
    #[serde(default)]
    surface: Surface,
    /// Scales each factor to run from -1 to 1, so that the coefficients compare, and a factor's own is its
    /// slope in the middle.
    #[serde(default)]
    coded: bool,
    /// A formula for the value, such as `a / b^(water / cement)`.
    formula: Option<FormulaText>,
    /// The names of its coefficients, which then start from 1, or each with its starting value.
    coefficients: Option<Coefficients>,
    #[serde(flatten)]
    batch: BatchSetting,
    /// The chance that an interval holds its coefficient.
    #[serde(default = "usual_confidence")]
    #[schemars(range(min = 0.5, max = 0.9999), extend("unit" = "1"))]
    confidence: f64,
}

fn usual_confidence() -> f64 {
    0.95
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Coefficients {
    Names(OneOrMany<String>),
    Starts(IndexMap<String, f64>),
}

/// What the settings ask for, in the table's spelling.
struct Request {
    value: Column,
    inputs: Vec<String>,
    batch: Vec<String>,
    /// Without one, a surface is fitted.
    formula: Option<Unfitted>,
}

impl Operator for Regress {
    const NAME: &str = "table.regress";
    const INPUTS: &[Port] = &[Port::table("data", "The tests.")];
    const OUTPUTS: &[Port] = &[
        Port::table(
            "coefficients",
            "For each `term`: its `coefficient`, `standard_error`, `lower` and `upper` end, `t` and `p`.",
        ),
        Port::table("fit", "One row with `r2` and the like, and the `formula` as `model.formula` takes it."),
        Port::table("predictions", "Each row's `measured` and `predicted` value, with its inputs."),
    ];
    const EXAMPLE: &str = "\
uses: table.regress
in: { data: tests }
with:
  value: strength
  formula: a / b^(water / cement) * ln(1 + age)
  coefficients: { a: 30, b: 5 }";
    const EXAMPLE_RESULT: &str = "term,coefficient,standard_error\n… 2 rows";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let layout = plan.layout("data")?;
        let Request { value, inputs, .. } = plan.check(at!(), self.request(&layout))?;
        let none = Solution::default();
        let mut predictions = none.predictions_table(&value).layout();
        for input in inputs.iter().filter_map(|name| layout.get(name)) {
            predictions.columns.push(input.renamed(predictions.free_name(&input.name)));
        }
        let fit = none.fit_table(&value, f64::NAN);
        Some(vec![
            none.coefficients_table(&[], self.confidence).layout().into(),
            fit.layout().into(),
            predictions.into(),
        ])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let host = task.host;
        let data: Table = task.input("data")?;
        let request = self.request(&data.layout())?;
        let value = &request.value;
        let Tests { inputs, measured, batches } = request.tests(&data, &self.batch, host)?;
        let solution = match &request.formula {
            Some(formula) => formula.fit(&inputs, measured, host)?,
            None => self.surface.fit(&inputs, measured, self.coded, host)?,
        };
        let lack_of_fit = solution.lack_of_fit(&inputs.repeats()?);
        tell_user(&solution, &value.name, lack_of_fit, host);
        let errors = solution.standard_errors(batches.as_ref(), host)?;
        let model = if request.formula.is_some() { "A formula for" } else { "A response surface of" };
        host.method(format!("{model} `{}` in {{data}} was fitted by least squares.", value.name));

        let mut predictions = solution.predictions_table(value);
        for (input, cells) in inputs.columns() {
            let name = predictions.layout().free_name(&input.name);
            predictions = predictions.with(input.renamed(name), cells.clone());
        }
        Ok(vec![
            solution.coefficients_table(&errors, self.confidence).into(),
            solution.fit_table(value, lack_of_fit).into(),
            predictions.into(),
        ])
    }
}

impl Regress {
    fn request(&self, layout: &Layout) -> Result<Request> {
        let value = layout.number(&self.value).map_err(|error| error.at(at!("value")))?;
        let value = Column::number(&value.name, value.unit.clone());
        let (inputs, formula) = match (&self.formula, &self.coefficients) {
            (None, None) if !self.factors.is_empty() => {
                (self.factors(layout, &value).map_err(|error| error.at(at!("factors")))?, None)
            }
            (Some(text), Some(coefficients)) if self.factors.is_empty() => {
                let starts: IndexMap<String, f64> = match coefficients {
                    Coefficients::Names(names) => names.iter().map(|name| (name.clone(), 1.0)).collect(),
                    Coefficients::Starts(starts) => starts.clone(),
                };
                if !(1..=MOST_COEFFICIENTS).contains(&starts.len()) {
                    return Err(Error::new(format!("it takes from 1 to {MOST_COEFFICIENTS} coefficients"))
                        .at(at!("coefficients")));
                }
                let formula = Unfitted::new(text, starts, layout, &value)?;
                (formula.inputs(), Some(formula))
            }
            _ => bail!(
                "it needs either `factors` for a response surface, or a `formula` and its `coefficients`"
            ),
        };
        let batch =
            self.batch.columns(layout, &[inputs.as_slice(), std::slice::from_ref(&value.name)].concat())?;
        Ok(Request { value, inputs, batch, formula })
    }

    fn factors(&self, layout: &Layout, value: &Column) -> Result<Vec<String>> {
        if self.factors.len() > MOST_FACTORS {
            bail!("a surface takes at most {MOST_FACTORS} factors");
        }
        let mut factors = Vec::new();
        for name in self.factors.iter() {
            let name = &layout.number(name)?.name;
            if *name == value.name || factors.contains(name) {
                bail!("`{name}` is named twice under `value` and `factors`");
            }
            factors.push(name.clone());
        }
        Ok(factors)
    }
}

/// A test is a row, or the mean of a batch's specimens that have the same inputs.
struct Tests {
    inputs: Table,
    measured: Vec<f64>,
    batches: Option<Groups>,
}

impl Request {
    fn tests(&self, data: &Table, setting: &BatchSetting, host: Host) -> Result<Tests> {
        let needed = [self.inputs.as_slice(), std::slice::from_ref(&self.value.name)].concat();
        let data = batches::complete_rows(data, &needed, &self.batch, host)?;
        let inputs = data.select(&self.inputs)?;
        let values = data.numbers(&self.value.name)?;
        if self.batch.is_empty() {
            return Ok(Tests { inputs, measured: values, batches: None });
        }
        let mix = batches::mix_column(&data.layout(), &[needed.as_slice(), &self.batch].concat());
        let batches = setting.groups(&data, &[&self.batch, mix.as_slice()].concat(), &self.inputs, host)?;
        let sets = Groups::of(inputs.repeats()?.of_row.iter().zip(&batches.of_row));
        host.finding(format!(
            "The specimens of each {} were averaged, which leaves {} of {} rows.",
            names::list(&self.batch),
            sets.firsts.len(),
            data.rows()
        ));
        Ok(Tests {
            inputs: inputs.take(&sets.firsts)?,
            measured: sets.rows().iter().map(|rows| mean(rows.iter().map(|&row| values[row]))).collect(),
            batches: Some(Groups::of(sets.firsts.iter().map(|&row| batches.of_row[row]))),
        })
    }
}

fn tell_user(solution: &Solution, value: &str, lack_of_fit: f64, host: Host) {
    let lost = solution.names.iter().zip(&solution.coefficients).filter(|(_, value)| value.is_nan());
    let lost = names::list(lost.map(|(name, _)| name));
    if !lost.is_empty() {
        host.warn(format!("left out {lost}, which these tests cannot tell from the other terms"));
    }
    if solution.degrees_of_freedom() == 0.0 {
        host.warn(
            "there are no more tests than coefficients, so the fit goes through them all and shows nothing: \
             fit fewer terms",
        );
        return;
    }
    let mut finding = format!("The fit of `{value}` has an R² of {:.3}", solution.r2());
    if solution.predicted_r2().is_finite() {
        finding += &format!(", and of {:.3} for a row that it has not seen", solution.predicted_r2());
    }
    host.finding(finding + ".");
    if lack_of_fit < 0.05 {
        host.warn(
            "the fit misses the means of replicates by more than they scatter, so the intervals are too \
             narrow. A term is lacking, or the replicates share a batch, which `batch` would name",
        );
    }
}
