//! The layers of our own networks, as custom operations of burn. They take pictures as `[batch, height, width,
//! channels]`. burn's convolution is made for many channels, and trains a small U-Net at a sixth of PyTorch's speed.

mod convolution;
mod resampling;
#[cfg(test)]
mod tests;

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, Backend, Dispatch, Flex, TensorMetadata, backend_extension};
use burn::tensor::{Tensor, TensorData};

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

/// A tensor's numbers and its shape.
#[derive(Clone, Copy)]
struct View<'a>(&'a [f32], [usize; 4]);

type Plain = FloatTensor<Flex>;

fn view(tensor: &Plain) -> View<'_> {
    let shape = tensor.shape();
    View(
        &tensor.storage()[..shape.num_elements()],
        std::array::from_fn(|i| shape.get(i).copied().unwrap_or(1)),
    )
}

fn tensor(values: Vec<f32>, shape: impl Into<burn::tensor::Shape>) -> Plain {
    Plain::from_data(TensorData::new(values, shape))
}

impl Kernel {
    pub fn apply<const D: usize>(self, a: Tensor<4>, b: Tensor<D>) -> Tensor<4> {
        Tensor::from_dispatch(<Dispatch as Kernels>::kernel(a.into_dispatch(), b.into_dispatch(), self))
    }

    fn forward(self, a: &Plain, b: &Plain) -> Plain {
        let (values, shape) = match self {
            Self::Convolve => convolution::forward(view(a), view(b).0),
            Self::Pool => resampling::pool(view(a)),
            Self::Join => resampling::join(view(a), view(b)),
        };
        tensor(values, shape)
    }
}

#[backend_extension(Autodiff, Flex)]
trait Kernels: Backend {
    fn kernel(a: FloatTensor<Self>, b: FloatTensor<Self>, kernel: Kernel) -> FloatTensor<Self>;
}

impl Kernels for Flex {
    fn kernel(a: Plain, b: Plain, kernel: Kernel) -> Plain {
        kernel.forward(&a.to_contiguous(), &b.to_contiguous())
    }
}

impl<C: CheckpointStrategy> Kernels for Autodiff<Flex, C> {
    fn kernel(a: FloatTensor<Self>, b: FloatTensor<Self>, kernel: Kernel) -> FloatTensor<Self> {
        let [first, second] = [&a, &b].map(|own| own.primitive().to_contiguous());
        let output = kernel.forward(&first, &second);
        match kernel.prepare::<C>([a.node(), b.node()]).compute_bound().stateful() {
            OpsKind::Tracked(step) => step.finish([first, second, output.clone()], output),
            OpsKind::UnTracked(step) => step.finish(output),
        }
    }
}

impl Backward<Flex, 2> for Kernel {
    /// Both inputs, and the output.
    type State = [Plain; 3];

    fn backward(self, ops: Ops<Self::State, 2>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let (slopes, [a, b, output]) = (gradients.consume::<Flex>(&ops.node).to_contiguous(), &ops.state);
        let found = match self {
            Self::Convolve => convolution::backward(
                view(a),
                view(b).0,
                view(output),
                view(&slopes).0,
                ops.parents[0].is_some(),
            ),
            Self::Pool => [Some(resampling::unpool(view(a), view(output), view(&slopes).0)), None],
            Self::Join => resampling::part(view(a), view(b), view(&slopes).0).map(Some),
        };
        for ((parent, values), input) in ops.parents.iter().zip(found).zip([a, b]) {
            if let (Some(parent), Some(values)) = (parent, values) {
                gradients.register::<Flex>(parent.id, tensor(values, input.shape()));
            }
        }
    }
}
