//! A fitted network as it is saved, and how it predicts. Every learner here but `learn.pinn` gives one.

use pozzolan_sdk::Scale;
use pozzolan_sdk::offers::{Holding, Trace};
use pozzolan_sdk::prelude::*;

use crate::architecture::Architecture;
use crate::lanes::{Batches, LANES};
use crate::layer;

/// Rows are dealt to threads in chunks of about this many multiplications. Fewer are not worth a thread.
const MULTIPLICATIONS_PER_CHUNK: usize = 10_000_000;

#[derive(Serialize, Deserialize)]
pub struct Network {
    pub architecture: Architecture,
    /// The network sees standardised features, and gives a standardised target.
    #[serde(rename = "features")]
    pub feature_scales: Vec<Scale>,
    #[serde(rename = "target")]
    pub target_scale: Scale,
    /// One row, with the layers one after the other.
    pub weights: Matrix,
    /// The training error by step, and then the validation error if any rows were held out.
    pub history: Vec<Trace>,
}

impl Regression for Network {
    const VERSION: u32 = 1;
    const HOLDS: Option<Holding> = Some(Holding::NoRows);

    fn predict(&self, x: &Matrix, host: Host) -> Result<Vec<f64>> {
        let layers = self.architecture.layers(self.feature_scales.len())?;
        let weights = layer::stored_weights(&layers, &self.weights)?;
        let rows_per_chunk = (MULTIPLICATIONS_PER_CHUNK / weights.len()).max(1).next_multiple_of(LANES);
        x.in_chunks(rows_per_chunk, host, |chunk| {
            let standardised = Scale::apply_all(&self.feature_scales, chunk)?;
            let outputs = Batches::new(&standardised).predict(&self.architecture, &layers, &weights);
            Ok(outputs.into_iter().map(|output| self.target_scale.undo(output.into())).collect())
        })
    }

    fn history(&self) -> Vec<Trace> {
        self.history.clone()
    }
}
