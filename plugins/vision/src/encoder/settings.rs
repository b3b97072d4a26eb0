//! The settings of `learn.encoder`, and its page in the manual. They are saved with the model, since they
//! give the shape of its network.

use pozzolan_sdk::prelude::*;

use crate::sizes;

const MOST_FILTERS: usize = 256;
const MOST_BLOCKS: usize = 6;
const MOST_LATENT_FEATURES: usize = 256;

/// Learns a few latent features of each strain patch with a convolutional network, and predicts the targets
/// from them.
///
/// One feature must be the `patch` of `dic.patches`. It passes through blocks of convolution, SiLU and
/// pooling, and is averaged along x, so that it does not matter where the cracks happen to lie. A dense head
/// takes the latent features together with the other features. Strains are scaled by an inverse hyperbolic
/// sine, since they span decades.
///
/// With a `learner`, the head only serves to train the encoder. That learner is then fitted on the other
/// features and on `latent_1`, `latent_2` and so on, and gives the predictions. All this happens inside each
/// fold.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Encoder {
    /// The filters in each block.
    #[schemars(inner(range(min = 1, max = MOST_FILTERS)), length(min = 1, max = MOST_BLOCKS))]
    pub filters: Vec<usize>,
    /// The number of latent features.
    #[schemars(range(min = 1, max = MOST_LATENT_FEATURES))]
    pub latent: usize,
    /// The passes over the training rows.
    #[schemars(range(min = 1, max = 100_000))]
    pub epochs: usize,
    /// The rows in one step.
    #[schemars(range(min = 1, max = 10_000))]
    pub batch: usize,
    /// Adam's learning rate at the start. It falls to zero.
    #[schemars(range(max = 1), extend("exclusiveMinimum" = 0))]
    pub rate: f64,
}

impl Default for Encoder {
    fn default() -> Self {
        Self { filters: vec![6, 12], latent: 4, epochs: 60, batch: 16, rate: 0.01 }
    }
}

impl Encoder {
    /// Checks the settings that predicting uses, after they were read from a model's file.
    pub fn check_stored(&self) -> Result<()> {
        sizes::check_filters(&self.filters, MOST_FILTERS, MOST_BLOCKS)?;
        sizes::check(self.latent, 1..=MOST_LATENT_FEATURES)
    }
}
