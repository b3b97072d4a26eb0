//! `explain.relative_sensitivity`: the percent by which a prediction changes for each percent of an input.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, RngExt};
use pozzolan_sdk::statistics::{known_mean, sorted};
use pozzolan_sdk::{Scale, names, quantile};

use crate::probe::{self, Outcomes, Scope, cells};
use crate::slider::Slider;

/// The most rows among which neighbours are sought.
const MOST_ROWS: usize = 2000;
const NEIGHBOURS: usize = 3;
const PERCENTILES: [u8; 5] = [10, 25, 50, 75, 90];

/// Gives the mean and five percentiles of each input's relative sensitivity, `(dy/dx) (x/y)`.
///
/// It is taken at points inside the data: each lies between a random row and one of its three nearest others, so
/// the inputs keep their relations. The slope is a central difference of the logarithms, so a power law gives its
/// exponent exactly. A model that answers in steps, as trees do, is read along straight lines between the tested
/// values. Where an input is zero, so is its sensitivity. A point at which the prediction is zero or changes its sign
/// is left out.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct RelativeSensitivity {
    #[serde(flatten)]
    scope: Scope,
    /// The number of points.
    #[schemars(range(min = 1, max = 100_000))]
    points: usize,
    /// How far an input moves either way, as a share of its value.
    #[schemars(range(min = 0.000_001, max = 0.5))]
    #[schemars(extend("unit" = "1"))]
    step: f64,
}

impl Default for RelativeSensitivity {
    fn default() -> Self {
        Self { scope: Scope::default(), points: 500, step: 0.05 }
    }
}

struct Sensitivity {
    output: usize,
    feature: String,
    /// At each point where it is defined, rising.
    values: Vec<f64>,
}

impl Operator for RelativeSensitivity {
    const NAME: &str = "explain.relative_sensitivity";
    const INPUTS: &[Port] = probe::PORTS;
    const OUTPUTS: &[Port] = &[Port::table(
        "sensitivities",
        "For each `output` and `feature`: the `mean`, `p10`, `p25`, `p50`, `p75` and `p90` over the `points`.",
    )];
    const EXAMPLE: &str = "uses: explain.relative_sensitivity\nin: { model: strength }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        Some(vec![table(&self.scope.plan(plan)?.1, &[]).layout().into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (probe, host) = (self.scope.probe(task)?, task.host);
        let points = between_neighbours(
            &probe.sample(MOST_ROWS)?,
            &probe.model.signature.inputs,
            self.points,
            task.seed,
        )?;
        let (inputs, factors) = (probe.amounts()?, [1.0 - self.step, 1.0 + self.step]);
        let of_input = |i: usize| {
            let values = points.numbers(&inputs[i].name)?;
            let slider = Slider::new(&probe, &points, &inputs[i])?;
            let [low, high] = factors.map(|factor| slider.at(&cells(&values, |x| x * factor)));
            let of_output = |(output, (low, high)): (usize, (Vec<f64>, Vec<f64>))| {
                let slopes = low
                    .iter()
                    .zip(high)
                    .map(|(low, high)| (high / low).ln() / (factors[1] / factors[0]).ln());
                Sensitivity { output, feature: inputs[i].name.clone(), values: sorted(slopes) }
            };
            Ok(low?.into_iter().zip(high?).enumerate().map(of_output).collect::<Vec<_>>())
        };
        let mut all: Vec<Sensitivity> = host.map(inputs.len(), of_input)?.into_iter().flatten().collect();
        all.sort_by_key(|own| own.output);
        if all.iter().any(|own| own.values.len() < self.points) {
            host.warn("some `points` are left out, as the prediction is zero or undefined there, or changes its sign");
        }
        host.method(format!(
            "The relative sensitivities of {{model}} were taken at {} between neighbouring rows, by steps of ±{} %.",
            names::count(self.points, "point"),
            names::round(100.0 * self.step)
        ));
        Ok(vec![table(&probe.outputs, &all).into()])
    }
}

/// Points on the lines from random rows to their nearest others. What is no amount is the first row's.
fn between_neighbours(rows: &Table, inputs: &[Column], count: usize, seed: u64) -> Result<Table> {
    let amounts: Vec<&Column> = inputs.iter().filter(|input| input.kind == ColumnKind::Number).collect();
    let x = Matrix::from_table(&rows.select(amounts.iter().map(|input| &input.name))?)?;
    let scales: Vec<Scale> = (0..x.columns()).map(|i| Scale::of(&sorted(x.column(i)))).collect();
    let (z, mut random) = (Scale::apply_all(&scales, &x)?, random::seeded(seed));
    let nearest = |row: usize| {
        let gap = |other: &[f64]| {
            other.iter().zip(z.row(row)).map(|(a, b)| (a - b).powi(2).min(100.0)).sum::<f64>()
        };
        let mut gaps: Vec<(f64, usize)> =
            z.iter_rows().map(gap).zip(0..).filter(|(gap, _)| *gap > 0.0).collect();
        gaps.sort_by(|a, b| a.0.total_cmp(&b.0));
        gaps.into_iter().take(NEIGHBOURS).map(|(_, other)| other).collect::<Vec<_>>()
    };
    let mut known = vec![None; x.rows()];
    let draw = |_| {
        let row = random.random_range(0..x.rows());
        let others: &Vec<usize> = known[row].get_or_insert_with(|| nearest(row));
        let other = others.get(random.random_range(0..others.len().max(1))).copied().unwrap_or(row);
        (row, other, random.random::<f64>())
    };
    let lines: Vec<(usize, usize, f64)> = (0..count).map(draw).collect();
    let moved = |points: Table, (i, input): (usize, &Column)| {
        points.with(
            input,
            cells(&lines, |&(from, to, share)| x.row(from)[i] + share * (x.row(to)[i] - x.row(from)[i])),
        )
    };
    Ok(amounts.into_iter().enumerate().fold(rows.take(&cells(&lines, |line| line.0))?, moved))
}

fn table(outputs: &Outcomes, all: &[Sensitivity]) -> Table {
    let table = outputs
        .named(Table::new(all.len()), all.iter().map(|own| own.output))
        .with("feature", cells(all, |own| own.feature.as_str()))
        .with("mean", cells(all, |own| known_mean(own.values.iter().copied())));
    let percentile = |table: Table, &percent: &u8| {
        table.with(
            format!("p{percent}").as_str(),
            cells(all, |own| quantile(&own.values, f64::from(percent) / 100.0)),
        )
    };
    PERCENTILES.iter().fold(table, percentile).with("points", cells(all, |own| own.values.len() as i64))
}
