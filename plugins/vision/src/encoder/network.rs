//! The encoder's network. Convolutions reduce a patch to a few latent features, and a dense head predicts the
//! targets from those and the other features.

use burn::tensor::ops::AvgPoolOptions;
use burn::tensor::{Tensor, activation, module};

use super::inputs::Inputs;
use super::settings::Encoder;
use crate::pass::{OUTPUT_GAIN, Pass, RECTIFIER_GAIN, single_precision};

/// The units in the head's hidden layer. The number was chosen by trial: more fit closer, and overfit few
/// beams sooner. Saved models depend on it.
const HEAD_UNITS: usize = 32;
/// No activation follows the latent features, so this gain keeps the variance of the signal.
const LATENT_GAIN: f64 = 1.0;

/// Both have a row for each row that went in.
pub struct NetworkOutputs {
    pub latent: Tensor<2>,
    /// The head's predictions of the standardised targets.
    pub predictions: Tensor<2>,
}

/// Runs the network on some rows of the inputs.
pub fn forward(
    settings: &Encoder,
    pass: &mut Pass,
    inputs: &Inputs,
    rows: &[usize],
    target_count: usize,
) -> NetworkOutputs {
    let [channels, height, width] = inputs.patches.shape;
    let size = channels * height * width;
    let values = rows.iter().flat_map(|row| &inputs.patches.values[row * size..][..size]).copied().collect();
    let mut maps = pass.tensor(values, [rows.len(), channels, height, width]);
    for &filters in &settings.filters {
        maps = activation::silu(pass.convolution(maps, filters, 3, 1));
        let [.., height, width] = maps.dims();
        maps = module::avg_pool2d(maps, AvgPoolOptions::new([height.min(2), width.min(2)]));
    }
    // After the mean along x, it does not matter where along the beam the cracks lie.
    let profiles = maps.mean_dim(3).flatten(1, 3);
    let latent = pass.dense(profiles, settings.latent, LATENT_GAIN);

    let mut head_inputs = latent.clone();
    if inputs.others.columns() > 0 {
        let values = single_precision(inputs.others.take(rows).values());
        let others = pass.tensor(values, [rows.len(), inputs.others.columns()]);
        head_inputs = Tensor::cat(vec![head_inputs, others], 1);
    }
    let hidden = activation::silu(pass.dense(head_inputs, HEAD_UNITS, RECTIFIER_GAIN));
    NetworkOutputs { latent, predictions: pass.dense(hidden, target_count, OUTPUT_GAIN) }
}
