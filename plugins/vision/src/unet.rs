//! The U-Net (Ronneberger, Fischer and Brox, 2015), and its loss.

use burn::tensor::{Tensor, activation};

use crate::kernels::Kernel;
use crate::pass::Pass;

/// The logit of each pixel, as one column. The pictures' sides must be divisible by two for each level below the first.
pub fn forward(pass: &mut Pass, mut x: Tensor<4>, filters: &[usize]) -> Tensor<2> {
    let mut block = |x: Tensor<4>, filters: usize| {
        let x = pass.layer(x, filters);
        pass.layer(x, filters)
    };
    let mut skipped = Vec::new();
    for (level, &own) in filters.iter().enumerate() {
        x = block(if level > 0 { Kernel::Pool.apply(x.clone(), x) } else { x }, own);
        skipped.push((x.clone(), own));
    }
    for (skip, own) in skipped.into_iter().rev().skip(1) {
        x = block(Kernel::Join.apply(x, skip), own);
    }
    // Few pixels are cracks, and training need not find that out first.
    pass.dense(x.flatten(0, 2), 1, 0.1).sub_scalar(3.0)
}

/// The cross-entropy plus one less the Dice overlap.
pub fn loss(logits: Tensor<2>, wanted: Tensor<2>) -> Tensor<1> {
    let entropy =
        logits.clone() * wanted.clone().neg().add_scalar(1.0) - activation::log_sigmoid(logits.clone());
    let found = activation::sigmoid(logits);
    let overlap = (found.clone() * wanted.clone()).sum().mul_scalar(2.0).add_scalar(1.0)
        / (found.sum() + wanted.sum()).add_scalar(1.0);
    entropy.mean() - overlap.sub_scalar(1.0)
}
