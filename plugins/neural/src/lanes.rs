//! Runs a network on plain numbers. Each row has a vector lane to itself.

use pozzolan_sdk::Matrix;

use crate::architecture::Architecture;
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

/// Good to 3e-7, and without a branch or a call: the rational function that Eigen and XLA use.
#[inline(always)]
fn tanh(x: f32) -> f32 {
    const ABOVE: [f32; 7] = [
        -2.760_768_4e-16,
        2.000_188e-13,
        -8.604_672e-11,
        5.122_297_3e-8,
        1.485_722_35e-5,
        6.372_619_5e-4,
        4.893_524_6e-3,
    ];
    const BELOW: [f32; 4] = [1.198_258_4e-6, 1.185_347_1e-4, 2.268_434_7e-3, 4.893_525e-3];
    let x = x.clamp(-7.9, 7.9);
    let (square, mut above, mut below) = (x * x, 0.0, 0.0);
    for term in ABOVE {
        above = above * square + term;
    }
    for term in BELOW {
        below = below * square + term;
    }
    x * above / below
}

#[inline(always)]
fn sigmoid(x: f32) -> f32 {
    0.5 + 0.5 * tanh(0.5 * x)
}

fn each(mut x: Block, change: impl Fn(f32) -> f32) -> Block {
    pulp::Arch::new().dispatch(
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
        let mut y = Vec::with_capacity(outputs);
        pulp::Arch::new().dispatch(
            #[inline(always)]
            || {
                for (unit, &bias) in biases.iter().enumerate() {
                    let mut sums = [bias; LANES];
                    for (i, x) in x.iter().enumerate() {
                        let weight = weights[i * outputs + unit];
                        for lane in 0..LANES {
                            sums[lane] += weight * x[lane];
                        }
                    }
                    y.push(sums);
                }
            },
        );
        y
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
