//! `learn.lstm` fits a long short-term memory network, which reads the features one after the other.

use pozzolan_numerics::descent::ADAM_CITATION;
use pozzolan_sdk::prelude::*;

use crate::architecture::Architecture;
use crate::backend::Activation;
use crate::network::Network;
use crate::recurrence::LSTM_CITATION;
use crate::schedule::Schedule;

/// Fits an LSTM that reads a row's features as a sequence.
///
/// Each step's input is one feature, in its own place among zeros, so the cell knows which it is given. The
/// cell is the standard one, with sigmoid gates and tanh: gates of ReLU would be unbounded. The last step's
/// output passes through any dense layers to one linear unit. It trains like `learn.mlp`, and takes at most
/// 500 features.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Lstm {
    /// The units in each LSTM layer.
    #[schemars(inner(range(min = 1, max = 4096)), length(min = 1, max = 20))]
    layers: Vec<usize>,
    /// The units in each dense layer after those.
    #[schemars(inner(range(min = 1, max = 4096)), length(max = 20))]
    dense: Vec<usize>,
    /// What each unit of a dense layer applies to its sum.
    activation: Activation,
    #[serde(flatten)]
    schedule: Schedule,
}

impl Default for Lstm {
    fn default() -> Self {
        Self {
            layers: vec![24],
            dense: Vec::new(),
            activation: Activation::Relu,
            schedule: Schedule::default(),
        }
    }
}

impl Regressor for Lstm {
    const NAME: &str = "learn.lstm";
    const PHRASE: &str = "an LSTM network with layers of {layers} units, trained by Adam at a rate of \
        {rate} with a dropout of {dropout}";
    const EXAMPLE: &str = "uses: learn.lstm\nwith: { layers: [150, 150], rate: 0.005, dropout: 0.3 }";
    const CITATIONS: &[&str] = &[LSTM_CITATION, ADAM_CITATION];
    type Fitted = Network;

    fn fit(&self, samples: &Samples, task: &Task) -> Result<Network> {
        let architecture = Architecture {
            recurrent: self.layers.clone(),
            dense: self.dense.clone(),
            activation: self.activation,
            ..Architecture::default()
        };
        self.schedule.train(architecture, samples, task)
    }
}
