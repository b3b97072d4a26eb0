//! What a custom operation implements. It sees only slices and shapes, and none of burn's backends.

use std::fmt::Debug;

use burn::tensor::Shape;

/// The contents of a tensor of up to four dimensions.
#[derive(Clone, Copy)]
pub struct TensorView<'a> {
    /// The numbers, with the last dimension running fastest.
    pub values: &'a [f32],
    /// The dimensions, filled up with ones at the end.
    pub shape: [usize; 4],
}

/// The result of an operation's forward pass.
pub struct ForwardOutput {
    pub values: Vec<f32>,
    pub shape: Shape,
    /// Any intermediate results that the backward pass needs.
    pub saved: Vec<f32>,
}

/// What an operation is given for its backward pass.
pub struct BackwardInputs<'a> {
    pub inputs: [TensorView<'a>; 2],
    pub output: TensorView<'a>,
    /// What the forward pass [saved](ForwardOutput::saved).
    pub saved: &'a [f32],
    /// The derivative of the loss by each number of the output.
    pub output_gradient: &'a [f32],
    /// Whether each input's gradient will be used. That of a network's first input is not.
    pub needs_gradient: [bool; 2],
}

/// A differentiable operation on two tensors.
pub trait Operation: Debug + Sync {
    fn forward(&self, inputs: [TensorView; 2]) -> ForwardOutput;

    /// The gradient of the loss for each input. One that is zero, or is not needed, may be `None`.
    fn backward(&self, given: BackwardInputs) -> [Option<Vec<f32>>; 2];
}
