//! `model.predict`: a model's predictions beside the rows that they are for.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, names};

/// Adds a model's predictions to each row of a table.
///
/// The model's inputs are found by name, and converted to its units. A prediction always has the name of the
/// model's output. A column of the table that has that name too is kept, as `NAME_measured`. A class comes with
/// its `probability`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Predict {}

impl Operator for Predict {
    const NAME: &str = "model.predict";
    const INPUTS: &[Port] =
        &[Port::model("model", "The model."), Port::table("data", "The rows to predict.").by_part()];
    const OUTPUTS: &[Port] = &[Port::table(
        "predictions",
        "The rows with the model's outputs, and its interval and flag if it has them.",
    )];
    const EXAMPLE: &str = "uses: model.predict\nin: { model: strength, data: tests }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let (signature, layout) = (plan.signature("model")?, plan.layout("data")?);
        plan.check(Place::port("data"), layout.supplies(&signature.inputs));
        Some(vec![layout.followed_by(&[signature.outputs, signature.extras].concat()).into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (model, data, host) = (task.input::<Model>("model")?, task.input::<Table>("data")?, task.host);
        let assessed = model.assess(&data, host)?;
        pozzolan_mixes::materials::check_mixes(&model.signature, &data, &assessed, host)?;
        let share = |rows: usize| format!("{rows} of {}", names::count(data.rows(), "row"));
        for (input, values) in
            model.inputs_of(&data, host)?.columns().filter(|(_, values)| values.logical_null_count() > 0)
        {
            host.warn(format!(
                "`{}` is empty in {}, where the learner fills it in",
                input.name,
                share(values.logical_null_count())
            ));
        }
        let outside =
            assessed.numbers("outside").map_or(0, |flags| flags.iter().filter(|flag| **flag == 1.0).count());
        if outside > 0 && !model.signature.extras.is_empty() {
            host.warn(format!(
                "the model was fitted on nothing like {}: see the column `outside`",
                share(outside)
            ));
        }
        Ok(vec![data.followed_by(&assessed).into()])
    }
}
