//! One pass through a network. A network is a function that asks the pass for its layers, each of which takes the next
//! weights from one flat list.

use std::ops::RangeInclusive;

use burn::tensor::ops::ConvOptions;
use burn::tensor::{Device, Tensor, TensorData, module};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, Random};

use crate::kernels::{Kernel, LANES};

enum Source<'a> {
    Given(&'a [f32]),
    /// The weights are drawn as they are asked for. burn's own generator is shared by all fits in the process.
    Drawn(&'a mut Random, Vec<f32>),
}

pub struct Pass<'a> {
    device: Device,
    source: Source<'a>,
    is_short: bool,
    /// The weights as tensors, where their gradient is wanted.
    leaves: Option<Vec<Tensor<1>>>,
}

/// Refuses the sizes of a saved network that no settings could have given, before any memory is asked for them.
pub fn check_sizes(sizes: &[usize], allowed: RangeInclusive<usize>, most: usize) -> Result<()> {
    if !(1..=most).contains(&sizes.len()) || !sizes.iter().all(|size| allowed.contains(size)) {
        bail!("the model is damaged: no network has its sizes");
    }
    Ok(())
}

impl<'a> Pass<'a> {
    /// The weights that a network starts from (He and others, 2015).
    pub fn initial(random: &'a mut Random, network: impl FnOnce(&mut Self)) -> Vec<f32> {
        let mut pass = Self { source: Source::Drawn(random, Vec::new()), ..Self::new(&[]) };
        network(&mut pass);
        if let Source::Drawn(_, weights) = pass.source { weights } else { Vec::new() }
    }

    pub fn new(weights: &'a [f32]) -> Self {
        Self { device: Device::flex(), source: Source::Given(weights), is_short: false, leaves: None }
    }

    /// A pass that can give its [`gradient`](Self::gradient).
    pub fn learning(weights: &'a [f32]) -> Self {
        Self { device: Device::flex().autodiff(), leaves: Some(Vec::new()), ..Self::new(weights) }
    }

    pub fn tensor<const D: usize>(&self, values: Vec<f32>, shape: [usize; D]) -> Tensor<D> {
        Tensor::from_data(TensorData::new(values, shape), &self.device)
    }

    /// The next weights, which start with that standard deviation.
    fn numbers(&mut self, count: usize, spread: f64) -> Vec<f32> {
        match &mut self.source {
            Source::Given(rest) => rest.split_off(..count).map(Vec::from).unwrap_or_else(|| {
                self.is_short = true;
                vec![0.0; count]
            }),
            Source::Drawn(random, all) => {
                all.extend((0..count).map(|_| (spread * random::normal(random)) as f32));
                all[all.len() - count..].into()
            }
        }
    }

    /// A tensor whose slopes are the next part of the gradient.
    pub fn leaf<const D: usize>(&mut self, values: Vec<f32>, shape: [usize; D]) -> Tensor<D> {
        let mut flat = self.tensor(values, [shape.iter().product()]);
        if let Some(leaves) = &mut self.leaves {
            flat = flat.require_grad();
            leaves.push(flat.clone());
        }
        flat.reshape(shape)
    }

    fn next<const D: usize>(&mut self, shape: [usize; D], spread: f64) -> Tensor<D> {
        let values = self.numbers(shape.iter().product(), spread);
        self.leaf(values, shape)
    }

    /// [`Kernel::Convolve`], with the filters rounded up to whole lanes.
    pub fn layer(&mut self, x: Tensor<4>, filters: usize) -> Tensor<4> {
        let (inputs, filters) = (9 * x.dims()[3], filters.next_multiple_of(LANES));
        let values =
            [self.numbers(filters * inputs, (2.0 / inputs as f64).sqrt()), self.numbers(filters, 0.0)]
                .concat();
        Kernel::Convolve.apply(x, self.leaf(values, [filters * (inputs + 1)]))
    }

    /// burn's own, with the channels before the rows. It keeps the picture's size, but for the stride.
    pub fn convolution(&mut self, x: Tensor<4>, filters: usize, kernel: usize, stride: usize) -> Tensor<4> {
        let inputs = x.dims()[1];
        let weights =
            self.next([filters, inputs, kernel, kernel], (2.0 / (inputs * kernel * kernel) as f64).sqrt());
        let options = ConvOptions::new([stride; 2], [kernel / 2; 2], [1; 2], 1);
        module::conv2d(x, weights, Some(self.next([filters], 0.0)), options)
    }

    /// `gain` is the variance of a weight at the start, times the number of inputs.
    pub fn dense(&mut self, x: Tensor<2>, outputs: usize, gain: f64) -> Tensor<2> {
        let inputs = x.dims()[1];
        let weights = self.next([inputs, outputs], (gain / inputs as f64).sqrt());
        module::linear(x, weights, Some(self.next([outputs], 0.0)))
    }

    /// A result's numbers, if the network had weights enough.
    pub fn values<const D: usize>(&self, result: Tensor<D>) -> Result<Vec<f32>> {
        if self.is_short {
            bail!("the model is damaged: its weights do not fit its layers");
        }
        Ok(result.try_into_vec_as()?)
    }

    /// The loss, and its gradient in the order of the weights.
    pub fn gradient(self, loss: Tensor<1>) -> Result<(f32, Vec<f32>)> {
        let (value, mut gradients, mut all) = (self.values(loss.clone())?[0], loss.backward(), Vec::new());
        for leaf in self.leaves.into_iter().flatten() {
            let own = leaf.grad_remove(&mut gradients).map(Tensor::try_into_vec_as).transpose()?;
            all.extend(own.unwrap_or_else(|| vec![0.0_f32; leaf.dims()[0]]));
        }
        Ok((value, all))
    }
}
