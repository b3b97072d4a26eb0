//! Runs a network on plain numbers. Each row has a vector lane to itself.

use faer::{Accum, MatMut, MatRef};
use pozzolan_sdk::Matrix;

use crate::architecture::Architecture;
use crate::arithmetic::{multiply, sigmoid, tanh};
use crate::backend::{self, Activation, Backend, Layer};

pub const LANES: usize = 64;
/// In standard deviations. A feature further out could overflow, and tells a network nothing more.
const FARTHEST: f64 = 1e4;

type Block = Vec<[f32; LANES]>;

/// Standardised rows, as the blocks that go in.
pub struct Batches {
    blocks: Vec<Block>,
    rows: usize,
}

impl Batches {
    pub fn new(z: &Matrix) -> Self {
        let value = |row: usize, i: usize| z.row(row.min(z.rows() - 1))[i].clamp(-FARTHEST, FARTHEST) as f32;
        let block = |first: usize| {
            (0..z.columns()).map(|i| std::array::from_fn(|lane| value(first + lane, i))).collect()
        };
        Self { blocks: (0..z.rows()).step_by(LANES).map(block).collect(), rows: z.rows() }
    }

    pub fn predict(&self, architecture: &Architecture, layers: &[Layer], weights: &[f32]) -> Vec<f32> {
        let mut lanes = Lanes(backend::split(layers, weights).collect());
        self.blocks
            .iter()
            .flat_map(|x| architecture.forward(&mut lanes, x, x.len())[0])
            .take(self.rows)
            .collect()
    }
}

struct Lanes<'a>(Vec<(Layer, &'a [f32])>);

fn each(mut x: Block, change: impl Fn(f32) -> f32) -> Block {
    pozzolan_numerics::vectors::widest(
        #[inline(always)]
        || {
            for x in x.as_flattened_mut() {
                *x = change(*x);
            }
        },
    );
    x
}

fn pairs(mut a: Block, b: &Block, combine: impl Fn(f32, f32) -> f32) -> Block {
    a.as_flattened_mut().iter_mut().zip(b.as_flattened()).for_each(|(a, b)| *a = combine(*a, *b));
    a
}

impl Backend for Lanes<'_> {
    type Block = Block;

    fn dense(&mut self, layer: usize, x: &Block) -> Block {
        let (Layer { inputs, outputs, .. }, weights) = self.0[layer];
        let (weights, biases) = weights.split_at(inputs * outputs);
        let mut y: Block = biases.iter().map(|&bias| [bias; LANES]).collect();
        multiply(
            MatMut::from_column_major_slice_mut(y.as_flattened_mut(), LANES, outputs),
            Accum::Add,
            MatRef::from_column_major_slice(x.as_flattened(), LANES, inputs),
            MatRef::from_row_major_slice(weights, inputs, outputs),
        );
        y
    }

    fn recur(&mut self, layer: usize, units: usize, inputs: Vec<Block>) -> Vec<Block> {
        let (mut outputs, mut cell) = (Vec::new(), None);
        for mut gates in inputs {
            if let Some(last) = outputs.last() {
                gates = Self::add(gates, self.dense(layer, last));
            }
            let gate =
                |i: usize, activation| Self::activate(Self::columns(&gates, i * units, units), activation);
            let mut new = Self::multiply(gate(1, Activation::Sigmoid), gate(3, Activation::Tanh));
            if let Some(old) = cell {
                new = Self::add(new, Self::multiply(gate(0, Activation::Sigmoid), old));
            }
            outputs.push(Self::multiply(
                gate(2, Activation::Sigmoid),
                Self::activate(new.clone(), Activation::Tanh),
            ));
            cell = Some(new);
        }
        outputs
    }

    fn columns(x: &Block, first: usize, count: usize) -> Block {
        x[first..first + count].to_vec()
    }

    fn join(blocks: Vec<Block>) -> Block {
        blocks.concat()
    }

    fn add(a: Block, b: Block) -> Block {
        pairs(a, &b, |a, b| a + b)
    }

    fn multiply(a: Block, b: Block) -> Block {
        pairs(a, &b, |a, b| a * b)
    }

    fn greater(a: Block, b: Block) -> Block {
        pairs(a, &b, f32::max)
    }

    fn activate(x: Block, activation: Activation) -> Block {
        match activation {
            Activation::Relu => each(x, |x| x.max(0.0)),
            Activation::Silu => each(x, |x| x * sigmoid(x)),
            Activation::Tanh => each(x, tanh),
            Activation::Sigmoid => each(x, sigmoid),
        }
    }

    fn dropout(&mut self, x: Block) -> Block {
        x
    }
}
