//! The size and the starting weights of one layer.
//!
//! A network's weights are one flat list, with the layers one after the other, as optimizers need them.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, Random};

/// With this bias an LSTM starts out forgetting little (Jozefowicz, Zaremba and Sutskever, 2015).
const FORGET_GATE_BIAS: f32 = 2.0;

/// A layer's weights have a row for each input, and then a row of biases. Each row has a value for each
/// output.
#[derive(Clone, Copy)]
pub struct Layer {
    pub inputs: usize,
    pub outputs: usize,
    /// The variance of a weight at the start of training, times the number of inputs.
    pub gain: f64,
    /// How many of its first outputs are an LSTM's forget gates.
    pub forget_gates: usize,
}

impl Layer {
    pub fn new(inputs: usize, outputs: usize, gain: f64) -> Self {
        Self { inputs, outputs, gain, forget_gates: 0 }
    }

    /// The number of its weights and biases.
    fn size(self) -> usize {
        (self.inputs + 1).saturating_mul(self.outputs)
    }
}

/// The number of weights and biases in a network. It saturates, since the layers may come from a damaged
/// file.
pub fn weight_count(layers: &[Layer]) -> usize {
    layers.iter().map(|layer| layer.size()).fold(0, usize::saturating_add)
}

/// Draws the weights that training starts from.
pub fn initial_weights(layers: &[Layer], random: &mut Random) -> Vec<f32> {
    let mut weights = Vec::with_capacity(weight_count(layers));
    for layer in layers {
        let deviation = (layer.gain / layer.inputs as f64).sqrt();
        for _ in 0..layer.inputs * layer.outputs {
            weights.push((deviation * random::normal(random)) as f32);
        }
        for output in 0..layer.outputs {
            weights.push(if output < layer.forget_gates { FORGET_GATE_BIAS } else { 0.0 });
        }
    }
    weights
}

/// The weights of a saved model in single precision. Fails unless the layers have just that many.
pub fn stored_weights(layers: &[Layer], stored: &Matrix) -> Result<Vec<f32>> {
    if weight_count(layers) != stored.values().len() {
        bail!("the model is damaged: its weights do not fit its layers");
    }
    Ok(single_precision(stored.values()))
}

pub fn single_precision(values: &[f64]) -> Vec<f32> {
    values.iter().map(|&value| value as f32).collect()
}

/// Pairs each layer with its part of the network's weights.
pub fn split<'a>(layers: &'a [Layer], mut weights: &'a [f32]) -> impl Iterator<Item = (Layer, &'a [f32])> {
    layers.iter().map_while(move |&layer| Some((layer, weights.split_off(..layer.size())?)))
}
