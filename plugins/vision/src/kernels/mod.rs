//! The layers of our own networks, as custom operations of burn. They take pictures as `[batch, height, width,
//! channels]`. burn's convolution is made for many channels, and trains a small U-Net at a sixth of PyTorch's speed.

mod convolution;
mod resampling;
#[cfg(test)]
mod tests;

use burn::tensor::Tensor;
use pozzolan_autodiff::{Forward, Operation, Passed, View};

/// A convolution's filters come in multiples of this.
pub const LANES: usize = 8;

/// Each takes two tensors.
#[derive(Clone, Copy, Debug)]
pub enum Kernel {
    /// 3 by 3 with zeros around the picture, and then ReLU. The second tensor is flat: PyTorch's weights, and the biases.
    Convolve,
    /// The greatest of each 2 by 2 pixels. The second tensor is not used.
    Pool,
    /// The first at twice its size, and after its channels those of the second.
    Join,
}

impl Kernel {
    pub fn apply<const D: usize>(&'static self, a: Tensor<4>, b: Tensor<D>) -> Tensor<4> {
        pozzolan_autodiff::apply(self, a, b)
    }
}

impl Operation for Kernel {
    fn forward(&self, [a, b]: [View; 2]) -> Forward {
        let (values, shape) = match self {
            Self::Convolve => convolution::forward(a, b.0),
            Self::Pool => resampling::pool(a),
            Self::Join => resampling::join(a, b),
        };
        Forward { values, shape: shape.into(), kept: Vec::new() }
    }

    fn backward(
        &self,
        Passed { inputs: [a, b], output, slopes, is_wanted, .. }: Passed,
    ) -> [Option<Vec<f32>>; 2] {
        match self {
            Self::Convolve => convolution::backward(a, b.0, output, slopes, is_wanted[0]),
            Self::Pool => [Some(resampling::unpool(a, output, slopes)), None],
            Self::Join => resampling::part(a, b, slopes).map(Some),
        }
    }
}
