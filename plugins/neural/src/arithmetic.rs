//! The arithmetic that training and predicting share: the matrix product, and activations that vectorise.

use faer::{Accum, MatMut, MatRef, Par};

/// Adds the product of two matrices to `sum`, on one thread.
pub fn add_product(sum: MatMut<f32>, left: MatRef<f32>, right: MatRef<f32>) {
    faer::linalg::matmul::matmul(sum, Accum::Add, left, right, 1.0, Par::Seq);
}

/// The hyperbolic tangent, as the rational function that Eigen and XLA use. It is good to 3e-7, and has no
/// branch or call that would keep a loop from using vector instructions.
#[inline(always)]
pub fn tanh(x: f32) -> f32 {
    // Both are polynomials in the square of `x`, with the highest power first.
    const NUMERATOR: [f32; 7] = [
        -2.760_768_4e-16,
        2.000_188e-13,
        -8.604_672e-11,
        5.122_297_3e-8,
        1.485_722_35e-5,
        6.372_619_5e-4,
        4.893_524_6e-3,
    ];
    const DENOMINATOR: [f32; 4] = [1.198_258_4e-6, 1.185_347_1e-4, 2.268_434_7e-3, 4.893_525e-3];
    // Beyond this the result is 1 or -1, within the accuracy.
    let x = x.clamp(-7.9, 7.9);
    let square = x * x;
    let mut numerator = 0.0;
    let mut denominator = 0.0;
    for coefficient in NUMERATOR {
        numerator = numerator * square + coefficient;
    }
    for coefficient in DENOMINATOR {
        denominator = denominator * square + coefficient;
    }
    x * numerator / denominator
}

/// The logistic function, `1 / (1 + exp(-x))`.
#[inline(always)]
pub fn sigmoid(x: f32) -> f32 {
    0.5 + 0.5 * tanh(0.5 * x)
}
