//! `learn.cnn_lstm` fits a convolution along the features, followed by an LSTM.

use pozzolan_numerics::descent::ADAM_CITATION;
use pozzolan_sdk::prelude::*;

use crate::architecture::{Architecture, Convolution};
use crate::backend::Activation;
use crate::network::Network;
use crate::recurrence::LSTM_CITATION;
use crate::schedule::Schedule;

/// Fits a network that slides filters along a row's features, and reads what they find with an LSTM.
///
/// The last step's output goes to one linear unit. There is no embedding layer, which suits words and no
/// measured number. It trains like `learn.mlp`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CnnLstm {
    /// The number of filters.
    #[schemars(range(min = 1, max = 4096))]
    filters: usize,
    /// How many neighbouring features each filter sees.
    #[schemars(range(min = 1, max = 100))]
    kernel: usize,
    /// Of each so many neighbouring places, only a filter's greatest value is kept.
    #[schemars(range(min = 1, max = 100))]
    pool: usize,
    /// The units in each LSTM layer.
    #[schemars(inner(range(min = 1, max = 4096)), length(min = 1, max = 20))]
    layers: Vec<usize>,
    /// What each filter applies to its sum.
    activation: Activation,
    #[serde(flatten)]
    schedule: Schedule,
}

impl Default for CnnLstm {
    fn default() -> Self {
        Self {
            filters: 32,
            kernel: 2,
            pool: 1,
            layers: vec![32],
            activation: Activation::Relu,
            schedule: Schedule::default(),
        }
    }
}

impl Regressor for CnnLstm {
    const NAME: &str = "learn.cnn_lstm";
    const PHRASE: &str = "a convolution of {filters} filters before an LSTM of {layers} units, trained by \
        Adam at a rate of {rate} with a dropout of {dropout}";
    const EXAMPLE: &str =
        "uses: learn.cnn_lstm\nwith: { filters: 128, layers: [100], loss: mae, epochs: 200 }";
    const CITATIONS: &[&str] = &[LSTM_CITATION, ADAM_CITATION];
    type Fitted = Network;

    fn fit(&self, samples: &Samples, task: &Task) -> Result<Network> {
        let architecture = Architecture {
            convolution: Some(Convolution { filters: self.filters, kernel: self.kernel, pool: self.pool }),
            recurrent: self.layers.clone(),
            activation: self.activation,
            ..Architecture::default()
        };
        self.schedule.train(architecture, samples, task)
    }
}
