//! `learn.given` lets a model that needs no fitting, such as a code's formula, stand where a learner does.

use pozzolan_sdk::names;
use pozzolan_sdk::offers::{self, Call, Holding};
use pozzolan_sdk::prelude::*;

use crate::targets::class::GIVEN;

/// Learns nothing, and predicts with a model that is given, such as a `model.formula`.
///
/// The model's inputs must be among the features. With this, `model.fit` gives a formula intervals from its
/// errors, and `learn.blend` weighs it against learners. `model.validate` needs none of it, since it takes a
/// model as it is.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Given {}

impl Learner for Given {
    const NAME: &str = GIVEN;
    const PHRASE: &str = "the model {model} as it is given";
    const INPUTS: &[Port] = &[Port::model("model", "The model. It needs an output for each target.")];
    const EXAMPLE: &str = "uses: learn.given\nin: { model: model_formula }";
    const EXAMPLE_RESULT: &str = "strength [MPa]\n… 103 rows";
    const TARGETS: &[TargetKind] = &[TargetKind::Number, TargetKind::Class];
    type Fitted = GivenModel;

    fn fit(&self, data: &Training, task: &Task) -> Result<GivenModel> {
        let model: Model = task.input("model")?;
        let features = data.features.layout();
        features.supplies(&model.signature.inputs).map_err(|error| error.context("among the features"))?;
        Ok(GivenModel { outputs: outputs_for(&model.signature, &data.targets.layout().columns)?, model })
    }
}

/// Returns the output of a model that stands for each target, in that target's unit. It has the target's
/// name, unless there is only one of each.
pub fn outputs_for(model: &Signature, targets: &[Column]) -> Result<Vec<Column>> {
    let known = model.outputs.iter().map(|output| output.name.as_str());
    let mut outputs = Vec::new();
    for target in targets {
        let only = (targets.len() == 1 && model.outputs.len() == 1).then_some(0);
        let Some(position) = names::position(&target.name, known.clone()).or(only) else {
            let error = Error::new(format!("the model has no output `{}`", target.name));
            return Err(error.help(format!("give the target's name to one of {}", names::list(known))));
        };
        let output = &model.outputs[position];
        let wanted = Column { name: output.name.clone(), role: None, ..target.clone() };
        if target.kind == ColumnKind::Text && output.kind != ColumnKind::Text {
            let error = Error::new(format!("`{}` is a class, but the model gives a number", target.name));
            return Err(error.help("put the classes in quotes, as in `if(x < 1, '2', '1')` or `'true'`"));
        }
        output.conversion_to(&wanted)?;
        outputs.push(wanted);
    }
    Ok(outputs)
}

#[derive(Serialize, Deserialize)]
pub struct GivenModel {
    model: Model,
    outputs: Vec<Column>,
}

impl Predictor for GivenModel {
    const VERSION: u32 = 1;
    const HOLDS: Option<Holding> = Some(Holding::NoRows);

    fn predict(&self, rows: &Table, host: Host) -> Result<Table> {
        self.model.predict(rows, host)?.conform(&self.outputs, host)
    }

    fn offer(&self, call: &mut Call, host: Host) -> Result<()> {
        call.consider::<offers::Probabilities>(|rows| {
            self.model.ask::<offers::Probabilities>(&self.model.inputs_of(&rows, host)?, host)
        })
    }
}
