//! The operator `explain.relative_sensitivity` gives the percent by which a prediction changes for each
//! percent of an input. Having no unit, that compares inputs of any kind.

mod points;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::{known_mean, sorted};
use pozzolan_sdk::{names, quantile};

use crate::chosen_outputs::ChosenOutputs;
use crate::explained_model::ExplainedModel;
use crate::long_table::{FEATURE, cells};
use crate::response::Response;
use crate::scope::{self, Scope};

/// The points lie among at most this many rows, since a row's neighbours are sought among all of them.
const MOST_ROWS: usize = 2000;
const PERCENTILES: [u8; 5] = [10, 25, 50, 75, 90];

/// Gives the mean and five percentiles of each input's relative sensitivity, `(dy/dx) (x/y)`.
///
/// It is taken at points inside the data: each lies between a random row and one of its three nearest others,
/// so the inputs keep their relations. The slope is a central difference of the logarithms, so a power law
/// gives its exponent exactly. A model that answers in steps, as trees do, is read along straight lines
/// between the tested values. Where an input is zero, so is its sensitivity. A point at which the prediction
/// is zero or changes its sign is left out.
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

/// This is the relative sensitivity of one output to one input.
struct Sensitivity {
    output: usize,
    feature: String,
    /// This holds its value at each point where it is defined, in rising order.
    values: Vec<f64>,
}

impl Operator for RelativeSensitivity {
    const NAME: &str = "explain.relative_sensitivity";
    const INPUTS: &[Port] = scope::MODEL_AND_DATA;
    const OUTPUTS: &[Port] = &[Port::table(
        "sensitivities",
        "For each `output` and `feature`: the `mean`, `p10`, `p25`, `p50`, `p75` and `p90` over the \
         `points`.",
    )];
    const EXAMPLE: &str = "uses: explain.relative_sensitivity\nin: { model: strength }";
    const EXAMPLE_RESULT: &str = "output,feature,mean,p10,p50,p90\n… 8 rows";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let outputs = self.scope.plan(plan)?;
        Some(vec![table(&outputs, &[]).layout().into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let host = task.host;
        let explained = ExplainedModel::from_ports(&self.scope, task)?;
        let rows = explained.sample(MOST_ROWS)?;
        let points =
            points::between_neighbours(&rows, &explained.model.signature.inputs, self.points, task.seed)?;
        let inputs = explained.numeric_inputs()?;

        let by_input = host.map(inputs.len(), |i| self.sensitivities(&explained, &points, &inputs[i]))?;
        let mut sensitivities: Vec<Sensitivity> = by_input.into_iter().flatten().collect();
        sensitivities.sort_by_key(|sensitivity| sensitivity.output);

        if sensitivities.iter().any(|sensitivity| sensitivity.values.len() < self.points) {
            host.warn(
                "some `points` are left out, as the prediction is zero or undefined there, or changes its \
                 sign",
            );
        }
        host.method(format!(
            "The relative sensitivities of {{model}} were taken at {} between neighbouring rows, by steps \
             of ±{} %.",
            names::count(self.points, "point"),
            names::round(100.0 * self.step)
        ));
        Ok(vec![table(&explained.outputs, &sensitivities).into()])
    }
}

impl RelativeSensitivity {
    /// Returns the sensitivity of each output to one input.
    fn sensitivities(
        &self,
        explained: &ExplainedModel,
        points: &Table,
        input: &Column,
    ) -> Result<Vec<Sensitivity>> {
        let lower_factor = 1.0 - self.step;
        let upper_factor = 1.0 + self.step;
        let values = points.numbers(&input.name)?;
        let response = Response::new(explained, points, input)?;
        let lowered = response.at(&cells(&values, |value| value * lower_factor))?;
        let raised = response.at(&cells(&values, |value| value * upper_factor))?;

        let log_change_of_input = (upper_factor / lower_factor).ln();
        let mut sensitivities = Vec::new();
        for (output, (lowered, raised)) in lowered.iter().zip(&raised).enumerate() {
            let slopes =
                lowered.iter().zip(raised).map(|(low, high)| (high / low).ln() / log_change_of_input);
            // `sorted` leaves out the slopes that are undefined.
            sensitivities.push(Sensitivity { output, feature: input.name.clone(), values: sorted(slopes) });
        }
        Ok(sensitivities)
    }
}

fn table(outputs: &ChosenOutputs, records: &[Sensitivity]) -> Table {
    let mut table = outputs
        .add_names(Table::new(records.len()), &cells(records, |record| record.output))
        .with(FEATURE.name, cells(records, |record| record.feature.as_str()))
        .with("mean", cells(records, |record| known_mean(record.values.iter().copied())));
    for percentile in PERCENTILES {
        let share = f64::from(percentile) / 100.0;
        let column = Column::number(format!("p{percentile}"), None);
        table = table.with(column, cells(records, |record| quantile(&record.values, share)));
    }
    table.with("points", cells(records, |record| record.values.len() as i64))
}
