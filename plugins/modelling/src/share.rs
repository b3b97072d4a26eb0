//! `model.share` takes the tests that a model was fitted on out of it, since a lab's mixes may be its secret.

use pozzolan_sdk::action::Action;
use pozzolan_sdk::prelude::*;

use crate::contents;
use crate::surrogate::{self, Surrogate};

/// Takes the lab's test rows out of a model, so that it can be sent to others.
///
/// Its predictions and intervals stay the same. It keeps the tested range of each input, and `outside` then
/// goes by those ranges and the tested ages alone, so an untested blend of tested amounts is no longer
/// flagged.
///
/// The Gaussian process, SVR, `learn.concrete` and `learn.auto`, which includes one of those, predict from
/// the tests themselves and are refused. Trees and networks keep no rows, but their predictions for the
/// tested mixes are close to the results.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Share {}

impl Operator for Share {
    const NAME: &str = "model.share";
    const INPUTS: &[Port] = &[Port::model("model", "A fitted model.")];
    const OUTPUTS: &[Port] = &[Port::model("model", "The model without its test rows.")];
    const EXAMPLE: &str = "uses: model.share\nin: { model: strength }";
    const EXAMPLE_RESULT: &str = "\
        outputs: strength [MPa]\n\
        extras: strength_lower [MPa], strength_upper [MPa], outside, reason";

    fn actions() -> Vec<Action> {
        vec![Action::on_saved_model("share")]
    }

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        Some(vec![plan.signature("model")?.into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let model: Model = task.input("model")?;
        if let Some(obstacle) = contents::obstacle_to_sharing(&contents::components(&model, task.host)?) {
            return Err(Error::new(obstacle).help(contents::OTHER_LEARNERS));
        }
        // Any other model that has come this far holds no tests.
        if model.operator != surrogate::OPERATOR {
            return Ok(vec![model.into()]);
        }
        let shared = model.payload.unpack::<Surrogate>()?.without_tests(task.host)?;
        Ok(vec![Model::new(&model.operator, model.signature.clone(), &shared)?.into()])
    }
}
