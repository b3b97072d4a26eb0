//! Our own operations within burn's automatic differentiation, for the layers in which its own are slow.

use std::fmt::Debug;
use std::sync::Arc;

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, Backend, Dispatch, Flex, TensorMetadata, backend_extension};
use burn::tensor::{Shape, Tensor, TensorData};
use pozzolan_sdk::Result;

/// burn would take every core, whatever `--jobs` says, and its sums would depend on their number.
pub fn on_one_thread<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(work)
}

/// A tensor's numbers and its shape, which is filled up with ones.
#[derive(Clone, Copy)]
pub struct View<'a>(pub &'a [f32], pub [usize; 4]);

/// What an operation gives.
pub struct Forward {
    pub values: Vec<f32>,
    pub shape: Shape,
    /// Whatever else the way back needs.
    pub kept: Vec<f32>,
}

/// What an operation knows on the way back.
pub struct Passed<'a> {
    pub inputs: [View<'a>; 2],
    pub output: View<'a>,
    pub kept: &'a [f32],
    /// The loss's, for each number of the output.
    pub slopes: &'a [f32],
    pub is_wanted: [bool; 2],
}

/// An operation on two tensors.
pub trait Operation: Debug + Sync {
    fn forward(&self, inputs: [View; 2]) -> Forward;

    /// The loss's slopes for each input.
    fn backward(&self, passed: Passed) -> [Option<Vec<f32>>; 2];
}

pub fn apply<const A: usize, const B: usize>(
    operation: &'static dyn Operation,
    a: Tensor<A>,
    b: Tensor<B>,
) -> Tensor<A> {
    Tensor::from_dispatch(<Dispatch as Extended>::own(a.into_dispatch(), b.into_dispatch(), Own(operation)))
}

#[derive(Clone, Copy, Debug)]
struct Own(&'static dyn Operation);

type Plain = FloatTensor<Flex>;

fn view(tensor: &Plain) -> View<'_> {
    let shape = tensor.shape();
    View(
        &tensor.storage()[..shape.num_elements()],
        std::array::from_fn(|i| shape.get(i).copied().unwrap_or(1)),
    )
}

fn tensor(values: Vec<f32>, shape: Shape) -> Plain {
    Plain::from_data(TensorData::new(values, shape))
}

#[backend_extension(Autodiff, Flex)]
trait Extended: Backend {
    fn own(a: FloatTensor<Self>, b: FloatTensor<Self>, operation: Own) -> FloatTensor<Self>;
}

impl Extended for Flex {
    fn own(a: Plain, b: Plain, operation: Own) -> Plain {
        let Forward { values, shape, .. } =
            operation.0.forward([view(&a.to_contiguous()), view(&b.to_contiguous())]);
        tensor(values, shape)
    }
}

impl<C: CheckpointStrategy> Extended for Autodiff<Flex, C> {
    fn own(a: FloatTensor<Self>, b: FloatTensor<Self>, operation: Own) -> FloatTensor<Self> {
        let [first, second] = [&a, &b].map(|own| own.primitive().to_contiguous());
        let Forward { values, shape, kept } = operation.0.forward([view(&first), view(&second)]);
        let output = tensor(values, shape);
        match operation.prepare::<C>([a.node(), b.node()]).compute_bound().stateful() {
            OpsKind::Tracked(step) => step.finish(([first, second, output.clone()], Arc::new(kept)), output),
            OpsKind::UnTracked(step) => step.finish(output),
        }
    }
}

impl Backward<Flex, 2> for Own {
    /// Both inputs and the output, and what was kept.
    type State = ([Plain; 3], Arc<Vec<f32>>);

    fn backward(self, ops: Ops<Self::State, 2>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let (slopes, ([a, b, output], kept)) =
            (gradients.consume::<Flex>(&ops.node).to_contiguous(), &ops.state);
        let (inputs, is_wanted) = ([a, b].map(view), ops.parents.each_ref().map(Option::is_some));
        let found = self.0.backward(Passed {
            inputs,
            output: view(output),
            kept,
            slopes: view(&slopes).0,
            is_wanted,
        });
        for ((parent, values), input) in ops.parents.iter().zip(found).zip([a, b]) {
            if let (Some(parent), Some(values)) = (parent, values) {
                gradients.register::<Flex>(parent.id, tensor(values, input.shape()));
            }
        }
    }
}
