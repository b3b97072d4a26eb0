//! The operator `mix.forecast` lets a batch's own early tests sharpen the prediction of its later strength.
//!
//! A batch that is weaker than predicted after a week mostly stays so. How much so is told by the model's
//! [`Reference`], which knows how the errors of one mix at two ages hang together. The errors are taken as
//! logarithms of ratios, and as normal, so the forecast is their conditional mean.

use pozzolan_mixes::laws::{AgeScale, STANDARD_AGE, is_mix_strength};
use pozzolan_mixes::{Reference, vocabulary};
use pozzolan_sdk::offers::Coverage;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Quantity;
use pozzolan_sdk::{Place, names, statistics};
use statrs::distribution::{ContinuousCDF, Normal};

/// A mix is named if its tests lie more than so many standard deviations from the model, as one in 80 does by
/// chance.
const FAR: f64 = 2.5;
/// Beyond so many, the batch is taken to have gone wrong as a whole, as by an error in weighing. All of the
/// excess then carries over to later ages.
const USUAL: f64 = 2.0;
/// The time grows with the cube of one mix's distinct ages, which are a handful in any lab.
const MOST_AGES: usize = 200;

/// Forecasts the later strength of each mix from its own early tests.
///
/// The table has a row for each test, with the model's inputs and the measured strength. The rows that agree
/// on all inputs but the age, and on any column such as `mix` or `batch` that names them, are one mix. Those
/// at the forecast's age or later are not used. The model may come from any learner.
///
/// The forecast is the model's prediction, moved by a share of how far the early tests lie from theirs. That
/// share, and how much narrower the interval becomes, are learned from how the lab's other mixes have
/// hardened. A mix whose tests lie far from the model is named in a warning and in its `reason`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Forecast {
    /// The age to forecast, such as `28 d`, which is the default. A bare number is in the model's unit.
    age: Option<Quantity>,
    /// A strength, such as `37 MPa`. It adds the `chance` that a test at that age reaches it.
    at_least: Option<Quantity>,
}

/// The two columns of a model that a forecast is about.
struct Subject {
    strength: Column,
    age: Column,
}

impl Subject {
    fn of(signature: &Signature) -> Result<Self> {
        let strength = signature.outputs.iter().find(|output| is_mix_strength(output, &signature.inputs));
        match (strength, vocabulary::test_age(&signature.inputs)) {
            (Some(strength), Some(age)) => Ok(Self { strength: strength.clone(), age: age.clone() }),
            (None, _) => bail!("the model predicts no strength of a mix"),
            (_, None) => {
                Err(Error::new("the model has no age among its inputs")
                    .help("fit it on tests at several ages"))
            }
        }
    }
}

impl Operator for Forecast {
    const NAME: &str = "mix.forecast";
    const INPUTS: &[Port] = &[
        Port::model("model", "A model of the strength from `model.fit`, with the age among its inputs."),
        Port::table("data", "The early tests of one or more mixes."),
    ];
    const OUTPUTS: &[Port] = &[Port::table(
        "forecast",
        "A row for each mix: its labels and inputs, the strength with its interval, the model's prediction \
         without the early tests, and their number.",
    )];
    const EXAMPLE: &str =
        "uses: mix.forecast\nin: { model: strength, data: tests }\nwith: { age: 28 d, at_least: 40 MPa }";
    const EXAMPLE_RESULT: &str =
        "age [d],strength [MPa],strength_lower [MPa],strength_upper [MPa],chance,early_tests";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let signature = plan.signature("model")?;
        let subject = plan.check(Place::port("model"), Subject::of(&signature))?;
        plan.check(at!("age"), self.age(&subject));
        plan.check(at!("at_least"), self.least(&subject));
        let layout = plan.layout("data")?.with_measurements_as(std::slice::from_ref(&subject.strength));
        plan.check(
            Place::port("data"),
            layout.supplies(&[signature.inputs, vec![subject.strength]].concat()),
        );
        // Only the values tell which further columns label a mix.
        Some(vec![Shape::Unknown])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let host = task.host;
        let model: Model = task.input("model")?;
        let subject = Subject::of(&model.signature)?;
        let data =
            task.input::<Table>("data")?.with_measurements_as(std::slice::from_ref(&subject.strength))?;
        let inputs = model.inputs_of(&data, host)?;
        let mixes = data.groups(&naming_columns(&data, &model.signature, &subject))?;
        let age = self.age(&subject)?;
        let later = inputs.take(&mixes.firsts)?.with(&subject.age, vec![age; mixes.firsts.len()]);

        let Some(reference) = Reference::fit(&model, &subject.strength, host)? else {
            let error = Error::new("the model holds no tests, from which to learn how mixes harden");
            return Err(error.help("use the model from before it was shared").at(Place::port("model")));
        };
        let coverage = model.ask::<Coverage>(&(), host)?.unwrap_or(0.9);
        let forecaster = Forecaster {
            measured: data
                .conform(std::slice::from_ref(&subject.strength), host)?
                .numbers(&subject.strength.name)?,
            predicted: model.predict(&inputs, host)?.numbers(&subject.strength.name)?,
            ages: inputs.numbers(&subject.age.name)?,
            inputs: &inputs,
            reference,
            reach: Normal::standard().inverse_cdf(0.5 + coverage / 2.0),
        };
        let assessed = model.assess(&later, host)?;
        let mut outcomes = Vec::new();
        for (mix, mut rows) in mixes.rows().into_iter().enumerate() {
            host.proceed()?;
            rows.retain(|&row| {
                forecaster.ages[row] < age
                    && forecaster.measured[row] > 0.0
                    && forecaster.predicted[row] > 0.0
            });
            outcomes.push(forecaster.forecast(
                rows,
                &later.take(&[mix])?,
                &assessed.take(&[mix])?,
                &subject,
            )?);
        }

        let labels = labels(&data, &mixes.rows(), &model.signature, &subject)?.take(&mixes.firsts)?;
        warn_of_far_mixes(&outcomes, &labels, host)?;
        let table =
            labels.beside(&later).beside(&self.tabulate(&outcomes, &assessed, &subject, forecaster.reach)?);
        Ok(vec![table.into()])
    }
}

impl Forecast {
    fn age(&self, subject: &Subject) -> Result<f64> {
        let age = match &self.age {
            Some(age) => age.in_unit_of(&subject.age)?,
            None => STANDARD_AGE / AgeScale::of(&subject.age).days(1.0),
        };
        if age <= 0.0 {
            bail!("an age must be above 0");
        }
        Ok(age)
    }

    fn least(&self, subject: &Subject) -> Result<Option<f64>> {
        self.at_least.as_ref().map(|least| least.in_unit_of(&subject.strength)).transpose()
    }

    /// `assessed` has what the model says of each mix without its early tests.
    fn tabulate(
        &self,
        outcomes: &[Outcome],
        assessed: &Table,
        subject: &Subject,
        reach: f64,
    ) -> Result<Table> {
        let strength = &subject.strength;
        let each = |value: &dyn Fn(&Outcome) -> f64| Vec::from_iter(outcomes.iter().map(value));
        let mut table = Table::new(outcomes.len())
            .with(strength, each(&|outcome| outcome.strength))
            .with(
                strength.lower_end(),
                each(&|outcome| outcome.strength * (-reach * outcome.deviation).exp()),
            )
            .with(
                strength.upper_end(),
                each(&|outcome| outcome.strength * (reach * outcome.deviation).exp()),
            );
        if let Some(least) = self.least(subject)? {
            table = table.with("chance", each(&|outcome| outcome.chance_of(least)));
        }
        table = table
            .with(
                strength.renamed(format!("{}_without_tests", strength.name)),
                assessed.numbers(&strength.name)?,
            )
            .with("early_tests", Vec::from_iter(outcomes.iter().map(|outcome| outcome.early_tests as i64)));
        if let Some(outside) = assessed.layout().with_role(&ColumnRole::Outside) {
            table = table.with(outside, assessed.array(&outside.name)?.clone());
        }
        Ok(table.with(Column::reason(), Vec::from_iter(outcomes.iter().map(Outcome::reason))))
    }
}

/// Returns the columns on which the tests of one mix agree.
fn naming_columns(data: &Table, signature: &Signature, subject: &Subject) -> Vec<String> {
    let mut names: Vec<String> = signature.inputs.iter().map(|input| input.name.clone()).collect();
    names.retain(|name| *name != subject.age.name);
    let layout = data.layout();
    names.extend(
        layout
            .columns
            .iter()
            .filter(|column| vocabulary::names_a_batch(column))
            .map(|column| column.name.clone()),
    );
    names
}

/// Returns the columns beside the model's that have one value for each mix.
fn labels(
    data: &Table,
    rows_by_mix: &[Vec<usize>],
    signature: &Signature,
    subject: &Subject,
) -> Result<Table> {
    let of_model = Layout::new(signature.inputs.iter().chain([&subject.strength]).cloned());
    let mut names = Vec::new();
    for (column, _) in data.columns() {
        let is_of_a_prediction = column.role.as_ref().is_some_and(|role| *role != ColumnRole::Label);
        if of_model.get(&column.name).is_some() || is_of_a_prediction || column.kind == ColumnKind::Image {
            continue;
        }
        let cells = data.texts(&column.name)?;
        if rows_by_mix.iter().all(|rows| rows.iter().all(|&row| cells[row] == cells[rows[0]])) {
            names.push(column.name);
        }
    }
    data.select(names)
}

/// What is forecast for one mix.
struct Outcome {
    strength: f64,
    /// This is the standard deviation of a later test's logarithm.
    deviation: f64,
    early_tests: usize,
    /// If the early tests lie far from the model, this is their strength over the predicted one.
    far_ratio: Option<f64>,
}

impl Outcome {
    fn chance_of(&self, least: f64) -> f64 {
        let deviations = (self.strength / least.max(0.0)).ln() / self.deviation;
        if deviations.is_nan() { f64::NAN } else { Normal::standard().cdf(deviations) }
    }

    fn departure(&self) -> Option<String> {
        let ratio = self.far_ratio?;
        Some(format!("{:.0} % {}", 100.0 * (ratio - 1.0).abs(), if ratio < 1.0 { "below" } else { "above" }))
    }

    fn reason(&self) -> Option<String> {
        if self.strength.is_nan() {
            return Some("No forecast: the model gives no prediction for this mix.".into());
        }
        if self.early_tests == 0 {
            return Some("It has no earlier test, so this is the model's prediction.".into());
        }
        Some(format!("Its early tests lie {} the model: check the batch and its record.", self.departure()?))
    }
}

fn warn_of_far_mixes(outcomes: &[Outcome], labels: &Table, host: Host) -> Result<()> {
    const MOST_NAMED: usize = 5;
    let layout = labels.layout();
    let naming = layout.columns.iter().find(|column| vocabulary::names_a_batch(column));
    let names = naming.map(|column| labels.texts(&column.name)).transpose()?.unwrap_or_default();
    let mut far = Vec::new();
    for (mix, outcome) in outcomes.iter().enumerate() {
        if let Some(departure) = outcome.departure() {
            let name =
                names.get(mix).cloned().flatten().unwrap_or(format!("row {} of the forecast", mix + 1));
            far.push(format!("{name} ({departure})"));
        }
    }
    if !far.is_empty() {
        let count = names::count(far.len(), "mix");
        let among = if far.len() > MOST_NAMED { ", among them" } else { ":" };
        host.warn(format!(
            "the early tests of {count} lie far from the model{among} {}",
            names::joined(far.iter().take(MOST_NAMED))
        ));
    }
    Ok(())
}

/// The lists have a value for each row of the early tests.
struct Forecaster<'a> {
    inputs: &'a Table,
    ages: Vec<f64>,
    measured: Vec<f64>,
    predicted: Vec<f64>,
    reference: Reference,
    /// An interval reaches so many standard deviations to either side.
    reach: f64,
}

impl Forecaster<'_> {
    /// `rows` are the early tests of one mix. `later` has its inputs at the forecast's age, and `assessed`
    /// what the model says of those.
    fn forecast(
        &self,
        mut rows: Vec<usize>,
        later: &Table,
        assessed: &Table,
        subject: &Subject,
    ) -> Result<Outcome> {
        rows.sort_by(|&first, &second| self.ages[first].total_cmp(&self.ages[second]));
        let by_age: Vec<&[usize]> =
            rows.chunk_by(|&first, &second| self.ages[first] == self.ages[second]).collect();
        if by_age.len() > MOST_AGES {
            bail!("a mix may have tests at up to {MOST_AGES} ages, not {}", by_age.len());
        }
        let error_at = |rows: &&[usize]| {
            (statistics::mean(rows.iter().map(|&row| self.measured[row])) / self.predicted[rows[0]]).ln()
        };
        let errors: Vec<f64> = by_age.iter().map(error_at).collect();
        let early = self.inputs.take(&Vec::from_iter(by_age.iter().map(|rows| rows[0])))?;
        let mut covariance = self.covariance_of_errors(&Table::concat(
            early.batch().schema_ref(),
            &[early.clone(), later.clone()],
        )?)?;

        // The model's interval has been calibrated on held-out mixes, so it sets the size of all the errors.
        let last = errors.len();
        let prediction = assessed.numbers(&subject.strength.name)?[0];
        let upper_end = assessed.numbers(&subject.strength.upper_end().name).map_or(f64::NAN, |ends| ends[0]);
        let calibration = ((upper_end / prediction - 1.0) / self.reach).powi(2) / covariance[last][last];
        if calibration.is_finite() && calibration > 0.0 {
            for entry in covariance.iter_mut().flatten() {
                *entry *= calibration;
            }
        }

        let mean_error = statistics::mean(errors.iter().copied());
        let variance_of_mean =
            statistics::mean(covariance[..last].iter().flat_map(|row| row[..last].iter().copied()));
        // Without any early test these are NaN, which `max` passes over.
        let excess = (mean_error.powi(2) - USUAL.powi(2) * variance_of_mean).max(0.0);
        for entry in covariance.iter_mut().flatten() {
            *entry += excess;
        }
        let (error, variance) = condition(covariance, errors);
        Ok(Outcome {
            strength: prediction * error.exp(),
            deviation: variance.sqrt(),
            early_tests: rows.len(),
            far_ratio: if mean_error.powi(2) > FAR.powi(2) * variance_of_mean {
                Some(mean_error.exp())
            } else {
                None
            },
        })
    }

    /// Returns the covariance of the logarithms of one test in each row, over its prediction.
    fn covariance_of_errors(&self, rows: &Table) -> Result<Vec<Vec<f64>>> {
        let strengths = self.reference.predict(rows)?;
        let of_truth = self.reference.covariance(rows, rows)?;
        let scatter = self.reference.scatter(rows)?;
        let entry = |i: usize, j: usize| {
            (of_truth.row(i)[j] + f64::from(i == j) * scatter[i]) / (strengths[i] * strengths[j])
        };
        Ok((0..rows.rows()).map(|i| (0..rows.rows()).map(|j| entry(i, j)).collect()).collect())
    }
}

/// Returns the mean and the variance of the last of some normal variables with a mean of zero, given the
/// `values` of all the others. Each of those is taken into account in turn.
fn condition(mut covariance: Vec<Vec<f64>>, values: Vec<f64>) -> (f64, f64) {
    let last = values.len();
    let mut means = vec![0.0; last + 1];
    for (known, value) in values.into_iter().enumerate() {
        let surprise = value - means[known];
        let with_known = covariance[known].clone();
        for (i, row) in covariance.iter_mut().enumerate() {
            let gain = with_known[i] / with_known[known];
            means[i] += gain * surprise;
            for (entry, shared) in row.iter_mut().zip(&with_known) {
                *entry -= gain * shared;
            }
        }
    }
    (means[last], covariance[last][last])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_tests_that_share_an_offset_give_the_closed_form() {
        // The offset has a variance of 3, and each test one of 1 more. Two tests then tell 6/7 of it.
        let covariance = (0..3).map(|i| (0..3).map(|j| 3.0 + f64::from(i == j)).collect()).collect();
        let (mean, variance) = condition(covariance, vec![1.0, 2.0]);
        assert!((mean - 1.5 * 6.0 / 7.0).abs() < 1e-12);
        assert!((variance - (1.0 + 3.0 / 7.0)).abs() < 1e-12);
    }
}
