//! The operations that the networks are made of.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, Random};

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Activation {
    /// `max(0, x)`.
    #[default]
    Relu,
    /// `x sigmoid(x)`, a smooth ReLU.
    Silu,
    /// The hyperbolic tangent.
    Tanh,
    /// `1 / (1 + exp(-x))`.
    Sigmoid,
}

/// The weights of one layer: a row for each input, and then one of biases, each with a value for each output.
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

    /// Weights to start from. An LSTM starts out forgetting little (Jozefowicz, Zaremba and Sutskever, 2015).
    pub fn initial(self, random: &mut Random) -> Vec<f32> {
        let spread = (self.gain / self.inputs as f64).sqrt();
        let weights = (0..self.inputs * self.outputs).map(|_| (spread * random::normal(random)) as f32);
        weights
            .chain((0..self.outputs).map(|unit| if unit < self.forget_gates { 2.0 } else { 0.0 }))
            .collect()
    }

    pub fn size(self) -> usize {
        (self.inputs + 1).saturating_mul(self.outputs)
    }
}

/// Each layer's own part of all the weights.
pub fn split<'a>(layers: &'a [Layer], mut weights: &'a [f32]) -> impl Iterator<Item = (Layer, &'a [f32])> {
    layers.iter().map_while(move |&layer| Some((layer, weights.split_off(..layer.size())?)))
}

/// Works on blocks, which have some numbers for each row of a batch.
pub trait Backend {
    type Block: Clone;

    /// The layer in that position among the architecture's.
    fn dense(&mut self, layer: usize, x: &Self::Block) -> Self::Block;
    /// The standard LSTM cell's output at each step, given the input's share of its gates. These are in the order forget,
    /// input, output and candidate.
    fn recur(&mut self, layer: usize, units: usize, inputs: Vec<Self::Block>) -> Vec<Self::Block>;
    fn columns(x: &Self::Block, first: usize, count: usize) -> Self::Block;
    fn join(blocks: Vec<Self::Block>) -> Self::Block;
    fn add(a: Self::Block, b: Self::Block) -> Self::Block;
    fn multiply(a: Self::Block, b: Self::Block) -> Self::Block;
    fn greater(a: Self::Block, b: Self::Block) -> Self::Block;
    fn activate(x: Self::Block, activation: Activation) -> Self::Block;
    /// In training, sets some numbers to zero and scales up the rest.
    fn dropout(&mut self, x: Self::Block) -> Self::Block;

    /// A layer with dropout on its inputs, unless it is the first, whose inputs are the features.
    fn thinned(&mut self, layer: usize, x: Self::Block) -> Self::Block {
        let x = if layer > 0 { self.dropout(x) } else { x };
        self.dense(layer, &x)
    }
}
