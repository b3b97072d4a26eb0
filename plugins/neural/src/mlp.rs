//! `learn.mlp` fits a multilayer perceptron, the plainest of the networks.

use pozzolan_numerics::descent::ADAM_CITATION;
use pozzolan_sdk::prelude::*;

use crate::architecture::Architecture;
use crate::backend::Activation;
use crate::network::Network;
use crate::schedule::Schedule;

/// Fits a neural network of dense layers.
///
/// The features and the target are standardised, and AdamW trains it on shuffled batches. Some groups are
/// held out inside the fit, and the weights that are kept are a running mean from the epoch that predicted
/// those best. The model's history is the training curve: the RMSE by epoch on those, and on up to 256
/// training rows. The other networks train alike.
///
/// For classes, each gets a network of its own, which learns 1 in its rows and 0 in the others. With the
/// squared error, that minimises the Brier score.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Mlp {
    /// The units in each hidden layer.
    #[schemars(inner(range(min = 1, max = 4096)), length(max = 20))]
    layers: Vec<usize>,
    /// What each hidden unit applies to its sum.
    activation: Activation,
    #[serde(flatten)]
    schedule: Schedule,
}

impl Default for Mlp {
    fn default() -> Self {
        Self { layers: vec![64, 64], activation: Activation::Relu, schedule: Schedule::default() }
    }
}

impl Regressor for Mlp {
    const NAME: &str = "learn.mlp";
    const PHRASE: &str = "a dense network[ with layers of {layers} units], trained by Adam at a rate of \
        {rate} with a dropout of {dropout}";
    const EXAMPLE: &str = "uses: learn.mlp\nwith: { layers: [32, 32], activation: silu, dropout: 0.05 }";
    const EXAMPLE_RESULT: &str = "strength [MPa]\n… 103 rows";
    const CITATIONS: &[&str] = &[ADAM_CITATION];
    const TARGETS: &[TargetKind] = &[TargetKind::Number, TargetKind::Class];
    type Fitted = Network;

    fn fit(&self, samples: &Samples, task: &Task) -> Result<Network> {
        let architecture = Architecture {
            dense: self.layers.clone(),
            activation: self.activation,
            ..Architecture::default()
        };
        self.schedule.train(architecture, samples, task)
    }
}
