//! The operations that the networks are made of. Training and predicting each implement them in their way.

use pozzolan_sdk::prelude::*;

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

/// Works on blocks. A block has some columns of numbers, with a value for each row of a batch.
///
/// A `layer` is a position among the architecture's layers.
pub trait Backend {
    type Block: Clone;

    /// Multiplies the input by a layer's weights, and adds its biases.
    fn dense(&mut self, layer: usize, input: &Self::Block) -> Self::Block;

    /// The standard LSTM cell's output at each step. `gate_inputs` has what each step's input adds to the
    /// gates, which are in the order forget, input, output and candidate. `layer` has the recurrent weights.
    fn lstm(&mut self, layer: usize, units: usize, gate_inputs: Vec<Self::Block>) -> Vec<Self::Block>;

    /// In training, sets some numbers to zero and scales up the rest.
    fn dropout(&mut self, input: Self::Block) -> Self::Block;

    /// Takes `count` neighbouring columns out of a block.
    fn columns(block: &Self::Block, first: usize, count: usize) -> Self::Block;

    /// Puts the blocks' columns side by side.
    fn join(blocks: Vec<Self::Block>) -> Self::Block;

    // These work number by number.
    fn add(left: Self::Block, right: Self::Block) -> Self::Block;
    fn multiply(left: Self::Block, right: Self::Block) -> Self::Block;
    fn maximum(left: Self::Block, right: Self::Block) -> Self::Block;
    fn activate(input: Self::Block, activation: Activation) -> Self::Block;

    /// A dense layer with dropout on its inputs, unless it is the first, whose inputs are the features.
    fn dense_with_dropout(&mut self, layer: usize, input: Self::Block) -> Self::Block {
        let input = if layer > 0 { self.dropout(input) } else { input };
        self.dense(layer, &input)
    }
}
