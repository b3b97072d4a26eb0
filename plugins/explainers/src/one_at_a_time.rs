//! The operator `explain.one_at_a_time` lowers and raises each input in turn, and gives how far the mean
//! prediction swings. Its table is what a tornado chart draws.

use pozzolan_sdk::annotations::Moves;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::{known_mean, sorted};
use pozzolan_sdk::{names, quantile};

use crate::chosen_outputs::{ChosenOutputs, Predictions};
use crate::explained_model::ExplainedModel;
use crate::long_table::{FEATURE, cells};
use crate::response::Response;
use crate::scope::{self, Scope};

/// Lowers and raises each input in turn, with the others as they are, and gives the mean prediction for each.
///
/// By default each row's value changes by 5 %. On the model of `mix.inventory`, that is what a change of 5 %
/// in a material's mass, or equally in its price or its carbon factor, does to the cost and the CO2. With one
/// row as `data`, such as a chosen design, the result is that design's own. A model that answers in steps, as
/// trees do, is read along straight lines between the tested values.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct OneAtATime {
    #[serde(flatten)]
    scope: Scope,
    /// How far each input moves either way, as a share of its value.
    #[schemars(range(min = 0.0001, max = 1))]
    #[schemars(extend("unit" = "1"))]
    change: f64,
    /// Two percentiles of each input in the data, such as `[5, 95]`, to which it is set instead.
    #[schemars(inner(range(min = 0, max = 100)))]
    percentiles: Option<[f64; 2]>,
    /// The most rows that are averaged, drawn at random.
    #[schemars(range(min = 1, max = 1_000_000))]
    rows: usize,
}

impl Default for OneAtATime {
    fn default() -> Self {
        Self { scope: Scope::default(), change: 0.05, percentiles: None, rows: 2000 }
    }
}

/// This is what moving one input does to one output.
struct Swing {
    output: usize,
    feature: String,
    /// These are the mean predictions: as the rows are, with the input lowered, and with it raised.
    base: f64,
    lowered: f64,
    raised: f64,
}

impl Swing {
    /// Returns the span of the three predictions. The base counts too, since both moves may go the same way.
    fn size(&self) -> f64 {
        let Self { base, lowered, raised, .. } = *self;
        // `max` and `min` would pass over a missing prediction.
        if (lowered + raised).is_nan() {
            return f64::NAN;
        }
        lowered.max(raised).max(base) - lowered.min(raised).min(base)
    }

    /// A missing size counts as 0, so that it comes last.
    fn rank(&self) -> f64 {
        self.size().max(0.0)
    }

    fn percent_from_base(&self, prediction: f64) -> f64 {
        100.0 * (prediction - self.base) / self.base.abs()
    }
}

/// These are the values that an input is given, one for each row.
struct MovedValues {
    lowered: Vec<f64>,
    raised: Vec<f64>,
}

impl Operator for OneAtATime {
    const NAME: &str = "explain.one_at_a_time";
    const INPUTS: &[Port] = scope::MODEL_AND_DATA;
    const OUTPUTS: &[Port] = &[Port::table(
        "swings",
        "For each `output` and `feature`: the mean prediction as it is (`base`), and with the feature \
         `lowered` and `raised`. The largest `swing` comes first.",
    )];
    const EXAMPLE: &str =
        "uses: explain.one_at_a_time\nin: { model: inventory, data: tests }\nwith: { outputs: [cost, co2] }";
    const EXAMPLE_RESULT: &str = "\
        output,feature,base,lowered,raised,swing\n\
        co2,cement,291.5,279.55,303.45,23.9\n\
        co2,slag,291.5,290.39,292.60,2.2\n\
        … 14 rows";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        if let Some([low, high]) = self.percentiles
            && low >= high
        {
            plan.problem(at!("percentiles"), Error::new("percentiles rise, and lie between 0 and 100"));
        }
        let outputs = self.scope.plan(plan)?;
        Some(vec![self.table(&outputs, &[]).layout().into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let explained = ExplainedModel::from_ports(&self.scope, task)?;
        let rows = explained.sample(self.rows)?;
        let inputs = explained.numeric_inputs()?;
        let predictions = explained.predict(&rows)?;

        let swings_by_input =
            task.host.map(inputs.len(), |i| self.swings(&explained, &rows, &inputs[i], &predictions))?;
        let mut swings: Vec<Swing> = swings_by_input.into_iter().flatten().collect();
        swings.sort_by(|first, second| {
            first.output.cmp(&second.output).then(second.rank().total_cmp(&first.rank()))
        });

        let Moves([lowered, raised]) = self.moves();
        let row_count = names::count(rows.rows(), "row");
        task.host.method(format!(
            "Each input of {{model}} was varied on its own ({lowered} and {raised}), in {row_count}."
        ));
        Ok(vec![self.table(&explained.outputs, &swings).into()])
    }
}

impl OneAtATime {
    /// Returns the swing of each output for one input. `predictions` are those of the rows as they are.
    fn swings(
        &self,
        explained: &ExplainedModel,
        rows: &Table,
        input: &Column,
        predictions: &Predictions,
    ) -> Result<Vec<Swing>> {
        let values = rows.numbers(&input.name)?;
        let moved = self.moved_values(explained, input, &values)?;
        let response = Response::new(explained, rows, input)?;
        let lowered = response.at(&moved.lowered)?;
        let raised = response.at(&moved.raised)?;
        // For a model that answers in steps, this differs a little from the predictions. So the changes are
        // measured along the response, and then added to the true mean.
        let unmoved = response.at(&values)?;

        let mut swings = Vec::new();
        for (output, predictions) in predictions.iter().enumerate() {
            let base = known_mean(predictions.iter().copied());
            swings.push(Swing {
                output,
                feature: input.name.clone(),
                base,
                lowered: base + mean_change(&unmoved[output], &lowered[output]),
                raised: base + mean_change(&unmoved[output], &raised[output]),
            });
        }
        Ok(swings)
    }

    fn moved_values(
        &self,
        explained: &ExplainedModel,
        input: &Column,
        values: &[f64],
    ) -> Result<MovedValues> {
        let Some([low, high]) = self.percentiles else {
            return Ok(MovedValues {
                lowered: values.iter().map(|value| value - self.change * value.abs()).collect(),
                raised: values.iter().map(|value| value + self.change * value.abs()).collect(),
            });
        };
        // A single design has no percentiles, so it takes those of the model's tests.
        let population = match &explained.tested {
            Some(tested) if explained.rows.rows() == 1 => tested,
            _ => &explained.rows,
        };
        let sorted_values = sorted(population.numbers(&input.name)?);
        Ok(MovedValues {
            lowered: vec![quantile(&sorted_values, low / 100.0); values.len()],
            raised: vec![quantile(&sorted_values, high / 100.0); values.len()],
        })
    }

    fn moves(&self) -> Moves {
        if let Some(percentiles) = self.percentiles {
            return Moves(percentiles.map(|percentile| format!("percentile {}", names::round(percentile))));
        }
        let percent = names::round(100.0 * self.change);
        Moves([format!("lowered by {percent} %"), format!("raised by {percent} %")])
    }

    fn table(&self, outputs: &ChosenOutputs, swings: &[Swing]) -> Table {
        let in_percent = |name: &str| Column::number(name, Unit::parse("%"));
        outputs
            .add_names_and_units(Table::new(swings.len()), &cells(swings, |swing| swing.output))
            .with(FEATURE.name, cells(swings, |swing| swing.feature.as_str()))
            .with(outputs.in_unit_of_output("base"), cells(swings, |swing| swing.base))
            .with(outputs.in_unit_of_output("lowered"), cells(swings, |swing| swing.lowered))
            .with(outputs.in_unit_of_output("raised"), cells(swings, |swing| swing.raised))
            .with(outputs.in_unit_of_output("swing"), cells(swings, Swing::size))
            .with(in_percent("lowered_change"), cells(swings, |swing| swing.percent_from_base(swing.lowered)))
            .with(in_percent("raised_change"), cells(swings, |swing| swing.percent_from_base(swing.raised)))
            .with_annotation(&self.moves())
    }
}

/// Returns the mean change over the rows that have both predictions.
fn mean_change(before: &[f64], after: &[f64]) -> f64 {
    known_mean(before.iter().zip(after).map(|(before, after)| after - before))
}
