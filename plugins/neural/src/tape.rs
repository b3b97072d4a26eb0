//! The backend for training. It runs a network on burn, which records the operations and gives their
//! gradient.

use burn::tensor::{Device, Tensor, TensorData, activation, module};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{Random, RngExt};

use crate::architecture::Architecture;
use crate::backend::{Activation, Backend};
use crate::layer::{self, Layer};
use crate::recurrence::Recurrence;

/// One layer's weights as tensors whose gradients burn keeps.
#[derive(Clone)]
struct Parameters {
    weights: Tensor<2>,
    biases: Tensor<1>,
}

/// One pass of one batch through a network, and back.
pub struct Tape<'a> {
    device: Device,
    layers: Vec<Parameters>,
    /// The share of the numbers that dropout sets to zero.
    dropout: f32,
    /// Dropout draws from this, because burn's generator is shared by all fits in the process.
    random: &'a mut Random,
}

impl<'a> Tape<'a> {
    pub fn new(layers: &[Layer], weights: &[f32], dropout: f32, random: &'a mut Random) -> Self {
        let device = Device::flex().autodiff();
        let mut parameters = Vec::with_capacity(layers.len());
        for (Layer { inputs, outputs, .. }, values) in layer::split(layers, weights) {
            let (weights, biases) = values.split_at(inputs * outputs);
            let weights = Tensor::from_data(TensorData::new(weights.to_vec(), [inputs, outputs]), &device);
            let biases = Tensor::from_data(TensorData::new(biases.to_vec(), [outputs]), &device);
            parameters.push(Parameters { weights: weights.require_grad(), biases: biases.require_grad() });
        }
        Self { device, layers: parameters, dropout, random }
    }

    fn block(&self, values: Vec<f32>, shape: [usize; 2]) -> Tensor<2> {
        Tensor::from_data(TensorData::new(values, shape), &self.device)
    }

    /// The gradient of a loss, in the order of the weights. `output_gradient` is given the network's output
    /// for each row, and returns the derivative of the loss by each of those.
    pub fn gradient(
        mut self,
        architecture: &Architecture,
        features: &Matrix,
        output_gradient: impl FnOnce(Vec<f32>) -> Vec<f32>,
    ) -> Result<Vec<f32>> {
        let input =
            self.block(layer::single_precision(features.values()), [features.rows(), features.columns()]);
        let outputs = architecture.forward(&mut self, &input, features.columns());
        let output_gradient = self.block(output_gradient(outputs.try_to_vec_as()?), [features.rows(), 1]);
        // By the chain rule this sum has the same gradient as the loss, so burn need not know the loss.
        let mut gradients = (outputs * output_gradient).sum().backward();

        let missing = || Error::new("a layer has no gradient");
        let mut gradient = Vec::new();
        for Parameters { weights, biases } in self.layers {
            gradient
                .extend(weights.grad_remove(&mut gradients).ok_or_else(missing)?.try_into_vec_as::<f32>()?);
            gradient
                .extend(biases.grad_remove(&mut gradients).ok_or_else(missing)?.try_into_vec_as::<f32>()?);
        }
        Ok(gradient)
    }
}

impl Backend for Tape<'_> {
    type Block = Tensor<2>;

    fn dense(&mut self, layer: usize, input: &Tensor<2>) -> Tensor<2> {
        let Parameters { weights, biases } = self.layers[layer].clone();
        module::linear(input.clone(), weights, Some(biases))
    }

    fn lstm(&mut self, layer: usize, _units: usize, gate_inputs: Vec<Tensor<2>>) -> Vec<Tensor<2>> {
        let steps = gate_inputs.len();
        let Parameters { weights, biases } = self.layers[layer].clone();
        // A custom operation takes two tensors, so the biases travel as a last row of the weights.
        let weights = Tensor::cat(vec![weights, biases.unsqueeze()], 0);
        let outputs = pozzolan_autodiff::apply(&Recurrence, Tensor::stack::<3>(gate_inputs, 0), weights);
        (0..steps).map(|step| outputs.clone().narrow(0, step, 1).squeeze_dim(0)).collect()
    }

    fn dropout(&mut self, input: Tensor<2>) -> Tensor<2> {
        if self.dropout == 0.0 {
            return input;
        }
        let [rows, columns] = input.dims();
        let share = self.dropout;
        let mask = (0..rows * columns)
            .map(|_| f32::from(self.random.random::<f32>() >= share) / (1.0 - share))
            .collect();
        input * self.block(mask, [rows, columns])
    }

    fn columns(block: &Tensor<2>, first: usize, count: usize) -> Tensor<2> {
        block.clone().narrow(1, first, count)
    }

    fn join(mut blocks: Vec<Tensor<2>>) -> Tensor<2> {
        if blocks.len() == 1 { blocks.remove(0) } else { Tensor::cat(blocks, 1) }
    }

    fn add(left: Tensor<2>, right: Tensor<2>) -> Tensor<2> {
        left + right
    }

    fn multiply(left: Tensor<2>, right: Tensor<2>) -> Tensor<2> {
        left * right
    }

    fn maximum(left: Tensor<2>, right: Tensor<2>) -> Tensor<2> {
        left.clone() + activation::relu(right - left)
    }

    fn activate(input: Tensor<2>, activation: Activation) -> Tensor<2> {
        match activation {
            Activation::Relu => activation::relu(input),
            Activation::Silu => activation::silu(input),
            Activation::Tanh => activation::tanh(input),
            Activation::Sigmoid => activation::sigmoid(input),
        }
    }
}
