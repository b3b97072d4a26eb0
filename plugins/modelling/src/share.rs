//! `model.share`: a model without the tests that it was fitted on.

use pozzolan_sdk::prelude::*;

use crate::describe;
use crate::surrogate::Surrogate;

/// Takes the lab's test rows out of a model, so that it can be sent to others.
///
/// Its predictions and intervals stay the same. It keeps the tested range of each input, and `outside` then goes by
/// those ranges and the tested ages alone, so an untested blend of tested amounts is no longer flagged.
///
/// The Gaussian process, SVR and `learn.auto`, which includes that process, predict from the tests themselves and are
/// refused. Trees and networks keep no rows, but their predictions for the tested mixes are close to the results.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Share {}

impl Operator for Share {
    const NAME: &str = "model.share";
    const INPUTS: &[Port] = &[Port::model("model", "A fitted model.")];
    const OUTPUTS: &[Port] = &[Port::model("model", "The model without its test rows.")];
    const EXAMPLE: &str = "uses: model.share\nin: { model: strength }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        Some(vec![plan.signature("model")?.into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let model: Model = task.input("model")?;
        if let Some(obstacle) = describe::obstacle(&describe::members(&model, task.host)?) {
            return Err(Error::new(obstacle).help(describe::OTHER_LEARNERS));
        }
        let Some(surrogate) = Surrogate::of(&model)? else { return Ok(vec![model.into()]) };
        let shared = surrogate.without_tests(task.host)?;
        Ok(vec![Model::new(&model.operator, model.signature.clone(), &shared)?.into()])
    }
}
