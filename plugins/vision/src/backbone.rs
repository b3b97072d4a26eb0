//! A classifier's network: maps from a photo, and classes from the maps' means.

use burn::tensor::Tensor;
use pozzolan_sdk::prelude::*;

use crate::kernels::{Kernel, LANES};
use crate::pass::Pass;
use crate::photos::Photo;
use crate::resnet;

#[derive(Clone, Serialize, Deserialize)]
pub enum Backbone {
    /// The filters of each convolution. All but the last two are followed by pooling.
    Small(Vec<usize>),
    Resnet18,
}

impl Backbone {
    pub fn channels(&self) -> usize {
        match self {
            Self::Small(filters) => filters.last().map_or(3, |own| own.next_multiple_of(LANES)),
            Self::Resnet18 => resnet::CHANNELS,
        }
    }

    /// Brings some of a photo's values to the scale that it expects.
    pub fn standardised(&self, mut values: Vec<f32>, photo: &Photo) -> Vec<f32> {
        for (value, [mean, deviation]) in values.iter_mut().zip(resnet::COLORS.iter().cycle()) {
            *value = if matches!(self, Self::Resnet18) {
                (*value / 255.0 - mean) / deviation
            } else {
                photo.centred(*value)
            };
        }
        values
    }

    /// `values` are those of square pictures of that size.
    pub fn maps(&self, pass: &mut Pass, values: Vec<f32>, size: usize) -> Tensor<4> {
        let count = values.len() / (3 * size * size);
        let x = pass.tensor(values, [count, size, size, 3]);
        let Self::Small(filters) = self else { return resnet::forward(pass, x) };
        filters.iter().enumerate().fold(x, |x, (i, &own)| {
            let x = pass.layer(x, own);
            if i + 2 < filters.len() && x.dims()[1] > 1 { Kernel::Pool.apply(x.clone(), x) } else { x }
        })
    }
}

pub fn means(maps: Tensor<4>) -> Tensor<2> {
    let [count, height, width, channels] = maps.dims();
    maps.reshape([count, height * width, channels]).mean_dim(1).reshape([count, channels])
}

/// The logit of each class. Its weights are the last.
pub fn head(pass: &mut Pass, means: Tensor<2>, classes: usize) -> Tensor<2> {
    pass.dense(means, classes, 0.1)
}
