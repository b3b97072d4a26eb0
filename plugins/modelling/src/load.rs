//! `model.load`: a model from a file.

use pozzolan_sdk::Value;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Consent;

use crate::surrogate;

/// Loads a model that a run has saved as `NAME.model.parquet`.
///
/// The file names the operators that made it, whose plugins must be there. Only a model from `python.learner` holds
/// code, and it is refused without `trust`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Load {
    /// The model's file.
    path: Glob,
    /// Lets the code in the file run, with all your rights. Set it only for a file from somebody whom you trust.
    #[serde(default)]
    trust: Consent,
}

impl Operator for Load {
    const NAME: &str = "model.load";
    const INPUTS: &[Port] = &[];
    const OUTPUTS: &[Port] = &[Port::model("model", "The model.")];
    const EXAMPLE: &str = "uses: model.load\nwith: { path: saved/strength.model.parquet }";

    fn plan(&self, _: &mut Plan) -> Option<Vec<Shape>> {
        None
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let file = task.file()?;
        match task.host.load(file, self.trust)? {
            Value::Model(mut model) => {
                surrogate::migrate(&mut model);
                Ok(vec![model.into()])
            }
            other => bail!("{} holds {}, not a model", file.name, other.kind().noun()),
        }
    }
}
