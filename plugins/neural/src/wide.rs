//! `learn.wide` fits a wide and deep network: dense layers, and beside them a linear model with interactions.

use pozzolan_numerics::descent::ADAM_CITATION;
use pozzolan_sdk::prelude::*;

use crate::architecture::Architecture;
use crate::backend::Activation;
use crate::network::Network;
use crate::schedule::Schedule;

/// Fits a network of dense layers beside a direct linear path.
///
/// That path takes the standardised features and the product of each pair of them, and its output is added to
/// the layers'. It trains like `learn.mlp`, and takes at most 500 features.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Wide {
    /// The units in each hidden layer.
    #[schemars(inner(range(min = 1, max = 4096)), length(max = 20))]
    layers: Vec<usize>,
    /// What each hidden unit applies to its sum.
    activation: Activation,
    #[serde(flatten)]
    schedule: Schedule,
}

impl Default for Wide {
    fn default() -> Self {
        Self { layers: vec![64, 64], activation: Activation::Relu, schedule: Schedule::default() }
    }
}

impl Regressor for Wide {
    const NAME: &str = "learn.wide";
    const PHRASE: &str = "a wide and deep network[ with layers of {layers} units], trained by Adam at a \
        rate of {rate} with a dropout of {dropout}";
    const EXAMPLE: &str = "uses: learn.wide\nwith: { layers: [150, 150], rate: 0.007, dropout: 0.25 }";
    const CITATIONS: &[&str] = &[
        "Cheng et al. (2016). Wide & deep learning for recommender systems. Workshop on Deep Learning for \
         Recommender Systems, 7-10.",
        ADAM_CITATION,
    ];
    type Fitted = Network;

    fn fit(&self, samples: &Samples, task: &Task) -> Result<Network> {
        let architecture = Architecture {
            dense: self.layers.clone(),
            wide: true,
            activation: self.activation,
            ..Architecture::default()
        };
        self.schedule.train(architecture, samples, task)
    }
}
