//! Runs a network on burn, which records the operations and gives their gradient.

use burn::tensor::{Device, Tensor, TensorData, activation, module};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{Random, RngExt};

use crate::architecture::Architecture;
use crate::backend::{self, Activation, Backend, Layer};
use crate::recurrence::Recurrence;

pub struct Tape<'a> {
    device: Device,
    /// Each layer's weights and biases.
    layers: Vec<(Tensor<2>, Tensor<1>)>,
    dropout: f32,
    /// burn's own generator is shared by all fits in the process.
    random: &'a mut Random,
}

impl<'a> Tape<'a> {
    pub fn new(layers: &[Layer], weights: &[f32], dropout: f32, random: &'a mut Random) -> Self {
        let device = Device::flex().autodiff();
        let layer = |(Layer { inputs, outputs, .. }, own): (Layer, &[f32])| {
            let (weights, biases) = own.split_at(inputs * outputs);
            let weights = Tensor::from_data(TensorData::new(weights.to_vec(), [inputs, outputs]), &device);
            let biases = Tensor::from_data(TensorData::new(biases.to_vec(), [outputs]), &device);
            (weights.require_grad(), biases.require_grad())
        };
        Self { layers: backend::split(layers, weights).map(layer).collect(), device, dropout, random }
    }

    fn block(&self, values: Vec<f32>, shape: [usize; 2]) -> Tensor<2> {
        Tensor::from_data(TensorData::new(values, shape), &self.device)
    }

    /// The gradient of a loss, in the order of the weights. `slopes` gives the loss's for the network's outputs.
    pub fn gradient(
        mut self,
        architecture: &Architecture,
        z: &Matrix,
        slopes: impl FnOnce(Vec<f32>) -> Vec<f32>,
    ) -> Result<Vec<f32>> {
        let x = self.block(z.values().iter().map(|&x| x as f32).collect(), [z.rows(), z.columns()]);
        let outputs = architecture.forward(&mut self, &x, z.columns());
        let slopes = self.block(slopes(outputs.try_to_vec_as()?), [z.rows(), 1]);
        let (mut gradients, mut all) = ((outputs * slopes).sum().backward(), Vec::new());
        let unreached = || Error::new("a layer has no gradient");
        for (weights, biases) in self.layers {
            all.extend(weights.grad_remove(&mut gradients).ok_or_else(unreached)?.try_into_vec_as::<f32>()?);
            all.extend(biases.grad_remove(&mut gradients).ok_or_else(unreached)?.try_into_vec_as::<f32>()?);
        }
        Ok(all)
    }
}

impl Backend for Tape<'_> {
    type Block = Tensor<2>;

    fn dense(&mut self, layer: usize, x: &Tensor<2>) -> Tensor<2> {
        let (weights, biases) = self.layers[layer].clone();
        module::linear(x.clone(), weights, Some(biases))
    }

    fn recur(&mut self, layer: usize, _: usize, inputs: Vec<Tensor<2>>) -> Vec<Tensor<2>> {
        let ((weights, biases), steps) = (self.layers[layer].clone(), inputs.len());
        let weights = Tensor::cat(vec![weights, biases.unsqueeze()], 0);
        let outputs = pozzolan_autodiff::apply(&Recurrence, Tensor::stack::<3>(inputs, 0), weights);
        (0..steps).map(|step| outputs.clone().narrow(0, step, 1).squeeze_dim(0)).collect()
    }

    fn columns(x: &Tensor<2>, first: usize, count: usize) -> Tensor<2> {
        x.clone().narrow(1, first, count)
    }

    fn join(mut blocks: Vec<Tensor<2>>) -> Tensor<2> {
        if blocks.len() == 1 { blocks.remove(0) } else { Tensor::cat(blocks, 1) }
    }

    fn add(a: Tensor<2>, b: Tensor<2>) -> Tensor<2> {
        a + b
    }

    fn multiply(a: Tensor<2>, b: Tensor<2>) -> Tensor<2> {
        a * b
    }

    fn greater(a: Tensor<2>, b: Tensor<2>) -> Tensor<2> {
        a.clone() + activation::relu(b - a)
    }

    fn activate(x: Tensor<2>, activation: Activation) -> Tensor<2> {
        match activation {
            Activation::Relu => activation::relu(x),
            Activation::Silu => activation::silu(x),
            Activation::Tanh => activation::tanh(x),
            Activation::Sigmoid => activation::sigmoid(x),
        }
    }

    fn dropout(&mut self, x: Tensor<2>) -> Tensor<2> {
        if self.dropout == 0.0 {
            return x;
        }
        let ([rows, columns], share) = (x.dims(), self.dropout);
        let mask = (0..rows * columns)
            .map(|_| f32::from(self.random.random::<f32>() >= share) / (1.0 - share))
            .collect();
        x * self.block(mask, [rows, columns])
    }
}
