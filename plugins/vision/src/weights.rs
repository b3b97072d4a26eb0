//! A network's weights as they are stored in a model.
//!
//! They travel as a table, so that millions of numbers are neither spelled out as JSON nor copied.

use std::ops::Deref;
use std::sync::Arc;

use pozzolan_sdk::arrow_array::cast::AsArray;
use pozzolan_sdk::arrow_array::types::Float32Type;
use pozzolan_sdk::arrow_array::{ArrayRef, Float32Array};
use pozzolan_sdk::prelude::*;

/// The weights are in the order in which a [`Pass`](crate::pass::Pass) uses them.
#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "Table", try_from = "Table")]
pub struct Weights(Float32Array);

impl From<Vec<f32>> for Weights {
    fn from(weights: Vec<f32>) -> Self {
        Self(weights.into())
    }
}

impl Deref for Weights {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        self.0.values()
    }
}

impl From<Weights> for Table {
    fn from(Weights(weights): Weights) -> Self {
        Self::new(weights.len()).with("weight", Arc::new(weights) as ArrayRef)
    }
}

impl TryFrom<Table> for Weights {
    type Error = Error;

    fn try_from(table: Table) -> Result<Self> {
        let weights = table.array("weight")?.as_primitive_opt::<Float32Type>();
        Ok(Self(weights.ok_or_else(|| Error::new("the weights are damaged"))?.clone()))
    }
}
