//! A fitted model as a value: what is saved, and what passes between nodes. `predicting.rs` puts it to work.

use std::fmt;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use crate::Signature;
use crate::interface::host::Object;
use crate::wire::Packed;

/// A model from any plugin. It is loaded on first use, once for all its clones.
#[derive(Clone, Serialize, Deserialize)]
pub struct Model {
    /// The operator whose plugin can read the payload.
    pub operator: String,
    /// The version of the payload's format.
    pub version: u32,
    /// The columns that it needs and gives.
    pub signature: Signature,
    /// What was fitted, in a form that only its own plugin reads.
    pub payload: Packed,
    #[serde(skip)]
    pub(super) loaded: Arc<Mutex<Option<Arc<Object>>>>,
}

impl Model {
    /// A model of a payload that is packed already, as a host gets one from a plugin.
    pub fn from_payload(operator: &str, version: u32, signature: Signature, payload: Packed) -> Self {
        Self { operator: operator.into(), version, signature, payload, loaded: Arc::default() }
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Model").field("operator", &self.operator).finish_non_exhaustive()
    }
}
