//! The kernels against burn's own operations.

use burn::tensor::ops::MaxPoolOptions;
use burn::tensor::{Tensor, activation, module};
use pozzolan_sdk::random;

use super::Kernel;
use crate::pass::Pass;

#[test]
fn outputs_and_gradients_equal_burns() {
    let pixels: Vec<f32> = (0..2 * 6 * 22 * 3).map(|i| (i * 37 % 101) as f32 / 50.0 - 1.0).collect();
    let ours = |pass: &mut Pass| {
        let x = pass.layer(pass.tensor(pixels.clone(), [2, 6, 22, 3]), 8);
        let small = pass.layer(Kernel::Pool.apply(x.clone(), x.clone()), 16);
        let y = pass.layer(Kernel::Join.apply(small, x), 8);
        (y.clone() * y).mean()
    };
    let theirs = |pass: &mut Pass| {
        let mut layer = |x: Tensor<4>, filters| activation::relu(pass.convolution(x, filters, 3, 1));
        let x = layer(Pass::learning(&[]).tensor(pixels.clone(), [2, 6, 22, 3]).permute([0, 3, 1, 2]), 8);
        let small = layer(module::max_pool2d(x.clone(), MaxPoolOptions::new([2, 2])), 16);
        let large = small.reshape([2, 16, 3, 1, 11, 1]).expand([2, 16, 3, 2, 11, 2]).reshape([2, 16, 6, 22]);
        let y = layer(Tensor::cat(vec![large, x], 1), 8);
        (y.clone() * y).mean()
    };
    let weights: Vec<f32> =
        Pass::initial(&mut random::seeded(1), |pass| _ = ours(pass)).iter().map(|own| own + 0.01).collect();
    let [found, due] = [&ours as &dyn Fn(&mut Pass) -> Tensor<1>, &theirs].map(|network| {
        let mut pass = Pass::learning(&weights);
        let loss = network(&mut pass);
        pass.gradient(loss).unwrap()
    });
    assert!((found.0 / due.0 - 1.0).abs() < 1e-5 && found.1.len() == weights.len());
    assert!(found.1.iter().zip(&due.1).all(|(found, due)| (found - due).abs() < 1e-4 * (1.0 + due.abs())));
}
