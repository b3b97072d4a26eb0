//! The trait of a model's inside, which a plugin implements for each kind of model that it makes.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::offers::{Call, Holding};
use crate::wire::Packed;
use crate::{Column, Host, Model, Result, Signature, Table, bail};

/// The inside of a model. Its serialised form is the payload, which may hold tables and other models.
///
/// A payload may come from a damaged file, so deserialising should refuse one that `predict` cannot use.
pub trait Predictor: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// The version of the serialised form. Raise it when that changes, and read the old one in `upgrade`.
    const VERSION: u32;
    /// What its payload keeps of the tests, apart from the models inside it. One that does not say may keep
    /// all.
    const HOLDS: Option<Holding> = None;

    /// One column for each output. `rows` has the model's inputs, in their order and units.
    fn predict(&self, rows: &Table, host: Host) -> Result<Table>;

    /// Answers the [`offers`](mod@crate::offers) that this model makes, and leaves the others alone.
    fn offer(&self, _call: &mut Call, _host: Host) -> Result<()> {
        Ok(())
    }

    /// For a learner's model that answers [`Assess`](crate::offers::Assess): the columns that follow its
    /// `outputs` there, such as each output's [`lower_end`](Column::lower_end) and
    /// [`upper_end`](Column::upper_end). A wrapping model has those of the one inside it.
    fn extras(&self, _outputs: &[Column]) -> Vec<Column> {
        match self.wrapped() {
            Some(inner) => inner.signature.extras.clone(),
            None => Vec::new(),
        }
    }

    /// The model inside this one, if this one's predictions are that one's.
    ///
    /// Every offer that [`offer`](Self::offer) leaves alone is then passed on to it, also one that this
    /// plugin has never heard of. Use [`Call::withhold`] for an offer whose reply would be wrong for this
    /// model.
    fn wrapped(&self) -> Option<&Model> {
        None
    }

    /// Turns rows of this model's inputs into those of the [`wrapped`](Self::wrapped) one. It is applied to
    /// every table in a request that is passed on.
    fn rows_for_wrapped(&self, rows: Table, _host: Host) -> Result<Table> {
        Ok(rows)
    }

    /// Reads a payload that has an earlier version.
    fn upgrade(version: u32, _payload: &Packed) -> Result<Self> {
        bail!("its format, version {version}, cannot be read")
    }
}

impl Model {
    /// A model for `operator` to return. Its [`Entry`](crate::Entry) must name `P`.
    pub fn new<P: Predictor>(operator: &str, signature: Signature, predictor: &P) -> Result<Self> {
        Ok(Self::from_payload(operator, P::VERSION, signature, Packed::new(predictor)?))
    }
}
