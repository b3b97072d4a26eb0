//! Fitted models: using one from any plugin, and implementing one.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::host::Object;
use crate::offers::{self, Call, Holding, Offer};
use crate::protocol::OpenRequest;
use crate::wire::Packed;
use crate::{Column, ColumnRole, Error, Host, Layout, Result, Table, TargetKind, bail};

/// What a model needs and what it gives.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    /// The measured columns that it needs.
    pub inputs: Vec<Column>,
    /// What it predicts: numbers, or else one class as text, or one mask as an image.
    pub outputs: Vec<Column>,
    /// What its learner sees, where it has one behind derived columns. See [`offers::Features`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub features: Vec<Column>,
    /// The further columns of [`Model::assess`], such as the ends of an interval.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub extras: Vec<Column>,
}

impl Signature {
    pub fn new(inputs: Vec<Column>, outputs: Vec<Column>) -> Self {
        Self { inputs, outputs, ..Self::default() }
    }

    /// The kind of target that its outputs declare.
    pub fn target_kind(&self) -> TargetKind {
        TargetKind::of(&self.outputs)
    }

    /// The extra that has a role, such as the lower end of an output.
    pub fn extra(&self, role: &ColumnRole) -> Option<Column> {
        Layout::new(self.extras.clone()).with_role(role).cloned()
    }
}

/// A model from any plugin. It is loaded on first use, once for all its clones.
#[derive(Clone, Serialize, Deserialize)]
pub struct Model {
    /// The operator whose plugin can read the payload.
    pub operator: String,
    /// The version of the payload's format.
    pub version: u32,
    pub signature: Signature,
    pub payload: Packed,
    #[serde(skip)]
    loaded: Arc<Mutex<Option<Arc<Object>>>>,
}

impl Model {
    /// A model for `operator` to return. Its [`Entry`](crate::Entry) must name `P`.
    pub fn new<P: Predictor>(operator: &str, signature: Signature, predictor: &P) -> Result<Self> {
        Ok(Self::from_payload(operator, P::VERSION, signature, Packed::new(predictor)?))
    }

    pub fn from_payload(operator: &str, version: u32, signature: Signature, payload: Packed) -> Self {
        Self { operator: operator.into(), version, signature, payload, loaded: Arc::default() }
    }

    /// The model's outputs for each row. Its inputs are found by name, and converted to its units.
    pub fn predict(&self, rows: &Table, host: Host) -> Result<Table> {
        self.table::<offers::Predict>(rows, &self.signature.outputs, host)
    }

    /// Like [`predict`](Self::predict), followed by the signature's `extras`. This costs more.
    pub fn assess(&self, rows: &Table, host: Host) -> Result<Table> {
        let Signature { outputs, extras, .. } = &self.signature;
        if extras.is_empty() {
            return self.predict(rows, host);
        }
        self.table::<offers::Assess>(rows, &[outputs.as_slice(), extras].concat(), host)
    }

    /// Asks for something that only some models have. `None` means that this one does not.
    pub fn ask<O: Offer>(&self, request: &O::Request, host: Host) -> Result<Option<O::Reply>> {
        self.object(host)?.call(O::NAME, request)
    }

    /// The columns of `rows` that the model needs, as it needs them: the request of most offers.
    pub fn inputs_of(&self, rows: &Table, host: Host) -> Result<Table> {
        rows.conform(&self.signature.inputs, host)
    }

    fn table<O>(&self, rows: &Table, columns: &[Column], host: Host) -> Result<Table>
    where
        O: Offer<Request = Table, Reply = Table>,
    {
        let reply = self.ask::<O>(&self.inputs_of(rows, host)?, host)?;
        let reply = reply.ok_or_else(|| Error::new(format!("`{}` lacks `{}`", self.operator, O::NAME)))?;
        let arrays = reply.batch().columns();
        if (reply.rows(), arrays.len()) != (rows.rows(), columns.len()) {
            let (got, due) = ((reply.rows(), arrays.len()), (rows.rows(), columns.len()));
            bail!("`{}` predicted {got:?} rows and columns, where {due:?} were due", self.operator);
        }
        Ok(Table::from_columns(rows.rows(), columns.iter().cloned().zip(arrays.iter().cloned())))
    }

    pub(crate) fn object(&self, host: Host) -> Result<Arc<Object>> {
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(object) = &*loaded {
            return Ok(object.clone());
        }
        let (object, serde::de::IgnoredAny) = host.open(&OpenRequest::Model(self.clone()))?;
        Ok(loaded.insert(Arc::new(object)).clone())
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Model").field("operator", &self.operator).finish_non_exhaustive()
    }
}

/// The inside of a model. Its serialised form is the payload, which may hold tables and other models.
///
/// A payload may come from a damaged file, so deserialising should refuse one that `predict` cannot use.
pub trait Predictor: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// The version of the serialised form. Raise it when that changes, and read the old one in `upgrade`.
    const VERSION: u32;
    /// What its payload keeps of the tests, apart from the models inside it. One that does not say may keep all.
    const HOLDS: Option<Holding> = None;

    /// One column for each output. `rows` has the model's inputs, in their order and units.
    fn predict(&self, rows: &Table, host: Host) -> Result<Table>;

    /// Answers the [`offers`] that this model makes, and leaves the others alone.
    fn offer(&self, _call: &mut Call, _host: Host) -> Result<()> {
        Ok(())
    }

    /// For a learner's model that answers [`offers::Assess`]: the columns that follow its `outputs` there, such as
    /// each output's [`lower_end`](Column::lower_end) and [`upper_end`](Column::upper_end).
    fn extras(&self, _outputs: &[Column]) -> Vec<Column> {
        self.wrapped().map(|inner| inner.signature.extras.clone()).unwrap_or_default()
    }

    /// The model inside this one, if this one's predictions are that one's.
    ///
    /// Every offer that [`offer`](Self::offer) leaves alone is then passed on to it, also one that this plugin has
    /// never heard of. Use [`Call::withhold`] for an offer whose reply would be wrong for this model.
    fn wrapped(&self) -> Option<&Model> {
        None
    }

    /// Turns rows of this model's inputs into those of the [`wrapped`](Self::wrapped) one. It is applied to every
    /// table in a request that is passed on.
    fn rows_for_wrapped(&self, rows: Table, _host: Host) -> Result<Table> {
        Ok(rows)
    }

    /// Reads a payload that has an earlier version.
    fn upgrade(version: u32, _payload: &Packed) -> Result<Self> {
        bail!("its format, version {version}, cannot be read")
    }
}
