//! Predicting with a model, and asking it for its offers. The host passes each call to the model's own
//! plugin.

use std::sync::{Arc, PoisonError};

use serde::de::IgnoredAny;

use crate::interface::host::Object;
use crate::offers::{Assess, InNumbers, Offer, Predict};
use crate::protocol::OpenRequest;
use crate::{Column, Host, Model, Result, Signature, Table, TargetKind, bail};

impl Model {
    /// The model's outputs for each row. Its inputs are found by name, and converted to its units.
    pub fn predict(&self, rows: &Table, host: Host) -> Result<Table> {
        self.ask_for_columns::<Predict>(rows, &self.signature.outputs, host)
    }

    /// Like [`predict`](Self::predict), followed by the signature's `extras`. This costs more.
    pub fn assess(&self, rows: &Table, host: Host) -> Result<Table> {
        let Signature { outputs, extras, .. } = &self.signature;
        if extras.is_empty() {
            return self.predict(rows, host);
        }
        self.ask_for_columns::<Assess>(rows, &[outputs.as_slice(), extras].concat(), host)
    }

    /// A model of classes as one whose outputs are their probabilities, which can be explained and searched.
    /// Any other model stays as it is.
    pub fn in_numbers(self, host: Host) -> Result<Self> {
        if self.signature.target_kind() != TargetKind::Class {
            return Ok(self);
        }
        Ok(self.ask::<InNumbers>(&(), host)?.unwrap_or(self))
    }

    /// Asks for something that only some models have. `None` means that this one does not.
    pub fn ask<O: Offer>(&self, request: &O::Request, host: Host) -> Result<Option<O::Reply>> {
        self.object(host)?.ask::<O>(request)
    }

    /// The columns of `rows` that the model needs, as it needs them. That is the request of most offers.
    pub fn inputs_of(&self, rows: &Table, host: Host) -> Result<Table> {
        rows.conform(&self.signature.inputs, host)
    }

    /// Asks for a table with a row for each of `rows`. Its columns count by position, and become `columns`.
    fn ask_for_columns<O>(&self, rows: &Table, columns: &[Column], host: Host) -> Result<Table>
    where
        O: Offer<Request = Table, Reply = Table>,
    {
        let Some(reply) = self.ask::<O>(&self.inputs_of(rows, host)?, host)? else {
            bail!("`{}` lacks `{}`", self.operator, O::NAME);
        };
        let arrays = reply.batch().columns();
        let size = (reply.rows(), arrays.len());
        let due_size = (rows.rows(), columns.len());
        if size != due_size {
            bail!("`{}` predicted {size:?} rows and columns, where {due_size:?} were due", self.operator);
        }
        Ok(Table::from_columns(rows.rows(), columns.iter().cloned().zip(arrays.iter().cloned())))
    }

    /// The model as its plugin has loaded it. The first call loads it.
    pub(super) fn object(&self, host: Host) -> Result<Arc<Object>> {
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(object) = &*loaded {
            return Ok(object.clone());
        }
        let (object, IgnoredAny) = host.open(&OpenRequest::Model(self.clone()))?;
        Ok(loaded.insert(Arc::new(object)).clone())
    }
}
