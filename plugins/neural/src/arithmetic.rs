//! The arithmetic that training and predicting share.

use faer::{Accum, MatMut, MatRef, Par};

/// Replaces `result` by the product, or adds that to it.
pub fn multiply(result: MatMut<f32>, how: Accum, a: MatRef<f32>, b: MatRef<f32>) {
    faer::linalg::matmul::matmul(result, how, a, b, 1.0, Par::Seq);
}

/// Good to 3e-7, and without a branch or a call: the rational function that Eigen and XLA use.
#[inline(always)]
pub fn tanh(x: f32) -> f32 {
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
pub fn sigmoid(x: f32) -> f32 {
    0.5 + 0.5 * tanh(0.5 * x)
}
