//! The shapes of the networks: their layers, and how a row passes through them.

use pozzolan_sdk::prelude::*;

use crate::backend::{Activation, Backend, Layer};

const MOST_WEIGHTS: usize = 20_000_000;
/// With more features, a wide network's products and a recurrent one's steps get out of hand.
const MOST_FEATURES: usize = 500;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Convolution {
    pub filters: usize,
    pub kernel: usize,
    pub pool: usize,
}

/// A row passes through each stage that there is, in this order, and then through one linear unit.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Architecture {
    pub convolution: Option<Convolution>,
    /// The sizes of the LSTM layers.
    pub recurrent: Vec<usize>,
    pub dense: Vec<usize>,
    /// Whether the features, and the product of each pair, also reach the output directly.
    pub wide: bool,
    pub activation: Activation,
}

impl Convolution {
    /// The kernel and the number of places, where there may be fewer features than the kernel has.
    fn fitted(self, features: usize) -> (usize, usize) {
        let kernel = self.kernel.min(features);
        (kernel, features - kernel + 1)
    }
}

impl Architecture {
    /// The layers in the order in which [`forward`](Self::forward) numbers them. Fails for too large a network.
    pub fn layers(&self, features: usize) -> Result<Vec<Layer>> {
        let sizes = self.convolution.iter().flat_map(|c| [&c.filters, &c.kernel, &c.pool]);
        if sizes.chain(&self.recurrent).chain(&self.dense).any(|size| !(1..=MOST_WEIGHTS).contains(size)) {
            bail!("a layer must have from 1 to {MOST_WEIGHTS} units");
        }
        if features == 0 || (features > MOST_FEATURES && (self.wide || !self.recurrent.is_empty())) {
            bail!("it takes from 1 to {MOST_FEATURES} features, not {features}");
        }
        let gain = if matches!(self.activation, Activation::Relu | Activation::Silu) { 2.0 } else { 1.0 };
        let (mut layers, mut steps, mut width) = (Vec::new(), 1, features);
        if let Some(convolution @ Convolution { filters, pool, .. }) = self.convolution {
            let (kernel, places) = convolution.fitted(features);
            layers.push(Layer::new(kernel, filters, gain));
            (steps, width) = (places.div_ceil(pool), filters);
        }
        for (i, &units) in self.recurrent.iter().enumerate() {
            match (i, self.convolution) {
                (0, None) => layers.extend(vec![Layer::new(1, 4 * units, 0.25); features]),
                _ => layers.push(Layer::new(width, 4 * units, 1.0)),
            }
            layers.push(Layer { forget_gates: units, ..Layer::new(units, 4 * units, 0.5) });
            (steps, width) = (1, units);
        }
        width *= steps;
        for &units in &self.dense {
            layers.push(Layer::new(width, units, gain));
            width = units;
        }
        layers.push(Layer::new(width, 1, 0.01));
        layers.extend(self.wide.then_some(Layer::new(features * (features + 1) / 2, 1, 0.0)));
        if layers.iter().fold(0, |sum: usize, layer| sum.saturating_add(layer.size())) > MOST_WEIGHTS {
            bail!("the network would have more than {MOST_WEIGHTS} weights");
        }
        Ok(layers)
    }

    /// One number for each row of `x`, which has that many features.
    pub fn forward<B: Backend>(&self, backend: &mut B, x: &B::Block, features: usize) -> B::Block {
        let (mut sequence, mut next) = (vec![x.clone()], 0);
        if let Some(convolution) = self.convolution {
            let (kernel, places) = convolution.fitted(features);
            let maps: Vec<_> = (0..places).map(|at| backend.dense(0, &B::columns(x, at, kernel))).collect();
            let pooled =
                maps.chunks(convolution.pool).filter_map(|maps| maps.iter().cloned().reduce(B::greater));
            (sequence, next) = (pooled.map(|map| B::activate(map, self.activation)).collect(), 1);
        }
        for (i, &units) in self.recurrent.iter().enumerate() {
            // Each step gets one feature, in a place of its own among zeros: so each has its own input weights.
            let is_raw = i == 0 && self.convolution.is_none();
            let inputs: Vec<B::Block> = match is_raw {
                true => (0..features).map(|at| backend.dense(next + at, &B::columns(x, at, 1))).collect(),
                false => sequence.into_iter().map(|step| backend.thinned(next, step)).collect(),
            };
            next += if is_raw { features } else { 1 };
            sequence = backend.recur(next, units, inputs);
            next += 1;
        }
        let is_last_only = !self.recurrent.is_empty();
        let mut state = B::join(sequence.split_off(if is_last_only { sequence.len() - 1 } else { 0 }));
        for layer in next..next + self.dense.len() {
            state = B::activate(backend.thinned(layer, state), self.activation);
        }
        next += self.dense.len();
        let output = backend.thinned(next, state);
        if !self.wide {
            return output;
        }
        let products = (1..features)
            .map(|by| B::multiply(B::columns(x, 0, features - by), B::columns(x, by, features - by)));
        B::add(
            output,
            backend.dense(next + 1, &B::join(std::iter::once(x.clone()).chain(products).collect())),
        )
    }
}
