//! The backend for predicting. It runs a network on plain numbers.
//!
//! Rows go through in batches of a fixed size, and each row has a vector lane to itself. So every row meets
//! the same arithmetic, and its result does not depend on which rows are predicted with it.

use faer::{MatMut, MatRef};
use pozzolan_sdk::Matrix;

use crate::architecture::Architecture;
use crate::arithmetic::{add_product, sigmoid, tanh};
use crate::backend::{Activation, Backend};
use crate::layer::{self, Layer};

/// The rows in one batch.
pub const LANES: usize = 64;
/// Features are cut off at this many standard deviations. One further out could overflow, and tells a network
/// nothing more.
const FARTHEST: f64 = 1e4;

/// For each column, its value in each row of a batch.
type Block = Vec<[f32; LANES]>;

/// Standardised rows, as the blocks that go into a network.
pub struct Batches {
    blocks: Vec<Block>,
    rows: usize,
}

impl Batches {
    pub fn new(features: &Matrix) -> Self {
        let rows = features.rows();
        // The last row is repeated to fill the last batch.
        let value = |row: usize, column: usize| {
            features.row(row.min(rows - 1))[column].clamp(-FARTHEST, FARTHEST) as f32
        };
        let block_from = |first_row: usize| {
            (0..features.columns())
                .map(|column| std::array::from_fn(|lane| value(first_row + lane, column)))
                .collect()
        };
        Self { blocks: (0..rows).step_by(LANES).map(block_from).collect(), rows }
    }

    /// The network's output for each row.
    pub fn predict(&self, architecture: &Architecture, layers: &[Layer], weights: &[f32]) -> Vec<f32> {
        let mut backend = Lanes { layers: layer::split(layers, weights).collect() };
        self.blocks
            .iter()
            .flat_map(|block| architecture.forward(&mut backend, block, block.len())[0])
            .take(self.rows)
            .collect()
    }
}

struct Lanes<'a> {
    /// Each layer with its weights.
    layers: Vec<(Layer, &'a [f32])>,
}

/// Applies a function to each number, in the widest vector instructions.
fn map_values(mut block: Block, function: impl Fn(f32) -> f32) -> Block {
    pozzolan_numerics::vectors::widest(
        #[inline(always)]
        || {
            for value in block.as_flattened_mut() {
                *value = function(*value);
            }
        },
    );
    block
}

/// Combines two blocks number by number.
fn zip_values(mut left: Block, right: &Block, combine: impl Fn(f32, f32) -> f32) -> Block {
    for (value, other) in left.as_flattened_mut().iter_mut().zip(right.as_flattened()) {
        *value = combine(*value, *other);
    }
    left
}

impl Backend for Lanes<'_> {
    type Block = Block;

    fn dense(&mut self, layer: usize, input: &Block) -> Block {
        let (Layer { inputs, outputs, .. }, values) = self.layers[layer];
        let (weights, biases) = values.split_at(inputs * outputs);
        let mut output: Block = biases.iter().map(|&bias| [bias; LANES]).collect();
        add_product(
            MatMut::from_column_major_slice_mut(output.as_flattened_mut(), LANES, outputs),
            MatRef::from_column_major_slice(input.as_flattened(), LANES, inputs),
            MatRef::from_row_major_slice(weights, inputs, outputs),
        );
        output
    }

    fn lstm(&mut self, layer: usize, units: usize, gate_inputs: Vec<Block>) -> Vec<Block> {
        const FORGET: usize = 0;
        const INPUT: usize = 1;
        const OUTPUT: usize = 2;
        const CANDIDATE: usize = 3;

        let mut outputs = Vec::new();
        let mut previous_cell = None;
        for mut gates in gate_inputs {
            if let Some(previous_output) = outputs.last() {
                gates = Self::add(gates, self.dense(layer, previous_output));
            }
            let gate =
                |i: usize, activation| Self::activate(Self::columns(&gates, i * units, units), activation);
            let mut cell =
                Self::multiply(gate(INPUT, Activation::Sigmoid), gate(CANDIDATE, Activation::Tanh));
            if let Some(previous_cell) = previous_cell {
                cell = Self::add(cell, Self::multiply(gate(FORGET, Activation::Sigmoid), previous_cell));
            }
            let squashed_cell = Self::activate(cell.clone(), Activation::Tanh);
            outputs.push(Self::multiply(gate(OUTPUT, Activation::Sigmoid), squashed_cell));
            previous_cell = Some(cell);
        }
        outputs
    }

    fn dropout(&mut self, input: Block) -> Block {
        input
    }

    fn columns(block: &Block, first: usize, count: usize) -> Block {
        block[first..first + count].to_vec()
    }

    fn join(blocks: Vec<Block>) -> Block {
        blocks.concat()
    }

    fn add(left: Block, right: Block) -> Block {
        zip_values(left, &right, |x, y| x + y)
    }

    fn multiply(left: Block, right: Block) -> Block {
        zip_values(left, &right, |x, y| x * y)
    }

    fn maximum(left: Block, right: Block) -> Block {
        zip_values(left, &right, f32::max)
    }

    fn activate(input: Block, activation: Activation) -> Block {
        match activation {
            Activation::Relu => map_values(input, |x| x.max(0.0)),
            Activation::Silu => map_values(input, |x| x * sigmoid(x)),
            Activation::Tanh => map_values(input, tanh),
            Activation::Sigmoid => map_values(input, sigmoid),
        }
    }
}
