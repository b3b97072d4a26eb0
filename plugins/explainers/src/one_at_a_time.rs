//! `explain.one_at_a_time`: the prediction with each input lowered and raised in turn.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::{known_mean, sorted};
use pozzolan_sdk::{names, quantile};

use crate::probe::{self, Outcomes, Scope, cells};
use crate::slider::Slider;

/// Lowers and raises each input in turn, with the others as they are, and gives the mean prediction for each.
///
/// By default each row's value changes by 5 %. On the model of `mix.inventory`, that is what a change of 5 % in a
/// material's mass, or equally in its price or its carbon factor, does to the cost and the CO2. With one row as
/// `data`, such as a chosen design, the result is that design's own. A model that answers in steps, as trees do, is
/// read along straight lines between the tested values.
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

struct Swing {
    output: usize,
    feature: String,
    /// The mean predictions: as the rows are, with the input lowered, and with it raised.
    means: [f64; 3],
}

impl Swing {
    fn size(&self) -> f64 {
        let [base, low, high] = self.means;
        if (low + high).is_nan() { f64::NAN } else { low.max(high).max(base) - low.min(high).min(base) }
    }
}

impl Operator for OneAtATime {
    const NAME: &str = "explain.one_at_a_time";
    const INPUTS: &[Port] = probe::PORTS;
    const OUTPUTS: &[Port] = &[Port::table(
        "swings",
        "For each `output` and `feature`: the mean prediction as it is (`base`), and with the feature `lowered` and \
         `raised`. The largest `swing` comes first.",
    )];
    const EXAMPLE: &str =
        "uses: explain.one_at_a_time\nin: { model: inventory, data: tests }\nwith: { outputs: [cost, co2] }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        if self.percentiles.is_some_and(|[low, high]| !(0.0 <= low && low < high && high <= 100.0)) {
            plan.problem(at!("percentiles"), Error::new("percentiles rise, and lie between 0 and 100"));
        }
        Some(vec![self.table(&self.scope.plan(plan)?.1, &[]).layout().into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let probe = self.scope.probe(task)?;
        let (rows, inputs) = (probe.sample(self.rows)?, probe.amounts()?);
        let base = probe.predict(&rows)?;
        let swings = |i: usize| {
            let (input, values) = (&inputs[i], rows.numbers(&inputs[i].name)?);
            let source = probe.tested.as_ref().filter(|_| probe.rows.rows() == 1).unwrap_or(&probe.rows);
            let all = sorted(source.numbers(&input.name)?);
            let slider = Slider::new(&probe, &rows, input)?;
            let moved = |side: usize| {
                let value = |x: &f64| match self.percentiles {
                    Some(ends) => quantile(&all, ends[side] / 100.0),
                    None => x + [-1.0, 1.0][side] * self.change * x.abs(),
                };
                slider.at(&cells(&values, value))
            };
            let (low, high, level) = (moved(0)?, moved(1)?, slider.at(&values)?);
            let swing = |output: usize| {
                let middle = known_mean(base[output].iter().copied());
                let mean = |moved: &[f64]| {
                    middle + known_mean(moved.iter().zip(&level[output]).map(|(new, old)| new - old))
                };
                Swing {
                    output,
                    feature: input.name.clone(),
                    means: [middle, mean(&low[output]), mean(&high[output])],
                }
            };
            Ok((0..base.len()).map(swing).collect::<Vec<_>>())
        };
        let mut swings: Vec<Swing> = task.host.map(inputs.len(), swings)?.into_iter().flatten().collect();
        swings.sort_by(|a, b| a.output.cmp(&b.output).then(b.size().max(0.0).total_cmp(&a.size().max(0.0))));
        let ([low, high], rows) = (self.moves(), names::count(rows.rows(), "row"));
        task.host
            .method(format!("Each input of {{model}} was varied on its own ({low} and {high}), in {rows}."));
        Ok(vec![self.table(&probe.outputs, &swings).into()])
    }
}

impl OneAtATime {
    fn moves(&self) -> [String; 2] {
        match self.percentiles {
            Some(ends) => ends.map(|end| format!("percentile {}", names::round(end))),
            None => {
                ["lowered", "raised"].map(|way| format!("{way} by {} %", names::round(100.0 * self.change)))
            }
        }
    }

    fn table(&self, outputs: &Outcomes, swings: &[Swing]) -> Table {
        let mean = |i: usize| cells(swings, |swing| swing.means[i]);
        let change = |i: usize| {
            cells(swings, |swing| 100.0 * (swing.means[i] - swing.means[0]) / swing.means[0].abs())
        };
        let [low, high] = self.moves();
        outputs
            .with_units(Table::new(swings.len()), swings.iter().map(|swing| swing.output))
            .with("feature", cells(swings, |swing| swing.feature.as_str()))
            .with(outputs.column("base"), mean(0))
            .with(outputs.column("lowered"), mean(1))
            .with(outputs.column("raised"), mean(2))
            .with(outputs.column("swing"), cells(swings, Swing::size))
            .with(Column::number("lowered_change", Unit::parse("%")), change(1))
            .with(Column::number("raised_change", Unit::parse("%")), change(2))
            .annotated(pozzolan_sdk::annotations::Moves::KEY, &pozzolan_sdk::annotations::Moves([low, high]))
    }
}
