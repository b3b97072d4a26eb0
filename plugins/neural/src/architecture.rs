//! The shapes of the networks: which layers they have, and how a row passes through them.
//!
//! [`Architecture::layers`] lists the layers, and [`Architecture::forward`] uses them by their positions in
//! that list, so the two must be changed together.

use pozzolan_sdk::prelude::*;

use crate::backend::{Activation, Backend};
use crate::layer::{self, Layer};

/// A larger network is refused before any memory is asked for it.
const MOST_WEIGHTS: usize = 20_000_000;
/// With more features, a wide network has too many products, and a recurrent one too many steps.
const MOST_FEATURES: usize = 500;
/// An LSTM unit has a forget, an input and an output gate, and a candidate.
const GATES: usize = 4;

// These gains set the size of the starting weights: see `Layer::gain`. Those of the LSTM were chosen by
// trial. Larger ones saturate its gates at the start, and smaller ones let little through at first.
const FEATURE_TO_GATES_GAIN: f64 = 0.25;
const LAYER_TO_GATES_GAIN: f64 = 1.0;
const RECURRENT_GAIN: f64 = 0.5;
/// This is small, so that an untrained network predicts about the mean.
const OUTPUT_GAIN: f64 = 0.01;

/// Filters that slide along a row's features.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Convolution {
    pub filters: usize,
    /// How many neighbouring features a filter sees.
    pub kernel: usize,
    /// Of so many neighbouring positions, only a filter's greatest value is kept.
    pub pool: usize,
}

impl Convolution {
    /// The kernel is cut down where there are fewer features than it has.
    fn kernel_for(self, features: usize) -> usize {
        self.kernel.min(features)
    }

    /// The number of positions that a filter takes along a row.
    fn positions(self, features: usize) -> usize {
        features - self.kernel_for(features) + 1
    }

    /// The filters' activations at each position that is left after pooling. It uses the first layer.
    fn forward<B: Backend>(
        self,
        backend: &mut B,
        input: &B::Block,
        features: usize,
        activation: Activation,
    ) -> Vec<B::Block> {
        let kernel = self.kernel_for(features);
        let responses: Vec<B::Block> = (0..self.positions(features))
            .map(|position| backend.dense(0, &B::columns(input, position, kernel)))
            .collect();
        responses
            .chunks(self.pool)
            .filter_map(|neighbours| neighbours.iter().cloned().reduce(B::maximum))
            .map(|pooled| B::activate(pooled, activation))
            .collect()
    }
}

/// A row passes through each stage that there is, in this order, and then through one linear unit.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Architecture {
    pub convolution: Option<Convolution>,
    /// The units in each LSTM layer.
    pub recurrent: Vec<usize>,
    /// The units in each dense layer.
    pub dense: Vec<usize>,
    /// Whether the features, and the product of each pair, also reach the output directly.
    pub wide: bool,
    pub activation: Activation,
}

impl Architecture {
    /// The layers in the order in which [`forward`](Self::forward) numbers them. Fails for too large a
    /// network.
    pub fn layers(&self, features: usize) -> Result<Vec<Layer>> {
        self.check_sizes(features)?;
        // A rectifier passes on only half of the variance, so its weights start with twice as much.
        let gain = match self.activation {
            Activation::Relu | Activation::Silu => 2.0,
            Activation::Tanh | Activation::Sigmoid => 1.0,
        };

        // What reaches each stage is a sequence of `steps` blocks, each of `width` columns.
        let mut steps = 1;
        let mut width = features;
        let mut layers = Vec::new();
        if let Some(convolution) = self.convolution {
            layers.push(Layer::new(convolution.kernel_for(features), convolution.filters, gain));
            steps = convolution.positions(features).div_ceil(convolution.pool);
            width = convolution.filters;
        }
        for (depth, &units) in self.recurrent.iter().enumerate() {
            if self.reads_features(depth) {
                layers.extend(vec![Layer::new(1, GATES * units, FEATURE_TO_GATES_GAIN); features]);
            } else {
                layers.push(Layer::new(width, GATES * units, LAYER_TO_GATES_GAIN));
            }
            layers.push(Layer { forget_gates: units, ..Layer::new(units, GATES * units, RECURRENT_GAIN) });
            steps = 1;
            width = units;
        }
        width *= steps;
        for &units in &self.dense {
            layers.push(Layer::new(width, units, gain));
            width = units;
        }
        layers.push(Layer::new(width, 1, OUTPUT_GAIN));
        if self.wide {
            let features_and_pairs = features * (features + 1) / 2;
            layers.push(Layer::new(features_and_pairs, 1, 0.0));
        }

        if layer::weight_count(&layers) > MOST_WEIGHTS {
            bail!("the network would have more than {MOST_WEIGHTS} weights");
        }
        Ok(layers)
    }

    /// The settings' schemas keep the layers' sizes in range, but a saved model may be damaged.
    fn check_sizes(&self, features: usize) -> Result<()> {
        let mut sizes = [self.recurrent.as_slice(), &self.dense].concat();
        if let Some(Convolution { filters, kernel, pool }) = self.convolution {
            sizes.extend([filters, kernel, pool]);
        }
        if sizes.iter().any(|size| !(1..=MOST_WEIGHTS).contains(size)) {
            bail!("a layer must have from 1 to {MOST_WEIGHTS} units");
        }
        let has_feature_limit = self.wide || !self.recurrent.is_empty();
        if features == 0 || (has_feature_limit && features > MOST_FEATURES) {
            bail!("it takes from 1 to {MOST_FEATURES} features, not {features}");
        }
        Ok(())
    }

    /// Whether the LSTM layer at this depth reads the features themselves. Each of its steps then gets one
    /// feature, in its place among zeros, which is the same as giving each step separate input weights.
    fn reads_features(&self, depth: usize) -> bool {
        depth == 0 && self.convolution.is_none()
    }

    /// One number for each row of `input`, which has that many features.
    pub fn forward<B: Backend>(&self, backend: &mut B, input: &B::Block, features: usize) -> B::Block {
        let mut sequence = vec![input.clone()];
        let mut layer = 0;
        if let Some(convolution) = self.convolution {
            sequence = convolution.forward(backend, input, features, self.activation);
            layer += 1;
        }
        for (depth, &units) in self.recurrent.iter().enumerate() {
            let mut gate_inputs = Vec::new();
            if self.reads_features(depth) {
                for feature in 0..features {
                    gate_inputs.push(backend.dense(layer, &B::columns(input, feature, 1)));
                    layer += 1;
                }
            } else {
                for step in sequence {
                    gate_inputs.push(backend.dense_with_dropout(layer, step));
                }
                layer += 1;
            }
            sequence = backend.lstm(layer, units, gate_inputs);
            layer += 1;
        }
        if !self.recurrent.is_empty() {
            // Only the last step has seen the whole row.
            sequence = sequence.split_off(sequence.len() - 1);
        }

        let mut hidden = B::join(sequence);
        for _ in &self.dense {
            hidden = B::activate(backend.dense_with_dropout(layer, hidden), self.activation);
            layer += 1;
        }
        let output = backend.dense_with_dropout(layer, hidden);
        if !self.wide {
            return output;
        }
        B::add(output, backend.dense(layer + 1, &with_products::<B>(input, features)))
    }
}

/// The features, followed by the product of each pair: first those of neighbours, then those two apart, and
/// so on.
fn with_products<B: Backend>(input: &B::Block, features: usize) -> B::Block {
    let mut blocks = vec![input.clone()];
    for distance in 1..features {
        let pairs = features - distance;
        blocks.push(B::multiply(B::columns(input, 0, pairs), B::columns(input, distance, pairs)));
    }
    B::join(blocks)
}
