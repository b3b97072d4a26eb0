//! `learn.cnn` fits a one-dimensional convolution along the features, followed by dense layers.

use pozzolan_numerics::descent::ADAM_CITATION;
use pozzolan_sdk::prelude::*;

use crate::architecture::{Architecture, Convolution};
use crate::backend::Activation;
use crate::network::Network;
use crate::schedule::Schedule;

/// Fits a network that slides filters along a row's features, and then has dense layers.
///
/// The order of the features matters, since a filter sees only neighbours. It trains like `learn.mlp`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Cnn {
    /// The number of filters.
    #[schemars(range(min = 1, max = 4096))]
    filters: usize,
    /// How many neighbouring features each filter sees.
    #[schemars(range(min = 1, max = 100))]
    kernel: usize,
    /// Of each so many neighbouring places, only a filter's greatest value is kept.
    #[schemars(range(min = 1, max = 100))]
    pool: usize,
    /// The units in each dense layer.
    #[schemars(inner(range(min = 1, max = 4096)), length(max = 20))]
    layers: Vec<usize>,
    /// What each hidden unit applies to its sum.
    activation: Activation,
    #[serde(flatten)]
    schedule: Schedule,
}

impl Default for Cnn {
    fn default() -> Self {
        Self {
            filters: 16,
            kernel: 3,
            pool: 1,
            layers: vec![32],
            activation: Activation::Relu,
            schedule: Schedule::default(),
        }
    }
}

impl Regressor for Cnn {
    const NAME: &str = "learn.cnn";
    const PHRASE: &str = "a one-dimensional convolutional network of {filters} filters, trained by Adam at \
        a rate of {rate} with a dropout of {dropout}";
    const EXAMPLE: &str = "uses: learn.cnn\nwith: { filters: 32, kernel: 2, layers: [64] }";
    const CITATIONS: &[&str] = &[
        "LeCun, Bottou, Bengio and Haffner (1998). Gradient-based learning applied to document recognition. \
         Proceedings of the IEEE 86(11), 2278-2324.",
        ADAM_CITATION,
    ];
    type Fitted = Network;

    fn fit(&self, samples: &Samples, task: &Task) -> Result<Network> {
        let architecture = Architecture {
            convolution: Some(Convolution { filters: self.filters, kernel: self.kernel, pool: self.pool }),
            dense: self.layers.clone(),
            activation: self.activation,
            ..Architecture::default()
        };
        self.schedule.train(architecture, samples, task)
    }
}
