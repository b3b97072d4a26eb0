//! ResNet-18 (He, Zhang, Ren and Sun, 2016) with timm's weights, each batch normalisation folded into its convolution.

use std::path::Path;

use burn::tensor::ops::MaxPoolOptions;
use burn::tensor::{Tensor, activation, module};
use pozzolan_sdk::prelude::*;
use safetensors::{Dtype, SafeTensors};

use crate::hub::{self, FILE};
use crate::pass::Pass;

pub const CHANNELS: usize = 512;
/// ImageNet's mean and standard deviation of each colour.
pub const COLORS: [[f32; 2]; 3] = [[0.485, 0.229], [0.456, 0.224], [0.406, 0.225]];

/// Each block's name, filters and stride.
fn blocks() -> impl Iterator<Item = (String, usize, usize)> {
    (0..8).map(|i| {
        (format!("layer{}.{}", i / 2 + 1, i % 2), 64 << (i / 2), if i > 0 && i % 2 == 0 { 2 } else { 1 })
    })
}

/// The last block's maps. Like the pictures, they have the channels last.
pub fn forward(pass: &mut Pass, x: Tensor<4>) -> Tensor<4> {
    let x = activation::relu(pass.convolution(x.permute([0, 3, 1, 2]), 64, 7, 2));
    let mut x = module::max_pool2d(x, MaxPoolOptions::new([3, 3]).with_stride([2, 2]).with_padding([1, 1]));
    for (_, filters, stride) in blocks() {
        let inner = activation::relu(pass.convolution(x.clone(), filters, 3, stride));
        let inner = pass.convolution(inner, filters, 3, 1);
        x = activation::relu(inner + if stride > 1 { pass.convolution(x, filters, 1, stride) } else { x });
    }
    x.permute([0, 2, 3, 1])
}

/// From a file or a folder of the user's, or else from the Hugging Face hub.
pub fn weights(given: Option<&FilePath>, host: Host) -> Result<Vec<f32>> {
    let path = match given {
        Some(file) if file.ends_with(".safetensors") => host.file(file)?,
        Some(folder) => host.file(&FilePath(format!("{folder}/{FILE}")))?,
        None => hub::fetch()?,
    };
    read(&path)
        .map_err(|error| error.context("the weights are not those of a ResNet-18 from timm or torchvision"))
}

fn read(path: &Path) -> Result<Vec<f32>> {
    let bytes = std::fs::read(path)?;
    let (file, mut all) = (SafeTensors::deserialize(&bytes)?, Vec::new());
    let numbers = |name: String, count: usize| {
        let tensor = file.tensor(&name)?;
        if tensor.dtype() != Dtype::F32 || tensor.data().len() != 4 * count {
            bail!("`{name}` does not have {count} numbers of single precision");
        }
        Ok(tensor.data().as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect::<Vec<f32>>())
    };
    let mut fold = |convolution: String, norm: String, filters: usize, each: usize| {
        let [gain, shift, mean, variance] = ["weight", "bias", "running_mean", "running_var"]
            .map(|part| numbers(format!("{norm}.{part}"), filters));
        let gains: Vec<f32> =
            gain?.iter().zip(variance?).map(|(gain, variance)| gain / (variance + 1e-5).sqrt()).collect();
        all.extend(
            numbers(format!("{convolution}.weight"), filters * each)?
                .iter()
                .enumerate()
                .map(|(i, own)| own * gains[i / each]),
        );
        all.extend(shift?.iter().zip(mean?).zip(&gains).map(|((shift, mean), gain)| shift - mean * gain));
        Ok::<_, Error>(())
    };
    fold("conv1".into(), "bn1".into(), 64, 3 * 49)?;
    for (name, filters, stride) in blocks() {
        fold(format!("{name}.conv1"), format!("{name}.bn1"), filters, 9 * filters / stride)?;
        fold(format!("{name}.conv2"), format!("{name}.bn2"), filters, 9 * filters)?;
        if stride > 1 {
            fold(format!("{name}.downsample.0"), format!("{name}.downsample.1"), filters, filters / 2)?;
        }
    }
    Ok(all)
}
