//! The networks that look at pictures, on burn.

mod augment;
mod backbone;
mod classifier;
mod encoder;
mod gradcam;
mod heat;
mod hub;
mod kernels;
mod pass;
mod photos;
mod resnet;
mod schedule;
mod segmenter;
mod unet;
mod weights;

use pozzolan_sdk::prelude::*;

plugin!(
    "vision",
    [
        Entry::learner::<encoder::Encoder>(),
        Entry::learner::<classifier::Classifier>(),
        Entry::learner::<segmenter::Segmenter>(),
        Entry::operator::<gradcam::GradCam>(),
    ]
);
