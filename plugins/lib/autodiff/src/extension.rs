//! Extends burn's CPU backend, Flex, by one operation that calls any [`Operation`].
//!
//! burn needs the extension twice: for the plain backend, which only runs it, and for the differentiating
//! one, which also records it for the backward pass.

use std::sync::Arc;

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, Backend, Dispatch, Flex, TensorMetadata, backend_extension};
use burn::tensor::{Shape, Tensor, TensorData};

use crate::operation::{BackwardInputs, ForwardOutput, Operation, TensorView};

/// Applies an operation to two tensors. The result has as many dimensions as the first.
pub fn apply<const A: usize, const B: usize>(
    operation: &'static dyn Operation,
    first: Tensor<A>,
    second: Tensor<B>,
) -> Tensor<A> {
    let first = first.into_dispatch();
    let second = second.into_dispatch();
    Tensor::from_dispatch(<Dispatch as Extension>::custom(first, second, Custom(operation)))
}

/// An operation as a type for which burn's [`Backward`] can be implemented.
#[derive(Clone, Copy, Debug)]
struct Custom(&'static dyn Operation);

type FlexTensor = FloatTensor<Flex>;

/// What burn keeps between the forward and the backward pass.
#[derive(Clone, Debug)]
struct Recorded {
    inputs: [FlexTensor; 2],
    output: FlexTensor,
    saved: Arc<Vec<f32>>,
}

/// The tensor must be contiguous.
fn view(tensor: &FlexTensor) -> TensorView<'_> {
    let shape = tensor.shape();
    TensorView {
        values: &tensor.storage()[..shape.num_elements()],
        shape: std::array::from_fn(|i| shape.get(i).copied().unwrap_or(1)),
    }
}

fn tensor(values: Vec<f32>, shape: Shape) -> FlexTensor {
    FlexTensor::from_data(TensorData::new(values, shape))
}

#[backend_extension(Autodiff, Flex)]
trait Extension: Backend {
    fn custom(first: FloatTensor<Self>, second: FloatTensor<Self>, operation: Custom) -> FloatTensor<Self>;
}

impl Extension for Flex {
    fn custom(first: FlexTensor, second: FlexTensor, operation: Custom) -> FlexTensor {
        let output = operation.0.forward([view(&first.to_contiguous()), view(&second.to_contiguous())]);
        tensor(output.values, output.shape)
    }
}

impl<C: CheckpointStrategy> Extension for Autodiff<Flex, C> {
    fn custom(first: FloatTensor<Self>, second: FloatTensor<Self>, operation: Custom) -> FloatTensor<Self> {
        let inputs = [&first, &second].map(|input| input.primitive().to_contiguous());
        let ForwardOutput { values, shape, saved } = operation.0.forward(inputs.each_ref().map(view));
        let output = tensor(values, shape);
        match operation.prepare::<C>([first.node(), second.node()]).compute_bound().stateful() {
            OpsKind::Tracked(step) => {
                let recorded = Recorded { inputs, output: output.clone(), saved: Arc::new(saved) };
                step.finish(recorded, output)
            }
            OpsKind::UnTracked(step) => step.finish(output),
        }
    }
}

impl Backward<Flex, 2> for Custom {
    type State = Recorded;

    fn backward(self, ops: Ops<Recorded, 2>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let Recorded { inputs, output, saved } = &ops.state;
        let output_gradient = gradients.consume::<Flex>(&ops.node).to_contiguous();
        let input_gradients = self.0.backward(BackwardInputs {
            inputs: inputs.each_ref().map(view),
            output: view(output),
            saved,
            output_gradient: view(&output_gradient).values,
            needs_gradient: ops.parents.each_ref().map(Option::is_some),
        });
        for ((parent, gradient), input) in ops.parents.iter().zip(input_gradients).zip(inputs) {
            if let (Some(parent), Some(gradient)) = (parent, gradient) {
                gradients.register::<Flex>(parent.id, tensor(gradient, input.shape()));
            }
        }
    }
}
