//! `model.load` reads a model from a file. A file from an earlier release is brought up to date here, so that
//! no other operator has to know of those.

use pozzolan_sdk::Value;
use pozzolan_sdk::action::Action;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Consent;

use crate::surrogate;

/// Loads a model that a run has saved as `NAME.model.parquet`.
///
/// The file names the operators that made it, whose plugins must be there. Only a model from `python.learner`
/// holds code, and it is refused without `trust`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Load {
    /// The model's file.
    path: Glob,
    /// Lets the code in the file run, with all your rights. Set it only for a file from somebody whom you
    /// trust.
    #[serde(default)]
    trust: Consent,
}

impl Operator for Load {
    const NAME: &str = "model.load";
    const INPUTS: &[Port] = &[];
    const OUTPUTS: &[Port] = &[Port::model("model", "The model.")];
    const EXAMPLE: &str = "uses: model.load\nwith: { path: saved/strength.model.parquet }";
    const EXAMPLE_RESULT: &str = "\
        outputs: strength [MPa]\n\
        extras: strength_lower [MPa], strength_upper [MPa], outside, reason";

    fn actions() -> Vec<Action> {
        vec![Action::on_saved_model("load")]
    }

    fn plan(&self, _: &mut Plan) -> Option<Vec<Shape>> {
        None
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let file = task.file()?;
        match task.host.load(file, self.trust)? {
            Value::Model(mut model) => {
                migrate(&mut model);
                Ok(vec![model.into()])
            }
            other => bail!("{} holds {}, not a model", file.name, other.kind().noun()),
        }
    }
}

/// Brings the signature of a saved model up to date.
fn migrate(model: &mut Model) {
    let signature = &mut model.signature;
    let standard_extras = surrogate::extras(&signature.outputs);
    // The assessments of the first version of `model.fit` had no `reason`.
    if model.operator == surrogate::OPERATOR && model.version == 1 {
        signature.extras = standard_extras;
        return;
    }
    // The first release saved no roles. Whichever operator made a model, its extras then had their visible
    // names.
    for extra in signature.extras.iter_mut().filter(|extra| extra.role.is_none()) {
        if let Some(standard) = standard_extras.iter().find(|standard| standard.name == extra.name) {
            extra.role = standard.role.clone();
        }
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::wire::Packed;

    use super::*;

    fn strength() -> Column {
        Column::number("strength", Unit::parse("MPa"))
    }

    /// Migrates a model that was saved with these extras, but without their roles.
    fn migrated(operator: &str, version: u32, extras: &[Column]) -> Vec<Column> {
        let extras = extras.iter().map(|extra| extra.renamed(&extra.name)).collect();
        let signature = Signature { extras, ..Signature::new(Vec::new(), vec![strength()]) };
        let mut model = Model::from_payload(operator, version, signature, Packed::default());
        migrate(&mut model);
        model.signature.extras
    }

    #[test]
    fn the_extras_of_an_earlier_model_get_their_roles() {
        let current = [strength().lower_end(), strength().upper_end(), Column::outside(), Column::reason()];
        assert_eq!(migrated("model.fit", 1, &current[..3]), current);
        assert_eq!(migrated("model.fit", 2, &current), current);
        assert_eq!(migrated("mix.inventory", 1, &[Column::reason()]), [Column::reason()]);

        let probability = [Column::number("probability", None)];
        assert_eq!(migrated("learn.image_classifier", 1, &probability), probability);
    }
}
