//! ResNet-18 (He, Zhang, Ren and Sun, 2016) with timm's weights.
//!
//! It is never trained here, so each batch normalisation is folded into its convolution as the weights are
//! read. [`read`] lists the convolutions in the order in which [`forward`] uses them.

use std::path::Path;

use burn::tensor::ops::MaxPoolOptions;
use burn::tensor::{Tensor, activation, module};
use pozzolan_sdk::prelude::*;
use safetensors::{Dtype, SafeTensors};

use super::hub;
use crate::pass::Pass;
use crate::photos::COLOURS;

/// The number of the last block's maps.
pub const CHANNELS: usize = 512;
/// The first convolution, which comes before the blocks, has these filters and this kernel.
const STEM_FILTERS: usize = 64;
const STEM_KERNEL: usize = 7;
/// ImageNet's mean and standard deviation of red, green and blue.
const COLOUR_STATISTICS: [[f32; 2]; COLOURS] = [[0.485, 0.229], [0.456, 0.224], [0.406, 0.225]];
/// What PyTorch's batch normalisation adds to a variance.
const EPSILON: f32 = 1e-5;

/// Two convolutions with a shortcut around them.
struct Block {
    /// What the names of its tensors start with.
    name: String,
    filters: usize,
    /// A block with a stride of 2 also doubles the channels, so its shortcut has a convolution too.
    stride: usize,
}

/// There are four stages of two blocks each.
fn blocks() -> Vec<Block> {
    let mut blocks = Vec::new();
    for stage in 0..4 {
        for position in 0..2 {
            blocks.push(Block {
                name: format!("layer{}.{position}", stage + 1),
                filters: STEM_FILTERS << stage,
                stride: if stage > 0 && position == 0 { 2 } else { 1 },
            });
        }
    }
    blocks
}

/// Scales a photo's values as those of ImageNet were scaled in training.
pub fn standardised(mut values: Vec<f32>) -> Vec<f32> {
    for (value, [mean, deviation]) in values.iter_mut().zip(COLOUR_STATISTICS.iter().cycle()) {
        *value = (*value / 255.0 - mean) / deviation;
    }
    values
}

/// The last block's maps. Like the pictures, they have the channels last.
pub fn forward(pass: &mut Pass, pictures: Tensor<4>) -> Tensor<4> {
    let channels_first = pictures.permute([0, 3, 1, 2]);
    let stem = activation::relu(pass.convolution(channels_first, STEM_FILTERS, STEM_KERNEL, 2));
    let mut maps =
        module::max_pool2d(stem, MaxPoolOptions::new([3, 3]).with_stride([2, 2]).with_padding([1, 1]));
    for Block { filters, stride, .. } in blocks() {
        let hidden = activation::relu(pass.convolution(maps.clone(), filters, 3, stride));
        let residual = pass.convolution(hidden, filters, 3, 1);
        let shortcut = if stride > 1 { pass.convolution(maps, filters, 1, stride) } else { maps };
        maps = activation::relu(residual + shortcut);
    }
    maps.permute([0, 2, 3, 1])
}

/// Reads the weights from a file or a folder of the user's, or else from the Hugging Face hub.
pub fn weights(given: Option<&FilePath>, host: Host) -> Result<Vec<f32>> {
    let path = match given {
        Some(file) if file.ends_with(".safetensors") => host.file(file)?,
        Some(folder) => host.file(&FilePath(format!("{folder}/{}", hub::FILE)))?,
        None => hub::fetch()?,
    };
    read(&path)
        .map_err(|error| error.context("the weights are not those of a ResNet-18 from timm or torchvision"))
}

fn read(path: &Path) -> Result<Vec<f32>> {
    let bytes = std::fs::read(path)?;
    let file = SafeTensors::deserialize(&bytes)?;
    let mut weights = folded(&file, "conv1", "bn1", STEM_FILTERS, COLOURS * STEM_KERNEL * STEM_KERNEL)?;
    for Block { name, filters, stride } in blocks() {
        let of_block = |convolution: &str, normalisation: &str, filter_size: usize| {
            folded(
                &file,
                &format!("{name}.{convolution}"),
                &format!("{name}.{normalisation}"),
                filters,
                filter_size,
            )
        };
        let inputs = filters / stride;
        weights.extend(of_block("conv1", "bn1", 9 * inputs)?);
        weights.extend(of_block("conv2", "bn2", 9 * filters)?);
        if stride > 1 {
            weights.extend(of_block("downsample.0", "downsample.1", inputs)?);
        }
    }
    Ok(weights)
}

/// The weights and then the biases of one convolution that does the work of a convolution and its batch
/// normalisation. `filter_size` is the number of weights in each filter.
fn folded(
    file: &SafeTensors,
    convolution: &str,
    normalisation: &str,
    filters: usize,
    filter_size: usize,
) -> Result<Vec<f32>> {
    let per_filter = |part: &str| numbers(file, &format!("{normalisation}.{part}"), filters);
    let gains = per_filter("weight")?;
    let variances = per_filter("running_var")?;
    let mut weights = numbers(file, &format!("{convolution}.weight"), filters * filter_size)?;
    let mut biases = per_filter("bias")?;
    let means = per_filter("running_mean")?;
    for (i, filter) in weights.chunks_mut(filter_size).enumerate() {
        let factor = gains[i] / (variances[i] + EPSILON).sqrt();
        for weight in filter {
            *weight *= factor;
        }
        biases[i] -= means[i] * factor;
    }
    weights.extend(biases);
    Ok(weights)
}

/// A tensor's numbers, of which there must be `count`.
pub fn numbers(file: &SafeTensors, name: &str, count: usize) -> Result<Vec<f32>> {
    let tensor = file.tensor(name)?;
    if tensor.dtype() != Dtype::F32 || tensor.data().len() != size_of::<f32>() * count {
        bail!("`{name}` does not have {count} numbers of single precision");
    }
    Ok(tensor.data().as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect())
}
