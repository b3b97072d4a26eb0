//! `model.fit` fits a learner on a whole dataset, and makes of it a model that stands on its own.
//!
//! What that takes depends on the kind of target, and is in `targets`. This file has the settings, and turns
//! what the learner reports of its fit into tables.

use pozzolan_sdk::offers::Trace;
use pozzolan_sdk::prelude::*;

use crate::learn::auto;
use crate::sample::{PlannedDataset, Sample};
use crate::surrogate;
use crate::targets::number::unexplained;
use crate::targets::{self, Fitted};

/// Fits a learner on all rows of a dataset.
///
/// The model carries its units, its derived features and the tests that it was fitted on, so whoever gets
/// its file can read those mixes, and for a mix's strength their results. `model.share` takes them out. Each
/// prediction of a number comes with:
///
/// - an interval, `NAME_lower` to `NAME_upper`, calibrated on the errors of five more fits that each hold out
///   a fifth of the groups. From 20 to 150 groups, that is done three times over, as it would hang on the
///   seed. Its width follows the prediction. A learner's own intervals keep their shape, and are widened or
///   narrowed to the `coverage`. From six groups, until there are enough for that (nine, for 90 %), it
///   goes by Student's t. With fewer it is empty.
/// - a flag `outside`, set where an input or a derived column is beyond its tested range, where almost no
///   test has such an age, or where the recipe is further from every tested one than nine in ten of those are
///   from their nearest neighbour. The interval does not hold there. Where a gap of over half an input's
///   range parts two families of 20 recipes or more, such as mortars and concretes, a range that is far
///   narrower in one of them holds for that one. A mix is also outside if it parts what never varied apart in
///   the tests, such as shares that always made 100 %.
/// - a `reason`, where there is no number, as for a negative mass or an age of 0, or where a negative
///   strength was raised to 0, or where a test of that very mix is unexplained.
///
/// A class comes with its `probability`, with `probability_NAME` for each class, and with `outside` and
/// `reason`. The probabilities are calibrated as by `learn.calibrated`, except those of photos.
///
/// For a mix's strength, the report says how often the model breaks the laws of `model.dataset`, and names
/// the tests that lie further from what the other mixes predict than chance gives in one table of twenty.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Fit {
    /// The share of new tests that the interval should hold.
    #[schemars(range(min = 0.5, max = 0.999))]
    #[schemars(extend("unit" = "1"))]
    coverage: f64,
}

impl Default for Fit {
    fn default() -> Self {
        Self { coverage: 0.9 }
    }
}

impl Operator for Fit {
    const NAME: &str = surrogate::OPERATOR;
    const INPUTS: &[Port] =
        &[Port::table("data", "A dataset."), Port::learner("learner", "The learner.").or("learn.auto")];
    const OUTPUTS: &[Port] = &[
        Port::model("model", "The fitted model."),
        Port::table("history", "What the learner followed as it was fitted, such as a training curve."),
        Port::table(
            "choices",
            "What the learner settled on by itself, such as tuned settings or a blend's weights.",
        ),
        Port::table(
            "unexplained",
            "The tests that lie far from what the other groups predict for them, the furthest first.",
        ),
    ];
    const EXAMPLE: &str = "uses: model.fit\nin: { data: dataset, learner: linear }\nwith: { coverage: 0.95 }";
    const EXAMPLE_RESULT: &str = "\
        outputs: strength [MPa]\n\
        extras: strength_lower [MPa], strength_upper [MPa], outside, reason";
    const CITATIONS: &[&str] = &[
        "Vovk, V. (2015). Cross-conformal predictors. Annals of Mathematics and Artificial Intelligence 74.",
    ];

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let PlannedDataset { layout, columns, target_kind } = PlannedDataset::check(plan)?;
        // A dataset leaves its features open while its values may yet change them.
        let model = if columns.features.is_empty() {
            Shape::Unknown
        } else {
            targets::of(target_kind).signature(&layout, &columns).map_or(Shape::Unknown, Shape::from)
        };
        Some(vec![
            model,
            history_table(&[], &[]).layout().into(),
            choices_table(&[]).layout().into(),
            Shape::Unknown,
        ])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let sample = Sample::new(&task.input("data")?)?;
        let mut learner: Recipe = task.input("learner")?;
        auto::choose_members(&mut learner, sample.rows.len());
        let Fitted { model, history, choices, unexplained } =
            targets::of(sample.target_kind).fit(&learner, &sample, self.coverage, task)?;
        let history = history_table(&model.signature.outputs, &history);
        Ok(vec![
            model.into(),
            history.into(),
            choices_table(&choices).into(),
            unexplained::table(&unexplained, &sample)?.into(),
        ])
    }
}

fn choices_table(choices: &[(String, String)]) -> Table {
    let (names, values): (Vec<String>, Vec<String>) = choices.iter().cloned().unzip();
    Table::new(choices.len()).with("name", names).with("value", values)
}

/// Returns a row for each step of each trace. `history` has the traces of each of the `outputs`.
fn history_table(outputs: &[Column], history: &[Vec<Trace>]) -> Table {
    let mut targets = Vec::new();
    let mut metrics = Vec::new();
    let mut steps = Vec::new();
    let mut values = Vec::new();
    let mut units = Vec::new();
    for (output, traces) in outputs.iter().zip(history) {
        for trace in traces {
            let unit = if trace.is_in_unit_of_target() { output.shown_unit() } else { None };
            for (&step, &value) in trace.steps.iter().zip(&trace.values) {
                targets.push(output.name.as_str());
                metrics.push(trace.metric.as_str());
                steps.push(i64::from(step));
                values.push(value);
                units.push(unit.map(Unit::to_string));
            }
        }
    }
    Table::new(values.len())
        .with("target", targets)
        .with("metric", metrics)
        .with("step", steps)
        .with(Column::number("value", None).with_units_in("unit"), values)
        .with("unit", units)
}
